// How the last commands ended, and what they showed of git.
import { stripVTControlCharacters } from 'node:util';
import { type CallMessage, callsIn, commandsOf, recalls } from './activity.ts';
import { oneLine } from './fitting.ts';
import type { History } from './history.ts';

const LAST_COMMANDS = 8;
/** Such commands say little of the state of the work, so only the very last ones are listed. */
const ONLY_LOOKS = /^(?:cat|sed -n|nl|head|tail|ls|rg|grep|find|wc|pwd|echo|sleep)\b[^>]*$/;
/** These put what matters most first. */
const LEADS_WITH_NEWS = /\bgit (?:log|status|commit|show)\b/;
const FAILURE = /^\W{0,6}FAIL|\b[1-9]\d* (?:fail|failed|failing|errors?|issues?)\b/;
/** Tests that pass print such lines too, so one counts only after the last tally of no failures. */
const ERROR = /^\W{0,6}(?:ERR|[Ee]rror\b|panic:|fatal:)/;
const NONE_FAILED = /\b0 fail(?:ed|ing|ures)?\b/;
const HOSTS_REMARK = /^(?:Shell cwd was reset|Output:$|\(Bash completed with no output\)|<\/persisted-output>)/;

export function endOf({ outcome, job, result }: CallMessage): string {
  if (job?.isRunning) return 'went on in the background';
  if (result === undefined) return 'no result';
  return { ok: 'ok', error: 'failed', denied: 'refused', unknown: 'not seen to end' }[outcome];
}

function outputLines(call: CallMessage, { mask }: History): string[] {
  const lines = mask(stripVTControlCharacters(call.output ?? call.result ?? '')).split('\n');
  return lines.filter((line) => line.trim() && !HOSTS_REMARK.test(line));
}

/** A pipe hides a failure from the exit code, so a line that reports one comes first. */
function tellingLine(call: CallMessage, command: string, history: History): string | undefined {
  if (call.outcome === 'denied' || call.job) return undefined;
  const lines = outputLines(call, history);
  if (LEADS_WITH_NEWS.test(command) && call.outcome === 'ok') return lines[0];
  if (ONLY_LOOKS.test(command)) return lines.at(-1);
  const end = lines.slice(-60);
  const passedAt = end.findLastIndex((line) => NONE_FAILED.test(line));
  return end.find((line, i) => FAILURE.test(line) || (i > passedAt && ERROR.test(line))) ?? lines.at(-1);
}

/** The latest first. */
export function commandLines(history: History): string[] {
  const ran = callsIn(history.messages).filter((call) => commandsOf(call).length > 0 && !recalls(call));
  const telling = ran.filter(
    (call, i) => i >= ran.length - 3 || !commandsOf(call).every((command) => ONLY_LOOKS.test(command)),
  );
  return telling
    .slice(-LAST_COMMANDS)
    .reverse()
    .map((call) => {
      const command = history
        .mask(commandsOf(call).join('; '))
        .replaceAll(`cd ${history.project} && `, '')
        .replaceAll(` ${history.project}/`, ' ');
      const line = tellingLine(call, command, history);
      // A script need not print its commands' exit codes.
      const ending = endOf(call).replace(/^ok$/, call.inner ? 'ran' : 'exit 0');
      return `${call.pointer} \`${oneLine(command, 130)}\` ${ending}${line ? `: ${oneLine(line, 100)}` : ''}`;
    });
}

/** Each is a command, and the lines of its output that say where the work stands. */
const GIT_FACTS = [
  {
    name: 'status',
    command: /\bgit\b.{0,80} (?:status|checkout|switch)\b/,
    line: /^(?:## \S+\.\.\.|## \S+$|On branch |Your branch |Switched to )/,
  },
  { name: 'commit', command: /\bgit\b.{0,80} commit\b/, line: /^\[\S+ (?:\S+ )?[\da-f]{7,40}\] / },
  { name: 'push', command: /\bgit\b.{0,80} push\b/, line: /^ .{0,60}\S -> \S|^Everything up-to-date/ },
  { name: 'pull request', command: /\b(?:gh pr|glab mr) create\b/, line: /^https:\S+$/ },
];

/** The last that was seen of each, the latest first. Their order tells whether a commit was pushed. */
export function gitLines(history: History): string[] {
  const calls = callsIn(history.messages).reverse();
  const seen = GIT_FACTS.flatMap(({ name, command, line }) => {
    for (const [age, call] of calls.entries()) {
      if (!commandsOf(call).some((ran) => command.test(ran))) continue;
      const shown = outputLines(call, history).filter((printed) => line.test(printed));
      if (shown.length > 0)
        return {
          age,
          text: `${call.pointer} ${name}: ${oneLine(
            shown
              .slice(-2)
              .join(' ')
              .replace(/^## (\S+)\.\.\.\S+/, 'on $1'),
            110,
          )}`,
        };
    }
    return [];
  });
  return seen
    .reverse()
    .sort((a, b) => a.age - b.age)
    .map(({ text }) => text);
}

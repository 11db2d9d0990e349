import { fstatSync } from 'node:fs';
import { decodeText } from '../../core/encoding.ts';
import { messageOf, TareError } from '../../core/errors.ts';
import { isObject, type JsonObject, stringifyJson, tryParseJson } from '../../core/json.ts';
import { justCleared } from '../../features/handoff/offer.ts';
import { parseSettings } from '../../features/handoff/offer-settings.ts';
import { HOOK_DIALECTS, isHookHost, senderOf } from '../../hosts/hooks/dialects.ts';
import { parseFreshEvent } from '../../hosts/hooks/fresh-start.ts';
import { inSharedShape, parseEvent, serializeAnswer } from '../../hosts/hooks/protocol.ts';
import type { Fits, HookAnswer } from '../../runtime/hooks/events.ts';
import { fingerprint } from '../../runtime/hooks/fingerprint.ts';
import { answerEvent, type HookOptions } from '../../runtime/hooks/triage.ts';
import type { HookFlags } from '../hook/flags.ts';
import { freshStartAnswer } from '../hook/fresh-start.ts';
import { readStdin } from '../stdin.ts';

/** The command lines that `init` and `tune` install, read without the parser, which takes longer to load than an event to judge. */
function usualFlags(argv: string[]): HookFlags | undefined {
  const wide = argv.at(-1) === '--wide' || undefined;
  const [first, host = '', second, value, ...rest] = wide ? argv.slice(0, -1) : argv;
  if (first !== '--host' || !isHookHost(host) || rest.length > 0) return undefined;
  if (second === undefined) return { host, wide };
  if (second === '--config' && value) return { host, config: value, wide };
  return second === '--fresh-start' && value ? { host, freshStart: parseSettings(value) } : undefined;
}

const joined = (first: string | undefined, second: string | undefined) =>
  first && second ? `${first}\n\n${second}` : (first ?? second);

type Ask = (fits: Fits) => Promise<HookAnswer>;

/** One answer of two. The second is not asked after a refusal, and gets the room that the first leaves. */
async function inTurn(askFirst: Ask, askSecond: Ask, fits: Fits): Promise<HookAnswer> {
  const first = await askFirst(fits);
  if (first.deny) return first;
  const second = await askSecond((text) => fits(joined(first.context, text) ?? ''));
  return { ...second, context: joined(first.context, second.context), warning: joined(first.warning, second.warning) };
}

function answerTo(input: JsonObject, flags: HookFlags, fits: Fits): Promise<HookAnswer> {
  const { env } = process;
  const dialect = HOOK_DIALECTS[flags.host];
  const ruleEvent = flags.freshStart ? undefined : parseEvent(input, dialect, process.cwd());
  const freshEvent = parseFreshEvent(inSharedShape(input, dialect), process.cwd());
  const project = dialect.projectVariable && env[dialect.projectVariable];
  const options: HookOptions = {
    env,
    config: flags.config,
    folders: [project, (ruleEvent ?? freshEvent)?.cwd, process.cwd()].flatMap((folder) => folder || []),
    restricted: flags.role !== undefined || flags.scopes !== undefined,
    fits,
    loadEvaluator: async () => (await import('../hook/evaluator.ts')).openEvaluator(flags, env),
  };
  const askRules: Ask = async (fits) => (ruleEvent ? answerEvent(ruleEvent, { ...options, fits }) : {});
  const askFreshStart: Ask = async (fits) =>
    freshEvent && dialect.freshStart
      ? freshStartAnswer(freshEvent, dialect.freshStart, flags, { ...options, fits })
      : {};
  // After a compaction a flow's rules have first claim on the room. A prompt that is stopped must begin no flow.
  // At a fresh start they are not asked after the hand-off, whose room is spent: they come with the first prompt.
  const rulesLead = freshEvent?.kind === 'compacted' || freshEvent?.kind === 'start';
  const [first, second] = rulesLead ? [askRules, askFreshStart] : [askFreshStart, askRules];
  return inTurn(first, second, fits);
}

/** The conversation whose flows go on after this event. */
function continuedSession(input: JsonObject, { host }: HookFlags): string | undefined {
  const dialect = HOOK_DIALECTS[host];
  const event = parseEvent(input, dialect, process.cwd());
  if (event?.kind !== 'session') return undefined;
  if (event.restored) return event.session;
  const traits = dialect.freshStart;
  // The hand-off is given side by side with this. It carries the runs over before it takes the offer away.
  return traits && (justCleared({ host, traits, env: process.env })?.session ?? event.session);
}

async function skeletonPart(part: number, input: JsonObject, flags: HookFlags, fits: Fits): Promise<HookAnswer> {
  const dialect = HOOK_DIALECTS[flags.host];
  const session = continuedSession(input, flags);
  if (session === undefined) return {};
  const { skeletonsLeftOut } = await import('../hook/flow-text.ts');
  const room = { entries: dialect.skeletonEntries ?? 0, fits };
  // The main entry meets the same fault, and reports it.
  const pages = await skeletonsLeftOut(session, flags, process.env, room).catch(() => []);
  return { context: pages[part - 1] };
}

/** Whether the event is the first that can tell the model anything since a compaction of which the host said nothing. */
function followsCompaction(input: JsonObject, flags: HookFlags): boolean {
  const dialect = HOOK_DIALECTS[flags.host];
  if (
    !dialect.hasCompacted ||
    input.agent_id ||
    !/^(?:PostToolUse|UserPromptSubmit)/.test(String(input.hook_event_name))
  )
    return false;
  try {
    return dialect.hasCompacted(inSharedShape(input, dialect), process.env, fingerprint(JSON.stringify(flags)));
  } catch {
    // It keeps no transcript, or none yet.
    return false;
  }
}

async function answerStdin(argv: string[]): Promise<void> {
  const { wide, skeleton, ...given } = usualFlags(argv) ?? (await import('../hook/flags.ts')).parseHookFlags(argv);
  if (fstatSync(0).isCharacterDevice())
    throw new TareError('usage', "`tare hook` is run by a host, with the host's event on stdin.");
  const input = tryParseJson(decodeText(await readStdin()).text);
  if (!isObject(input))
    throw new TareError('bad-input', "stdin does not hold a hook's event, which is one JSON object");
  const host = senderOf(given.host, given.config, input, process.env);
  if (!host || (skeleton !== undefined && host !== given.host)) return;
  const flags = { ...given, host };
  const dialect = HOOK_DIALECTS[host];
  const room = (wide && dialect.wide) || dialect;
  const fits: Fits = (text) => room.fits(text, input);
  const answer = await (skeleton === undefined
    ? answerTo(input, flags, fits)
    : skeletonPart(skeleton, input, flags, fits));
  if (!answer.deny && followsCompaction(input, flags)) {
    // What comes back has the step that this call may have begun.
    const compacted = { ...input, hook_event_name: 'SessionStart', source: 'compact' };
    const { context } = await answerTo(compacted, flags, fits);
    const both = joined(answer.context, context);
    answer.context = both && fits(both) ? both : context;
  }
  const spelled = serializeAnswer(input, answer, dialect);
  if (spelled) process.stdout.write(`${stringifyJson(spelled)}\n`);
}

/** A fault that reaches the caller ends in exit 2, which each host takes as a refusal. The fresh start refuses nothing so. */
export async function run(argv: string[]): Promise<number> {
  try {
    await answerStdin(argv);
    return 0;
  } catch (error) {
    if (!argv.includes('--fresh-start')) throw error;
    (await import('../output.ts')).warn(messageOf(error));
    return 0;
  }
}

import { fstatSync } from 'node:fs';
import { decodeText } from '../../core/encoding.ts';
import { messageOf, TareError } from '../../core/errors.ts';
import { isObject, type JsonObject, stringifyJson, tryParseJson } from '../../core/json.ts';
import { parseSettings } from '../../features/handoff/offer-settings.ts';
import { HOOK_DIALECTS, isHookHost, senderOf } from '../../hosts/hooks/dialects.ts';
import { serializeAnswer } from '../../hosts/hooks/protocol.ts';
import type { Fits } from '../../runtime/hooks/events.ts';
import { mainAnswer, skeletonPart } from '../hook/answer.ts';
import type { HookFlags } from '../hook/flags.ts';
import { onlyRecalls } from '../hook/fresh-start.ts';
import { readStdin } from '../stdin.ts';

/** The command lines that `init` and `tune` install, read without the parser, which takes longer to load than an event to judge. */
function usualFlags(argv: string[]): HookFlags | undefined {
  const [first, host = '', ...rest] = argv;
  if (first !== '--host' || !isHookHost(host)) return undefined;
  const flags: HookFlags = { host };
  while (rest.length > 0) {
    const name = rest.shift();
    if (name === '--wide') {
      flags.wide = true;
      continue;
    }
    const value = rest.shift();
    if (!value) return undefined;
    if (name === '--config') flags.config = value;
    else if (name === '--fresh-start') flags.freshStart = parseSettings(value);
    else if (name === '--skeleton') flags.skeleton = Number(value);
    else return undefined;
  }
  return flags;
}

function print(answer: JsonObject | undefined): void {
  if (answer) process.stdout.write(`${stringifyJson(answer)}\n`);
}

async function answerStdin(argv: string[]): Promise<void> {
  const { wide, skeleton, ...given } = usualFlags(argv) ?? (await import('../hook/flags.ts')).parseHookFlags(argv);
  if (fstatSync(0).isCharacterDevice())
    throw new TareError('usage', "`tare hook` is run by a host, with the host's event on stdin.");
  const input = tryParseJson(decodeText(await readStdin()).text);
  if (!isObject(input))
    throw new TareError('bad-input', "stdin does not hold a hook's event, which is one JSON object");
  if (given.preselect !== undefined) {
    const preselected = await (await import('../hook/preselect.ts')).preselectedFor(input, given.preselect, given);
    return print({ preselected: { ...preselected } });
  }
  const host = senderOf(given.host, given.config, input, process.env);
  if (!host || (skeleton !== undefined && host !== given.host)) return;
  const flags = { ...given, host };
  const dialect = HOOK_DIALECTS[host];
  const asked = dialect.permissionAsked?.(input);
  if (asked) return print(onlyRecalls(asked.command) ? asked.allow : undefined);
  const room = (wide && dialect.wide) || dialect;
  const fits: Fits = (text) => room.fits(text, input);
  const answer = skeleton === undefined ? mainAnswer(input, flags, fits) : skeletonPart(skeleton, input, flags, fits);
  print(serializeAnswer(input, await answer, dialect));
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

import { fstatSync } from 'node:fs';
import { decodeText } from '../../core/encoding.ts';
import { TareError } from '../../core/errors.ts';
import { isObject, stringifyJson, tryParseJson } from '../../core/json.ts';
import { HOOK_DIALECTS, isHookHost } from '../../hosts/hooks/dialects.ts';
import { parseEvent, serializeAnswer } from '../../hosts/hooks/protocol.ts';
import { answerEvent } from '../../runtime/hooks/triage.ts';
import type { HookFlags } from '../hook/flags.ts';
import { readStdin } from '../stdin.ts';

/** The command line that `init` installs, read without the parser, which takes longer to load than an event to judge. */
function usualFlags([first, host = '', second, config, ...rest]: string[]): HookFlags | undefined {
  const usual = first === '--host' && rest.length === 0 && (second === undefined || (second === '--config' && config));
  return usual && isHookHost(host) ? { host, config } : undefined;
}

/** A fault that reaches the caller ends in exit 2, which each host takes as a refusal. */
export async function run(argv: string[]): Promise<number> {
  const flags = usualFlags(argv) ?? (await import('../hook/flags.ts')).parseHookFlags(argv);
  const { env } = process;
  const dialect = HOOK_DIALECTS[flags.host];
  if (fstatSync(0).isCharacterDevice())
    throw new TareError('usage', "`tare hook` is run by a host, with the host's event on stdin.");
  const input = tryParseJson(decodeText(await readStdin()).text);
  if (!isObject(input))
    throw new TareError('bad-input', "stdin does not hold a hook's event, which is one JSON object");
  const event = parseEvent(input, dialect, process.cwd());
  if (!event) return 0;
  const project = dialect.projectVariable && env[dialect.projectVariable];
  const answer = await answerEvent(event, {
    env,
    config: flags.config,
    folders: [...(project ? [project] : []), event.cwd, process.cwd()],
    restricted: flags.role !== undefined || flags.scopes !== undefined,
    fits: (text) => dialect.fits(text, input),
    loadEvaluator: async () => (await import('../hook/evaluator.ts')).openEvaluator(flags, env),
  });
  const spelled = serializeAnswer(input, answer, dialect);
  if (spelled) process.stdout.write(`${stringifyJson(spelled)}\n`);
  return 0;
}

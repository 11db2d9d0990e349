import { expandVariables } from '../../config/variables.ts';
import { formatDuration } from '../../core/amounts.ts';
import type { Signal } from '../../core/cancellation.ts';
import { limitConcurrency } from '../../core/concurrency.ts';
import { messageOf, systemCode } from '../../core/errors.ts';
import { isObject, type JsonObject, stringifyJson, tryParseJson } from '../../core/json.ts';
import { LIMITS } from '../../core/limits.ts';
import type { Env } from '../../core/locations.ts';
import { maskText } from '../../core/secrets.ts';
import type { Command } from '../../policy/rules.ts';

const TIME_LIMIT_MS = 30_000;
const MESSAGE_LENGTH = 1000;
/** A program may make thousands of calls at once, and each would start a process. */
const inTurn = limitConcurrency(16);

export interface CommandContext {
  cwd: string;
  env: Env;
  secrets: readonly string[];
}

/** `printed` is the object that it wrote, if any; `failure` says in words why it refuses. */
export type CommandAnswer = { printed: JsonObject } | { failure: string };

interface Ended {
  code: number | null;
  stdout: string;
  stderr: string;
}

async function execute(
  [program = '', ...args]: Command,
  input: string,
  { cwd, env }: CommandContext,
  signal?: Signal,
): Promise<Ended> {
  const [{ default: spawn }, { guardGroup, releaseGroup }] = await Promise.all([
    import('cross-spawn'),
    import('../../core/reaper.ts'),
  ]);
  const grouped = process.platform !== 'win32';
  const child = spawn(program, args, { cwd, env, detached: grouped, windowsHide: true });
  if (grouped && child.pid) guardGroup(child.pid);
  return new Promise((resolve, reject) => {
    const stop = (reason: string) => {
      reject(new Error(reason));
      for (const stream of child.stdio) stream?.destroy();
      try {
        if (child.pid) process.kill(grouped ? -child.pid : child.pid, 'SIGKILL');
      } catch {
        // It has ended by itself.
      }
    };
    const timer = setTimeout(stop, TIME_LIMIT_MS, `it did not end within ${formatDuration(TIME_LIMIT_MS)}`);
    const cancel = () => stop('the call was cancelled');
    signal?.addEventListener('abort', cancel);
    const output = { stdout: '', stderr: '' };
    for (const name of ['stdout', 'stderr'] as const) {
      child[name]?.setEncoding('utf8').on('data', (text: string) => {
        output[name] += text;
        if (output[name].length > LIMITS.messageBytes) stop('it printed too much');
      });
    }
    child.on('error', (error) => {
      const advice = program.includes(' ') ? '; each argument is an item of its own in the list' : '';
      reject(systemCode(error) === 'ENOENT' ? new Error(`${program} was not found${advice}`) : error);
    });
    child.on('close', (code) => {
      clearTimeout(timer);
      signal?.removeEventListener('abort', cancel);
      if (child.pid) releaseGroup(child.pid);
      resolve({ code, ...output });
    });
    // It need not read its input.
    child.stdin?.on('error', () => {}).end(input);
  });
}

/** The object that a command printed: all of its output, or its last line after others. */
function printedBy(stdout: string): CommandAnswer {
  const whole = stdout.trim();
  const lastLine = whole.slice(whole.lastIndexOf('\n') + 1);
  const printed = [whole, lastLine].map(tryParseJson).find(isObject);
  if (printed) return { printed };
  // A rewrite that was meant but cannot be read must not pass as no rewrite.
  return /^\s*\{/m.test(whole) ? { failure: 'it printed JSON that cannot be read' } : { printed: {} };
}

/** Runs a `before` or `after` command, with no shell, and with the call on its stdin. */
export async function runCommand(
  command: Command,
  input: JsonObject,
  context: CommandContext,
  signal?: Signal,
): Promise<CommandAnswer> {
  const told = (text: string) => maskText(text, context.secrets).slice(-MESSAGE_LENGTH).toWellFormed();
  try {
    const words = command.map((word) => expandVariables(word, context.env));
    const { code, stdout, stderr } = await inTurn(() =>
      signal?.aborted
        ? Promise.reject(new Error('the call was cancelled'))
        : execute(words, stringifyJson(input), context, signal),
    );
    if (code === 0) return printedBy(stdout);
    return {
      failure: told(stderr.trim() || stdout.trim()) || (code === null ? 'it was killed' : `it exited with ${code}`),
    };
  } catch (error) {
    return { failure: told(messageOf(error)) };
  }
}

/** A command by its program and script, for a refusal. */
export function commandName([program = '', script = '']: Command): string {
  const base = (path: string) => path.replace(/.*[\\/]/, '');
  return /^[^-\s]\S*\.\w+$/.test(script) ? `${base(program)} ${base(script)}` : base(program);
}

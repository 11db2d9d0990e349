import { once } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import spawn from 'cross-spawn';
import { messageOf, systemCode } from '../../../core/errors.ts';
import type { Env } from '../../../core/locations.ts';
import { processTree } from '../../../mcp/upstream/stdio/process-tree.ts';

/** Characters of each stream that are kept, from its end. */
const KEPT_OUTPUT = 4_000_000;
const SURVEY_MS = 500;
/** How long a process that got away may hold the pipes open. */
const DRAIN_MS = 1000;

export interface Program {
  argv: readonly string[];
  cwd: string;
  env: Env;
  input: string;
}

export interface ProgramResult {
  stdout: string;
  stderr: string;
  seconds: number;
  timedOut: boolean;
  didStart: boolean;
  exitCode: number | null;
  /** Set unless it exited with 0. */
  failure?: string;
}

/** Runs a program until it exits, its time is up or `signal` says so. Whatever it started ends with it. */
export async function runProgram(program: Program, timeoutMs: number, signal: AbortSignal): Promise<ProgramResult> {
  const { argv, cwd, env, input } = program;
  const [command = '', ...args] = argv;
  const started = performance.now();
  const child = spawn(command, args, { cwd, env: { ...env, PWD: cwd }, detached: process.platform !== 'win32' });
  const output = { stdout: '', stderr: '' };
  for (const name of ['stdout', 'stderr'] as const) {
    child[name]?.setEncoding('utf8').on('data', (text: string) => {
      output[name] += text;
      if (output[name].length > 2 * KEPT_OUTPUT) output[name] = output[name].slice(-KEPT_OUTPUT);
    });
  }
  child.stdin?.on('error', () => {}).end(input);
  const closed = new Promise((resolve) => child.once('close', resolve));
  const isRunning = () => child.exitCode === null && child.signalCode === null;
  const tree = child.pid === undefined ? undefined : processTree(child.pid, isRunning);
  const surveying = setInterval(() => tree?.survey(), SURVEY_MS);
  const timeout = AbortSignal.timeout(timeoutMs);

  const failure = await once(child, 'exit', { signal: AbortSignal.any([signal, timeout]) }).then(
    ([code, killedBy]) => (code === 0 ? undefined : killedBy ? `ended by ${killedBy}` : `exited with ${code}`),
    (error) => `${command} did not start: ${systemCode(error) === 'ENOENT' ? 'no such program' : messageOf(error)}`,
  );
  const [seconds, timedOut] = [(performance.now() - started) / 1000, timeout.aborted];
  clearInterval(surveying);
  tree?.survey();
  await tree?.end();
  await Promise.race([closed, sleep(DRAIN_MS, undefined, { ref: false })]);
  child.stdout?.destroy();
  child.stderr?.destroy();
  return { ...output, seconds, timedOut, didStart: child.pid !== undefined, exitCode: child.exitCode, failure };
}

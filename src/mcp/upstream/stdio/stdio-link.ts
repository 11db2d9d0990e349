import type { ChildProcess } from 'node:child_process';
import { statSync } from 'node:fs';
import { type Readable, Writable } from 'node:stream';
import spawn from 'cross-spawn';
import { systemCode } from '../../../core/errors.ts';
import { describeFileFault } from '../../../core/files.ts';
import { type JsonObject, stringifyJson } from '../../../core/json.ts';
import type { Env } from '../../../core/locations.ts';
import { prepareReaper } from '../../../core/reaper.ts';
import type { ServerLaunch } from '../../../core/source.ts';
import { lineReader } from '../../wire/lines.ts';
import { isRequestId } from '../../wire/messages.ts';
import { deliverText, OVERSIZED } from '../incoming.ts';
import { type Link, type LinkEvents, lost, notSent } from '../link.ts';
import { within } from '../waiting.ts';
import { serverEnvironment } from './environment.ts';
import { processTree } from './process-tree.ts';

type StdioLaunch = Extract<ServerLaunch, { transport: 'stdio' }>;

const EXIT_GRACE_MS = 500;
/** How long output may still come after an exit, where a child of the server holds the pipes open. */
const DRAIN_MS = 100;
const SURVEY_MS = 200;
const STDERR_KEPT = 16_384;
const STDERR_LINES = 12;
const STACK_LINE = /^\s+at |^Node\.js v\d|^[\s^~{}]*$/;

function startFault(error: unknown, { command, cwd }: StdioLaunch): string {
  try {
    if (!statSync(cwd).isDirectory()) return `its cwd ${cwd} is not a folder`;
  } catch (fault) {
    return `its cwd ${cwd} cannot be used: ${describeFileFault(fault)}`;
  }
  if (systemCode(error) !== 'ENOENT') return `the command ${command} cannot be run: ${describeFileFault(error)}`;
  const hint = /^\S+\s/.test(command) ? '; if that holds arguments, move them to `args`' : '';
  return `the command ${command} was not found ${/[\\/]/.test(command) ? `from ${cwd}` : 'on PATH'}${hint}`;
}

async function startProcess(launch: StdioLaunch, env: Env): Promise<{ child: ChildProcess; pid: number }> {
  try {
    prepareReaper();
    const child = spawn(launch.command, launch.args, {
      cwd: launch.cwd,
      env: serverEnvironment(env, launch.env),
      // Its own process group, so that one signal reaches a wrapper's children too.
      detached: process.platform !== 'win32',
      windowsHide: true,
      stdio: launch.hasOwnPipes ? ['ignore', 'pipe', 'pipe', 'pipe', 'pipe'] : 'pipe',
    });
    if (child.pid === undefined) throw await new Promise((failed) => child.on('error', failed));
    return { child, pid: child.pid };
  } catch (cause) {
    throw new Error(startFault(cause, launch), { cause });
  }
}

function streamsOf({ stdio }: ChildProcess, { hasOwnPipes }: StdioLaunch) {
  const [stdin, stdout, stderr, requests, answers] = stdio;
  if (hasOwnPipes && requests instanceof Writable) return { requests, answers, printed: [stdout, stderr] };
  return { requests: stdin, answers: stdout, printed: [stderr] };
}

/** Keeps the end of what a server prints beside the protocol. With `echo`, each line is passed on too. */
function watchPrinted(streams: readonly (Readable | null)[], echo?: (line: string) => void): () => string {
  let tail = '';
  function keep(text: string): void {
    tail += text;
    // The cut may fall inside a secret, whose rest could not be masked, so the word that it falls in goes too.
    if (tail.length > 2 * STDERR_KEPT) tail = tail.slice(-STDERR_KEPT).replace(/^\S*/, '');
    if (echo) for (const line of text.split('\n')) if (line.trim()) echo(line);
  }
  for (const stream of streams) stream?.setEncoding('utf8').on('data', keep);
  return () => {
    const lines = tail.split(/\r?\n/).filter((line) => !STACK_LINE.test(line));
    return lines.slice(-STDERR_LINES).join('\n');
  };
}

/** Starts a server's process. Throws where it cannot be started. */
export async function openStdioLink(launch: StdioLaunch, env: Env, events: LinkEvents): Promise<Link> {
  const { child, pid } = await startProcess(launch, env);
  const tree = processTree(pid, () => child.exitCode === null && child.signalCode === null);
  const { requests, answers, printed } = streamsOf(child, launch);
  const lastWords = watchPrinted(printed, env.TARE_DEBUG ? (line) => events.notice(`stderr: ${line}`) : undefined);
  const drained = new Promise((done) => child.on('close', done));
  const exited = new Promise<string>((done) => {
    child.on('exit', (code, signal) => done(signal ? `it was ended by ${signal}` : `it exited with code ${code}`));
    child.on('error', (error) => done(startFault(error, launch)));
  });
  let surveying: NodeJS.Timeout | undefined;
  let closing: Promise<void> | undefined;

  function surveySoon(): void {
    surveying ??= setTimeout(() => {
      surveying = undefined;
      tree.survey();
    }, SURVEY_MS).unref();
  }

  const reader = lineReader({
    onLine: (line) => deliverText(line, events),
    onOversized: (id) => (id === undefined ? events.notice(OVERSIZED) : events.failed(id, lost(OVERSIZED))),
  });

  async function ended(): Promise<void> {
    events.stale('it has ended');
    await within(DRAIN_MS, drained);
    reader.end();
    events.closed((await within(DRAIN_MS, exited)) ?? 'it closed its stdio');
  }

  answers?.on('data', (chunk: Buffer) => {
    reader.push(chunk);
    surveySoon();
  });
  for (const stream of child.stdio) stream?.on('error', () => {});
  const hungUp = new Promise((done) => {
    requests?.on('close', done);
    answers?.on('close', done);
  });
  const reported = Promise.race([exited, hungUp]).then(ended);
  surveySoon();

  function send(message: JsonObject): undefined {
    if (requests?.writable) requests.write(`${stringifyJson(message)}\n`);
    // A write to a pipe that nobody reads fails at once, so this very line is known not to have arrived.
    if (requests?.writable) return;
    events.stale('it has ended');
    if (message.method && isRequestId(message.id)) events.failed(message.id, notSent('it has ended'));
  }

  async function close(gently: boolean): Promise<void> {
    clearTimeout(surveying);
    tree.survey();
    requests?.end();
    if (gently) await within(EXIT_GRACE_MS, exited);
    await tree.end();
    await within(EXIT_GRACE_MS, Promise.all([exited, reported]));
    for (const stream of child.stdio) stream?.destroy();
  }

  return { send, lastWords, close: (gently) => (closing ??= close(gently)) };
}

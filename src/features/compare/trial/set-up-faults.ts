// A score says how well an arm did a task. What kept it from trying is a fault of the set-up, and is no score.
import { messageOf, TareError } from '../../../core/errors.ts';
import { listServer } from '../../../mcp/upstream/list-server.ts';
import type { Agent } from './agent.ts';
import type { ProgramResult } from './program.ts';
import type { RunRecord } from './records.ts';

const SERVER_START_MS = 60_000;

/** How providers, their SDKs and the hosts say that a request was not let in, or did not arrive. */
const NOT_SERVED = new RegExp(
  [
    /(?:error|status|code|http)\W{0,12}(?:40[123]|429|5\d\d)\b|\b(?:403 Forbidden|429 Too|502 Bad|503 Service)/,
    /(?:invalid|incorrect|missing|no|bad|expired)[\w -]{0,20}api[ _-]?key|api[ _-]?key[\w -]{0,30}(?:invalid|not valid|not set|missing|required|expired|must be set)/,
    /unauthori[sz]ed|authentication[ _]?(?:error|failed)|not logged in|run \/login|token has expired/,
    /rate[ _]?limit|usage limit|hit your limit|quota|credit balance|overloaded/,
    /ECONNREFUSED|ENOTFOUND|EAI_AGAIN|connection[ _]?(?:error|refused)|unable to connect|stream disconnected/,
  ]
    .map(({ source }) => source)
    .join('|'),
  'i',
);
/** Before a model has answered, the subject of an error is enough: a sign-in, the network, the model's name, a package. */
const NOT_READY = new RegExp(
  [
    /credential|authenticat|api[ _-]?key|(?:auth|access|security)[ _-]?token|\w_(?:KEY|TOKEN)\b/,
    /name resolution|resolve host|getaddrinfo|(?:failed to|could not|couldn't) connect|ConnectError|fetch failed|certificate/,
    /(?:error|status|code|http)\W{0,12}404\b|model.{0,80}(?:not[ _]found|does not exist)/,
    /Cannot find (?:module|package)|ModuleNotFoundError|can't open file/,
  ]
    .map(({ source }) => source)
    .join('|'),
  'i',
);
/** What a shell or `python -m` says of a program that is not installed. */
const MISSING_PROGRAM = /: ([\w.-]+): (?:command )?not found$|python[\d.]*(?:\.exe)?: No module named ([\w.]+)$/m;
/** A request that is too large for the model is the arm's own doing. */
const TOO_LARGE = /too long|too many tokens|context[ _](?:length|window|size)/i;

const LAST_WORDS = 400;

/** The end of a program's error output. A stack's frames would crowd out its message. */
export const lastWordsOf = (stderr: string): string =>
  stderr
    .replace(/^ +at .*\n/gm, '')
    .trim()
    .slice(-LAST_WORDS)
    .toWellFormed();

/** Whether a run that failed did so for its set-up. `reason` is why it failed. */
export function isSetUpFault(
  { didStart, exitCode, stdout, stderr }: ProgramResult,
  reason: string,
  { isHost, reachedModel }: { isHost: boolean; reachedModel: boolean },
): boolean {
  // A shell exits so where it cannot find or run a program.
  if (!didStart || (!reachedModel && (exitCode === 126 || exitCode === 127))) return true;
  if (TOO_LARGE.test(reason)) return false;
  if (reachedModel) return NOT_SERVED.test(reason);
  // A host always reports what it used, and a command need not.
  return isHost || NOT_SERVED.test(stderr || stdout) || NOT_READY.test(lastWordsOf(stderr));
}

/** Why a failed check says nothing of the arm, if it does not. A program that the prompt names may be the arm's to make. */
export function faultOfCheck(
  { didStart, failure, stderr }: ProgramResult,
  command: string,
  prompt: string,
): string | undefined {
  // A check such as `./build.sh` runs what the arm was to write, so its absence is the arm's failure.
  if (!didStart) return command.startsWith('.') ? undefined : failure;
  const [, program, pythonModule] = MISSING_PROGRAM.exec(stderr.trim().split('\n').at(-1) ?? '') ?? [];
  const missing = program ?? pythonModule;
  return failure && missing && !prompt.includes(missing) ? `${missing} is not installed` : undefined;
}

/** Runs from before `inputs_id` were scored 0 for such a fault. Only their reason is left to tell by. */
const wasSetUpFault = ({ inputs_id, outcome, reason = '' }: RunRecord): boolean =>
  inputs_id === undefined &&
  outcome === 'failed' &&
  !TOO_LARGE.test(reason) &&
  [/did not start|exited with 12[67]\b/, NOT_SERVED, NOT_READY].some((pattern) => pattern.test(reason));

const failedAtOnce = ({ outcome, turns, tokens, reason = '' }: RunRecord) =>
  outcome === 'failed' && !turns && !tokens && !TOO_LARGE.test(reason);

/**
 * Tells the earlier runs that are to be made again. No list has every wording of a fault, so they include those of an arm
 * that has never shown that it works.
 */
export function toMakeAgain(records: readonly RunRecord[]): (run: RunRecord) => boolean {
  const working = new Set(records.filter((run) => !failedAtOnce(run)).map(({ arm }) => arm));
  return (run) => wasSetUpFault(run) || !working.has(run.arm);
}

/** A host goes on without a server that does not start, and the arm would be scored as if it had it. */
export async function refuseBrokenServers({ servers, env }: Agent, signal: AbortSignal): Promise<void> {
  for (const [name, launch] of servers) {
    await listServer(name, launch, { env, timeoutMs: SERVER_START_MS, signal }).catch((error) => {
      throw new TareError('server-failed', `its server ${name} does not start: ${messageOf(error)}`);
    });
  }
}

import { existsSync, mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { sumBy } from '../../../core/amounts.ts';
import { TareError } from '../../../core/errors.ts';
import type { Env } from '../../../core/locations.ts';
import { maskText } from '../../../core/secrets.ts';
import { withTemporaryFolder } from '../../../core/temporary-folder.ts';
import type { Billed } from '../../../hosts/headless.ts';
import type { PriceBook } from '../../../tokens/prices/price-book.ts';
import { costOf, TOKEN_KINDS } from '../../../tokens/prices/rates.ts';
import { observe } from '../../usage/observe.ts';
import { prepareAgent, type RunPlace, withTareOnPath, withTrialPaths } from './agent.ts';
import { copyApart } from './copy-folder.ts';
import { type ProgramResult, runProgram } from './program.ts';
import type { RunRecord } from './records.ts';
import { type PlannedRun, setupId } from './schedule.ts';
import { faultOfCheck, isSetUpFault, lastWordsOf, refuseBrokenServers } from './set-up-faults.ts';
import type { Trial } from './trial-file.ts';

const ANSWER_LENGTH = 20_000;

export interface RunSetting {
  trial: Trial;
  env: Env;
  prices: PriceBook;
  /** The real paths of the trial's own files, which no copy of a task's folder is to hold. */
  leftOut: readonly string[];
  /** Set for an arm's first run, which proves that its servers start. */
  isFirst: boolean;
  signal: AbortSignal;
  /** Is given a run that reached a model and then got no score, for what it cost. */
  onUnscored(run: RunRecord): void;
}

type Spending = Pick<RunRecord, 'turns' | 'tokens' | 'cost'>;

const allTokens = (tokens: Billed['tokens']) => sumBy(TOKEN_KINDS, (kind) => tokens[kind]);

/** From the host's transcripts or the command's turn records. The host's own totals win, since they hold every request. */
async function spendingOf(
  { arm }: PlannedRun,
  env: Env,
  billed: Billed[] | undefined,
  prices: PriceBook,
): Promise<Spending> {
  const records = env.TARE_TURNS ?? '';
  const source = arm.host ? { hosts: [arm.host] } : { hosts: [], turns: existsSync(records) ? [records] : [] };
  const totals = await observe({ env, log: false, ledger: false, ...source }, { wholeLog: false, prices }).then(
    ({ observed }) => observed.totals,
    () => undefined,
  );
  const turns = totals?.turns || undefined;
  if (billed?.length) {
    const costs = billed.map(({ model, tokens, statedCost }) => {
      const rates = prices.rates(model, Date.now());
      return (prices.isConfigured(model) ? undefined : statedCost) ?? (rates && costOf(tokens, rates));
    });
    const cost = costs.includes(undefined) ? undefined : sumBy(costs, (each) => each ?? 0);
    return { turns, tokens: sumBy(billed, ({ tokens }) => allTokens(tokens)), cost };
  }
  if (!totals || !turns) return {};
  const tokens = totals.input + totals.output + totals.cacheRead + totals.cacheWrite;
  return { turns, tokens, cost: totals.unpriced.length > 0 ? undefined : totals.cost };
}

/** The share of patterns in the answer, and nothing where the check fails. */
async function scoreOf({ task }: PlannedRun, answer: string, place: RunPlace, signal: AbortSignal): Promise<number> {
  const share =
    task.expect.length > 0 ? task.expect.filter((pattern) => pattern.test(answer)).length / task.expect.length : 1;
  if (!task.check) return share;
  const check = { argv: withTrialPaths(task.check, place), cwd: place.work, env: place.env, input: answer };
  const ended = await runProgram(check, place.trial.timeout, signal);
  const fault = faultOfCheck(ended, check.argv[0] ?? '', task.prompt);
  if (fault) throw new TareError('server-failed', `its check cannot be run: ${fault}`);
  return ended.failure ? 0 : share;
}

function failureOf(ended: ProgramResult, said: string | undefined, secrets: readonly string[]): string | undefined {
  if (ended.timedOut) return 'its time was up';
  if (!ended.failure) return said;
  const lastWords = lastWordsOf(maskText(ended.stderr, secrets));
  return [ended.failure, said, lastWords].filter(Boolean).join(': ');
}

/**
 * One run in a fresh copy of its task's folder. Undefined where it was interrupted, and so is still to be made. Throws
 * `server-failed` for a fault of the set-up.
 */
export function makeRun(run: PlannedRun, setting: RunSetting): Promise<RunRecord | undefined> {
  const { trial, env, prices, leftOut, isFirst, signal, onUnscored } = setting;
  return withTemporaryFolder(async (folder) => {
    const work = join(folder, 'work');
    const home = join(folder, 'home');
    mkdirSync(home);
    if (run.task.dir) copyApart(run.task.dir, work, leftOut);
    else mkdirSync(work);
    const ownFiles = { TARE_TURNS: join(home, 'turns.jsonl'), TARE_RUN_STATE: join(home, 'state') };
    const place = { trial, work, home, env: withTareOnPath({ ...env, ...ownFiles }, home) };
    const agent = await prepareAgent(run, place);
    if (isFirst) await refuseBrokenServers(agent, signal);
    const ts = new Date().toISOString();
    const ended = await runProgram({ ...agent, cwd: work, input: run.task.prompt }, trial.timeout, signal);
    const { answer, billed, failure } = agent.readOutput(ended.stdout);
    const spending = await spendingOf(run, agent.env, billed, prices);
    const said = failureOf(ended, failure, agent.secrets);
    const reason = said && maskText(said, agent.secrets);
    const record: RunRecord = {
      version: 1,
      ...run.name,
      ts,
      wall_s: Number(ended.seconds.toFixed(2)),
      ...spending,
      score: 0,
      outcome: ended.timedOut ? 'timeout' : reason ? 'failed' : 'finished',
      reason,
      answer: maskText(answer, agent.secrets).slice(-ANSWER_LENGTH).toWellFormed(),
      setup_id: setupId(run),
    };
    const attempt = { isHost: run.arm.host !== undefined, reachedModel: Boolean(spending.turns || spending.tokens) };
    let scored: RunRecord | undefined;
    try {
      if (signal.aborted) return undefined;
      if (reason && isSetUpFault(ended, reason, attempt)) {
        throw new TareError('server-failed', ended.timedOut ? 'no model answered before its time was up' : reason);
      }
      const score = reason ? 0 : await scoreOf(run, answer, place, signal);
      if (!signal.aborted) scored = { ...record, score };
      return scored;
    } finally {
      if (!scored && attempt.reachedModel) onUnscored(record);
    }
  });
}

import { existsSync, mkdirSync, mkdtempSync, realpathSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import type { Env } from '../../../core/locations.ts';
import { isSecretName, maskText } from '../../../core/secrets.ts';
import type { Billed } from '../../../hosts/headless.ts';
import type { PriceBook } from '../../../tokens/prices/price-book.ts';
import { costOf, TOKEN_KINDS } from '../../../tokens/prices/rates.ts';
import { observe } from '../../usage/observe.ts';
import { prepareAgent, type RunPlace, withTareOnPath, withTrialPaths } from './agent.ts';
import { copyApart } from './copy-folder.ts';
import { type ProgramResult, runProgram } from './program.ts';
import type { RunRecord } from './records.ts';
import { type PlannedRun, setupId } from './schedule.ts';
import type { Trial } from './trial-file.ts';

const ANSWER_LENGTH = 20_000;
const REASON_LENGTH = 400;

export interface RunSetting {
  trial: Trial;
  env: Env;
  prices: PriceBook;
  /** The file of records, which no copy of a task's folder is to hold. */
  out: string;
  signal: AbortSignal;
}

type Spending = Pick<RunRecord, 'turns' | 'tokens' | 'cost'>;

const allTokens = (tokens: Billed['tokens']) => TOKEN_KINDS.reduce((sum, kind) => sum + tokens[kind], 0);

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
    const cost = costs.includes(undefined) ? undefined : costs.reduce((sum = 0, each = 0) => sum + each, 0);
    return { turns, tokens: billed.reduce((sum, { tokens }) => sum + allTokens(tokens), 0), cost };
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
  return (await runProgram(check, place.trial.timeout, signal)).failure ? 0 : share;
}

function failureOf({ timedOut, failure, stderr }: ProgramResult, said: string | undefined): string | undefined {
  if (timedOut) return 'its time was up';
  return failure ? [failure, said, stderr.trim().slice(-REASON_LENGTH)].filter(Boolean).join(': ') : said;
}

/** One run in a fresh copy of its task's folder. Undefined where it was interrupted, and so is still to be made. */
export async function makeRun(
  run: PlannedRun,
  { trial, env, prices, out, signal }: RunSetting,
): Promise<RunRecord | undefined> {
  const folder = realpathSync(mkdtempSync(join(tmpdir(), 'tare-trial-')));
  try {
    const [work, home] = [join(folder, 'work'), join(folder, 'home')];
    mkdirSync(home);
    if (run.task.dir) copyApart(run.task.dir, work, [realpathSync(out), realpathSync(trial.path)]);
    else mkdirSync(work);
    const place = { trial, work, home, env: withTareOnPath({ ...env, TARE_TURNS: join(home, 'turns.jsonl') }, home) };
    const agent = await prepareAgent(run, place);
    const ts = new Date().toISOString();
    const ended = await runProgram({ ...agent, cwd: work, input: run.task.prompt }, trial.timeout, signal);
    const { answer, billed, failure } = agent.readOutput(ended.stdout);
    const reason = failureOf(ended, failure);
    const score = reason ? 0 : await scoreOf(run, answer, place, signal);
    if (signal.aborted) return undefined;
    const secrets = Object.entries(agent.env).flatMap(([name, value]) => (value && isSecretName(name) ? value : []));
    return {
      version: 1,
      ...run.name,
      ts,
      wall_s: Number(ended.seconds.toFixed(2)),
      ...(await spendingOf(run, agent.env, billed, prices)),
      score,
      outcome: ended.timedOut ? 'timeout' : reason ? 'failed' : 'finished',
      reason: reason && maskText(reason, secrets),
      answer: maskText(answer, secrets).slice(-ANSWER_LENGTH).toWellFormed(),
      setup_id: setupId(run),
    };
  } finally {
    rmSync(folder, { recursive: true, force: true, maxRetries: 3 });
  }
}

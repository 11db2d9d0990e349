import { realpathSync } from 'node:fs';
import { resolve } from 'node:path';
import { formatCount, formatDuration, sum } from '../../../core/amounts.ts';
import { TareError } from '../../../core/errors.ts';
import { linkTarget } from '../../../core/files.ts';
import type { Env } from '../../../core/locations.ts';
import { maskForConsent, shownSecrets } from '../../../core/secrets.ts';
import { plural } from '../../../render/terminal.ts';
import { loadPrices } from '../../../tokens/prices/price-book.ts';
import { filledIn } from './agent.ts';
import { inputsReader, type RunInputs } from './inputs.ts';
import { makeRun } from './one-run.ts';
import {
  lockOf,
  openRecords,
  type RecordFile,
  type RunRecord,
  setAside,
  unscoredOf,
  withRecordsLocked,
} from './records.ts';
import { keyOf, type PlannedRun, scheduleOf, setupId } from './schedule.ts';
import { toMakeAgain } from './set-up-faults.ts';
import type { Trial } from './trial-file.ts';

/** Before an arm has a run of its own: a short task on a large model. */
const GUESSED_DOLLARS_A_RUN = 0.25;

export interface TrialPlan {
  trial: Trial;
  out: string;
  file: RecordFile;
  unscored: RecordFile;
  total: number;
  todo: PlannedRun[];
  /** The real paths of the trial's own files. */
  ownFiles: string[];
  inputsOf(run: PlannedRun): RunInputs;
  /** US dollars for the runs to come. `isGuess` where some arm has no priced run yet. */
  estimate: number;
  isGuess: boolean;
}

const costsOf = (records: readonly RunRecord[], arm?: string) =>
  records.flatMap((each) => (arm === undefined || each.arm === arm ? (each.cost ?? []) : []));

function expectedCost(records: readonly RunRecord[], arm: string): number | undefined {
  const costs = costsOf(records, arm);
  return costs.length > 0 ? sum(costs) / costs.length : undefined;
}

/** Throws where an earlier run of this arm at this task was of something else, whose score must not be mixed in. */
function refuseChanged(run: PlannedRun, inputs: RunInputs, records: readonly RunRecord[], out: string): void {
  const { arm, task } = run.name;
  const earlier = records.filter((each) => each.arm === arm && each.task === task);
  const refusal = (how: string) =>
    new TareError('usage', `holds runs of ${arm} at ${task} ${how}. Name another --out, or rename what changed.`, {
      path: out,
    });
  const described = setupId(run);
  if (earlier.some(({ setup_id }) => setup_id !== described)) throw refusal('as they were described before');
  const editedSince = ({ ts }: RunRecord) =>
    inputs.newest && inputs.newest.at > Date.parse(ts) ? inputs.newest.path : undefined;
  const stale = earlier.find((each) => (each.inputs_id ? each.inputs_id !== inputs.id : editedSince(each)));
  if (!stale) return;
  const edited = editedSince(stale);
  throw refusal(
    `from before their files, settings or variables changed${edited ? `; the last file edited is ${edited}` : ''}`,
  );
}

/** Throws where a variable is not set, or where `out` holds runs of an arm or task that has changed since. */
export function planTrial(trial: Trial, out: string, env: Env): TrialPlan {
  for (const [name, arm] of trial.arms) filledIn(name, arm, trial, env);
  const file = openRecords(out);
  const realOut = linkTarget(resolve(out));
  const ownFiles = [realOut, lockOf(realOut), unscoredOf(realOut), realpathSync(trial.path)];
  const inputsOf = inputsReader(trial, env, ownFiles);
  const isMadeAgain = toMakeAgain(file.records);
  const scored = file.records.filter((run) => !isMadeAgain(run));
  const made = new Set(scored.map(keyOf));
  const all = scheduleOf(trial);
  for (const run of all) {
    if (run.name.run === 1 && made.has(keyOf(run.name))) refuseChanged(run, inputsOf(run), scored, out);
  }
  const todo = all.filter(({ name }) => !made.has(keyOf(name)));
  const byArm = new Map([...trial.arms.keys()].map((arm) => [arm, expectedCost(scored, arm)]));
  const costs = todo.map(({ name }) => byArm.get(name.arm));
  const estimate = sum(costs.map((cost) => cost ?? GUESSED_DOLLARS_A_RUN));
  return {
    trial,
    out,
    file,
    unscored: openRecords(unscoredOf(realOut)),
    total: all.length,
    todo,
    ownFiles,
    inputsOf,
    estimate,
    isGuess: costs.includes(undefined),
  };
}

/** All that will be started, for the person who agrees to it. */
export function planLines({ trial, total, todo, estimate, isGuess }: TrialPlan, budget: number | undefined): string[] {
  const line = (words: readonly string[]) => maskForConsent(words.join(' '), shownSecrets(words));
  const arms = [...trial.arms].flatMap(
    ([name, { host, model, command, skills = [], servers = {}, config, settings, inherit, edits, env }]) => [
      `  ${name}: ${command ? line(command) : [host, model, inherit && 'with all your own settings'].filter(Boolean).join(', ')}`,
      ...skills.map((skill) => `    skill ${skill}`),
      ...Object.entries(servers).map(
        ([id, { url, command = '', args }]) =>
          `    server ${id}, whose tools run unasked: ${line(url ? [url] : [command, ...args])}`,
      ),
      ...(config ? [`    the gateway of ${config}, whose tools run unasked`] : []),
      ...Object.entries({ settings, edits, env }).flatMap(([key, value = {}]) =>
        Object.keys(value).length > 0 ? `    ${key} ${line([JSON.stringify(value)])}` : [],
      ),
    ],
  );
  const checks = [...trial.tasks].flatMap(([name, { check }]) =>
    check ? `  ${name} is checked by: ${line(check)}` : [],
  );
  const basis = isGuess ? `a guess of $${GUESSED_DOLLARS_A_RUN} a run, until each arm has run` : 'from the runs so far';
  return [
    `${plural(trial.arms.size, 'arm')} × ${plural(trial.tasks.size, 'task')} × ${plural(trial.runs, 'run')}: ${formatCount(todo.length)} of ${formatCount(total)} to make, of at most ${formatDuration(trial.timeout)} each.`,
    ...arms,
    ...checks,
    `About $${estimate.toFixed(2)} (${basis}), on your own sign-in. ${budget === undefined ? 'No --budget is set.' : `It stops at $${budget}.`}`,
  ];
}

export interface TrialOptions {
  env: Env;
  /** US dollars, for all the runs in the file of records. */
  budget?: number;
  signal: AbortSignal;
  onRun(record: RunRecord, done: number, spent: number): void;
}

/** US dollars. A run that reported no cost, as after a timeout, counts as its arm's dearest. */
const spentOn = ({ file: { records }, unscored }: TrialPlan): number =>
  sum([...records.map(({ arm, cost }) => cost ?? Math.max(0, ...costsOf(records, arm))), ...costsOf(unscored.records)]);

function whyOverBudget(plan: TrialPlan, next: PlannedRun, budget: number): string | undefined {
  const { records } = plan.file;
  const unpriced = records.find(
    ({ arm, tokens, cost }) => cost === undefined && (tokens !== undefined || costsOf(records, arm).length === 0),
  );
  if (unpriced) {
    return unpriced.tokens === undefined
      ? `${unpriced.arm} reported no cost, so --budget cannot be kept. Have it write turn records to $TARE_TURNS and name another --out, or leave --budget out`
      : `the model of ${unpriced.arm} has no price, so --budget cannot be kept. Give it one under \`prices\`, and name another --out`;
  }
  const spent = spentOn(plan);
  if (spent < budget && spent + (expectedCost(records, next.name.arm) ?? 0) <= budget) return undefined;
  return `$${spent.toFixed(2)} are spent, and the next run would pass the budget of $${budget}`;
}

/** Gives why it stopped early, if it did. */
async function makeRuns(plan: TrialPlan, { env, budget, signal, onRun }: TrialOptions): Promise<string | undefined> {
  const { trial, out, file, total, todo, ownFiles, inputsOf } = plan;
  const prices = await loadPrices(trial.prices);
  const provedArms = new Set<string>();
  for (const [i, run] of todo.entries()) {
    const { arm, task } = run.name;
    const overBudget = budget === undefined ? undefined : whyOverBudget(plan, run, budget);
    if (overBudget) return overBudget;
    const inputs = inputsOf(run);
    refuseChanged(run, inputs, file.records, out);
    let made: RunRecord | undefined;
    try {
      const isFirst = !provedArms.has(arm);
      made = await makeRun(run, {
        trial,
        env,
        prices,
        leftOut: ownFiles,
        isFirst,
        signal,
        onUnscored: plan.unscored.add,
      });
    } catch (error) {
      if (!(error instanceof TareError) || error.code !== 'server-failed') throw error;
      if (!signal.aborted)
        return `${arm} could not try ${task}, so it got no score: ${error.message.replace(/\.$/, '')}`;
    }
    if (!made) return 'it was interrupted';
    provedArms.add(arm);
    const record = { ...made, inputs_id: inputs.id };
    file.add(record);
    onRun(record, total - todo.length + i + 1, spentOn(plan));
  }
  return undefined;
}

/** Makes the runs that are left. Gives all that the file then has, and why it stopped early, if it did. */
export function runTrial(
  { trial, out }: TrialPlan,
  options: TrialOptions,
): Promise<{ records: RunRecord[]; stopped?: string }> {
  return withRecordsLocked(out, async () => {
    setAside(out, toMakeAgain(openRecords(out).records));
    // Another trial may have added runs while a person read the plan.
    const plan = planTrial(trial, out, options.env);
    return { stopped: await makeRuns(plan, options), records: plan.file.records };
  });
}

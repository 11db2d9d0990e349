import { formatCount, formatDuration } from '../../../core/amounts.ts';
import { TareError } from '../../../core/errors.ts';
import type { Env } from '../../../core/locations.ts';
import { maskText, shownSecrets } from '../../../core/secrets.ts';
import { plural } from '../../../render/terminal.ts';
import { loadPrices } from '../../../tokens/prices/price-book.ts';
import { sum } from '../statistics.ts';
import { filledIn } from './agent.ts';
import { makeRun } from './one-run.ts';
import { appendTo, openRecords, type RecordFile, type RunRecord } from './records.ts';
import { keyOf, type PlannedRun, scheduleOf, setupId } from './schedule.ts';
import type { Trial } from './trial-file.ts';

/** Before an arm has a run of its own: a short task on a large model. */
const GUESSED_DOLLARS_A_RUN = 0.25;

export interface TrialPlan {
  trial: Trial;
  out: string;
  file: RecordFile;
  total: number;
  todo: PlannedRun[];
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

/** Throws where a variable is not set, or where `out` holds runs of an arm or task that has changed since. */
export function planTrial(trial: Trial, out: string, env: Env): TrialPlan {
  for (const [name, arm] of trial.arms) filledIn(name, arm, trial, env);
  const file = openRecords(out);
  const made = new Map(file.records.map((each) => [keyOf(each), each.setup_id]));
  const all = scheduleOf(trial);
  const changed = all.find((run) => (made.get(keyOf(run.name)) ?? setupId(run)) !== setupId(run))?.name;
  if (changed) {
    const reason = `holds runs of ${changed.arm} at ${changed.task} as they were described before. Name another --out, or rename what changed.`;
    throw new TareError('conflict', reason, { path: out });
  }
  const todo = all.filter(({ name }) => !made.has(keyOf(name)));
  const byArm = new Map([...trial.arms.keys()].map((arm) => [arm, expectedCost(file.records, arm)]));
  const costs = todo.map(({ name }) => byArm.get(name.arm));
  const estimate = sum(costs.map((cost) => cost ?? GUESSED_DOLLARS_A_RUN));
  return { trial, out, file, total: all.length, todo, estimate, isGuess: costs.includes(undefined) };
}

/** All that will be started, for the person who agrees to it. */
export function planLines({ trial, total, todo, estimate, isGuess }: TrialPlan, budget: number | undefined): string[] {
  const line = (words: readonly string[]) => maskText(words.join(' '), shownSecrets(words));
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

/** Makes the runs that are left. Gives why it stopped early, if it did. */
export async function runTrial(
  { trial, out, file, total, todo }: TrialPlan,
  { env, budget, signal, onRun }: TrialOptions,
): Promise<string | undefined> {
  const prices = await loadPrices(trial.prices);
  appendTo(out);
  const spent = () => sum(costsOf(file.records));
  for (const [i, run] of todo.entries()) {
    if (budget !== undefined) {
      const unpriced = file.records.find(({ tokens, cost }) => tokens !== undefined && cost === undefined);
      if (unpriced)
        return `the model of ${unpriced.arm} has no price, so --budget cannot be kept. Give it one under \`prices\`, and name another --out`;
      if (spent() + (expectedCost(file.records, run.name.arm) ?? 0) > budget || spent() >= budget)
        return `$${spent().toFixed(2)} are spent, and the next run would pass the budget of $${budget}`;
    }
    const record = await makeRun(run, { trial, env, prices, out, signal });
    if (!record) return 'it was interrupted';
    file.add(record);
    onRun(record, total - todo.length + i + 1, spent());
  }
  return undefined;
}

import type { Figures } from './comparison.ts';

const ACHIEVEMENT =
  /(?:^|_)(?:scores?|accuracy|correct|success|pass|passed|solved|resolved|quality|reward|recall|precision|f1)(?:$|[_@\d])/;
/** As in `cost_per_success`, `time_to_pass` or `risk_score`. */
const EXPENSE = /(?:^|_)(?:per|to|not|cost|usd|tokens|time|seconds|s|ms|latency|calls|turns|errors?|loss|risk)(?:$|_)/;

export function moreIsBetter(metric: string): boolean {
  const words = metric.replace(/([a-z])([A-Z])/g, '$1_$2').toLowerCase();
  return ACHIEVEMENT.test(words) && !EXPENSE.test(words);
}

/** The metric that says how well the work was done. */
export const scoreMetric = (metrics: readonly string[]): string =>
  (metrics.includes('score') ? undefined : metrics.find(moreIsBetter)) ?? 'score';

/** Columns that name or order a run, and measure nothing. */
const LABEL =
  /^(?:|#|no|n|id|index|row|rep|repeat|repetition|run|trial|attempt|seed|version|answer|reason|outcome|ts|timestamp|date|unnamed.*|.*_id)$/;
export const isLabel = (column: string): boolean => LABEL.test(column);

/** `Wall S` and `WALL_S` are `wall_s`, and `Score (%)` is `score`. A name in camel case stays as it is. */
export function columnName(written: string): string {
  const name = written.normalize('NFKC').trim().replace(/\s+/g, '_');
  if (/^score_?[([]/i.test(name)) return 'score';
  return /^[a-z]+[A-Z][a-z]/.test(name) ? name : name.toLowerCase();
}

const TOKEN_PARTS = [
  ['in', 'input', 'input_tokens'],
  ['out', 'output', 'output_tokens'],
  ['cache_r', 'cache_read', 'cacheRead', 'cache_read_input_tokens'],
  ['cache_w', 'cache_write', 'cacheWrite', 'cache_creation_input_tokens'],
];

/** Adds `tokens` to a run that has only its parts. A part that other runs have, in `columns`, and this one lacks is no zero. */
export function withTokens(metrics: Figures, columns: ReadonlyMap<string, unknown>): Figures {
  const [input, output, read = 0, written = 0] = TOKEN_PARTS.map((names) =>
    names.map((name) => metrics[name]).find((value) => value !== undefined),
  );
  const lacksPart = TOKEN_PARTS.some(
    (names) => names.some((name) => columns.has(name)) && !names.some((name) => name in metrics),
  );
  if ('tokens' in metrics || lacksPart || input === undefined || output === undefined) return metrics;
  return { ...metrics, tokens: input + output + read + written };
}

/** A part of `tokens` is shown, but judged only through the whole. */
export const judgedMetrics = (metrics: readonly string[]): string[] =>
  metrics.filter((metric) => !(metrics.includes('tokens') && TOKEN_PARTS.flat().includes(metric)));

/** The metric that says which arm is cheaper. */
export const priceMetric = (metrics: readonly string[]): string | undefined =>
  metrics.find((metric) => /cost|usd|dollar|price/i.test(metric)) ?? metrics.find((metric) => metric === 'tokens');

const SMALL = new Intl.NumberFormat('en-US', { maximumSignificantDigits: 3 });
const MEDIUM = new Intl.NumberFormat('en-US', { maximumFractionDigits: 1 });
const LARGE = new Intl.NumberFormat('en-US', { maximumFractionDigits: 0 });

export function formatMetric(value: number): string {
  if (Math.abs(value) >= 1000) return LARGE.format(value);
  return (Math.abs(value) >= 10 ? MEDIUM : SMALL).format(value);
}

const UNITS: [RegExp, string][] = [
  [/_ms$|^ms$/, 'milliseconds'],
  [/_s$|_secs?$|seconds/, 'seconds'],
  [/cost|usd|dollars/, 'US dollars'],
  [/^(?:in|out|cache_[rw])$|tokens/, 'tokens'],
];

/** A metric's name, with its unit where the name only hints at it. */
export function withUnit(metric: string): string {
  const [, unit = metric] = UNITS.find(([name]) => name.test(metric)) ?? [];
  return metric.includes(unit) ? metric : `${metric} (${unit})`;
}

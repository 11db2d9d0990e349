const SECOND = 1000;
export const DAY_MS = 86_400 * SECOND;
const TOKEN_UNITS: Record<string, number> = { '': 1, k: 1e3, m: 1e6 };
const TIME_UNITS: Record<string, number> = { d: DAY_MS, h: 3600 * SECOND, m: 60 * SECOND, s: SECOND, ms: 1 };
const SIZE_UNITS: Record<string, number> = { '': 1, b: 1, kb: 2 ** 10, mb: 2 ** 20, gb: 2 ** 30 };

const parserOf =
  (units: Record<string, number>) =>
  (amount: string | number): number | undefined => {
    const text = String(amount).replace(/(?<=\d)[,_](?=\d{3}(?!\d))/g, '');
    const [, number, unit = ''] = /^\s*(\d+(?:\.\d+)?)\s*([a-z]{0,2})\s*$/i.exec(text) ?? [];
    const value = Math.round(Number(number) * (units[unit.toLowerCase()] ?? Number.NaN));
    return Number.isSafeInteger(value) ? value : undefined;
  };

/** `4000` or `4k`; undefined for anything else. */
export const parseTokenAmount = parserOf(TOKEN_UNITS);
/** `500ms`, `30s`, `5m`, `24h` or `7d`, in milliseconds; undefined for anything else. */
export const parseDuration = parserOf(TIME_UNITS);
/** `512`, `64KB`, `20MB` or `1GB`, in bytes; undefined for anything else. */
export const parseSize = parserOf(SIZE_UNITS);

/** Milliseconds in the largest unit that holds them whole. */
export function formatDuration(ms: number): string {
  const [unit, size] = Object.entries(TIME_UNITS).find(([, size]) => ms >= size && ms % size === 0) ?? ['ms', 1];
  return `${ms / size}${unit}`;
}

/** A whole number with its thousands grouped. */
export const formatCount = (count: number): string => String(Math.round(count)).replace(/\B(?=(\d{3})+$)/g, ',');

export function sumBy<Item>(items: Iterable<Item>, amountOf: (item: Item) => number): number {
  let total = 0;
  for (const item of items) total += amountOf(item);
  return total;
}

export const sum = (amounts: Iterable<number>): number => sumBy(amounts, (amount) => amount);

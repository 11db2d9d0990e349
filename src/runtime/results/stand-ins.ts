// JMESPath knows only doubles. So that 64-bit ids compare, sort and come out with their own digits, each exact number
// takes part in a query as a double that stands for it alone, and that keeps its place in their order.
import { ExactNumber, isObject, type Json, tryParseJson } from '../../core/json.ts';

const NUMBER_LITERAL = /`\s*(-?\d[\d.eE+-]*)\s*`/g;

function mapLeaves(value: unknown, change: (leaf: unknown) => unknown): unknown {
  if (Array.isArray(value)) return value.map((item) => mapLeaves(item, change));
  if (!isObject(value)) return change(value);
  return Object.fromEntries(Object.entries(value).map(([key, item]) => [key, mapLeaves(item, change)]));
}

function* leavesOf(value: Json | undefined): Generator<Json | undefined> {
  if (Array.isArray(value) || isObject(value)) for (const item of Object.values(value)) yield* leavesOf(item);
  else yield value;
}

function byValue(a: string, b: string): number {
  if (Number(a) !== Number(b)) return Number(a) - Number(b);
  if (/^-?\d+$/.test(a) && /^-?\d+$/.test(b)) return Number(BigInt(a) - BigInt(b));
  return a < b === a.startsWith('-') ? 1 : -1;
}

const above = (value: number): number => value + Math.max(Math.abs(value) * Number.EPSILON, Number.MIN_VALUE);

function doublesFor(leaves: readonly (Json | undefined)[]): Map<string, number> {
  const exact = new Set(leaves.flatMap((leaf) => (leaf instanceof ExactNumber ? leaf.digits : [])));
  const taken = new Set(exact.size > 0 ? leaves.filter((leaf) => typeof leaf === 'number') : []);
  const doubles = new Map<string, number>();
  let least = -Number.MAX_VALUE;
  for (const digits of [...exact].filter((each) => Number.isFinite(Number(each))).sort(byValue)) {
    let double = Math.max(least, Number(digits));
    while (taken.has(double)) double = above(double);
    doubles.set(digits, double);
    least = above(double);
  }
  return doubles;
}

export function withStandIns(subject: Json, query: string) {
  const literals = [...query.matchAll(NUMBER_LITERAL)].map(([, written = '']) => tryParseJson(written));
  const doubles = doublesFor([...leavesOf(subject), ...literals]);
  const exact = new Map<unknown, ExactNumber>(
    [...doubles].map(([digits, double]) => [double, new ExactNumber(digits)]),
  );
  const standIn = (leaf: unknown) => (leaf instanceof ExactNumber ? (doubles.get(leaf.digits) ?? leaf) : leaf);
  return {
    subject: doubles.size > 0 ? mapLeaves(subject, standIn) : subject,
    query: query.replace(NUMBER_LITERAL, (literal, written: string) =>
      doubles.has(written) ? `\`${doubles.get(written)}\`` : literal,
    ),
    /** Puts the exact numbers back into a value that the query gave. */
    restore: (found: unknown) => (exact.size > 0 ? mapLeaves(found, (leaf) => exact.get(leaf) ?? leaf) : found),
  };
}

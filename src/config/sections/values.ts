import * as z from 'zod';
import { DAY_MS, parseDuration, parseSize, parseTokenAmount } from '../../core/amounts.ts';

const amount = (parse: (value: string | number) => number | undefined, expected: string) =>
  z.union([z.string(), z.number()], { error: `expected ${expected}` }).transform((value, context) => {
    const parsed = parse(value);
    if (parsed !== undefined && parsed > 0) return parsed;
    context.addIssue({ code: 'custom', message: `expected ${expected}` });
    return z.NEVER;
  });

export const tokenAmount = amount(parseTokenAmount, 'a number of tokens such as 4000 or 4k');
/** In milliseconds. */
export const duration = amount(parseDuration, 'a duration such as 500ms, 30s, 24h or 7d');
/** A duration that a timer waits for. A longer one would overflow it, and fire at once. */
export const timeout = duration.transform((ms) => Math.min(ms, 24 * DAY_MS));
/** In bytes. */
export const size = amount(parseSize, 'a size such as 512KB or 20MB');

export const text = z.union([z.string(), z.number(), z.boolean()], { error: 'expected text' }).transform(String);
export const name = z.string().min(1, { error: 'must not be empty' });
export const count = z.int().positive({ error: 'expected a whole number from 1' });

/** One value or a list of them, as a list. */
export const oneOrMany = <Item extends z.ZodType>(item: Item) =>
  z.union([z.array(item), item.transform((one) => [one])]);

/** A table keyed by the user's own names. It becomes a map, so that `constructor` is a name like any other. */
export const named = <Value extends z.ZodType>(value: Value) =>
  z
    .record(name, value)
    .transform((table): ReadonlyMap<string, z.output<Value>> => new Map(Object.entries(table)))
    .prefault({});

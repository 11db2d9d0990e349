import { BIGINT_MARK, withoutMarks } from '../crossing.ts';

// Taken before the program runs, since it may replace them.
const { parse, stringify } = JSON;

/** Lets the program's own `JSON.stringify` write a BigInt as a number. */
export function allowBigIntInJson(): void {
  Object.assign(BigInt.prototype, {
    toJSON(this: bigint) {
      return BIGINT_MARK + this;
    },
  });
  JSON.stringify = (...given: unknown[]) => {
    const json = Reflect.apply(stringify, JSON, given);
    return json && withoutMarks(json);
  };
}

export const describeError = (error: unknown): string =>
  error instanceof AggregateError ? [error, ...error.errors].join('; ') : String(error);

/** JSON text of a value, or undefined where JSON has none. `forPromise` gives what stands in a promise's place. */
export function encode(value: unknown, forPromise: (promise: Promise<unknown>) => unknown): string | undefined {
  return stringify(value, (_key, given: unknown) => {
    if (typeof given !== 'object') return given;
    const item = given instanceof Promise ? forPromise(given) : given;
    if (item instanceof Map) return Object.fromEntries(item);
    if (item instanceof Set) return [...item];
    return item instanceof Error ? describeError(item) : item;
  });
}

/** A promise within the returned value would read as `{}`, so it is awaited. */
export async function encodeAwaited(
  value: unknown,
  settled = new Map<Promise<unknown>, unknown>(),
): Promise<string | undefined> {
  const pending: Promise<unknown>[] = [];
  const json = encode(value, (promise) => {
    if (!settled.has(promise)) pending.push(promise);
    return settled.get(promise);
  });
  if (pending.length === 0) return json;
  await Promise.all(pending.map(async (promise) => settled.set(promise, await promise)));
  return encodeAwaited(value, settled);
}

const reviveBigInt = (_key: string, item: unknown) =>
  typeof item === 'string' && item.startsWith(BIGINT_MARK) ? BigInt(item.slice(BIGINT_MARK.length)) : item;

export const decode = (json: string): unknown => (json.includes(BIGINT_MARK) ? parse(json, reviveBigInt) : parse(json));

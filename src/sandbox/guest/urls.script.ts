import { compute } from './compute.ts';

const CHANGING_METHODS = ['append', 'delete', 'set', 'sort'];
const READING_METHODS = ['get', 'getAll', 'has', 'toString'];

/** Search parameters that read and change the `search` of their holder. */
function paramsOver(holder: { search?: string }) {
  function call<Value>(method: string, args: unknown[]): Value | undefined {
    const [query, value] = compute<[string, Value]>('query', holder.search, method, args.map(String));
    if (!CHANGING_METHODS.includes(method)) return value;
    holder.search = query;
    return undefined;
  }
  const methods = [...CHANGING_METHODS, ...READING_METHODS].map((name) => [
    name,
    (...args: unknown[]) => call(name, args),
  ]);
  const entries = () => (call<[string, string][]>('entries', []) ?? []).values();
  return {
    ...Object.fromEntries(methods),
    entries,
    [Symbol.iterator]: entries,
    keys: () => entries().map(([key]) => key),
    values: () => entries().map(([, value]) => value),
    forEach(visit: (value: string, key: string) => void) {
      for (const [key, value] of entries()) visit(value, key);
    },
  };
}

function URLSearchParams(given: string | Iterable<unknown[]> | Record<string, unknown> = '') {
  if (typeof given === 'string') return paramsOver({ search: given });
  const pairs = Symbol.iterator in given ? [...given] : Object.entries(given);
  const texts = pairs.map((pair) => pair.map(String));
  const [search] = compute<[string]>('query', texts, 'toString', []);
  return paramsOver({ search });
}

function URL(address: unknown, base?: unknown) {
  let parts = compute<Record<string, string>>('url', String(address), base && String(base));
  const url: { search?: string; toString(): unknown; toJSON(): unknown } = {
    toString: () => parts.href,
    toJSON: () => parts.href,
  };
  for (const part of Object.keys(parts)) {
    Object.defineProperty(url, part, {
      get: () => parts[part],
      set(value) {
        parts = compute('url', parts.href, null, { [part]: String(value) });
      },
    });
  }
  return Object.assign(url, { searchParams: paramsOver(url) });
}

Object.assign(globalThis, { URL, URLSearchParams });

import { isObject, type Json, type JsonObject } from '../../core/json.ts';

/** Whether a switch from the environment or a front matter is set. */
export const isOn = (value: Json | undefined): boolean => /^(?:1|true|yes|on)$/i.test(String(value).trim());

export const isOff = (value: Json | undefined): boolean => /^(?:0|false|no|off)$/i.test(String(value).trim());

/** Objects merge key by key; anything else is replaced. */
export function mergeDeep(weaker: JsonObject, stronger: JsonObject): JsonObject {
  const merged = new Map(Object.entries(weaker));
  for (const [key, value] of Object.entries(stronger)) {
    const earlier = merged.get(key);
    merged.set(key, isObject(earlier) && isObject(value) ? mergeDeep(earlier, value) : value);
  }
  return Object.fromEntries(merged);
}

/** The first item for each key, in order. */
export function firstOfEach<Item>(items: readonly Item[], keyOf: (item: Item) => string): Item[] {
  const seen = new Set<string>();
  return items.filter((item) => {
    const key = keyOf(item);
    return !seen.has(key) && seen.add(key);
  });
}

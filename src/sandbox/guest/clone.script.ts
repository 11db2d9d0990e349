/** `copies` maps each object to its copy, so that shared and circular references stay so. */
function copyOf(value: unknown, copies: Map<object, object>): unknown {
  if (typeof value !== 'object' || value === null) return value;
  if (value instanceof Date || value instanceof RegExp || ArrayBuffer.isView(value))
    return Reflect.construct(value.constructor, [value]);
  if (copies.has(value)) return copies.get(value);
  if (value instanceof Map) {
    const map = new Map();
    copies.set(value, map);
    for (const [key, item] of value) map.set(copyOf(key, copies), copyOf(item, copies));
    return map;
  }
  if (value instanceof Set) {
    const set = new Set();
    copies.set(value, set);
    for (const item of value) set.add(copyOf(item, copies));
    return set;
  }
  const copy = Array.isArray(value) ? [] : {};
  copies.set(value, copy);
  for (const [key, item] of Object.entries(value)) Reflect.set(copy, key, copyOf(item, copies));
  return copy;
}

Object.assign(globalThis, { structuredClone: (original: unknown) => copyOf(original, new Map()) });

import { ExactNumber, isObject, type Json } from '../../core/json.ts';

const [DEPTH, KEYS, KEY_LENGTH, LENGTH] = [3, 12, 40, 400];

function outline(value: Json | undefined, depth: number): string {
  if (Array.isArray(value)) return value.length === 0 ? '[]' : `[${depth === 0 ? '…' : outline(value[0], depth - 1)}]`;
  if (value instanceof ExactNumber) return /^-?\d+$/.test(value.digits) ? 'bigint' : 'number';
  if (!isObject(value)) return value === null ? 'null' : typeof value;
  if (depth === 0) return '{…}';
  const keys = Object.keys(value);
  // A table by ids, addresses or dates has values for keys.
  if (keys.some((key) => /\d{3}|[@/\s]|^\d/.test(key)))
    return `{[key: string]: ${outline(value[keys[0] ?? ''], depth - 1)}}`;
  const fields = keys.slice(0, KEYS).map((key) => `${key.slice(0, KEY_LENGTH)}: ${outline(value[key], depth - 1)}`);
  return `{${[...fields, ...(keys.length > KEYS ? ['…'] : [])].join(', ')}}`;
}

/** A value's keys and types in one short line. Few servers have an output schema, so a first program often guesses. */
export function shapeOf(value: Json): string {
  let text = '';
  for (let depth = DEPTH; depth > 0 && (text === '' || text.length > LENGTH); depth--) text = outline(value, depth);
  return text;
}

import { asObject, isObject, type Json, type JsonObject, stringifyJson } from '../../core/json.ts';
import { resolve } from './references.ts';
import { listOf } from './walk.ts';

const MOST_DEPTH = 8;
const REFUSED_AT_THE_ROOT = ['anyOf', 'oneOf', 'allOf', 'not', 'enum'];

interface Shape {
  properties: [name: string, schema: Json][];
  required: string[];
  /** For each union, the arguments that each of its branches needs. */
  choices: string[][][];
}

function shapeOf(schema: Json | undefined, root: JsonObject, depth: number): Shape {
  if (!isObject(schema) || depth > MOST_DEPTH) return { properties: [], required: [], choices: [] };
  const inner = (branch: Json | undefined) => shapeOf(branch, root, depth + 1);
  const referred = typeof schema.$ref === 'string' ? [resolve(root, schema.$ref)] : [];
  const parts = [...referred, ...listOf(schema.allOf)].map(inner);
  const unions = [schema.anyOf, schema.oneOf].map((union) => listOf(union).map(inner)).filter(({ length }) => length);
  const common = unions.flatMap(
    ([first, ...others]) =>
      first?.required.filter((name) => others.every((each) => each.required.includes(name))) ?? [],
  );
  const own = Object.entries(asObject(schema.properties));
  return {
    properties: [...own, ...[...parts, ...unions.flat()].flatMap((part) => part.properties)].map(
      ([name, each = {}]) => [name, each],
    ),
    required: [...listOf(schema.required).map(String), ...parts.flatMap((part) => part.required), ...common],
    choices: [...parts.flatMap((part) => part.choices), ...unions.map((union) => union.map((each) => each.required))],
  };
}

const MERGES_WHOLE = ['type', 'properties', 'required', 'description', '$ref'];

/** Whether all that an API could refuse is an `allOf` that says more than a merge would. MCP has a server keep that. */
export const needsItsAllOf = (schema: JsonObject): boolean =>
  REFUSED_AT_THE_ROOT.every((keyword) => keyword === 'allOf' || !(keyword in schema)) &&
  listOf(schema.allOf).some((branch) => Object.keys(branch ?? {}).some((key) => !MERGES_WHOLE.includes(key)));

/**
 * The three model APIs take no union at the root. Its branches' properties are listed together, and the choice is put
 * in words. That allows more than the original, which calls are still checked against.
 */
export function withPlainRoot(schema: JsonObject): JsonObject {
  if (!REFUSED_AT_THE_ROOT.some((keyword) => keyword in schema)) return schema;
  const { anyOf: _any, oneOf: _one, allOf: _all, not: _not, enum: _enum, $ref: _ref, ...rest } = schema;
  const { properties, required, choices } = shapeOf(schema, schema, 0);
  const forms = new Map<string, Map<string, Json>>();
  for (const [name, form] of properties) forms.set(name, (forms.get(name) ?? new Map()).set(stringifyJson(form), form));
  const merged = [...forms].map(([name, each]) => [
    name,
    each.size > 1 ? { anyOf: [...each.values()] } : [...each.values()][0],
  ]);
  const told = choices
    .map((union) => [...new Set(union.map((names) => `(${names.join(', ')})`))])
    .filter((groups) => groups.length > 1)
    .map((groups) => `Give ${groups.join(' or ')}.`);
  const description = [typeof rest.description === 'string' ? rest.description : '', ...told].join(' ').trim();
  return {
    ...rest,
    properties: Object.fromEntries(merged),
    ...(required.length > 0 && { required: [...new Set(required)] }),
    ...(description && { description }),
  };
}

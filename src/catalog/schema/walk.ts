import { isObject, type Json, type JsonObject } from '../../core/json.ts';

/** Keywords that hold a schema or a list of schemas. Whatever stands under any other keyword is data. */
const APPLICATORS = new Set([
  ...['allOf', 'anyOf', 'oneOf', 'not', 'if', 'then', 'else'],
  ...['items', 'prefixItems', 'additionalItems', 'unevaluatedItems', 'contains'],
  ...['additionalProperties', 'unevaluatedProperties', 'propertyNames', 'contentSchema'],
]);

/** Keywords that hold schemas under names of the author's choice. */
const TABLES = new Set(['properties', 'patternProperties', 'dependentSchemas', 'dependencies', '$defs', 'definitions']);

export const DEFINITION_TABLES = ['$defs', 'definitions'] as const;

export const isSchema = (value: Json | undefined): value is JsonObject | boolean =>
  typeof value === 'boolean' || isObject(value);

export const listOf = (value: Json | undefined): Json[] => (Array.isArray(value) ? value : []);

export const mapValues = (object: JsonObject, change: (value: Json, key: string) => Json | undefined): JsonObject =>
  Object.fromEntries(
    Object.entries(object).flatMap(([key, value]) => {
      const changed = value === undefined ? undefined : change(value, key);
      return changed === undefined ? [] : [[key, changed]];
    }),
  );

/** Where a subschema stands in its parent; `name` is its key in a table such as `properties`. */
export interface Position {
  keyword: string;
  name?: string;
}

/** A copy with each direct subschema changed. `true` and `false` stay as they are. */
export function mapSubschemas(schema: JsonObject, change: (child: JsonObject, at: Position) => Json): JsonObject {
  return mapValues(schema, (value, keyword) => {
    const visit = (child: Json, name?: string) => (isObject(child) ? change(child, { keyword, name }) : child);
    if (TABLES.has(keyword)) return isObject(value) ? mapValues(value, visit) : value;
    if (!APPLICATORS.has(keyword)) return value;
    return Array.isArray(value) ? value.map((child) => visit(child)) : visit(value);
  });
}

/** Visits a schema and all below it, parents first, without following references. `false` skips what is below one. */
export function eachSchema(
  schema: JsonObject,
  visit: (schema: JsonObject, at?: Position) => unknown,
  at?: Position,
): void {
  if (visit(schema, at) === false) return;
  for (const keyword in schema) {
    const value = schema[keyword];
    if (TABLES.has(keyword) && isObject(value)) {
      for (const [name, child] of Object.entries(value)) {
        if (isObject(child)) eachSchema(child, visit, { keyword, name });
      }
    } else if (APPLICATORS.has(keyword)) {
      for (const child of Array.isArray(value) ? value : [value]) {
        if (isObject(child)) eachSchema(child, visit, { keyword });
      }
    }
  }
}

export function someSchema(schema: JsonObject, test: (schema: JsonObject) => boolean): boolean {
  let found = false;
  eachSchema(schema, (each) => {
    found ||= test(each);
    return !found;
  });
  return found;
}

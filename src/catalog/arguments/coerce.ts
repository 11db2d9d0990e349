import { ExactNumber, isObject, type Json, type JsonObject, nestsDeeperThan, tryParseJson } from '../../core/json.ts';
import { LIMITS } from '../../core/limits.ts';
import { resolve } from '../schema/references.ts';
import { listOf, mapValues } from '../schema/walk.ts';

type PathStep = string | number;

/** Past this many subschemas for one value, a schema is taken to allow it. */
const MOST_VISITS = 2000;

function kindOf(value: Json | undefined): string {
  if (value === null) return 'null';
  if (value instanceof ExactNumber) return 'number';
  return Array.isArray(value) ? 'array' : typeof value;
}

function allowsItself(schema: JsonObject, kind: string): boolean {
  if (kind === 'null' && schema.nullable === true) return true;
  if (schema.const !== undefined && kindOf(schema.const) !== kind) return false;
  if (Array.isArray(schema.enum) && !schema.enum.some((value) => kindOf(value) === kind)) return false;
  return [schema.type ?? kind].flat().some((type) => type === kind || (type === 'integer' && kind === 'number'));
}

function childOf(schema: JsonObject, step: PathStep): Json | undefined {
  if (typeof step === 'number') {
    if (Array.isArray(schema.items)) return schema.items[step] ?? schema.additionalItems;
    return listOf(schema.prefixItems)[step] ?? schema.items;
  }
  if (isObject(schema.properties) && Object.hasOwn(schema.properties, step)) return schema.properties[step];
  return schema.patternProperties ? undefined : schema.additionalProperties;
}

/** False only where no valid arguments hold a value of this kind at this path. */
function mayHold(root: JsonObject, path: readonly PathStep[], kind: string): boolean {
  let visits = 0;
  const allows = (schema: Json | undefined, depth: number): boolean => {
    if (!isObject(schema) || ++visits > MOST_VISITS) return schema !== false;
    const step = path[depth];
    const here = (branch: Json | undefined) => allows(branch, depth);
    if (!allowsItself(schema, step === undefined ? kind : typeof step === 'number' ? 'array' : 'object')) return false;
    return (
      (step === undefined || allows(childOf(schema, step), depth + 1)) &&
      (typeof schema.$ref !== 'string' || here(resolve(root, schema.$ref))) &&
      listOf(schema.allOf).every(here) &&
      [schema.anyOf, schema.oneOf].every((branches) => !Array.isArray(branches) || branches.some(here))
    );
  };
  return allows(root, 0);
}

/** Models send null for an argument that they mean to leave out. Drops each that the schema rules out. */
export function dropNulls(args: JsonObject, schema: JsonObject, path: PathStep[] = []): JsonObject {
  const within = (value: Json, at: PathStep[]): Json => {
    if (Array.isArray(value)) return value.map((item, i) => within(item, [...at, i]));
    return isObject(value) ? dropNulls(value, schema, at) : value;
  };
  const kept = Object.entries(args).filter(([key, value]) => value !== null || mayHold(schema, [...path, key], 'null'));
  return mapValues(Object.fromEntries(kept), (value, key) => within(value, [...path, key]));
}

/** Decodes each string that holds JSON, where the schema rules a string out and allows what it holds. */
export function decodeStrings(args: JsonObject, schema: JsonObject): JsonObject {
  const coerce = (value: Json, path: PathStep[]): Json => {
    if (Array.isArray(value)) return value.map((item, i) => coerce(item, [...path, i]));
    if (isObject(value)) return mapValues(value, (item, key) => coerce(item, [...path, key]));
    const decoded = typeof value === 'string' ? tryParseJson(value) : undefined;
    if (decoded === undefined || nestsDeeperThan(decoded, Math.max(0, LIMITS.nesting - path.length))) return value;
    return !mayHold(schema, path, 'string') && mayHold(schema, path, kindOf(decoded)) ? coerce(decoded, path) : value;
  };
  return mapValues(args, (value, key) => coerce(value, [key]));
}

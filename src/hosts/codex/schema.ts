import { pruneDefinitions } from '../../catalog/schema/references.ts';
import { asObject, asTexts, isObject, type Json, type JsonObject, stringifyJson } from '../../core/json.ts';

const UNIONS = ['anyOf', 'oneOf', 'allOf'];
const DEFINITIONS = ['$defs', 'definitions'];
const KEPT = [
  '$ref',
  'type',
  'description',
  'enum',
  'items',
  'minItems',
  'properties',
  'required',
  'additionalProperties',
  ...UNIONS,
  ...DEFINITIONS,
];
/** A schema past this size loses its descriptions, then its definitions, then its depth, then its unions. */
const LARGEST_BYTES = 5000;
const DEEPEST = 3;

const hasAny = (schema: JsonObject, keys: readonly string[]) => keys.some((key) => schema[key] !== undefined);

function mapChildren(schema: JsonObject, change: (child: JsonObject) => JsonObject): JsonObject {
  const one = (child: Json | undefined) => (isObject(child) ? change(child) : child);
  const entries = Object.entries(schema).map(([key, value]) => {
    if (key === 'items' || key === 'additionalProperties') return [key, one(value)];
    if (UNIONS.includes(key) && Array.isArray(value)) return [key, value.map(one)];
    if (key !== 'properties' && !DEFINITIONS.includes(key)) return [key, value];
    return [key, Object.fromEntries(Object.entries(asObject(value)).map(([name, child]) => [name, one(child)]))];
  });
  return Object.fromEntries(entries);
}

function impliedType(schema: JsonObject): string | undefined {
  if (hasAny(schema, ['$ref', ...UNIONS])) return undefined;
  if (hasAny(schema, ['properties', 'required', 'additionalProperties'])) return 'object';
  if (hasAny(schema, ['items', 'prefixItems'])) return 'array';
  if (hasAny(schema, ['enum', 'const', 'format'])) return 'string';
  return hasAny(schema, ['minimum', 'maximum', 'exclusiveMinimum', 'exclusiveMaximum', 'multipleOf'])
    ? 'number'
    : undefined;
}

/** Only the keywords that Codex knows, with the ones that it requires filled in. */
function narrowed(schema: JsonObject): JsonObject {
  const type = schema.type ?? impliedType(schema);
  if (type === undefined && !hasAny(schema, ['$ref', ...UNIONS])) return {};
  const filled: JsonObject = {
    ...(asTexts(type).includes('object') && { properties: {} }),
    ...(asTexts(type).includes('array') && { items: { type: 'string' } }),
    ...schema,
    ...(schema.const !== undefined && { enum: [schema.const] }),
    type,
  };
  return mapChildren(
    Object.fromEntries(KEPT.map((key) => [key, filled[key]]).filter(([, value]) => value !== undefined)),
    narrowed,
  );
}

const withoutDescriptions = ({ description: _, ...schema }: JsonObject): JsonObject =>
  mapChildren(schema, withoutDescriptions);

const withoutDefinitions = ({ $defs: _, definitions: __, ...schema }: JsonObject): JsonObject =>
  schema.$ref ? {} : mapChildren(schema, withoutDefinitions);

const shallow = (schema: JsonObject, depth = 0): JsonObject =>
  depth >= DEEPEST && hasAny(schema, ['items', 'properties', 'additionalProperties', ...UNIONS])
    ? {}
    : mapChildren(schema, (child) => shallow(child, depth + 1));

const withoutUnions = (schema: JsonObject): JsonObject =>
  hasAny(schema, UNIONS) ? {} : mapChildren(schema, withoutUnions);

/** An input schema as Codex sends it, to within the order of its properties. */
export const sentSchema = (schema: JsonObject): JsonObject =>
  [withoutDescriptions, withoutDefinitions, shallow, withoutUnions].reduce(
    (current, shrink) => (Buffer.byteLength(stringifyJson(current)) > LARGEST_BYTES ? shrink(current) : current),
    narrowed({ properties: {}, ...pruneDefinitions(schema).schema }),
  );

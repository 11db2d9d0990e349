import { isObject, type Json, type JsonObject } from '../../core/json.ts';
import { looseName } from '../prose.ts';
import { hasOlderForm } from './newest-draft.ts';
import { pruneDefinitions, refersOnlyToDefinitions } from './references.ts';
import { repaired } from './repair.ts';
import { listOf, mapSubschemas, mapValues, someSchema } from './walk.ts';

const isEmpty = (value: Json) => isObject(value) && Object.keys(value).length === 0;
const takesAnything = (value: Json) => value === true || isEmpty(value);

/** Keywords with the value that they have when absent. An empty `items` stays: some APIs want one for each array. */
function saysNothing(keyword: string, value: Json): boolean {
  if (['minLength', 'minItems', 'minProperties'].includes(keyword)) return value === 0;
  if (['uniqueItems', 'deprecated', 'readOnly', 'writeOnly'].includes(keyword)) return value === false;
  if (['description', 'title'].includes(keyword)) return value === '';
  return ['required', 'examples'].includes(keyword) && listOf(value).length === 0;
}

function isIdleSubschema(keyword: string, value: Json): boolean {
  if (keyword === 'properties') return isEmpty(value);
  if (keyword === 'additionalProperties') return takesAnything(value);
  if (keyword !== 'propertyNames') return false;
  return takesAnything(value) || (isObject(value) && value.type === 'string' && Object.keys(value).length === 1);
}

/** `anyOf: [{type, const}, ...]` of one type, as one `enum`. */
function withConstantsJoined(schema: JsonObject): JsonObject {
  const { anyOf, ...rest } = schema;
  const branches = listOf(anyOf).filter(isObject);
  const type = branches[0]?.type;
  const isConstant = (branch: JsonObject) =>
    branch.type === type && typeof branch.const === 'string' && Object.keys(branch).length === 2;
  const joins = type === 'string' && branches.length === listOf(anyOf).length && branches.every(isConstant);
  if (!joins || 'enum' in rest || (rest.type ?? type) !== type) return schema;
  return { type, enum: [...new Set(branches.map((branch) => branch.const ?? null))], ...rest };
}

const DIALECT_KEYWORDS = [
  ...['$ref', '$dynamicRef', '$recursiveRef', '$anchor', 'prefixItems', 'additionalItems', 'dependencies'],
  ...['dependentRequired', 'dependentSchemas', 'unevaluatedProperties', 'unevaluatedItems', 'minContains'],
  'maxContains',
];

/** Whether the drafts of JSON Schema read one of its keywords differently, so that `$schema` says something. */
const dependsOnDialect = (schema: JsonObject) =>
  DIALECT_KEYWORDS.some((keyword) => keyword in schema) || hasOlderForm(schema);

/**
 * A schema that accepts the same values and says the same in fewer tokens. A title goes only where it repeats the
 * name that it stands under: a property's, a definition's or, at the root, the tool's.
 */
export function minify(original: JsonObject, toolName = ''): JsonObject {
  const root = pruneDefinitions(repaired(original)).schema;
  // Under `unevaluatedProperties`, even `additionalProperties: true` has an effect.
  const rearranges = refersOnlyToDefinitions(root) && !someSchema(root, (schema) => 'unevaluatedProperties' in schema);
  const shrink = (schema: JsonObject, names: string[]): JsonObject => {
    const below = mapSubschemas(schema, (child, { name }) => shrink(child, name === undefined ? [] : [name]));
    const kept = mapValues(below, (value, keyword) => {
      const repeatsName = keyword === 'title' && names.some((name) => looseName(name) === looseName(String(value)));
      const idle = repeatsName || saysNothing(keyword, value) || (rearranges && isIdleSubschema(keyword, value));
      return idle ? undefined : value;
    });
    return rearranges && 'anyOf' in kept ? withConstantsJoined(kept) : kept;
  };
  const schema = shrink(root, [toolName, `${toolName}Arguments`]);
  if (!someSchema(schema, dependsOnDialect)) delete schema.$schema;
  return schema;
}

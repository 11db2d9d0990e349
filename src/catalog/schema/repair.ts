import { ExactNumber, isObject, type Json, type JsonObject } from '../../core/json.ts';
import { hasInnerBases, resolve } from './references.ts';
import { eachSchema, isSchema, mapSubschemas, mapValues } from './walk.ts';

const TYPES = ['null', 'boolean', 'integer', 'number', 'string', 'array', 'object'] as const;

type Test = (value: Json) => boolean;

const isNumber: Test = (value) => typeof value === 'number' || value instanceof ExactNumber;
const isCount: Test = (value) => isNumber(value) && Number.isInteger(Number(value)) && Number(value) >= 0;
const isText: Test = (value) => typeof value === 'string';
const isType: Test = (value) => TYPES.some((type) => type === value);
const isListOf = (test: Test, least: number) => (value: Json) =>
  Array.isArray(value) && value.length >= least && value.every(test);
const isTableOf = (test: Test) => (value: Json) =>
  isObject(value) && Object.values(value).every((item) => item === undefined || test(item));
const isNames = isListOf(isText, 0);

const FORMS: [keywords: string, test: Test][] = [
  ['type', (value) => isType(value) || isListOf(isType, 1)(value)],
  ['enum examples', Array.isArray],
  ['required', isNames],
  ['minimum maximum', isNumber],
  ['exclusiveMinimum exclusiveMaximum', (value) => isNumber(value) || typeof value === 'boolean'],
  ['multipleOf', (value) => isNumber(value) && Number(value) > 0],
  ['minLength maxLength minItems maxItems minContains maxContains minProperties maxProperties', isCount],
  ['uniqueItems', (value) => typeof value === 'boolean'],
  ['pattern format title description $ref $schema', isText],
  ['allOf anyOf oneOf prefixItems', isListOf(isSchema, 1)],
  ['not if then else contains propertyNames additionalProperties additionalItems', isSchema],
  ['unevaluatedProperties unevaluatedItems', isSchema],
  ['items', (value) => isSchema(value) || isListOf(isSchema, 1)(value)],
  ['properties patternProperties dependentSchemas $defs definitions', isObject],
  ['dependentRequired', isTableOf(isNames)],
  ['dependencies', isTableOf((value) => isSchema(value) || isNames(value))],
];
const FORM_OF = new Map(FORMS.flatMap(([keywords, test]) => keywords.split(' ').map((keyword) => [keyword, test])));
const SCHEMA_TABLES = new Set(['properties', 'patternProperties', 'dependentSchemas', '$defs', 'definitions']);

const isWellFormed = (keyword: string, value: Json) => FORM_OF.get(keyword)?.(value) ?? true;

/** One schema object without keywords of the wrong form. A table's entry that is no schema takes anything. */
export const wellFormed = (schema: JsonObject): JsonObject =>
  mapValues(schema, (value, keyword) => {
    if (!isWellFormed(keyword, value)) return undefined;
    if (!SCHEMA_TABLES.has(keyword) || !isObject(value)) return value;
    return mapValues(value, (entry) => (isSchema(entry) ? entry : {}));
  });

const danglesIn = (root: JsonObject) => {
  const cannotTell = hasInnerBases(root);
  return ({ $ref }: JsonObject) => !cannotTell && typeof $ref === 'string' && resolve(root, $ref) === undefined;
};

/**
 * A schema without what no validator could read: keywords of the wrong form, and references to nothing.
 * A model API refuses a whole request for one such schema, which would take every other tool down with it.
 */
export function repaired(root: JsonObject): JsonObject {
  const dangles = danglesIn(root);
  const repair = (schema: JsonObject): JsonObject => {
    const copy = mapSubschemas(wellFormed(schema), repair);
    if (dangles(copy)) delete copy.$ref;
    return copy;
  };
  return repair(root);
}

/** What `repaired` would take out, in words. */
export function schemaFaults(root: JsonObject): string[] {
  const dangles = danglesIn(root);
  const faults = new Set<string>();
  eachSchema(root, (schema, at) => {
    const where = at?.name === undefined ? '' : ` of "${at.name}"`;
    for (const [keyword, value] of Object.entries(schema)) {
      if (value !== undefined && !isWellFormed(keyword, value)) faults.add(`"${keyword}"${where} has the wrong form`);
      else if (SCHEMA_TABLES.has(keyword) && isObject(value)) {
        for (const name in value) if (!isSchema(value[name])) faults.add(`"${name}" in "${keyword}" is no schema`);
      }
    }
    if (dangles(schema)) faults.add(`$ref "${schema.$ref}" leads nowhere within the schema`);
  });
  return [...faults];
}

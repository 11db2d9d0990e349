import { createContext, Script } from 'node:vm';
import { type OutputUnit, validate } from '@cfworker/json-schema';
import { asObject, ExactNumber, isObject, type Json, type JsonObject } from '../../core/json.ts';
import { withNumericBounds } from '../schema/newest-draft.ts';
import { hasInnerBases, reachableReferences, resolve } from '../schema/references.ts';
import { wellFormed } from '../schema/repair.ts';
import { listOf, mapSubschemas, mapValues, someSchema } from '../schema/walk.ts';

/** What is wrong with some arguments: nothing, too, where the schema cannot be evaluated. */
export type Validator = (args: JsonObject) => OutputUnit[];

/** How long a pattern that backtracks, references that multiply, or a search for equal items may hold up the process. */
const TIME_LIMIT_MS = 500;

/** Keywords that tell two numbers apart where their nearest doubles may not. */
const NEEDS_EVERY_DIGIT = ['uniqueItems', 'multipleOf', 'exclusiveMinimum', 'exclusiveMaximum'];
/** What goes unchecked where a full check failed to end. The server still checks for itself. */
const MAY_NOT_END = ['$ref', 'pattern', 'patternProperties', 'additionalProperties', ...NEEDS_EVERY_DIGIT];
const NOTHING: readonly string[] = [];

function withDoubles(value: Json): Json {
  if (value instanceof ExactNumber) return Number(value.digits);
  if (Array.isArray(value)) return value.map(withDoubles);
  return isObject(value) ? mapValues(value, withDoubles) : value;
}

/** Whether the validator can take a value as it is. */
function isPlain(value: Json | undefined): boolean {
  if (typeof value !== 'object' || value === null) return value !== undefined;
  return !(value instanceof ExactNumber) && (Array.isArray(value) ? value : Object.values(value)).every(isPlain);
}

/** Patterns come from other languages too, where `\A` and `\Z` are anchors; those fail here, as they should. */
function compiles(pattern: string): boolean {
  try {
    return Boolean(new RegExp(pattern, 'u'));
  } catch {
    return false;
  }
}

/** OpenAPI's `nullable` and draft 4's flags for bounds, in the keywords of later drafts. */
function modernise(given: JsonObject): JsonObject {
  const schema = withNumericBounds(given);
  return schema.nullable === true ? { anyOf: [{ type: 'null' }, schema] } : schema;
}

/**
 * A schema and its references, less what is not or cannot be checked. Leaving a check out must only ever accept more,
 * so a `oneOf` above it becomes `anyOf`, and a `not` or `if` above it goes too.
 */
function evaluable(root: JsonObject, ignored: readonly string[]) {
  const followsReferences = !hasInnerBases(root);
  const unchecked = (schema: JsonObject): string[] => {
    const { pattern, patternProperties, $ref } = schema;
    const patterns = Object.keys(asObject(patternProperties));
    return [
      ...['format', '$dynamicRef', '$recursiveRef', ...ignored].filter((keyword) => keyword in schema),
      ...(typeof pattern === 'string' && !compiles(pattern) ? ['pattern'] : []),
      ...(patterns.every(compiles) ? [] : ['patternProperties', 'additionalProperties']),
      ...(typeof $ref === 'string' && !(followsReferences && resolve(root, $ref) !== undefined) ? ['$ref'] : []),
    ];
  };
  const lacksChecks = (schema: JsonObject) =>
    unchecked(schema).length > 0 || Object.keys(wellFormed(schema)).length < Object.keys(schema).length;
  const rootLacksChecks = someSchema(root, lacksChecks);
  const isLoose = (schema: Json | undefined) =>
    rootLacksChecks && isObject(schema) && someSchema(schema, (each) => lacksChecks(each) || '$ref' in each);

  const prepare = (original: JsonObject): JsonObject => {
    const left = new Set(['$defs', 'definitions', ...unchecked(original)]);
    if (isLoose(original.not)) left.add('not');
    if (isLoose(original.if)) left.add('if');
    if (isLoose(original.contains)) left.add('maxContains');
    if (isLoose(original)) left.add('unevaluatedProperties').add('unevaluatedItems');
    const kept = mapValues(wellFormed(original), (value, keyword) => (left.has(keyword) ? undefined : value));
    const schema = mapSubschemas(kept, prepare);
    if (schema.oneOf && listOf(original.oneOf).some(isLoose)) {
      const union = { anyOf: schema.oneOf };
      Object.assign(schema, { oneOf: undefined }, schema.anyOf ? { allOf: [...listOf(schema.allOf), union] } : union);
    }
    return modernise(schema);
  };

  const lookup: Record<string, JsonObject | boolean> = Object.create(null);
  for (const reference of reachableReferences(root)) {
    const target = resolve(root, reference) ?? true;
    lookup[reference] = isObject(target) ? prepare(target) : target;
  }
  return { schema: prepare(root), lookup };
}

const RUN_WORK = new Script('work()');
let clocked: { work?: () => void } | undefined;

/** Only a script's timeout can stop a regular expression. Throws when the time is up. */
function withinTimeLimit(work: () => OutputUnit[]): OutputUnit[] {
  let result: OutputUnit[] = [];
  clocked ??= createContext({});
  clocked.work = () => {
    result = work();
  };
  RUN_WORK.runInContext(clocked, { timeout: TIME_LIMIT_MS });
  clocked.work = undefined;
  return result;
}

/** A pattern with no group and at most one repeat, anchored at its start, takes linear time. */
const isLinear = (pattern: string) => /^\^[^(|]*$/.test(pattern) && pattern.split(/[*+?]|\{\d*,/).length <= 2;

const mayRunLong = ({ $ref, pattern, patternProperties, uniqueItems }: JsonObject) =>
  uniqueItems === true ||
  $ref !== undefined ||
  patternProperties !== undefined ||
  (typeof pattern === 'string' && !isLinear(pattern));

function compile(root: JsonObject, ignored: readonly string[]): (args: Json) => OutputUnit[] {
  const { schema, lookup } = evaluable(root, ignored);
  const draft = typeof root.$schema === 'string' && /draft-0\d/.test(root.$schema) ? '7' : '2020-12';
  const check = (args: Json) => {
    const { valid, errors: first } = validate(args, schema, draft, lookup, true);
    try {
      return valid ? [] : validate(args, schema, draft, lookup, false).errors;
    } catch {
      // The validator overflows its stack on some 100,000 errors.
      return first;
    }
  };
  return someSchema(schema, mayRunLong) ? (args) => withinTimeLimit(() => check(args)) : check;
}

/** Prepares a schema once, on first use. Formats are annotations, and no reference is ever fetched. */
export function validatorOf(inputSchema: JsonObject): Validator {
  // Arguments are an object whatever the root says.
  const { type: _, ...anyRoot } = mapValues(inputSchema, withDoubles);
  const root = [inputSchema.type].flat().includes('object') ? { ...anyRoot, type: inputSchema.type } : anyRoot;
  const compiled = new Map<readonly string[], ReturnType<typeof compile>>();
  const attempt = (args: Json, ignored: readonly string[]) => {
    try {
      const check = compiled.get(ignored) ?? compile(root, ignored);
      compiled.set(ignored, check);
      return check(args);
    } catch {
      // A reference that loops, or time that ran out.
      return undefined;
    }
  };
  return (args) =>
    (isPlain(args) ? attempt(args, NOTHING) : attempt(withDoubles(args), NEEDS_EVERY_DIGIT)) ??
    attempt(withDoubles(args), MAY_NOT_END) ??
    [];
}

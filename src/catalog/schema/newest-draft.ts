import type { JsonObject } from '../../core/json.ts';
import { mapSubschemas, mapValues, someSchema } from './walk.ts';

const BOUNDS = { exclusiveMinimum: 'minimum', exclusiveMaximum: 'maximum' } as const;

/** Whether one schema object has draft 4's flag for a bound, or a tuple as drafts before 2020-12 wrote it. */
export const hasOlderForm = (schema: JsonObject): boolean =>
  Array.isArray(schema.items) || Object.keys(BOUNDS).some((flag) => typeof schema[flag] === 'boolean');

/** One schema object with draft 4's flags as the bounds of later drafts. */
export function withNumericBounds(schema: JsonObject): JsonObject {
  const copy = { ...schema };
  for (const [flag, bound] of Object.entries(BOUNDS)) {
    if (copy[flag] === true) {
      copy[flag] = copy[bound];
      copy[bound] = undefined;
    } else if (copy[flag] === false) copy[flag] = undefined;
  }
  return mapValues(copy, (value) => value);
}

function rewrite(schema: JsonObject): JsonObject {
  const { $schema: _, ...copy } = withNumericBounds(mapSubschemas(schema, rewrite));
  if (typeof copy.$ref === 'string')
    copy.$ref = copy.$ref.replace(/\/items\/(\d+)/g, '/prefixItems/$1').replaceAll('/additionalItems', '/items');
  const { items, additionalItems = {}, ...rest } = copy;
  return Array.isArray(items) ? { ...rest, prefixItems: items, items: additionalItems } : copy;
}

/** Anthropic's API takes only draft 2020-12, and refuses a whole request for one keyword in an older form. */
export const inNewestDraft = (root: JsonObject): JsonObject => (someSchema(root, hasOlderForm) ? rewrite(root) : root);

import { asObject, type JsonObject } from '../../core/json.ts';
import type { Tool } from '../../core/tools.ts';
import { firstSentence } from '../prose.ts';
import { hoistRepeats } from './hoist.ts';
import { inlineReferences } from './inline.ts';
import { minify } from './minify.ts';
import { inNewestDraft } from './newest-draft.ts';
import { needsItsAllOf, withPlainRoot } from './plain-root.ts';
import { repaired } from './repair.ts';
import { mapSubschemas, mapValues } from './walk.ts';

function withFirstSentences(schema: JsonObject): JsonObject {
  const copy = mapSubschemas(schema, withFirstSentences);
  if (typeof copy.description === 'string') copy.description = firstSentence(copy.description);
  return copy;
}

/** Hosts refuse a list in which one root is not an object or one property is `true`; some APIs want `properties`. */
function withObjectRoot(schema: JsonObject): JsonObject {
  const { type: _, properties, ...rest } = schema;
  const asObjects = mapValues(asObject(properties), (property) =>
    typeof property === 'boolean' ? (property ? {} : { not: {} }) : property,
  );
  return { type: 'object', properties: asObjects, ...rest };
}

/** The input schema that a host is given. Without `refs`, the server's own references go too, where they can. */
export function listedSchema({ definition, detail }: Pick<Tool, 'definition' | 'detail'>, refs: boolean): JsonObject {
  const { inputSchema, name } = definition;
  // A root that is only a reference shows no parameters to a host that reads `properties`.
  const flat = !refs || '$ref' in inputSchema ? inlineReferences(repaired(inputSchema)) : inputSchema;
  const minified = inNewestDraft(minify(detail === 'brief' ? withFirstSentences(flat) : flat, name));
  const small = needsItsAllOf(minified) ? minified : withPlainRoot(minified);
  return withObjectRoot(refs ? hoistRepeats(small) : small);
}

import { isObject, type JsonObject } from '../../core/json.ts';
import { hasNamedParts, resolve } from './references.ts';
import { mapSubschemas, mapValues, someSchema } from './walk.ts';

/** References can spell a huge or a very deep schema in a few lines. */
const MOST_SCHEMAS = 20_000;
const DEEPEST = 60;

const ANNOTATIONS = new Set(['description', 'title', 'default', 'examples', 'deprecated', '$comment']);
const OF_THE_DOCUMENT = new Set(['$defs', 'definitions', '$schema', '$id']);

/**
 * The same schema with each reference replaced by what it names. It comes back unchanged where that cannot be
 * done without changing its meaning: a cycle, an anchor, or a constraint beside a `$ref`, which drafts read differently.
 */
export function inlineReferences(root: JsonObject): JsonObject {
  if (!someSchema(root, (schema) => '$ref' in schema) || hasNamedParts(root)) return root;
  let room = MOST_SCHEMAS;
  const expand = (schema: JsonObject, depth: number): JsonObject => {
    if (depth > DEEPEST) room = 0;
    if (--room < 0) return {};
    const { $ref, ...rest } = mapValues(schema, (value, keyword) => (OF_THE_DOCUMENT.has(keyword) ? undefined : value));
    if (typeof $ref !== 'string') return mapSubschemas(rest, (child) => expand(child, depth + 1));
    const target = resolve(root, $ref);
    const expanded: JsonObject = isObject(target) ? expand(target, depth + 1) : target === false ? { not: {} } : {};
    const addsNothing = (keyword: string) => ANNOTATIONS.has(keyword) || rest[keyword] === expanded[keyword];
    if (!Object.keys(rest).every(addsNothing)) room = -1;
    const wordings = new Set([rest.description, expanded.description].filter((text) => typeof text === 'string'));
    return { ...expanded, ...rest, ...(wordings.size > 1 && { description: [...wordings].join('\n') }) };
  };
  const inlined = expand(root, 0);
  return room < 0 ? root : { ...('$schema' in root && { $schema: root.$schema }), ...inlined };
}

import { isObject, type Json, type JsonObject } from '../../core/json.ts';
import { DEFINITION_TABLES, eachSchema, isSchema, mapValues, someSchema } from './walk.ts';

/** The steps of a reference such as `#/$defs/Tag`; undefined for any other kind. */
export function pointerOf(reference: string): string[] | undefined {
  if (reference !== '#' && !reference.startsWith('#/')) return undefined;
  let pointer = reference;
  try {
    pointer = decodeURIComponent(reference);
  } catch {
    // A bare `%` in a name is read as it stands.
  }
  return pointer
    .split('/')
    .slice(1)
    .map((step) => step.replaceAll('~1', '/').replaceAll('~0', '~'));
}

function follow(root: Json, steps: readonly string[]): Json | undefined {
  let at: Json | undefined = root;
  for (const step of steps) {
    if (Array.isArray(at)) at = at[Number(step)];
    else at = isObject(at) && Object.hasOwn(at, step) ? at[step] : undefined;
  }
  return at;
}

/** Whether a `$id` below the root gives references within it another base, so that `#` is not the root. */
export const hasInnerBases = (root: JsonObject): boolean =>
  someSchema(root, (schema) => schema !== root && typeof schema.$id === 'string' && !schema.$id.startsWith('#'));

/** Whether subschemas are known by anchors or ids, and so can be neither moved nor copied. */
export const hasNamedParts = (root: JsonObject): boolean =>
  someSchema(
    root,
    (schema) =>
      (schema !== root && '$id' in schema) ||
      ['$anchor', '$dynamicAnchor', '$dynamicRef', '$recursiveRef'].some((keyword) => keyword in schema) ||
      (typeof schema.$ref === 'string' && !pointerOf(schema.$ref) && resolve(root, schema.$ref) !== undefined),
  );

const partsByName = new WeakMap<JsonObject, Map<string, JsonObject>>();

/** A document's subschemas by their `$id` and `#anchor`. */
function namedParts(root: JsonObject): Map<string, JsonObject> {
  const known = partsByName.get(root);
  if (known) return known;
  const parts = new Map<string, JsonObject>();
  eachSchema(root, (schema) => {
    if (typeof schema.$id === 'string') parts.set(schema.$id, schema);
    for (const anchor of [schema.$anchor, schema.$dynamicAnchor])
      if (typeof anchor === 'string') parts.set(`#${anchor}`, schema);
  });
  partsByName.set(root, parts);
  return parts;
}

/** What a `$ref` means within this one document. Nothing is ever fetched. */
export function resolve(root: JsonObject, reference: string): JsonObject | boolean | undefined {
  const base = typeof root.$id === 'string' ? root.$id.replace(/#$/, '') : '';
  const local = base && `${reference}#`.startsWith(`${base}#`) ? reference.slice(base.length) || '#' : reference;
  const steps = pointerOf(local);
  const target = steps ? follow(root, steps) : namedParts(root).get(local);
  return isSchema(target) ? target : undefined;
}

/** Every `$ref` that validation can come to from the root. */
export function reachableReferences(root: JsonObject): Set<string> {
  const references = new Set<string>();
  const targets = new Set([root]);
  for (const target of targets) {
    eachSchema(target, (schema, at) => {
      if (at?.keyword === '$defs' || at?.keyword === 'definitions') return false;
      if (typeof schema.$ref !== 'string' || references.has(schema.$ref)) return true;
      references.add(schema.$ref);
      const next = resolve(root, schema.$ref);
      if (isObject(next)) targets.add(next);
      return true;
    });
  }
  return references;
}

/** A schema without the `$defs` and `definitions` that no reference reaches, and the names of those. */
export function pruneDefinitions(root: JsonObject): { schema: JsonObject; unreachable: string[] } {
  const unreachable: string[] = [];
  if (!DEFINITION_TABLES.some((table) => table in root) || hasNamedParts(root)) return { schema: root, unreachable };
  const used = new Set([...reachableReferences(root)].map((reference) => pointerOf(reference)?.slice(0, 2).join('/')));
  const schema = mapValues(root, (table, keyword) => {
    if (!isObject(table) || !DEFINITION_TABLES.some((name) => name === keyword)) return table;
    const isUsed = (name: string) => used.has(`${keyword}/${name}`);
    for (const name of Object.keys(table)) if (!isUsed(name)) unreachable.push(name);
    const kept = mapValues(table, (definition, name) => (isUsed(name) ? definition : undefined));
    return Object.keys(kept).length > 0 ? kept : undefined;
  });
  return { schema, unreachable };
}

/** Whether each reference names the root or one whole definition, so that all else may be rearranged. */
export function refersOnlyToDefinitions(root: JsonObject): boolean {
  const pointsElsewhere = ({ $ref }: JsonObject) => {
    const steps = typeof $ref === 'string' ? pointerOf($ref) : [];
    return !(steps?.length === 0 || (steps?.length === 2 && DEFINITION_TABLES.some((table) => table === steps[0])));
  };
  return !someSchema(root, pointsElsewhere) && !hasNamedParts(root);
}

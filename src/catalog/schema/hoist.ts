import { sumBy } from '../../core/amounts.ts';
import { isObject, type JsonObject, stringifyJson } from '../../core/json.ts';
import { refersOnlyToDefinitions } from './references.ts';
import { mapSubschemas, someSchema } from './walk.ts';

/** What a reference costs, in characters of ordinary schema text: it is dense in tokens for its length. */
const REFERENCE_COST = 45;
/** A smaller saving is not worth making a reader look elsewhere. */
const LEAST_SAVING = 100;

/** All the subschemas that are written alike. */
interface Shape {
  id: number;
  schema: JsonObject;
  /** Its subschemas. Where it has a description, that leaves one part: itself without the description. */
  parts: Shape[];
  size: number;
  /** How often it will be written out. */
  uses: number;
  hint: string;
  name?: string;
}

const isDescribed = (schema: JsonObject) => 'description' in schema && Object.keys(schema).length > 1;

/** The shapes below a root, each after its parts, and the root's own. */
function shapesOf(root: JsonObject): { shapes: Shape[]; top: Shape } {
  const known = new Map<string, Shape>();
  const intern = (schema: JsonObject, hint: string): Shape => {
    const parts: Shape[] = [];
    const idOf = (part: JsonObject, name = hint) => {
      const shape = intern(part, name);
      parts.push(shape);
      return { part: shape.id };
    };
    const { description, ...body } = schema;
    const split = schema !== root && isDescribed(schema);
    const key = stringifyJson(split ? [description, idOf(body)] : mapSubschemas(schema, (c, at) => idOf(c, at.name)));
    const size = key.length + sumBy(parts, (part) => part.size - stringifyJson({ part: part.id }).length);
    const shape = known.get(key) ?? { id: known.size, schema, parts, size, uses: 0, hint };
    known.set(key, shape);
    return shape;
  };
  const top = intern(root, 'part');
  return { shapes: [...known.values()], top };
}

function freeName(hint: string, taken: Set<string>): string {
  const stem = hint.replace(/[^A-Za-z0-9_]+/g, '').slice(0, 24) || 'part';
  let name = stem;
  for (let n = 2; taken.has(name); n++) name = `${stem}${n}`;
  taken.add(name);
  return name;
}

/** Moves subschemas that repeat into `$defs`, outermost first, where that saves room. Descriptions stay in place. */
export function hoistRepeats(root: JsonObject): JsonObject {
  // A host finds the properties to mirror into headers without following references.
  if (!refersOnlyToDefinitions(root) || someSchema(root, (schema) => 'x-mcp-header' in schema)) return root;
  const { shapes, top } = shapesOf(root);
  const taken = new Set(['__proto__', ...Object.keys(isObject(root.$defs) ? root.$defs : {})]);
  top.uses = 1;
  for (const shape of shapes.toReversed()) {
    const saving = (shape.uses - 1) * shape.size - shape.uses * REFERENCE_COST;
    if (saving >= LEAST_SAVING) shape.name = freeName(shape.hint, taken);
    for (const part of shape.parts) part.uses += shape.name === undefined ? shape.uses : 1;
  }

  const use = (shape: Shape | undefined): JsonObject =>
    shape?.name === undefined ? writeOut(shape) : { $ref: `#/$defs/${shape.name}` };
  const writeOut = (shape: Shape | undefined): JsonObject => {
    if (!shape) return {};
    const { schema, parts } = shape;
    if (shape !== top && isDescribed(schema)) return { ...use(parts[0]), description: schema.description };
    let next = 0;
    return mapSubschemas(schema, () => use(parts[next++]));
  };
  const moved = shapes.flatMap((shape) => (shape.name === undefined ? [] : [[shape.name, writeOut(shape)] as const]));
  if (moved.length === 0) return root;
  const schema = writeOut(top);
  return { ...schema, $defs: { ...(isObject(schema.$defs) && schema.$defs), ...Object.fromEntries(moved) } };
}

import { asObject, isObject, type Json, type JsonObject, stringifyJson } from '../../core/json.ts';
import { clipped, firstSentence } from '../prose.ts';
import { pointerOf, resolve } from './references.ts';
import { isSchema, listOf } from './walk.ts';

/** How much of a schema is written out. */
export interface Style {
  /** Levels of objects whose properties are shown. With no bound, a reference becomes a named type. */
  depth: number;
  /** With `none`, all stands on one line, without descriptions and constraints. */
  notes: 'all' | 'short' | 'none';
  /** The most values of one enum, branches of one union, and optional properties of one object. */
  most: number;
  /** Shows required properties at any depth, as a caller needs them. */
  opensRequired?: boolean;
}

export const IDENTIFIER = /^[A-Za-z_$][\w$]*$/;

/** Keywords that a type shows, or that say nothing to a caller. Any other becomes a note. */
const NOT_NOTED = new Set([
  ...['type', 'enum', 'const', 'properties', 'required', 'additionalProperties', 'items', 'prefixItems', 'nullable'],
  ...['anyOf', 'oneOf', 'allOf', '$ref', '$defs', 'definitions', '$schema', '$id', '$anchor', 'x-mcp-header'],
  ...['description', 'title'],
]);
const SHORT_NOTE = 160;
/** Bounds the work on references that multiply. */
const MOST_INLINED = 300;
const DEEPEST_INLINED = 24;

/** Generators write the range of a safe integer on every integer, and `default: null` on every optional value. */
const isNoise = (keyword: string, value: Json) =>
  (keyword === 'default' && value === null) ||
  (['minimum', 'maximum'].includes(keyword) && Math.abs(Number(value)) === Number.MAX_SAFE_INTEGER);

/** A text as a comment, word for word where it can be. Its lines never stand outside the comment. */
export function comment(text: string): string {
  const lines = text.split(/\r\n|[\r\n\u2028\u2029]/);
  if (lines.length > 1 && !text.includes('*/')) return `/* ${text} */`;
  return text && lines.map((line) => `// ${line}`).join('\n');
}

/** A type's text. `loose` ones need brackets inside an array or an intersection. */
interface Written {
  text: string;
  loose?: boolean;
}

const tight = ({ text, loose }: Written) => (loose ? `(${text})` : text);

function joined(parts: Written[], operator: '|' | '&'): Written {
  const distinct = [...new Map(parts.map((part) => [part.text, part])).values()];
  if (distinct.length <= 1) return distinct[0] ?? { text: operator === '|' ? 'never' : 'unknown' };
  return { text: distinct.map(operator === '&' ? tight : ({ text }) => text).join(` ${operator} `), loose: true };
}

function typesOf(schema: JsonObject): Json[] {
  if (schema.type !== undefined) return [schema.type].flat();
  if (['properties', 'required', 'additionalProperties'].some((keyword) => keyword in schema)) return ['object'];
  return 'items' in schema || 'prefixItems' in schema ? ['array'] : [];
}

/** Where in the text a type stands. */
interface Place {
  root: JsonObject;
  depth: number;
  indent: string;
  /** The references being written out around it. */
  within: readonly Json[];
  /** Whether every property on the way here is required. */
  required: boolean;
}

/** Writes schemas as TypeScript types. `declarations` then gives the named types that they use. */
export function typeWriter(style: Style) {
  const names = new Map<JsonObject, { name: string; root: JsonObject }>();
  const taken = new Set<string>();
  let inlined = 0;

  const some = (parts: Written[]) =>
    parts.length > style.most + 1 ? [...parts.slice(0, style.most), { text: '…' }] : parts;

  function notesOf(schema: Json | undefined): string {
    if (style.notes === 'none' || !isObject(schema)) return '';
    const short = style.notes === 'short';
    const wording = [schema.title, schema.description].filter((text) => typeof text === 'string').join(': ');
    const constraints = Object.entries(schema)
      .filter(([keyword, value]) => value !== undefined && !NOT_NOTED.has(keyword) && !isNoise(keyword, value))
      .map(([keyword, value]) => `${keyword} ${keyword === 'format' ? value : stringifyJson(value)}`)
      .filter((note) => !short || note.length <= SHORT_NOTE / 2);
    const prose = short ? clipped(firstSentence(wording), SHORT_NOTE) : wording.trim();
    return [prose, constraints.length > 0 && `(${constraints.join(', ')})`].filter(Boolean).join(' ');
  }

  /** For a schema that has no line of its own to carry its notes. */
  function noted(schema: Json | undefined, place: Place): Written {
    const [type, notes] = [write(schema, place), notesOf(schema)];
    return notes ? { text: `${type.text} /* ${notes.replaceAll('*/', '*\\/')} */`, loose: true } : type;
  }

  function nameFor(target: JsonObject, reference: string, root: JsonObject): string {
    const known = names.get(target);
    if (known) return known.name;
    const words = (pointerOf(reference) ?? [reference]).at(-1)?.match(/[A-Za-z][A-Za-z0-9]*/g) ?? ['Arguments'];
    const stem = words.map((word) => word.charAt(0).toUpperCase() + word.slice(1)).join('');
    const name = taken.has(stem) ? `${stem}_${names.size + 1}` : stem;
    taken.add(name);
    names.set(target, { name, root });
    return name;
  }

  function writeReference(reference: string, place: Place): Written {
    const target = resolve(place.root, reference);
    if (!isObject(target)) return write(target, place);
    if (style.depth === Number.POSITIVE_INFINITY) return { text: nameFor(target, reference, place.root) };
    if (place.within.includes(target) || place.within.length > DEEPEST_INLINED || ++inlined > MOST_INLINED) {
      return { text: target.type === 'object' ? '{…}' : '…' };
    }
    return write(target, { ...place, within: [...place.within, target] });
  }

  function writeObject(schema: JsonObject, place: Place): string {
    const required = new Set(listOf(schema.required).map(String));
    const properties = new Map(Object.entries(asObject(schema.properties)));
    for (const name of required) if (!properties.has(name)) properties.set(name, true);
    const others = isObject(schema.additionalProperties) ? schema.additionalProperties : undefined;
    if (properties.size === 0 && !others) return schema.additionalProperties === false ? '{}' : 'object';
    const isTooDeep = place.depth >= style.depth;
    if (properties.size > 0 && isTooDeep && !(style.opensRequired && place.required)) return '{…}';

    const inner = { ...place, depth: place.depth + 1, indent: `${place.indent}  ` };
    const line = (key: string, value: Json | undefined, isRequired = false) => ({
      code: `${key}: ${write(value, { ...inner, required: place.required && isRequired }).text}`,
      notes: notesOf(value) || notesOf(isObject(value) && inlinedTarget(value, place)),
    });
    const optional = [...properties.keys()].filter((name) => !required.has(name));
    const most = isTooDeep && required.size > 0 ? 0 : style.most;
    const hidden = new Set(optional.length > most + 1 ? optional.slice(most) : []);
    const lines = [...properties]
      .filter(([name]) => !hidden.has(name))
      .map(([name, value]) => {
        const key = IDENTIFIER.test(name) ? name : JSON.stringify(name);
        return required.has(name) ? line(key, value, true) : line(`${key}?`, value);
      });
    if (others) lines.push(line('[key: string]', others));
    if (hidden.size > 0) lines.push({ code: `…${hidden.size} more`, notes: '' });
    if (lines.every(({ code, notes }) => !notes && !code.includes('\n'))) {
      return `{${lines.map(({ code }) => code).join(', ')}}`;
    }
    const body = lines.map(({ code, notes }) => `${inner.indent}${code},${notes && ` ${comment(notes)}`}\n`);
    return `{\n${body.join('')}${place.indent}}`;
  }

  const inlinedTarget = ({ $ref }: JsonObject, { root }: Place) =>
    typeof $ref === 'string' && style.depth !== Number.POSITIVE_INFINITY ? resolve(root, $ref) : undefined;

  function writeArray(schema: JsonObject, place: Place): string {
    const isOldTuple = Array.isArray(schema.items);
    const tuple = listOf(isOldTuple ? schema.items : schema.prefixItems).map((item) => noted(item, place).text);
    const rest = isOldTuple ? schema.additionalItems : schema.items;
    if (tuple.length === 0) return `${tight(noted(rest, place))}[]`;
    return `[${[...tuple, ...(isObject(rest) ? [`...${tight(noted(rest, place))}[]`] : [])].join(', ')}]`;
  }

  function writeOwnType(schema: JsonObject, place: Place): Written[] {
    const values = schema.const === undefined ? schema.enum : [schema.const];
    const forms = Array.isArray(values)
      ? some(values.map((value) => ({ text: stringifyJson(value) })))
      : typesOf(schema).map((type) => {
          if (type === 'object') return { text: writeObject(schema, place) };
          return { text: type === 'array' ? writeArray(schema, place) : String(type) };
        });
    return forms.length === 0 ? [] : [joined(schema.nullable === true ? [...forms, { text: 'null' }] : forms, '|')];
  }

  function write(schema: Json | undefined, place: Place): Written {
    if (!isObject(schema)) return { text: schema === false ? 'never' : 'unknown' };
    const each = (branches: Json | undefined) =>
      listOf(branches)
        .filter(isSchema)
        .map((part) => noted(part, place));
    const parts = [
      ...writeOwnType(schema, place),
      ...(typeof schema.$ref === 'string' ? [writeReference(schema.$ref, place)] : []),
      ...[schema.anyOf, schema.oneOf].filter(Array.isArray).map((branches) => joined(some(each(branches)), '|')),
      ...each(schema.allOf),
    ];
    const telling = parts.filter(({ text }) => text !== 'object' && text !== 'unknown');
    return joined(telling.length > 0 ? telling : parts.slice(0, 1), '&');
  }

  const top = (root: JsonObject): Place => ({ root, depth: 0, indent: '', within: [root], required: true });
  return {
    typeOf: (root: JsonObject): string => write(root, top(root)).text,
    notesOf,
    declarations(): string[] {
      const lines: string[] = [];
      // Writing one may name more, which the loop then comes to.
      for (const [schema, { name, root }] of names) {
        lines.push(comment(notesOf(schema)), `type ${name} = ${write(schema, top(root)).text}`);
      }
      return lines.filter(Boolean);
    },
  };
}

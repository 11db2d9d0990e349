import { type AST, getStaticTOMLValue, ParseError, parseTOML } from 'toml-eslint-parser';
import { TareError } from '../../core/errors.ts';
import { isObject, type Json, type JsonObject, parseJson, stringifyJson } from '../../core/json.ts';
import { addMember, type Bracketed, dropMember } from './brackets.ts';
import { cut, fitted, indentAt, insertBelow, type Key, lineEndOf, nested, type Syntax, splice } from './syntax.ts';

/** A table under a header, a pair or a list's item, by its keys from the top of the file. */
interface Located {
  keys: readonly Key[];
  node: AST.TOMLTable | AST.TOMLKeyValue | AST.TOMLContentNode;
}

// The parser misreads a file whose last character is a bare 0.
const programOf = (text: string) => parseTOML(`${text}\n`, { tomlVersion: '1.1' });
const contentOf = ({ node }: Located) => (node.type === 'TOMLKeyValue' ? node.value : node);
const startsWith = (keys: readonly Key[], head: readonly Key[]) => head.every((key, i) => keys[i] === key);

function locate(node: Located['node'], above: readonly Key[]): Located[] {
  const own = node.type === 'TOMLKeyValue' ? getStaticTOMLValue(node.key) : [];
  const self = { node, keys: node.type === 'TOMLTable' ? node.resolvedKey : [...above, ...own] };
  const content = contentOf(self);
  if (content.type === 'TOMLValue') return [self];
  if (content.type !== 'TOMLArray') return [self, ...content.body.flatMap((pair) => locate(pair, self.keys))];
  return [self, ...content.elements.flatMap((item, i) => locate(item, [...self.keys, i]))];
}

let latest: { text: string; program: AST.TOMLProgram; all: Located[] } | undefined;

/** Hundreds of edits may be made side by side to one text, which is then parsed once. */
function located(text: string) {
  if (latest?.text !== text) {
    const program = programOf(text);
    latest = { text, program, all: program.body[0].body.flatMap((node) => locate(node, [])) };
  }
  return latest;
}

function bracketed(node: AST.TOMLArray | AST.TOMLInlineTable, program: AST.TOMLProgram): Bracketed {
  const members = node.type === 'TOMLArray' ? node.elements : node.body;
  const comments = program.comments.map(({ range }) => range);
  return { span: node.range, members: members.map(({ range }) => range), comments };
}

const serializeString = (text: string) => JSON.stringify(text).replaceAll('\x7f', '\\u007f');
const serializeKeys = (keys: readonly Key[]) =>
  keys.map((key) => (/^[\w-]+$/.test(`${key}`) ? key : serializeString(`${key}`))).join('.');
const serializePair = (keys: readonly Key[], value: Json) => `${serializeKeys(keys)} = ${serializeValue(value)}`;
const serializePairs = (table: JsonObject) =>
  Object.entries(table).flatMap(([key, value]) => (value === undefined ? [] : serializePair([key], value)));

export function serializeValue(value: Json): string {
  if (typeof value === 'string') return serializeString(value);
  if (Array.isArray(value)) return `[${value.map(serializeValue).join(', ')}]`;
  return isObject(value) ? `{ ${serializePairs(value).join(', ')} }` : stringifyJson(value);
}

/** A table under its header. */
export const serializeTable = (keys: readonly Key[], table: JsonObject): string =>
  [`[${serializeKeys(keys)}]`, ...serializePairs(table)].join('\n');

function appendTable(text: string, keys: readonly Key[], table: JsonObject): string {
  if (text === '') return `${serializeTable(keys, table)}\n`;
  return (
    text +
    fitted(text, text.endsWith('\n') ? `\n${serializeTable(keys, table)}\n` : `\n\n${serializeTable(keys, table)}`)
  );
}

/** Adds a key outside any brackets: as a table at the end of the file, or as a line beside its nearest kin. */
function addLine(text: string, all: readonly Located[], keys: readonly Key[], value: Json): string {
  if (isObject(value)) return appendTable(text, keys, value);
  const parent = keys.slice(0, -1);
  for (const { node, keys: own } of all.toReversed()) {
    if (!startsWith(own, parent)) continue;
    if (node.type === 'TOMLTable' && own.length === parent.length) {
      return insertBelow(text, node.range[1], serializePair(keys.slice(-1), value));
    }
    if (node.type !== 'TOMLKeyValue' || node.parent.type === 'TOMLInlineTable') continue;
    const depth = own.length - node.key.keys.length;
    if (depth > parent.length) continue;
    return insertBelow(text, node.range[1], serializePair(keys.slice(depth), value), indentAt(text, node.range[0]));
  }
  if (parent.length === 0) return serializePair(keys, value) + lineEndOf(text) + text;
  return appendTable(text, parent, { [String(keys.at(-1))]: value });
}

function put(text: string, keys: readonly Key[], value: Json): string {
  const { program, all } = located(text);
  const nearest = all.findLast((entry) => entry.node.type !== 'TOMLTable' && startsWith(keys, entry.keys));
  if (!nearest) {
    const isTable = all.some((entry) => startsWith(entry.keys, keys));
    return isTable ? put(remove(text, keys), keys, value) : addLine(text, all, keys, value);
  }
  const [content, rest] = [contentOf(nearest), keys.slice(nearest.keys.length)];
  if (rest.length === 0 || (content.type !== 'TOMLArray' && content.type !== 'TOMLInlineTable')) {
    return splice(text, content.range, serializeValue(nested(rest, value)));
  }
  const member = content.type === 'TOMLArray' ? serializeValue(value) : serializePair(rest, value);
  return addMember(text, bracketed(content, program), () => member);
}

function removeNode(text: string, node: Located['node'], program: AST.TOMLProgram): string {
  const { parent, range } = node;
  if (parent.type === 'TOMLArray' || parent.type === 'TOMLInlineTable') {
    const list = bracketed(parent, program);
    return dropMember(text, list, list.members.indexOf(range));
  }
  const comments = program.comments.map((comment) => comment.range);
  const rest = cut(text, range, comments);
  // A table takes the blank line that set it apart with it.
  const above = text.slice(0, range[0]);
  if (node.type !== 'TOMLTable' || !/\n\r?\n$/.test(above)) return rest;
  const blank = above.replace(/\r?\n$/, '').length;
  if (rest.length <= blank) return rest.replace(/\r?\n$/, '');
  return /^(?:\r?\n|$)/.test(rest.slice(range[0])) ? splice(rest, [blank, range[0]]) : rest;
}

function remove(text: string, keys: readonly Key[]): string {
  const { program, all } = located(text);
  const exact = all.find((entry) => typeof keys.at(-1) === 'number' && `${entry.keys}` === `${keys}`);
  if (exact) return removeNode(text, exact.node, program);
  const first = all.find((entry) => startsWith(entry.keys, keys));
  return first ? remove(removeNode(text, first.node, program), keys) : text;
}

export const toml: Syntax = {
  parse(text, path) {
    try {
      return parseJson(JSON.stringify(getStaticTOMLValue(programOf(text))));
    } catch (error) {
      if (!(error instanceof ParseError)) throw error;
      throw new TareError('bad-input', `not valid TOML: ${error.message}`, { path, line: error.lineNumber });
    }
  },
  put,
  remove,
};

import {
  CST,
  Document,
  isCollection,
  isMap,
  isNode,
  isPair,
  isScalar,
  Lexer,
  type Node,
  parseDocument,
  visit,
} from 'yaml';
import { TareError } from '../../core/errors.ts';
import { lineAt } from '../../core/files.ts';
import { type Json, parseJson } from '../../core/json.ts';
import { addMember, type Bracketed, dropMember } from './brackets.ts';
import { jsonc } from './jsonc.ts';
import { cut, fitted, insertBelow, type Key, lineStart, nested, type Span, type Syntax, splice } from './syntax.ts';

const documentOf = (text: string) => parseDocument(text, { merge: true, prettyErrors: false, logLevel: 'error' });

/** JSON is YAML too, and a file written as JSON stays JSON. */
const isJson = (text: string) => /^\s*\{\s*["}]/.test(text) && !/(?:^|\s)#/.test(text);

const LONGEST_FLOW_LIST = 100;

function serialize(value: Json, flow = false): string {
  const document = new Document(value, { flow, aliasDuplicateObjects: false });
  visit(document, {
    Seq(_, list) {
      list.flow ||= list.items.every(isScalar) && String(list).length <= LONGEST_FLOW_LIST;
    },
  });
  const options = { lineWidth: 0, flowCollectionPadding: false, blockQuote: false, doubleQuotedAsJSON: true };
  const multiline = /\\n/.test(JSON.stringify(value));
  return document.toString(multiline ? { ...options, defaultStringType: 'QUOTE_DOUBLE' } : options).trimEnd();
}

function commentsIn(text: string): Span[] {
  const comments: Span[] = [];
  let at = 0;
  let inScalar = false;
  for (const token of new Lexer().lex(text)) {
    if (!inScalar && token.startsWith('#')) comments.push([at, at + token.trimEnd().length]);
    inScalar = token === CST.SCALAR;
    if (![CST.SCALAR, CST.DOCUMENT, CST.FLOW_END].includes(token)) at += token.length;
  }
  return comments;
}

/** From a member's first character to its last, without the comments and blank lines that follow. */
function spanOf(text: string, member: unknown): Span {
  if (isPair(member)) {
    const key = spanOf(text, member.key);
    return [key[0], isEmpty(member.value) ? text.indexOf(':', key[1]) + 1 : spanOf(text, member.value)[1]];
  }
  const [start, end] = (isNode(member) && member.range) || [0, 0];
  if (isCollection(member) && !member.flow) return [start, spanOf(text, member.items.at(-1))[1]];
  return [start, text.slice(0, end).trimEnd().length];
}

const isEmpty = (node: unknown) => !isNode(node) || node.range?.[0] === node.range?.[1];
const columnOf = (text: string, at: number) => ' '.repeat(at - lineStart(text, at));

function memberOf(node: unknown, key: Key | undefined): unknown {
  if (!isMap(node)) return isCollection(node) && typeof key === 'number' ? node.items[key] : undefined;
  return node.items.find((pair) => isScalar(pair.key) && String(pair.key.value) === key);
}

/** The deepest collection on the way to `keys`, and the keys that are left: at least one. */
function descend(node: Node, keys: readonly Key[]): [Node, readonly Key[]] {
  const member = memberOf(node, keys[0]);
  const child = isPair(member) ? member.value : member;
  return keys.length > 1 && isCollection(child) ? descend(child, keys.slice(1)) : [node, keys];
}

const bracketed = (text: string, node: Node, items: readonly unknown[]): Bracketed => ({
  span: spanOf(text, node),
  members: items.map((item) => spanOf(text, item)),
  comments: commentsIn(text),
});

function put(text: string, keys: readonly Key[], value: Json): string {
  if (isJson(text)) return jsonc.put(text, keys, value);
  const root = documentOf(text).contents;
  const [node, rest] = isCollection(root) ? descend(root, keys) : [];
  if (!isCollection(node) || !rest) {
    return text + fitted(text, `${/[^\n]$/.test(text) ? '\n' : ''}${serialize(nested(keys, value))}\n`);
  }
  const existing = memberOf(node, rest[0]);
  const indent = columnOf(text, spanOf(text, node)[0]);
  if (node.flow) {
    const member = serialize(nested(rest, value), true).slice(1, -1);
    if (existing) return splice(text, spanOf(text, existing), member);
    return addMember(text, bracketed(text, node, node.items), () => member);
  }
  const lines = isMap(node) ? serialize(nested(rest, value)) : `- ${serialize(value, true)}`;
  if (!existing) return insertBelow(text, spanOf(text, node)[1], lines, indent);
  const [start, end] = spanOf(text, existing);
  const [head = '', ...body] = lines.split('\n');
  return splice(body.length > 0 ? insertBelow(text, end, body.join('\n'), indent) : text, [start, end], head);
}

function remove(text: string, keys: readonly Key[]): string {
  if (isJson(text)) return jsonc.remove(text, keys);
  const root = documentOf(text).contents;
  const [node, rest] = isCollection(root) ? descend(root, keys) : [];
  const member = memberOf(node, rest?.[0]);
  if (!isCollection(node) || !member) return text;
  const items: readonly unknown[] = node.items;
  if (node.flow) return dropMember(text, bracketed(text, node, items), items.indexOf(member));
  const [start, end] = spanOf(text, member);
  return cut(text, [isMap(node) ? start : text.lastIndexOf('-', start - 1), end], commentsIn(text));
}

export const yaml: Syntax = {
  parse(text, path) {
    const document = documentOf(text);
    const [error] = document.errors;
    if (error) throw new TareError('bad-input', 'not valid YAML', { path, line: lineAt(text, error.pos[0]) });
    return parseJson(JSON.stringify(document.toJS() ?? {}));
  },
  put,
  remove,
};

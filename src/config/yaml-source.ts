import {
  CST,
  type Document,
  type ErrorCode,
  isAlias,
  isMap,
  isScalar,
  isSeq,
  Lexer,
  type Pair,
  parseDocument,
  visit,
  type YAMLError,
  type YAMLMap,
} from 'yaml';
import { messageOf, TareError } from '../core/errors.ts';
import { NOT_UNICODE } from '../core/files.ts';
import { nestsDeeperThan } from '../core/json.ts';
import { LIMITS } from '../core/limits.ts';
import { lineFinder } from '../core/lines.ts';
import type { KeyPath } from './issues.ts';
import { firstBadReference, follower, keepAsTyped } from './yaml-aliases.ts';
import { tooDeepAt } from './yaml-depth.ts';

export interface YamlSource {
  value: unknown;
  /** The line of a key, or of the nearest key above it that the file has. */
  lineOf(path: KeyPath): number;
}

const pairsByKey = new WeakMap<YAMLMap, Map<string, Pair>>();

function pairNamed(map: YAMLMap, key: PropertyKey): Pair | undefined {
  const pairs =
    pairsByKey.get(map) ??
    new Map(map.items.flatMap((pair) => (isScalar(pair.key) ? [[String(pair.key.value), pair]] : [])));
  pairsByKey.set(map, pairs);
  return pairs.get(String(key));
}

/** The parser's own check holds each key against every other. */
function repeatedKeyAt(document: Document): number | undefined {
  let at: number | undefined;
  visit(document, {
    Map(_, { items }) {
      const seen = new Set<unknown>();
      for (const { key } of items) {
        if (!isScalar(key)) continue;
        if (seen.has(key.value)) at ??= key.range?.[0];
        seen.add(key.value);
      }
    },
  });
  return at;
}

/** A key or value that lost a character in decoding would silently match nothing. In a comment it does no harm. */
function lostCharacterAt(document: Document, text: string): number | undefined {
  let at: number | undefined;
  visit(document, {
    Scalar(_, { range }) {
      if (range && text.slice(range[0], range[1]).includes('\uFFFD')) at ??= range[0];
    },
  });
  return at;
}

function offsetOf(document: Document, path: KeyPath): number {
  let node: unknown = document.contents;
  let offset = 0;
  for (const key of path) {
    if (isAlias(node)) node = node.resolve(document);
    const pair = isMap(node) ? pairNamed(node, key) : undefined;
    node = isSeq(node) ? node.items[Number(key)] : pair?.value;
    const marker = pair?.key ?? node;
    if (isScalar(marker) || isMap(marker) || isSeq(marker)) offset = marker.range?.[0] ?? offset;
  }
  return offset;
}

/** A table with nothing in it, as when all its entries are commented out, reads as absent. An empty rule is a mistake. */
const TABLES = new Set<unknown>([
  'servers',
  'roles',
  'tools',
  'callers',
  'flows',
  'prices',
  'retention',
  'lint',
  'env',
  'headers',
  'args',
]);
const dropEmpty = (key: unknown, value: unknown) => (value === null && TABLES.has(key) ? undefined : value);

const QUOTE_IT = 'Put a value in quotes if it holds `: `, begins with one of *!@&%"\', or has {}[], within brackets';
const ADVICE: Partial<Record<ErrorCode, string>> = {
  UNEXPECTED_TOKEN: QUOTE_IT,
  MISSING_CHAR: QUOTE_IT,
  BAD_ALIAS: QUOTE_IT,
  BAD_SCALAR_START: QUOTE_IT,
  BLOCK_AS_IMPLICIT_KEY: `Check the indentation. ${QUOTE_IT}`,
};
const REWORDED: Partial<Record<ErrorCode, string>> = {
  BAD_DQ_ESCAPE: 'a backslash in double quotes begins an escape; put a path or a pattern in single quotes',
  MULTIPLE_DOCS: 'it has a second document; remove the `---`',
};
const LEADING_MARK = 'YAML reads a leading `!` as a tag; put this value in quotes';

const BAD_REFERENCE = {
  alias: 'YAML reads a leading `*` as an alias, and no anchor above has this name; put a glob in quotes',
  merge: '`<<` takes keys and values, or an alias of them',
};
const MOST_ALIASES = 10_000;
/** No set, ordered map, date or bytes: checked as keys and values they would look empty, and their rules be lost. */
const PLAIN_VALUES = { schema: 'core', resolveKnownTags: false, merge: true } as const;

/** Lexemes that stand for no text. */
const MARKERS: readonly string[] = [CST.DOCUMENT, CST.FLOW_END, CST.SCALAR];

const withoutQuote = (message: string) => message.replace(/(?<! ): .*/s, '');

function wordError({ code, message }: YAMLError): string {
  const reason = REWORDED[code] ?? withoutQuote(message);
  return `not valid YAML: ${ADVICE[code] ? `${reason}. ${ADVICE[code]}` : reason}`;
}

/** Where a value begins with `!`. A lone one is even legal, and would silently turn `! has(args.x)` into its opposite. */
function leadingMarkAt(text: string): number | undefined {
  let offset = 0;
  let isText = false;
  for (const lexeme of new Lexer().lex(text)) {
    if (!isText && /^!(?!!)/.test(lexeme)) return offset;
    if (isText || !MARKERS.includes(lexeme)) offset += lexeme.length;
    isText = !isText && lexeme === CST.SCALAR;
  }
  return undefined;
}

/** A copy from a web page often has no-break spaces, and the parser takes no lone CR for a line end. Offsets stay. */
const withPlainSpacing = (text: string) =>
  text
    .replace(/\r(?!\n)/g, '\n')
    .replace(/^[ \u00a0-]*(?:[\w.*"']+:\u00a0)?/gm, (lead) => lead.replaceAll('\u00a0', ' '));

export function parseYaml(given: string, path: string): YamlSource {
  const text = withPlainSpacing(given);
  const lineAt = lineFinder(text);
  const fault = (reason: string, offset = 0) => new TareError('bad-config', reason, { path, line: lineAt(offset) });
  const tooDeep = `nests deeper than the limit of ${LIMITS.nesting} levels`;
  const deepAt = tooDeepAt(text);
  if (deepAt !== undefined) throw fault(tooDeep, deepAt);
  const markAt = text.includes('!') ? leadingMarkAt(text) : undefined;
  if (markAt !== undefined) throw fault(LEADING_MARK, markAt);
  // Errors without the source line: it might hold a secret.
  const document = parseDocument(text, { ...PLAIN_VALUES, uniqueKeys: false, prettyErrors: false, logLevel: 'error' });
  const [error] = document.errors;
  if (error) throw fault(wordError(error), error.pos[0]);
  const lostAt = text.includes('\uFFFD') ? lostCharacterAt(document, text) : undefined;
  if (lostAt !== undefined) throw fault(NOT_UNICODE, lostAt);
  const repeatedAt = repeatedKeyAt(document);
  if (repeatedAt !== undefined) throw fault('not valid YAML: Map keys must be unique', repeatedAt);
  const tag = document.warnings.find(({ code }) => code === 'TAG_RESOLVE_FAILED');
  if (tag) throw fault(LEADING_MARK, tag.pos[0]);
  const follow = follower(document);
  const bad = firstBadReference(document, follow);
  if (bad) throw fault(BAD_REFERENCE[bad.is], bad.at);
  let value: unknown;
  try {
    keepAsTyped(document, follow);
    value = document.toJS({ reviver: dropEmpty, maxAliasCount: MOST_ALIASES }) ?? {};
  } catch (cause) {
    if (cause instanceof ReferenceError) throw fault(`uses one anchor more often than the limit of ${MOST_ALIASES}`);
    throw fault(cause instanceof RangeError ? tooDeep : `not valid YAML: ${withoutQuote(messageOf(cause))}`);
  }
  if (nestsDeeperThan(value, LIMITS.nesting)) throw fault(tooDeep);
  return { value, lineOf: (keys) => lineAt(offsetOf(document, keys)) };
}

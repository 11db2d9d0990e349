import { registerFunction, search, TYPE_ANY } from '@jmespath-community/jmespath';
import { messageOf } from '../../core/errors.ts';
import { isObject, type Json, stringifyJson, tryParseJson } from '../../core/json.ts';
import type { StoredResult } from './result-store.ts';
import { withStandIns } from './stand-ins.ts';
import { jsonIn, wrappingKey, wrapsText } from './structure.ts';

/** A longer line is shown as the places that match, each with this much around it. */
const LONG_LINE = 400;
const AROUND = 100;
const MOST_MATCHES = 100_000;

export interface Selection extends StoredResult {
  grep?: string;
  query?: string;
}

export type Selected = { text: string } | { problem: string };

/** Lower case matches either case. What is no regular expression is looked for as it stands. */
function patternsOf(grep: string): RegExp[] {
  const flags = grep === grep.toLowerCase() ? 'gi' : 'g';
  const literal = new RegExp(grep.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&'), flags);
  try {
    return [new RegExp(grep, flags), literal];
  } catch {
    return [literal];
  }
}

function* matchesIn(text: string, pattern: RegExp): Generator<string> {
  let offset = 0;
  for (const [index, whole] of text.split('\n').entries()) {
    const line = whole.replace(/\r$/, '');
    let shownTo = -1;
    for (const { 0: found, index: at } of line.matchAll(pattern)) {
      if (line.length <= LONG_LINE) {
        yield `${index + 1}: ${line}`;
        break;
      }
      if (at < shownTo) continue;
      const from = Math.max(0, at - AROUND);
      shownTo = at + found.length + AROUND;
      yield `${index + 1} (cursor ${offset + from}): …${line.slice(from, shownTo).toWellFormed()}…`;
    }
    offset += whole.length + 1;
  }
}

function grepText(text: string, grep: string): string {
  for (const pattern of patternsOf(grep)) {
    const lines: string[] = [];
    for (const line of matchesIn(text, pattern)) {
      if (lines.push(line) === MOST_MATCHES) return `${lines.join('\n')}\n… stopped after ${MOST_MATCHES} matches`;
    }
    if (lines.length > 0) return lines.join('\n');
  }
  return 'No line matches.';
}

/** The values that a query may mean, likeliest first: a host shows its model one form of a result or the other. */
function subjectsOf({ text, data }: StoredResult, query: string): Json[] {
  const [ofText, ofData] = [jsonIn(text), data === undefined ? undefined : tryParseJson(data)];
  const key = wrappingKey(ofData);
  const isWrapper = key !== undefined && (ofText !== undefined || wrapsText(ofData, text));
  const forms = isWrapper ? [ofText, query.includes(key) ? ofData : undefined] : [ofData, ofText];
  return forms.filter((form) => form !== undefined);
}

/** A path that leads nowhere gives null, and a selection of such paths gives only nulls. */
function isNothing(found: unknown): boolean {
  const parts = isObject(found) || Array.isArray(found) ? Object.values(found) : [found];
  return parts.length > 0 && parts.every((part) => part === null);
}

function evaluate(query: string, subject: Json): { found: unknown } | { problem: string } {
  try {
    const { restore, ...doubled } = withStandIns(subject, query);
    const toText = ([value]: unknown[]) => (typeof value === 'string' ? value : stringifyJson(restore(value)));
    registerFunction('to_string', toText, [{ types: [TYPE_ANY] }], { override: true });
    return { found: restore(Reflect.apply(search, undefined, [doubled.subject, doubled.query])) };
  } catch (error) {
    return {
      problem: `The query is not valid JMESPath for this result: ${messageOf(error).slice(0, 300).replace(/\.$/, '')}. An example: rows[?id==\`7\`].name`,
    };
  }
}

function queryJson(stored: StoredResult, query: string): Selected {
  const outcomes = subjectsOf(stored, query).map((subject) => evaluate(query, subject));
  const outcome = outcomes.find((each) => 'found' in each && !isNothing(each.found)) ?? outcomes[0];
  if (!outcome) return { problem: 'This result is not JSON, so it cannot be queried. Use grep or a cursor.' };
  if ('problem' in outcome) return outcome;
  return { text: typeof outcome.found === 'string' ? outcome.found : stringifyJson(outcome.found) };
}

/** The part of a stored result that a query and then a pattern pick. Either may run away, so this runs in a worker. */
export function select({ grep, query, ...stored }: Selection): Selected {
  const queried = query === undefined ? stored : queryJson(stored, query);
  return 'problem' in queried || grep === undefined ? queried : { text: grepText(queried.text, grep) };
}

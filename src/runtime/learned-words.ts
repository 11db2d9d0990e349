// The words of a search that led to a successful call count for that tool in the same caller's later searches.

import * as z from 'zod';
import type { LearnedWords } from '../catalog/search/ranking.ts';
import { stem, wordsOf } from '../catalog/search/terms.ts';
import { STOP_WORDS } from '../catalog/search/vocabulary.ts';
import { DAY_MS } from '../core/amounts.ts';
import { sha256 } from '../core/crypto.ts';
import type { Caller, ToolId } from '../core/tools.ts';
import type { Store } from '../store/store.ts';
import type { RecentSearch } from './caller-memory.ts';

const SPACE = 'learned-words';
const VERSION = 1;
const KEPT_MS = 90 * DAY_MS;
/** Past each limit, what was learned longest ago goes. */
const MOST = { tools: 300, wordsOfATool: 60, wordsOfAQuery: 20, count: 3 };
/** An older search belongs to another task. */
const LEADS_TO_A_CALL_MS = 5 * 60_000;

const storedWords = z.object({
  version: z.literal(VERSION),
  tools: z.array(z.tuple([z.string(), z.array(z.tuple([z.string(), z.number()]))])),
});

const keyOf = ({ id }: Caller) => sha256(id).slice(0, 32);

/** Undefined where nothing was learned, or the store cannot say: the search then goes without. */
export async function learnedWords(store: Store, caller: Caller): Promise<LearnedWords | undefined> {
  const entry = store.exists() ? await store.get(SPACE, keyOf(caller)).catch(() => undefined) : undefined;
  return storedWords.safeParse(entry?.value).data?.tools;
}

/**
 * Takes out the searches that led to a tool: the latest that showed it, and those before it that failed. One that failed
 * says so itself, or was followed by a search for the tool's name. Others may be for another tool, and stay.
 */
export function takeQueriesFor(searches: RecentSearch[], id: ToolId, now = Date.now()): string[] {
  const last = searches.findLast(({ found }) => found.includes(id));
  if (!last) return [];
  const led = searches
    .slice(0, searches.indexOf(last) + 1)
    .filter(({ found, kind }) => found.includes(id) || kind === 'weak' || last.kind === 'name');
  searches.splice(0, searches.length, ...searches.filter((search) => !led.includes(search)));
  return led.flatMap(({ query, kind, at }) => (kind === 'name' || now - at > LEADS_TO_A_CALL_MS ? [] : query));
}

/** Words with digits are ids and amounts, which say nothing of a tool. */
const termsOf = (query: string): string[] =>
  wordsOf(query.replace(/\S*\d\S*/g, ' '))
    .filter((word) => !STOP_WORDS.has(word))
    .slice(0, MOST.wordsOfAQuery)
    .map(stem);

/** `queries` are masked. Where another process writes at the same moment, one of the two lessons is dropped. */
export async function learn(store: Store, caller: Caller, id: ToolId, queries: readonly string[]): Promise<void> {
  const terms = new Set(queries.flatMap(termsOf));
  if (terms.size === 0) return;
  const key = keyOf(caller);
  const entry = await store.get(SPACE, key);
  const known = entry ? storedWords.safeParse(entry.value).data?.tools : [];
  if (!known) return;
  const counts = new Map(known.find(([tool]) => tool === id)?.[1]);
  for (const term of terms) {
    const count = Math.min((counts.get(term) ?? 0) + 1, MOST.count);
    counts.delete(term);
    counts.set(term, count);
  }
  const others = known.filter(([tool]) => tool !== id).slice(1 - MOST.tools);
  const value = { version: VERSION, tools: [...others, [id, [...counts].slice(-MOST.wordsOfATool)]] };
  const expect = entry ? { version: entry.version } : 'absent';
  await store.commit([{ space: SPACE, key, value, expect, expiresAt: Date.now() + KEPT_MS }]);
}

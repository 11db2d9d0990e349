import { stemmer } from 'stemmer';
import { maskText } from '../../../core/secrets.ts';
import type { ToolId } from '../../../core/tools.ts';
import type { Observed } from '../../usage/observed.ts';
import { looseName } from '../../usage/tool-ids.ts';

const MOST_QUOTED = 3;
const LONGEST_QUERY = 80;
/** Words that half of all tools have in their names. */
const COMMON = new Set(
  ['get', 'list', 'set', 'create', 'update', 'delete', 'search', 'read', 'add', 'api', 'by', 'to'].map(stemmer),
);

/** Such a search asks for tools that the model knows, so it is no miss of another. */
const BY_EXACT_NAME = /^select:|^(?:[\w-]+(?:\.|__)[\w.-]+[\s,]*)+$/;

const wordsOf = (text: string): Set<string> =>
  new Set(
    (
      text
        .replace(/(\p{Ll})(\p{Lu})/gu, '$1 $2')
        .toLowerCase()
        .match(/[\p{L}\p{N}]+/gu) ?? []
    ).map(stemmer),
  );

/** Gives, for a tool, the latest fruitless searches that hold half its name or more, and did not find it. */
export function missedSearches(fruitless: Observed['fruitless']): (id: ToolId) => string[] {
  const searches = fruitless
    .filter(({ query }) => !BY_EXACT_NAME.test(query.trim()))
    .map(({ query, found }) => ({
      query,
      words: wordsOf(query),
      found: new Set(found.map(looseName)),
    }));
  return (id) => {
    const name = [...wordsOf(id.slice(id.indexOf('.') + 1))];
    const loose = looseName(id);
    const missed = searches.filter(({ words, found }) => {
      const shared = name.filter((word) => words.has(word));
      return 2 * shared.length >= name.length && shared.some((word) => !COMMON.has(word)) && !found.has(loose);
    });
    const queries = new Set(missed.map(({ query }) => maskText(query).slice(0, LONGEST_QUERY).toWellFormed()));
    return [...queries].slice(-MOST_QUOTED);
  };
}

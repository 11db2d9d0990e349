import { groupBy } from '../../core/group-by.ts';
import { nearestNames } from '../../core/nearest.ts';
import type { ServerCatalog, Tool, ToolId } from '../../core/tools.ts';
import { clipped, looseName } from '../prose.ts';
import { type AnswerContext, answerWriter } from './answers.ts';
import { fused } from './meaning.ts';
import { type LearnedWords, scorerOf } from './ranking.ts';

export interface SearchRequest {
  query?: string;
  server?: string;
  limit?: number;
  /** How close the query is in meaning to each tool, where a model says. */
  closeness?: Float32Array;
  learned?: LearnedWords;
}

/** A search for names, or for words that matched well or badly. */
export type SearchKind = 'name' | 'good' | 'weak';

export interface Finder {
  /** The best tools for a query; those that it names exactly come first. */
  rank(query: string, options?: Omit<SearchRequest, 'query'>): Tool[];
  /** The same. `isClear` says that the best one fits, also where the query has many other words, as a prompt has. */
  match(query: string, options?: Omit<SearchRequest, 'query'>): { ranked: Tool[]; isClear: boolean };
  /** What `search_tools` says, and the ids of the tools that it shows. */
  answer(request: SearchRequest, context?: AnswerContext): { text: string; found: ToolId[]; kind: SearchKind };
}

const USUAL_LIMIT = 5;
const MOST_HITS = 100;
export const LONGEST_QUERY = 4000;
/** The best match is weak below this share of the query's words and, where a model says, below this closeness. */
const WEAK = { coverage: 0.5, closeness: 0.45 };
const CLEAR_NAME_SHARE = 0.5;
/** A word that is written as an identifier, and so is no word of a sentence. */
const WRITTEN_AS_NAME = /[\p{L}\p{N}][._/-]+[\p{L}\p{N}]|\p{Ll}\p{Lu}/u;

/** Looks tools up by each name that a model may know them by, the most exact first. */
function nameLookup(tools: readonly Tool[]): (name: string) => readonly Tool[] {
  const exact = [
    groupBy(tools, ({ id }) => id),
    groupBy(tools, ({ wireName }) => wireName),
    groupBy(tools, ({ definition }) => definition.name),
  ];
  const loose = [
    groupBy(tools, ({ id }) => looseName(id)),
    groupBy(tools, ({ definition }) => looseName(definition.name)),
  ];
  return (name) =>
    exact.map((names) => names.get(name)).find(Boolean) ??
    (looseName(name) === '' ? undefined : loose.map((names) => names.get(looseName(name))).find(Boolean)) ??
    [];
}

/** Search over one caller's tools. Nothing is indexed before the first query; make a new one when the tools change. */
export function createFinder(tools: readonly Tool[], servers: readonly ServerCatalog[]): Finder {
  let lookUp: ReturnType<typeof nameLookup> | undefined;
  let score: ReturnType<typeof scorerOf> | undefined;

  /** The tools that a query names, and whether it holds nothing but their names. */
  function namedIn(query: string, server: string | undefined): { named: Tool[]; onlyNames: boolean } {
    const find = (name: string) => {
      lookUp ??= nameLookup(tools);
      return lookUp(name.replace(/^mcp__.+?__(?=.+__)/, '')).filter((tool) => (server ?? tool.server) === tool.server);
    };
    const whole = find(query);
    // "list files" may be the name list_files, but was typed as keywords.
    const isName = !/\s/.test(query) || whole.some((tool) => tool.id === query || tool.definition.name === query);
    if (whole.length > 0) return { named: whole, onlyNames: isName };
    // Claude Code's own search takes names after `select:`, and its models keep the habit.
    const words = query
      .replace(/^select:/, '')
      .split(/[\s,;:"'`()]+/)
      .filter(Boolean);
    const found = words.map((word) => (WRITTEN_AS_NAME.test(word) ? find(word) : []));
    return {
      named: [...new Set(found.flat())],
      onlyNames: words.length > 0 && found.every(({ length }) => length > 0),
    };
  }

  function search(
    query: string,
    { server, limit = USUAL_LIMIT, closeness, learned }: Omit<SearchRequest, 'query'> = {},
  ) {
    const text = query.slice(0, LONGEST_QUERY).trim();
    score ??= scorerOf(tools);
    const { scores: byKeywords, coverage, nameShares } = score(text, learned);
    const isWanted = (i: number) => server === undefined || tools[i]?.server === server;
    const scores = closeness ? fused(byKeywords, closeness) : byKeywords;
    const named = new Set(namedIn(text, server).named);
    const found = tools
      .flatMap((tool, i) => {
        const points = scores[i] ?? 0;
        return named.has(tool) || (points > 0 && isWanted(i))
          ? { tool, i, points, exact: Number(named.has(tool)) }
          : [];
      })
      .sort((a, b) => b.exact - a.exact || b.points - a.points)
      .slice(0, limit);
    const isGood = ({ i }: { i: number }) =>
      (coverage[i] ?? 0) >= WEAK.coverage || (closeness?.[i] ?? 0) >= WEAK.closeness;
    const [best] = found;
    return {
      ranked: found.map(({ tool }) => tool),
      isWeak: named.size === 0 && !found.some(isGood),
      isClear: best !== undefined && (named.size > 0 || isGood(best) || (nameShares[best.i] ?? 0) >= CLEAR_NAME_SHARE),
    };
  }

  function answer(request: SearchRequest, context: AnswerContext = {}) {
    const write = answerWriter(tools, servers, context);
    const say = (text: string, shown: readonly Tool[] = [], kind: SearchKind = 'name') => ({
      text,
      kind,
      found: shown.map(({ id }) => id),
    });
    const query = (request.query ?? '').slice(0, LONGEST_QUERY).trim();
    const asked = request.server?.trim() || undefined;
    const known = [...write.toolsOf.keys()];
    const serverNamed = (name: string) =>
      known.find((each) => each === name) ?? known.find((each) => each.toLowerCase() === name.toLowerCase());
    const server = asked && serverNamed(asked);
    if (asked && !server) return say(write.noSuchServer(clipped(asked, 80), nearestNames(asked.slice(0, 200), known)));
    if (query === '' || query === '*') return say(server ? write.names(server) : write.overview());

    const limit = Math.min(request.limit ?? USUAL_LIMIT, MOST_HITS);
    const { named, onlyNames } = namedIn(query, server);
    // One plain word may be a keyword as much as a name, so other matches follow it.
    if (onlyNames && WRITTEN_AS_NAME.test(query))
      return say(write.hits(named.slice(0, limit), []), named.slice(0, limit));
    const wholeServer = named.length === 0 && serverNamed(query);
    if (wholeServer && !server && (write.toolsOf.get(wholeServer)?.length ?? 0) > limit)
      return say(write.names(wholeServer));
    const { ranked, isWeak } = search(query, { ...request, server, limit });
    if (ranked.length === 0) return say(write.noMatch(server), [], 'weak');
    const exact = onlyNames ? ranked.slice(0, named.length) : [];
    return say(write.hits(exact, ranked.slice(exact.length), isWeak), ranked, isWeak ? 'weak' : 'good');
  }

  return { rank: (query, options) => search(query, options).ranked, match: search, answer };
}

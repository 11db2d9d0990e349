import { TareError } from '../../core/errors.ts';
import { readTextFile, wholeText } from '../../core/files.ts';
import { isObject, tryParseJson } from '../../core/json.ts';
import type { Tool } from '../../core/tools.ts';

export interface Query {
  query: string;
  /** Tools of which any one answers it: as `server.tool`, `server/tool` or a bare name. */
  gold?: string[];
}

/** Reads JSON Lines of `{query, gold?}`. Answers go by position, so a bad line is an error and is never skipped. */
export function readQueries(path: string): Query[] {
  const queries = wholeText(readTextFile(path), path)
    .split(/\r\n?|\n/)
    .flatMap((text, index): Query[] => {
      if (text.trim() === '') return [];
      const refuse = (reason: string) => new TareError('bad-input', reason, { path, line: index + 1 });
      const value = tryParseJson(text.trim());
      if (!isObject(value)) throw refuse('is not a JSON object. Each line must be like {"query": "open an issue"}.');
      if (typeof value.query !== 'string') throw refuse('has no "query" that is text');
      const given = [value.gold ?? []].flat();
      const gold = given.filter((name) => typeof name === 'string');
      if (gold.length < given.length) throw refuse('"gold" must be a tool id or a list of them');
      return [{ query: value.query, ...(gold.length > 0 && { gold }) }];
    });
  if (queries.length === 0) throw new TareError('bad-input', 'holds no queries', { path });
  return queries;
}

export const goldNamesOf = ({ id, server, definition: { name } }: Tool): string[] => [id, `${server}/${name}`, name];

/** The place, from 1, of the first tool that answers a query; null where none does. */
export function goldRank(gold: readonly string[], ranked: readonly Tool[]): number | null {
  const index = ranked.findIndex((tool) => goldNamesOf(tool).some((name) => gold.includes(name)));
  return index === -1 ? null : index + 1;
}

/** The shares of labelled queries that are answered first, and within the first five. */
export function hitRates(ranks: readonly (number | null)[]) {
  const within = (depth: number) => ranks.filter((rank) => rank !== null && rank <= depth).length / ranks.length;
  return ranks.length === 0 ? undefined : { labelled: ranks.length, hitAt1: within(1), hitAt5: within(5) };
}

import { groupBy } from '../core/group-by.ts';
import type { Tool } from '../core/tools.ts';
import { byCodeUnits, looseName } from './prose.ts';

const MOST_TOPICS = 4;
const WORD = /\p{Lu}?\p{Ll}{3,15}|\p{Lu}{3,16}(?!\p{Ll})|\p{Lo}{2,8}/gu;

/** Verbs and fillers that stand in the names of any server's tools. */
const COMMON_WORDS = new Set(
  `add all and api batch create current delete detail details edit fetch find for from generate get info list make
  mcp multiple new patch post put query read remove retrieve run search set take the tool tools update with write`.split(
    /\s+/,
  ),
);

export interface Topic {
  word: string;
  /** Those whose names hold it. */
  tools: Tool[];
}

/** The words of a server's tools' names, commonest first. A plural counts with its singular. */
export function topicsOf(server: string, tools: readonly Tool[]): Topic[] {
  const serverName = looseName(server);
  const uses = tools
    .flatMap((tool) => (tool.definition.name.match(WORD) ?? []).map((word) => ({ tool, word: word.toLowerCase() })))
    .filter(({ word }) => !COMMON_WORDS.has(word) && !serverName.includes(word));
  return [...groupBy(uses, ({ word }) => word.replace(/(?:ies|es|[esy])$/, ''))]
    .sort(([a, usesOfA], [b, usesOfB]) => usesOfB.length - usesOfA.length || byCodeUnits(a, b))
    .map(([, own]) => ({ word: own[0]?.word ?? '', tools: [...new Set(own.map(({ tool }) => tool))] }));
}

/** A server's name with a few words on what it is for: the config's, else the commonest of its tools' names. */
export function serverWithTopics(server: string, tools: readonly Tool[], description?: string): string {
  const purpose =
    description ??
    topicsOf(server, tools)
      .slice(0, MOST_TOPICS)
      .map(({ word }) => word)
      .join(', ');
  return purpose ? `${server} (${purpose})` : server;
}

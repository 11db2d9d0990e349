import { definitionTokens } from '../../../catalog/definitions.ts';
import { firstSentence } from '../../../catalog/prose.ts';
import { listOf } from '../../../catalog/schema/walk.ts';
import { conceptsOf } from '../../../catalog/search/terms.ts';
import { sum } from '../../../core/amounts.ts';
import { groupBy } from '../../../core/group-by.ts';
import { asObject } from '../../../core/json.ts';
import type { Tool } from '../../../core/tools.ts';
import { closenessOf } from '../../../embeddings/embeddings.ts';
import type { Counter } from '../../../tokens/counter.ts';
import { draft, listed, type ToolFinding } from './rules.ts';

interface Profile {
  tool: Tool;
  name: Set<string>;
  /** Small words of the name that can turn it into its opposite. */
  polarity: string;
  /** The name's words and Han characters: Chinese has no gaps, so its words in another order read differently. */
  spelling: Set<string>;
  summary: Set<string>;
  description: Set<string>;
  parameters: Set<string>;
  vector?: Float32Array;
}

type Vectors = ReadonlyMap<Tool, Float32Array | undefined>;

/** How close in meaning two tools must be whose names say the same, and two whose names do not. */
const CLOSE = { sameName: 0.6, otherName: 0.9 };

/** Each tool is compared with so many neighbours of each kind, which keeps the work linear. */
const NEIGHBOURS = 40;
const REPLACED_BY = /\b(?:deprecated|alias (?:for|of)|superseded|replaced by)\b[^\n]{0,120}/i;

const POLAR = /(?<![a-z])(?:on|off|up|down|in|out|to|from|before|after|above|below|not|no|me|my)(?![a-z])/g;
/** Words that pad a name or a sentence, as in `get_user_info` and `get_user_v2`. */
const PADDING = conceptsOf('info information detail data tool given specific specified');
const VERSION = /(?<![a-z\d])v\d(?![a-z\d])/gi;

const meaningOf = (text: string) =>
  new Set([...conceptsOf(text.replace(VERSION, ''))].filter((concept) => !PADDING.has(concept)));

function overlap(a: ReadonlySet<string>, b: ReadonlySet<string>): number {
  const shared = [...a].filter((item) => b.has(item)).length;
  return a.size + b.size === 0 ? 1 : shared / (a.size + b.size - shared);
}

const keyOf = (concepts: Iterable<string>) => [...concepts].sort().join(' ');

function profileOf(tool: Tool): Profile {
  const { name, inputSchema } = tool.definition;
  const spaced = name.replace(/(?<=\p{Ll})(?=\p{Lu})/gu, ' ');
  return {
    tool,
    name: meaningOf(spaced),
    polarity: keyOf(spaced.toLowerCase().match(POLAR) ?? []),
    spelling: new Set(name.match(/\p{Script=Han}|[a-z\d]+/giu)),
    summary: meaningOf(firstSentence(tool.description)),
    description: meaningOf(tool.description),
    parameters: new Set(Object.keys(asObject(inputSchema.properties))),
  };
}

/** Whether a word of one's name is borne out by its description and parameters, and missing from the other's. */
function standsApart(one: Profile, other: Profile): boolean {
  const requires = ({ tool }: Profile) => listOf(tool.definition.inputSchema.required).map(String);
  return (
    [...one.name].some((word) => !other.name.has(word) && one.summary.has(word) && !other.summary.has(word)) ||
    (requires(one).length > requires(other).length && requires(one).some((name) => !other.parameters.has(name)))
  );
}

/** A model puts siblings such as `add_label` and `remove_label` close too, so names and parameters must still agree. */
function meanTheSame(a: Profile, b: Profile): boolean {
  if (!a.vector || !b.vector || a.tool.effect !== b.tool.effect || a.polarity !== b.polarity) return false;
  const closeness = closenessOf(a.vector, b.vector);
  const requires = ({ tool }: Profile) => listOf(tool.definition.inputSchema.required).length;
  // One against many, or a name with a word more, is a sibling.
  const singular = ({ tool }: Profile) => tool.definition.name.replace(/e?s?(?![a-z])/g, '');
  const narrows = (wide: Profile, narrow: Profile) =>
    wide.name.size < narrow.name.size && [...wide.name].every((word) => narrow.name.has(word));
  if (singular(a) === singular(b) || narrows(a, b) || narrows(b, a)) return false;
  const namesAgree = overlap(a.name, b.name) === 1 || (a.spelling.size > 0 && overlap(a.spelling, b.spelling) === 1);
  // Where the model cannot read their script, the names have to do.
  if (namesAgree) return requires(a) === requires(b) && !(closeness < CLOSE.sameName);
  return (
    closeness >= CLOSE.otherName &&
    overlap(a.parameters, b.parameters) >= 0.6 &&
    !standsApart(a, b) &&
    !standsApart(b, a)
  );
}

function areTwins(a: Profile, b: Profile): boolean {
  if (a.tool.effect !== b.tool.effect || a.polarity !== b.polarity || standsApart(a, b) || standsApart(b, a))
    return false;
  const [parameters, summary] = [overlap(a.parameters, b.parameters), overlap(a.summary, b.summary)];
  if (overlap(a.name, b.name) === 1) return summary >= 0.75 || (summary >= 0.5 && parameters >= 0.5);
  return (
    a.description.size > 0 && parameters >= 0.6 && summary >= 0.75 && overlap(a.description, b.description) >= 0.85
  );
}

/** Pairs worth comparing: those that share their name's meaning, their first sentence's, or their parameters. */
function* candidates(profiles: readonly Profile[]): Generator<[Profile, Profile]> {
  for (const part of ['name', 'spelling', 'summary', 'parameters'] as const) {
    for (const group of groupBy(profiles, (profile) => keyOf(profile[part])).values()) {
      for (const [i, one] of group.entries())
        for (const other of group.slice(i + 1, i + NEIGHBOURS)) yield [one, other];
    }
  }
}

function twinGroups(tools: readonly Tool[], vectors: Vectors): Tool[][] {
  const groupOf = new Map(tools.map((tool) => [tool, [tool]]));
  const join = (a: Tool, b: Tool) => {
    const [kept = [], merged = []] = [groupOf.get(a), groupOf.get(b)];
    if (kept === merged) return;
    for (const tool of merged) {
      kept.push(tool);
      groupOf.set(tool, kept);
    }
  };
  const profiles = tools.map((tool) => ({ ...profileOf(tool), vector: vectors.get(tool) }));
  for (const [a, b] of candidates(profiles)) if (areTwins(a, b) || meanTheSame(a, b)) join(a.tool, b.tool);
  const byName = new Map(tools.map((tool) => [tool.definition.name, tool]));
  for (const tool of tools) {
    const mentioned = REPLACED_BY.exec(tool.description)?.[0].match(/\w+[_-][\w-]+|[a-z]+[A-Z]\w+/g) ?? [];
    const successor = mentioned.map((word) => byName.get(word)).find(Boolean);
    if (successor) join(successor, tool);
  }
  return [...new Set(groupOf.values())].filter((group) => group.length > 1);
}

function withinServers(tools: readonly Tool[], counter: Counter, vectors: Vectors): ToolFinding[] {
  return [...groupBy(tools, ({ server }) => server)].flatMap(([server, its]) =>
    twinGroups(its, vectors).map((group) => {
      const costs = group.map(({ definition }) => definitionTokens(definition, counter));
      return draft('duplicate-tools', {
        server,
        message: `${listed(
          group.map(({ id }) => id),
          20,
        )} seem to do the same, so a model must guess between them.`,
        fix: 'Keep one, or say in each description when to choose it.',
        saves: sum(costs.sort((a, b) => b - a).slice(1)),
      });
    }),
  );
}

/** One finding for each set of servers that share tools. It may be meant, as for two accounts of one service. */
function acrossServers(tools: readonly Tool[]): ToolFinding[] {
  const described = tools.filter(({ description }) => description.trim() !== '');
  const copies = [...groupBy(described, (tool) => `${tool.definition.name}\n${tool.description}`).values()];
  const serversOf = (group: readonly Tool[]) => listed(group.map(({ server }) => server));
  return [
    ...groupBy(
      copies.filter(({ length }) => length > 1),
      serversOf,
    ),
  ].map(([servers, groups]) =>
    draft('duplicate-tools', {
      severity: 'info',
      server: groups[0]?.[0]?.server,
      message: `${servers} each have ${listed(groups.map(([tool]) => tool?.definition.name ?? ''))}, described alike, so only the server's name tells them apart.`,
      fix: 'Give a role only one of them, or set a `description` that says which is which.',
    }),
  );
}

export const duplicateFindings = (
  tools: readonly Tool[],
  counter: Counter,
  vectors: readonly Float32Array[] = [],
): ToolFinding[] => [
  ...withinServers(tools, counter, new Map(tools.map((tool, i) => [tool, vectors[i]]))),
  ...acrossServers(tools),
];

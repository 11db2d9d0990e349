// Two versions of a project's tools, skills and memory files, in tokens.

import { modelText } from '../../../catalog/definitions.ts';
import { byCodeUnits } from '../../../catalog/prose.ts';
import { underPresentNames } from '../../../catalog/saved.ts';
import { sumBy } from '../../../core/amounts.ts';
import { groupBy } from '../../../core/group-by.ts';
import { canonicalJson } from '../../../core/json.ts';
import type { ServerCatalog } from '../../../core/tools.ts';
import type { Counter } from '../../../tokens/counter.ts';

/** A `part` is a file under a skill's steps/ or references/. It is paid only when read, so it stands outside the total. */
export type ComparedKind = 'tool' | 'instructions' | 'skill' | 'memory' | 'part';

export interface Compared {
  kind: ComparedKind;
  /** A tool's name, a skill's folder, a memory file's or a part's path, or for instructions their server. */
  name: string;
  server?: string;
  text: string;
  /** Equal where two texts say the same, as with keys in another order. The default is the text. */
  meaning?: string;
}

export interface Version {
  catalogs: readonly ServerCatalog[];
  files: readonly Compared[];
}

/** Tokens before and after; 0 on the side where an item is absent. */
interface Totals {
  before: number;
  after: number;
}

export type ChangedItem = Pick<Compared, 'kind' | 'name' | 'server'> & Totals;

/** Tokens, or a share of the total before. */
export type GrowthLimit = { tokens: number } | { share: number };

export interface Against extends Totals {
  /** The file or ref, as it was given. */
  base: string;
  kinds: ({ kind: ComparedKind } & Totals)[];
  /** Those that changed, the largest difference first. */
  items: ChangedItem[];
  /** The growth that is allowed, in tokens. */
  maxGrowth?: number;
  exceeded: boolean;
}

const KINDS: readonly ComparedKind[] = ['tool', 'instructions', 'memory', 'skill', 'part'];

const ofServer = ({ server, tools, instructions }: ServerCatalog): Compared[] => [
  ...tools.map((tool): Compared => {
    const { name, description = '', inputSchema } = tool;
    return { kind: 'tool', server, name, text: modelText(tool), meaning: canonicalJson([description, inputSchema]) };
  }),
  ...(instructions ? [{ kind: 'instructions', server, name: server, text: instructions } as const] : []),
];

function itemsOf({ catalogs, files }: Version): Map<string, Compared> {
  const items = [...catalogs.flatMap(ofServer), ...files];
  return new Map(items.map((item) => [JSON.stringify([item.kind, item.server, item.name]), item]));
}

/** Earlier files, of which one that only moved has its new name, so that it is no change. */
function withMovesFollowed(earlier: readonly Compared[], present: readonly Compared[]): Compared[] {
  const [had, has] = [new Set(earlier.map(({ name }) => name)), new Set(present.map(({ name }) => name))];
  const added = groupBy(
    present.filter(({ name }) => !had.has(name)),
    ({ kind, text }) => `${kind} ${text}`,
  );
  return earlier.map((file) => (has.has(file.name) ? file : (added.get(`${file.kind} ${file.text}`)?.pop() ?? file)));
}

const totalsOf = (items: readonly Totals[]): Totals => ({
  before: sumBy(items, ({ before }) => before),
  after: sumBy(items, ({ after }) => after),
});

export function compareVersions(
  earlier: Version,
  present: Version,
  { base, counter, limit }: { base: string; counter: Counter; limit?: GrowthLimit },
): Against {
  const had = itemsOf({
    catalogs: underPresentNames(earlier.catalogs, present.catalogs),
    files: withMovesFollowed(earlier.files, present.files),
  });
  const has = itemsOf(present);
  const all: ChangedItem[] = [];
  const changed: ChangedItem[] = [];
  for (const [key, { kind, name, server }] of new Map([...had, ...has])) {
    const [old, now] = [had.get(key), has.get(key)];
    const isSame = (old?.meaning ?? old?.text) === (now?.meaning ?? now?.text);
    const after = counter.count(now?.text ?? '');
    const item = { kind, name, server, before: isSame ? after : counter.count(old?.text ?? ''), after };
    all.push(item);
    if (!isSame) changed.push(item);
  }
  const { before, after } = totalsOf(all.filter(({ kind }) => kind !== 'part'));
  const maxGrowth = limit && ('tokens' in limit ? limit.tokens : Math.floor(before * limit.share));
  const difference = (item: Totals) => Math.abs(item.after - item.before);
  return {
    base,
    before,
    after,
    kinds: KINDS.flatMap((kind) => {
      const own = all.filter((item) => item.kind === kind);
      return own.length > 0 ? { kind, ...totalsOf(own) } : [];
    }),
    items: changed.sort((a, b) => difference(b) - difference(a) || byCodeUnits(a.name, b.name)),
    maxGrowth,
    exceeded: maxGrowth !== undefined && after - before > maxGrowth,
  };
}

// Turns requests with one switch each into a profile of a host's table.
import { sumBy } from '../../../core/amounts.ts';
import { groupBy } from '../../../core/group-by.ts';
import { stringifyJson } from '../../../core/json.ts';
import type { MeasuredProfile, MeasuredTool, TextChange } from '../../../hosts/measured-host.ts';
import type { Measuring, PlainRequest } from '../../../hosts/measuring.ts';
import { type ModelRequest, stringOr } from '../../../hosts/model-apis/model-api.ts';

/** The texts of a request by their owner: a tool's name, or `PROMPT`. */
export type OwnedTexts = ReadonlyMap<string, readonly string[]>;
type Count = (text: string) => number;
type Sent = Pick<ModelRequest, 'texts' | 'tools'>;

export const PROMPT = '';
const LEAST_CHANGE = 4;
const SENTENCE_END = /(?<=\n)(?!\n)|(?<=\\n)(?!\\n)|(?<=[.,;])(?= )|(?<=",)(?=")/;

/** A namespace's own entry goes to its first tool. */
export function textsByOwner({ texts, tools }: Sent, split?: Measuring['split']): OwnedTexts {
  const sent = tools.filter(({ deferred }) => !deferred);
  const ofTools = sent.flatMap(({ name, definition }) => {
    const json = stringifyJson(definition);
    const firstMember = sent.find(({ namespace }) => namespace === name);
    return split?.({ name, json }) ?? { name: firstMember?.name ?? name, text: json };
  });
  const all = [...texts.map((text) => ({ name: PROMPT, text })), ...ofTools];
  return new Map([...groupBy(all, ({ name }) => name)].map(([name, own]) => [name, own.map(({ text }) => text)]));
}

export const plainRequest = (request: Sent, version: string, split?: Measuring['split']): PlainRequest => ({
  text: [...request.texts, ...request.tools.map(({ definition }) => stringOr(definition.description))].join('\n\n'),
  tools: [...textsByOwner(request, split).keys()].filter((owner) => owner !== PROMPT),
  version,
});

/** Each sentence under a key of its own, so that a repeated one counts as often as it stands. */
function sentencesOf(texts: readonly string[]): Map<string, string> {
  const seen = new Map<string, number>();
  return new Map(
    texts
      .flatMap((text) => text.split(SENTENCE_END))
      .map((sentence) => {
        const words = sentence.trim();
        seen.set(words, (seen.get(words) ?? 0) + 1);
        return [`${seen.get(words)} ${words}`, sentence];
      }),
  );
}

/** The sentences that switches remove or add, summed by the switches that do so. */
function changesOf(plain: readonly string[], switched: OwnedTexts, count: Count): TextChange[] {
  const before = sentencesOf(plain);
  const changed = new Map<string, { sentence: string; isAdded: boolean; by: string[] }>();
  for (const [name, texts] of switched) {
    const after = sentencesOf(texts);
    const note = (key: string, sentence: string, isAdded: boolean) =>
      changed.set(key, { sentence, isAdded, by: [...(changed.get(key)?.by ?? []), name] });
    for (const [key, sentence] of before) if (!after.has(key)) note(key, sentence, false);
    for (const [key, sentence] of after) if (!before.has(key)) note(key, sentence, true);
  }
  return [...groupBy([...changed.values()], ({ by }) => by.join()).values()]
    .map((group) => {
      const tokensOf = (added: boolean) =>
        count(group.flatMap(({ sentence, isAdded }) => (isAdded === added ? sentence : [])).join(''));
      return { tokens: tokensOf(true) - tokensOf(false), by: group[0]?.by ?? [] };
    })
    .filter(({ tokens }) => Math.abs(tokens) >= LEAST_CHANGE)
    .sort((a, b) => a.tokens - b.tokens);
}

const unlessEmpty = <T>(list: T[]) => (list.length > 0 ? list : undefined);

/** `plain` is the request with no switch on, and `switched` one for each switch by its name. */
export function profileOf(plain: OwnedTexts, switched: ReadonlyMap<string, OwnedTexts>, count: Count): MeasuredProfile {
  const runs = [...switched];
  const tokensOf = (texts: readonly string[] = []) => sumBy(texts, (text) => count(text));
  function measure(owner: string): MeasuredTool {
    const having = new Map(runs.filter(([, run]) => run.has(owner)).map(([name, run]) => [name, run.get(owner) ?? []]));
    const own = plain.get(owner);
    if (!own) return { tokens: tokensOf([...having.values()][0]), onlyWith: [...having.keys()] };
    return {
      tokens: tokensOf(own),
      removedBy: unlessEmpty([...switched.keys()].filter((name) => !having.has(name) && name !== `tool:${owner}`)),
      changes: unlessEmpty(changesOf(own, having, count)),
    };
  }
  const owners = new Set([plain, ...switched.values()].flatMap((run) => [...run.keys()]));
  owners.delete(PROMPT);
  return { prompt: measure(PROMPT), tools: Object.fromEntries([...owners].map((name) => [name, measure(name)])) };
}

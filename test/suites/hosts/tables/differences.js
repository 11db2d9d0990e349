// Turns requests with one switch each into a profile: see src/hosts/own-load.ts.
import { groupBy } from '../../../../src/core/group-by.ts';
import { countTokens } from '../tokens.js';

export const PROMPT = '';
const LEAST_CHANGE = 4;
const SENTENCE_END = /(?<=\n)(?!\n)|(?<=\\n)(?!\\n)|(?<=[.,;])(?= )|(?<=",)(?=")/;

/** The texts of a request by their owner: the prompt, or a tool. A namespace's own entry goes to its first tool. */
export function textsByOwner({ texts, tools }, split) {
  const sent = tools.filter(({ deferred }) => !deferred);
  const ofTools = sent.flatMap(({ name, definition }) => {
    const json = JSON.stringify(definition);
    const firstMember = sent.find(({ namespace }) => namespace === name);
    return split?.({ name, json }) ?? { name: firstMember?.name ?? name, text: json };
  });
  const all = [...texts.map((text) => ({ name: PROMPT, text })), ...ofTools];
  return new Map([...groupBy(all, ({ name }) => name)].map(([name, own]) => [name, own.map(({ text }) => text)]));
}

export const tokensOf = (texts) => texts.reduce((sum, text) => sum + countTokens(text), 0);

/** Each sentence under a key of its own, so that a repeated one counts as often as it stands. */
function sentencesOf(texts) {
  const seen = new Map();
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
function changesOf(plain, switched) {
  const before = sentencesOf(plain);
  const changed = new Map();
  for (const [name, texts] of switched) {
    const after = sentencesOf(texts);
    const note = (key, sentence, sign) =>
      changed.set(key, { sentence, sign, by: [...(changed.get(key)?.by ?? []), name] });
    for (const [key, sentence] of before) if (!after.has(key)) note(key, sentence, -1);
    for (const [key, sentence] of after) if (!before.has(key)) note(key, sentence, 1);
  }
  const sum = (group, wanted) =>
    countTokens(group.flatMap(({ sentence, sign }) => (sign === wanted ? sentence : [])).join(''));
  return [...groupBy([...changed.values()], ({ by }) => by.join()).values()]
    .map((group) => ({ tokens: sum(group, 1) - sum(group, -1), by: group[0].by }))
    .filter(({ tokens }) => Math.abs(tokens) >= LEAST_CHANGE)
    .sort((a, b) => a.tokens - b.tokens);
}

const unlessEmpty = (list) => (list.length > 0 ? list : undefined);

/** `plain` is the texts by owner with no switch, and `switched` the same for each switch by name. */
export function profileOf(plain, switched) {
  const runs = [...switched];
  function block(owner) {
    const having = runs.filter(([, owners]) => owners.has(owner)).map(([name, owners]) => [name, owners.get(owner)]);
    if (!plain.has(owner)) return { tokens: tokensOf(having[0][1]), onlyWith: having.map(([name]) => name) };
    const removedBy = runs.filter(([name, owners]) => !owners.has(owner) && name !== `tool:${owner}`);
    return {
      tokens: tokensOf(plain.get(owner)),
      removedBy: unlessEmpty(removedBy.map(([name]) => name)),
      changes: unlessEmpty(changesOf(plain.get(owner), having)),
    };
  }
  const owners = new Set([plain, ...switched.values()].flatMap((run) => [...run.keys()]));
  owners.delete(PROMPT);
  return { prompt: block(PROMPT), tools: Object.fromEntries([...owners].map((name) => [name, block(name)])) };
}

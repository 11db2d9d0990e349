// What the author of a server can change in its source, so that it is cheaper for all its users.

import { definitionTokens } from '../../catalog/definitions.ts';
import { oneLine } from '../../catalog/prose.ts';
import { leanTool } from '../../catalog/schema/lean.ts';
import { DEFINITION_TABLES, listOf, mapSubschemas } from '../../catalog/schema/walk.ts';
import { sum } from '../../core/amounts.ts';
import { groupBy } from '../../core/group-by.ts';
import { asObject, isObject, type Json, type JsonObject, stringifyJson } from '../../core/json.ts';
import type { ServerCatalog, ToolDefinition } from '../../core/tools.ts';
import type { Counter } from '../../tokens/counter.ts';

/** From this size on, a tool is broken down by parameter. */
const LARGE_TOOL_TOKENS = 500;
/** A shorter sentence, such as "Page number.", is no dearer than a hint at it. */
const LEAST_SENTENCE_TOKENS = 6;
/** Less is noise, from keys in another order. */
const LEAST_PART_SAVING = 5;
const LEAST_REPEATS = 3;

export interface Saving {
  name: string;
  tokens: number;
  saves: number;
}

/** For a large tool, `parts` are its parameters, with its `$defs` and its own description. Largest saving first; `$defs` that grow save less than nothing. */
export type ToolSaving = Saving & { parts: Saving[] };

export interface RepeatedSentence {
  sentence: string;
  tools: number;
  /** If it stood once, in the server's instructions. */
  saves: number;
}

/** Each list has the largest saving first. */
export interface SourceAdvice {
  server: string;
  tokens: number;
  /** After the lossless changes. */
  leanTokens: number;
  lossless: ToolSaving[];
  /** The descriptions that are left then, all of which `saves` counts. It includes `repeats`. */
  wording: ToolSaving[];
  repeats: RepeatedSentence[];
}

const largestFirst = <Item extends { saves: number }>(items: readonly Item[]): Item[] =>
  items.filter(({ saves }) => saves > 0).sort((a, b) => b.saves - a.saves);

/** The schema without its descriptions, which are added to `found`. */
function withoutWording({ description, ...schema }: JsonObject, found: string[]): JsonObject {
  if (typeof description === 'string') found.push(description);
  return mapSubschemas(schema, (child) => withoutWording(child, found));
}

/** A root that is a choice of shapes has its parameters in them, and may have one in several. */
function parametersOf({ properties, anyOf, oneOf, allOf }: JsonObject): [string, Json | undefined][] {
  const branches = [anyOf, oneOf, allOf].flatMap(listOf).filter(isObject);
  return [...Object.entries(asObject(properties)), ...branches.flatMap(parametersOf)];
}

function tokensByPart({ description, inputSchema }: ToolDefinition, counter: Counter): Map<string, number> {
  const parts = parametersOf(inputSchema);
  for (const table of DEFINITION_TABLES) parts.push(['(shared $defs)', inputSchema[table]]);
  parts.push(['(its description)', description]);
  const tokens = new Map<string, number>();
  for (const [name, part] of parts)
    if (part !== undefined) tokens.set(name, (tokens.get(name) ?? 0) + counter.count(stringifyJson(part)));
  return tokens;
}

function savingOf(before: ToolDefinition, after: ToolDefinition, counter: Counter): ToolSaving {
  const tokens = definitionTokens(before, counter);
  const saves = tokens - definitionTokens(after, counter);
  if (tokens < LARGE_TOOL_TOKENS || saves <= 0) return { name: before.name, tokens, saves, parts: [] };
  const [had, left] = [tokensByPart(before, counter), tokensByPart(after, counter)];
  const parts = [...new Set([...had.keys(), ...left.keys()])]
    .map((name) => ({ name, tokens: had.get(name) ?? 0, saves: (had.get(name) ?? 0) - (left.get(name) ?? 0) }))
    .filter((part) => Math.abs(part.saves) >= LEAST_PART_SAVING)
    .sort((a, b) => b.saves - a.saves);
  return { name: before.name, tokens, saves, parts };
}

function repeatsIn(descriptionsByTool: readonly string[][], counter: Counter): RepeatedSentence[] {
  const uses = descriptionsByTool.flatMap((descriptions, tool) =>
    descriptions
      .flatMap((text) => text.split(/(?<=[.!?])\s+(?=\P{Ll})|(?<=[。！？])|\n/u))
      .map((sentence) => ({ tool, sentence: oneLine(sentence) })),
  );
  const repeats = [...groupBy(uses, ({ sentence }) => sentence)].flatMap(([sentence, own]) => {
    const tools = new Set(own.map(({ tool }) => tool)).size;
    const tokens = tools < LEAST_REPEATS ? 0 : counter.count(sentence);
    return tokens < LEAST_SENTENCE_TOKENS ? [] : { sentence, tools, saves: tokens * (own.length - 1) };
  });
  return largestFirst(repeats);
}

export function sourceAdvice({ server, tools }: ServerCatalog, counter: Counter): SourceAdvice {
  const weighed = tools.map((tool) => {
    const lean = leanTool(tool);
    const descriptions = [lean.description ?? ''];
    const bare = { name: lean.name, inputSchema: withoutWording(lean.inputSchema, descriptions) };
    return { descriptions, lossless: savingOf(tool, lean, counter), wording: savingOf(lean, bare, counter) };
  });
  return {
    server,
    tokens: sum(weighed.map(({ lossless }) => lossless.tokens)),
    leanTokens: sum(weighed.map(({ wording }) => wording.tokens)),
    lossless: largestFirst(weighed.map(({ lossless }) => lossless)),
    wording: largestFirst(weighed.map(({ wording }) => wording)),
    repeats: repeatsIn(
      weighed.map(({ descriptions }) => descriptions),
      counter,
    ),
  };
}

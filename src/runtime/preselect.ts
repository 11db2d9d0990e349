// Lists the on-demand tools that best match a person's prompt, so that the model needs no search turn to find them.

import { setTimeout as sleep } from 'node:timers/promises';
import { modelText } from '../catalog/definitions.ts';
import { LONGEST_QUERY } from '../catalog/search/finder.ts';
import { addedInstructions, instructionsFor, listedDefinition } from '../catalog/shown-tools.ts';
import { listingSettings } from '../config/lookup.ts';
import { hashJson } from '../core/json.ts';
import { maskText } from '../core/secrets.ts';
import type { Caller, Tool } from '../core/tools.ts';
import type { Gateway, Preselection } from './contract.ts';
import type { GatewayDeps } from './request.ts';

/** A conversation's prompts together list at most this many times `preselect`. */
const MOST_GROWTH = 3;
/** Long enough for a new process to load its model and read cached vectors, so that it chooses as an old one does. */
const VECTORS_MS = 3000;

/** What a long prompt asks for stands at its start or its end, around what was pasted in. */
const queryOf = (prompt: string): string =>
  prompt.length <= LONGEST_QUERY
    ? prompt
    : `${prompt.slice(0, LONGEST_QUERY / 2 - 1)} ${prompt.slice(-LONGEST_QUERY / 2)}`;

/**
 * The tools of `earlier` that the caller may still use, in their order, then those that the prompt adds. Each addition
 * voids the prompt cache. So a later prompt adds tools only where its best match is a clear one, and is not listed yet.
 */
export async function preselect(
  parts: GatewayDeps,
  caller: Caller,
  prompt: string,
  earlier: readonly string[],
): Promise<Preselection> {
  await parts.settled();
  const view = parts.views.of(caller);
  const { settings } = view;
  const candidates = await view.preselectable();
  const chosen = new Set([...new Set(earlier)].flatMap((name) => candidates.get(name) ?? []));
  const definitions = [...chosen].map((tool) => listedDefinition(tool, parts.config, settings));
  const isFirst = chosen.size === 0;
  const most = Math.min(
    isFirst ? settings.preselect : chosen.size + Math.ceil(settings.preselect / 2),
    MOST_GROWTH * settings.preselect,
  );

  async function bestMatches(): Promise<Tool[]> {
    const query = queryOf(maskText(prompt, parts.pipeline.secrets).trim());
    if (query === '' || candidates.size === 0 || chosen.size >= most) return [];
    const meaning = await parts.meaning?.();
    if (meaning) await Promise.race([meaning.prepare(view.searched()), sleep(VECTORS_MS, undefined, { ref: false })]);
    const closeness = await meaning?.closeness(view.searched(), query);
    const limit = most + view.searched().length - candidates.size;
    const { ranked, isClear } = (await view.finder()).match(query, { closeness, limit });
    const isNew = (tool: Tool | undefined) => tool !== undefined && candidates.has(tool.wireName) && !chosen.has(tool);
    return isFirst || (isClear && isNew(ranked[0])) ? ranked.filter(isNew).slice(0, most - chosen.size) : [];
  }

  const { shownTools } = await view.plan();
  const { servers } = parts.views.catalog(caller);
  for (const tool of await bestMatches()) {
    const definition = listedDefinition(tool, parts.config, settings);
    const text =
      [...definitions, definition].map(modelText).join(',') + addedInstructions(shownTools, [...chosen, tool], servers);
    if (!(await parts.tokenCounter.fits(text, settings.budget))) continue;
    chosen.add(tool);
    definitions.push(definition);
  }
  const instructions = instructionsFor([...shownTools.listed, ...chosen], servers);
  return { definitions, instructions: instructions || undefined };
}

/** Makes a gateway list every tool that a prompt may choose, for a host that can call only what was listed to it. */
export function listAllPreselectable(gateway: Gateway): void {
  const { list } = gateway;
  gateway.list = async (caller) => {
    const listing = await list(caller);
    const settings = listingSettings(gateway.config, caller.role);
    const candidates = [...(await gateway.preselectable(caller)).values()];
    const more = candidates.map((tool) => listedDefinition(tool, gateway.config, settings));
    return { ...listing, tools: [...listing.tools, ...more], hash: hashJson([listing.hash, more]) };
  };
}

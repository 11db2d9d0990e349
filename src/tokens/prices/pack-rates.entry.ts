// Run by the build: writes what the price list says of the models that the hosts mostly run. See packed.ts.

import { writeFileSync } from 'node:fs';
import { calcPrice, findProvider, type MatchLogic } from '@pydantic/genai-prices';
import { findListed } from './listed.ts';
import { ANY_DATE, type PackedModel, packedFile } from './packed.ts';

const EARLIEST = -8.64e15;

function namesIn(match: MatchLogic): string[] {
  if ('or' in match) return match.or.flatMap(namesIn);
  if ('starts_with' in match) return [match.starts_with];
  return 'equals' in match ? [match.equals] : [];
}

function pricesOf(name: string): Omit<PackedModel, 'names'> | undefined {
  const listed = findListed(calcPrice, name);
  if (!listed?.changes) return undefined;
  const starts = [EARLIEST, ...listed.changes].sort((a, b) => b - a);
  return { window: listed.window, periods: starts.map((from) => ({ from, tiers: listed.tiersAt(from) })) };
}

const packed: PackedModel[] = [];
for (const providerId of ['anthropic', 'openai', 'google']) {
  for (const { id, match } of findProvider({ providerId })?.models ?? []) {
    const prices = pricesOf(id);
    if (!prices || (providerId !== 'anthropic' && id.startsWith('claude'))) continue;
    const bare = [id, ...namesIn(match), ...(providerId === 'anthropic' ? [id + ANY_DATE] : [])];
    const spellings = new Set([...bare, ...bare.map((name) => `${providerId}/${name}`)]);
    const names = [...spellings].filter((name) => JSON.stringify(pricesOf(name)) === JSON.stringify(prices));
    packed.push({ names, ...prices });
  }
}
writeFileSync(packedFile(), JSON.stringify(packed));

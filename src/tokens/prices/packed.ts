// The price list takes longer to load than a status line may take in all, so the build packs the few rates that it needs.
import { readFileSync } from 'node:fs';
import { builtFile } from '../../core/locations.ts';
import type { Rates } from './rates.ts';

export const LONG_PROMPT = 200_000;
export type PackedRates = Record<string, { short?: Rates; long?: Rates } | 'listed'>;

export const packedFile = (): string => builtFile('claude-rates.json');

let loaded: PackedRates | undefined;

export function packedRates(): PackedRates {
  const packed: PackedRates = loaded ?? JSON.parse(readFileSync(packedFile(), 'utf8'));
  loaded = packed;
  return packed;
}

/** The listed rates of a model now. Only an id that is not plainly one of Anthropic's loads the list. */
export async function quickRates(model: string, promptTokens: number): Promise<Rates | undefined> {
  const isPlain = /^claude-[a-z]+-\d+(?:-[1-9])?(?:-\d{8})?$/.test(model);
  const tiers = isPlain ? packedRates()[model.replace(/-\d{8}$/, '')] : 'listed';
  if (tiers !== 'listed') return tiers?.[promptTokens > LONG_PROMPT ? 'long' : 'short'];
  return (await (await import('./price-book.ts')).loadPrices()).rates(model, Date.now(), promptTokens);
}

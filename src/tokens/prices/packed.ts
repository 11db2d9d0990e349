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

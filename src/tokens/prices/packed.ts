// The price list takes as long to load as Node takes to start, so the build packs what it says of the usual models.
import { readFileSync } from 'node:fs';
import { builtFile } from '../../core/locations.ts';
import type { ListedModel, Tier } from './rates.ts';

export interface PackedModel {
  /** The first is the list's own id. */
  names: string[];
  window: number | undefined;
  /** Newest first. */
  periods: { from: number; tiers: Tier[] }[];
}

/** Stands for each date that may end a Claude's name, and that the list does not name. */
export const ANY_DATE = '-20990101';

export const packedFile = (): string => builtFile('listed-rates.json');

let loaded: PackedModel[] | undefined;

export function packedModels(): PackedModel[] {
  const packed: PackedModel[] = loaded ?? JSON.parse(readFileSync(packedFile(), 'utf8'));
  loaded = packed;
  return packed;
}

/** Undefined where only the list itself can tell. */
export function findPacked(model: string): ListedModel | undefined {
  const named = (name: string) => packedModels().find(({ names }) => names.includes(name));
  const found = named(model) ?? named(model.replace(/-\d{8}$/, ANY_DATE));
  if (!found) return undefined;
  return { window: found.window, tiersAt: (at) => found.periods.find(({ from }) => from <= at)?.tiers ?? [] };
}

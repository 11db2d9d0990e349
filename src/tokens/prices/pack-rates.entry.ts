// Run by the build: writes the listed rates of the models that a status line asks about. See packed.ts.

import { writeFileSync } from 'node:fs';
import { findProvider } from '@pydantic/genai-prices';
import { DAY_MS } from '../../core/amounts.ts';
import { LONG_PROMPT, type PackedRates, packedFile } from './packed.ts';
import { loadPrices } from './price-book.ts';

const YEAR_MS = 365 * DAY_MS;
const book = await loadPrices();
const packed: PackedRates = {};
for (const { id } of findProvider({ providerId: 'anthropic' })?.models ?? []) {
  const tiersAt = (at: number) => ({ short: book.rates(id, at), long: book.rates(id, at, LONG_PROMPT + 1) });
  const [now, later] = [tiersAt(Date.now()), tiersAt(Date.now() + 10 * YEAR_MS)];
  // A price that is due to change is left to the list.
  packed[id] = JSON.stringify(now) === JSON.stringify(later) ? now : 'listed';
}
writeFileSync(packedFile(), JSON.stringify(packed));

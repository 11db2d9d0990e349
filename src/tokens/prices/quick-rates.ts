import { LONG_PROMPT, packedRates } from './packed.ts';
import type { Rates } from './rates.ts';

/** The listed rates of a model now. Only an id that is not plainly one of Anthropic's loads the list. */
export async function quickRates(model: string, promptTokens: number): Promise<Rates | undefined> {
  const isPlain = /^claude-[a-z]+-\d+(?:-[1-9])?(?:-\d{8})?$/.test(model);
  const tiers = isPlain ? packedRates()[model.replace(/-\d{8}$/, '')] : 'listed';
  if (tiers !== 'listed') return tiers?.[promptTokens > LONG_PROMPT ? 'long' : 'short'];
  return (await (await import('./price-book.ts')).loadPrices()).rates(model, Date.now(), promptTokens);
}

import { findPacked } from './packed.ts';
import { type Rates, ratesFor } from './rates.ts';

/** The listed rates of a model now. Only an id that is not plainly one of Anthropic's loads the list. */
export async function quickRates(model: string, promptTokens: number): Promise<Rates | undefined> {
  const isPlain = /^claude-[a-z]+-\d+(?:-[1-9])?(?:-\d{8})?$/.test(model);
  if (isPlain) return ratesFor(findPacked(model)?.tiersAt(Date.now()), promptTokens);
  return (await (await import('./price-book.ts')).loadPrices()).rates(model, Date.now(), promptTokens);
}

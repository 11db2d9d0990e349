import { readTextFile } from '../core/files.ts';
import { quickRates } from '../tokens/prices/quick-rates.ts';
import type { Rates } from '../tokens/prices/rates.ts';

/** A model's rates now. A config's parsers take longer to load than all the rest, so one that has no prices is not parsed. */
export async function listedRates(
  config: string | undefined,
  model: string,
  prompt: number,
): Promise<Rates | undefined> {
  try {
    if (config !== undefined && readTextFile(config).text.includes('prices')) {
      const [{ loadConfig }, { loadPrices }] = await Promise.all([
        import('../config/load.ts'),
        import('../tokens/prices/price-book.ts'),
      ]);
      return (await loadPrices(loadConfig(config).prices)).rates(model, Date.now(), prompt);
    }
  } catch {
    // A fault in the config is for `tare lint` to name. The list's price serves meanwhile.
  }
  return quickRates(model, prompt);
}

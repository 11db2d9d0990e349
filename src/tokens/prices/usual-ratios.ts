import { isClaude } from '../estimates/claude.ts';
import { packedModels } from './packed.ts';
import { type Charge, costOf, type Rates, ratesFor } from './rates.ts';

/** What each kind of token usually costs at a provider, as a multiple of an uncached input token. */
const ANTHROPIC: Rates = { input: 1, output: 5, cacheRead: 0.1, cacheWrite: 1.25, cacheWrite1h: 2 };
const OTHERS: Rates = { input: 1, output: 6, cacheRead: 0.1, cacheWrite: 1, cacheWrite1h: 2 };

/** `claude-opus-5-6` is version 5.06 of `opus`, also inside a reseller's id. */
function releaseOf(model: string): { family: string; version: number } | undefined {
  const [, family, major, minor = 0] = /claude-([a-z]+)-(\d+)(?:[-.](\d\d?)(?!\d))?/.exec(model) ?? [];
  return family ? { family, version: Number(major) + Number(minor) / 100 } : undefined;
}

/** The rates of the latest listed model of its family that is no newer, else of the earliest. */
function nearestListed(model: string): Rates | undefined {
  const wanted = releaseOf(model);
  const family = packedModels()
    .flatMap(({ names: [id = ''], periods: [newest] }) => {
      const release = releaseOf(id);
      return release && release.family === wanted?.family ? { ...release, rates: ratesFor(newest?.tiers, 0) } : [];
    })
    .sort((a, b) => a.version - b.version);
  return (family.findLast(({ version }) => version <= (wanted?.version ?? 0)) ?? family[0])?.rates;
}

const known = new Map<string, Rates>();

/** They weigh the tokens of a model that has no listed price. Anthropic's differ by model: a read is 0.025 to 0.1. */
export function usualRatios(model: string): Rates {
  let ratios = known.get(model);
  if (!ratios) {
    const nearest = isClaude(model) ? (nearestListed(model) ?? ANTHROPIC) : OTHERS;
    ratios = scaledRates(nearest, 1 / nearest.input);
    known.set(model, ratios);
  }
  return ratios;
}

export const scaledRates = ({ input, output, cacheRead, cacheWrite, cacheWrite1h }: Rates, factor: number): Rates => ({
  input: input * factor,
  output: output * factor,
  cacheRead: cacheRead * factor,
  cacheWrite: cacheWrite * factor,
  cacheWrite1h: cacheWrite1h * factor,
});

/** The rates at which the tokens cost what was charged. The kinds of token share the sum by the usual ratios. */
export function chargedRates({ model, tokens, cost }: Charge): Rates | undefined {
  const factor = cost / costOf(tokens, usualRatios(model));
  return factor > 0 && Number.isFinite(factor) ? scaledRates(usualRatios(model), factor) : undefined;
}

import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { calcPrice } from '@pydantic/genai-prices';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { parseConfig } from '../../src/config/load.ts';
import { findListed, PRICE_LIST } from '../../src/tokens/prices/listed.ts';
import { ANY_DATE, findPacked, packedModels } from '../../src/tokens/prices/packed.ts';
import { loadPrices } from '../../src/tokens/prices/price-book.ts';
import { costOf } from '../../src/tokens/prices/rates.ts';
import { ROOT } from '../support/scratch.js';

const NOW = Date.parse('2026-12-01');
const listed = await loadPrices();
const configured = (yaml) => loadPrices(parseConfig(yaml, 'tare.yaml').prices);

test('cache reads and both kinds of cache write have rates of their own', () => {
  const rates = { input: 3, output: 15, cacheRead: 0.3, cacheWrite: 3.75, cacheWrite1h: 6 };
  expect(listed.rates('claude-sonnet-4-5', NOW)).toEqual(rates);
  expect(listed.window('claude-sonnet-4-5')).toBe(200_000);
});

test('a price of your own for an unlisted model keeps the usual discount on cache reads', async () => {
  const book = await configured(
    'prices: { acme: { input: 10, output: 20 }, flat: { input: 10, output: 20, cacheRead: 10 } }',
  );
  expect(['acme', 'flat'].map((model) => book.rates(model, NOW).cacheRead)).toEqual([1, 10]);
});

test.each([
  'claude-sonnet-4-5-20250929',
  'anthropic/claude-sonnet-4.5',
  'global.anthropic.claude-sonnet-4-5-20250929-v1:0',
  'some-proxy/claude-sonnet-4-5[1m]',
])('%s is priced as the model that it spells', (model) => {
  expect(listed.rates(model, NOW)).toEqual(listed.rates('claude-sonnet-4-5', NOW));
});

test.each(['us.', 'amazon-bedrock/eu.'])("a region's endpoint of Bedrock, %s, costs a tenth more", (region) => {
  expect(listed.rates(`${region}anthropic.claude-sonnet-4-5-20250929-v1:0`, NOW).input).toBeCloseTo(3.3);
});

test.each(['acme-next-9', 'ollama/qwen3:8b', 'claude-sonnet-9', '', '/', 'constructor'])(
  '"%s" is unpriced',
  (model) => {
    expect([listed.rates(model, NOW), listed.window(model)]).toEqual([undefined, undefined]);
  },
);

test('a request is priced as on its own day', () => {
  expect(listed.rates('o3', Date.parse('2025-06-09T23:59:00Z')).input).toBe(10);
  expect(listed.rates('o3', Date.parse('2025-06-10T00:01:00Z')).input).toBe(2);
});

test("costs equal the price list's own arithmetic, long prompts and off-peak hours included", () => {
  const count = fc.nat(150_000);
  const tokens = fc.record({ input: count, output: count, cacheRead: count });
  const model = fc.constantFrom('claude-sonnet-4-5', 'claude-opus-4-6', 'gemini-2.5-pro', 'gpt-5.5', 'deepseek-chat');
  const time = fc.integer({ min: Date.parse('2026-01-01'), max: NOW });
  const property = fc.property(model, tokens, time, (id, used, at) => {
    const prompt = used.input + used.cacheRead;
    const usage = { input_tokens: prompt, cache_read_tokens: used.cacheRead, output_tokens: used.output };
    const expected = calcPrice(usage, id, { timestamp: new Date(at) }).total_price;
    expect(costOf(used, listed.rates(id, at, prompt))).toBeCloseTo(expected, 9);
  });
  fc.assert(property, { seed: 7, numRuns: 200 });
});

test('the rates that the build packs equal the list under each name, on each side of a change of price', () => {
  const models = packedModels();
  const changes = new Set(models.flatMap(({ periods }) => periods.slice(0, -1).map(({ from }) => from)));
  expect(changes.size).toBeGreaterThan(0);
  for (const { names, periods } of models) {
    const times = [0, NOW, ...periods.slice(0, -1).flatMap(({ from }) => [from - 1, from])];
    const said = ({ window, tiersAt }) => [window, times.map(tiersAt)];
    for (const name of names.map((each) => each.replace(ANY_DATE, '-20251101')))
      expect(said(findPacked(name)), name).toEqual(said(findListed(calcPrice, name)));
  }
  for (const usual of ['claude-opus-4-5-20251101', 'gpt-5.4', 'openai/gpt-5.4', 'gemini-2.5-pro'])
    expect(findPacked(usual), usual).toBeDefined();
});

test('the config overrides by name or glob, and from a day on', async () => {
  const prices = await configured(`prices:
    "acme-*": { input: 9, output: 9 }
    acme-1: { input: 1, output: 2, cacheRead: 0.1, window: 32k }
    gpt-5: [{ from: 2026-06-01, input: 0.5, output: 4 }, { from: 2026-09-01, input: 0, output: 0 }]`);
  expect(prices.rates('local/acme-1', NOW)).toEqual({
    input: 1,
    output: 2,
    cacheRead: 0.1,
    cacheWrite: 1,
    cacheWrite1h: 2,
  });
  expect([prices.window('acme-1'), prices.rates('acme-2', NOW).input]).toEqual([32_000, 9]);
  const days = ['2026-05-31', '2026-06-01', '2026-09-02'];
  expect(days.map((day) => prices.rates('gpt-5', Date.parse(day)).input)).toEqual([1.25, 0.5, 0]);
});

test("a cache rate that the config leaves out keeps the listed model's ratio", async () => {
  const prices = await configured('prices: { "claude-*": { input: 2, output: 10 } }');
  const reads = ['claude-sonnet-4-5', 'claude-opus-5-6'].map((model) => prices.rates(model, NOW).cacheRead);
  expect(reads).toEqual([expect.closeTo(0.2), expect.closeTo(0.1)]);
});

test('the stated release of the price list is the installed one', () => {
  const { version } = JSON.parse(readFileSync(join(ROOT, 'node_modules', PRICE_LIST.name, 'package.json'), 'utf8'));
  expect(PRICE_LIST.version).toBe(version);
});

import fc from 'fast-check';
import { expect, test } from 'vitest';
import { usage } from '../../../src/features/report/usage-report.ts';
import { countsOfUsage } from '../../../src/hosts/transcripts/usage-objects.ts';
import { usualRatios } from '../../../src/tokens/prices/usual-ratios.ts';
import { scratch } from '../../support/scratch.js';
import { claudeLines, codexLines, geminiLines, jsonLines, START } from './transcripts.js';

/** Each gives one request's usage as a provider or a framework writes it. `all` is the whole prompt. */
const WITH_WRITES = {
  anthropic: ({ input, read, write, output }) => ({
    input_tokens: input,
    output_tokens: output,
    cache_read_input_tokens: read,
    cache_creation_input_tokens: write,
  }),
  bedrock: ({ input, read, write, output }) => ({
    inputTokens: input,
    outputTokens: output,
    cacheReadInputTokens: read,
    cacheWriteInputTokens: write,
  }),
  liteLlm: ({ all, read, write, output }) => ({
    prompt_tokens: all,
    completion_tokens: output,
    prompt_tokens_details: { cached_tokens: read },
    cache_read_input_tokens: read,
    cache_creation_input_tokens: write,
  }),
  langChain: ({ all, read, write, output }) => ({
    input_tokens: all,
    output_tokens: output,
    input_token_details: { cache_read: read, cache_creation: write },
  }),
  pydanticAi: ({ all, input, read, write, output }) => ({
    input_tokens: all,
    output_tokens: output,
    cache_read_tokens: read,
    cache_write_tokens: write,
    cache_audio_read_tokens: 0,
    details: { input_tokens: input, cache_read_input_tokens: read },
  }),
  aiSdk: ({ all, input, read, write, output }) => ({
    inputTokens: all,
    outputTokens: output,
    inputTokenDetails: { noCacheTokens: input, cacheReadTokens: read, cacheWriteTokens: write },
    raw: { input_tokens: input, cache_read_input_tokens: read },
  }),
  aiSdkProvider: ({ all, input, read, write, output }) => ({
    inputTokens: { total: all, noCache: input, cacheRead: read, cacheWrite: write },
    outputTokens: { total: output },
  }),
};
const READS_ONLY = {
  kimi: ({ all, read, output }) => ({ prompt_tokens: all, completion_tokens: output, cached_tokens: read }),
  deepSeek: ({ all, input, read, output }) => ({
    prompt_tokens: all,
    completion_tokens: output,
    prompt_cache_hit_tokens: read,
    prompt_cache_miss_tokens: input,
  }),
  agentsSdk: ({ all, read, output }) => ({
    requests: 2,
    inputTokens: all,
    outputTokens: output,
    inputTokensDetails: [{ cached_tokens: read >> 1 }, { cached_tokens: read - (read >> 1) }],
  }),
  gemini: ({ all, read, output }) => ({
    promptTokenCount: all,
    candidatesTokenCount: output,
    cachedContentTokenCount: read,
    cacheTokensDetails: [{ modality: 'TEXT', tokenCount: read }],
  }),
};

test.each(Object.entries({ ...WITH_WRITES, ...READS_ONLY }))('%s gives back the counts that went in', (name, shape) => {
  const count = fc.nat(200_000);
  const counts = fc.record({
    input: count,
    read: count,
    write: name in WITH_WRITES ? count : fc.constant(0),
    output: count,
  });
  const holds = ({ input, read, write, output }) => {
    const { tokens } = countsOfUsage(shape({ input, read, write, output, all: input + read + write }));
    expect(tokens).toEqual({ input, output, cacheRead: read, cacheWrite: write, cacheWrite1h: 0 });
  };
  fc.assert(fc.property(counts, holds), { seed: 25 });
});

async function readRecords(...usages) {
  const world = scratch();
  const records = usages.map((each, i) => ({ ts: START + i, session: 'a', model: 'claude-opus-4-6', usage: each }));
  const warnings = [];
  const turns = [world.write('turns.jsonl', jsonLines(records))];
  return { ...(await usage({ env: world.env, turns, warn: (message) => warnings.push(message) })), warnings };
}

// As langchain-openai, pydantic-ai and openai-agents write them: 5,000 tokens uncached, 1,000 read and 300 written.
const ofLangChain = (tier) => ({
  input_token_details: { [`${tier}_cache_read`]: 1000, [`${tier}_cache_creation`]: 300, [tier]: 5300 },
});
const ofAnthropic = { input_tokens: 5000, cache_read_input_tokens: 1000, cache_creation_input_tokens: 300 };
const ofPydantic = { cache_read_tokens: 1000, cache_write_tokens: 300 };
const OPUS = 5000 * 5 + 1000 * 0.5 + 300 * 6.25;
const GPT = 5300 * 2.5 + 1000 * 0.25;

test.each([
  ["LangChain's priority tier", 'gpt-5.4', ofLangChain('priority'), 2 * GPT],
  ["LangChain's flex tier", 'gpt-5.4', ofLangChain('flex'), GPT / 2],
  ['a tier that the model names too', 'gpt-5.4:flex', ofLangChain('flex'), GPT / 2],
  ['fast mode', 'claude-opus-4-6', { ...ofAnthropic, speed: 'fast' }, 6 * OPUS],
  ['US-only inference', 'claude-opus-4-6', { ...ofAnthropic, inference_geo: 'us' }, 1.1 * OPUS],
  ["fast mode under the AI SDK's `raw`", 'claude-opus-4-6', { raw: { ...ofAnthropic, speed: 'fast' } }, 6 * OPUS],
  ["Pydantic AI's one-hour writes", 'claude-opus-4-6', { ...ofPydantic, cache_write_1h_tokens: 200 }, OPUS + 750],
  [
    "Pydantic AI's compaction",
    'claude-opus-4-6',
    { ...ofPydantic, details: { cache_read_input_tokens: 100, compaction_cache_read_input_tokens: 900 } },
    OPUS,
  ],
  [
    "OpenAI's writes by lifetime",
    'gpt-5.4',
    {
      input_tokens_details: {
        cached_tokens: 1000,
        cache_write_tokens: 300,
        cache_write_tokens_details: { ttl_30m_tokens: 300, ttl_12h_tokens: 0 },
      },
    },
    GPT,
  ],
])('a record is priced with %s', async (_, model, written, millionths) => {
  const world = scratch();
  const record = { ts: START, model, usage: { input_tokens: 6300, output_tokens: 0, ...written } };
  const { totals } = await usage({ env: world.env, turns: [world.write('turns.jsonl', jsonLines([record]))] });
  expect(totals.cost * 1e6).toBeCloseTo(millionths);
});

test('a record with an unknown cache field, or a count that is none, is named and left out', async () => {
  const good = { input_tokens: 10, output_tokens: 1, cache_read_input_tokens: null };
  const { totals, skipped, warnings } = await readRecords(
    good,
    { ...good, kv_cache: { reused: 9 } },
    { ...good, cache_hits: [0, 9] },
    { ...good, input_tokens: null },
    { ...good, output_tokens: 'n/a' },
  );
  expect([totals.turns, totals.input, skipped]).toEqual([1, 10, 4]);
  expect(warnings.join()).toMatch(
    /usage.kv_cache.reused.*usage.cache_hits.*usage.input_tokens is no count.*usage.output_tokens is no count/,
  );
});

test("a count that is none is skipped in hosts' transcripts too", async () => {
  const world = scratch();
  const steps = [
    { id: 'a', usage: { input: 100, output: 5 } },
    { id: 'b', usage: { input: 777, output: 5 } },
  ];
  const spoiled = (lines) => jsonLines(lines).replaceAll(/:(?:777|877)\b/g, ':"n/a"');
  world.write('~/.claude/projects/p/s.jsonl', spoiled(claudeLines(steps)));
  world.write('~/.codex/sessions/rollout-s.jsonl', spoiled(codexLines(steps)));
  world.write('~/.gemini/tmp/p/chats/session-s.jsonl', spoiled(geminiLines(steps)));
  const { totals, sources } = await usage({ env: world.env });
  expect([totals.turns, sources.filter(({ skipped }) => skipped > 0).length]).toEqual([3, 3]);
});

test("a compaction by Anthropic's API and an advisor are requests of their own", async () => {
  const step = (type, input_tokens, more) => ({ type, input_tokens, output_tokens: 100, ...more });
  const { totals } = await readRecords(
    { input_tokens: 150_000, output_tokens: 100 },
    { input_tokens: 9000, output_tokens: 100, iterations: [step('compaction', 151_000), step('message', 9000)] },
    {
      input_tokens: 200_000,
      output_tokens: 200,
      iterations: [step('message', 99_000), step('advisor_message', 7, { model: 'mystery' }), step('message', 101_000)],
    },
  );
  expect(totals).toMatchObject({ input: 510_007, output: 600, peak: 150_000, compactions: 1, unpriced: ['mystery'] });
});

test.each([
  ['claude-opus-5-6', 0.05],
  ['us.anthropic.claude-sonnet-5-6-20270101-v1:0', 0.05],
  ['claude-fable-5-2', 0.025],
  ['claude-opus-4-9', 0.1],
])('a read of %s weighs as in the nearest listed model', (model, ratio) => {
  expect(usualRatios(model).cacheRead).toBeCloseTo(ratio);
});

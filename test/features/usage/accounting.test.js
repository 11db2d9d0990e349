import { describe, expect, test } from 'vitest';
import { defineConfig } from '../../../src/config/load.ts';
import { usage } from '../../../src/features/report/usage-report.ts';
import { scratch } from '../../support/scratch.js';
import { jsonLines, logged, WRITERS } from './transcripts.js';

const pick = (rows, ...fields) => rows.map((row) => fields.map((field) => row[field]));
const text = (tokens) => 'x'.repeat(4 * tokens);
/** A dollar for each token of input, so that costs read as counts. */
const prices = { m: { input: 1e6, output: 2e6, cacheRead: 1e5 } };

function read(host, steps, { log, ...options } = {}) {
  const world = scratch();
  WRITERS[host](
    world,
    steps.map((step, i) => ({ id: `m${i}`, model: 'm', ...step })),
  );
  return usage({
    env: world.env,
    dir: world.dir,
    config: defineConfig({ prices }, world.dir),
    log: log && world.write('log', jsonLines(log)),
    ...options,
  });
}

test('each kind of token is priced apart, and an unknown model is unpriced', async () => {
  const cached = { input: 1000, output: 80, read: 50_000, write: 10_000, write1h: 10_000 };
  const { totals, groups } = await read(
    'claude-code',
    [
      { model: 'claude-sonnet-4-5', usage: cached },
      { model: 'acme-next-9', usage: { input: 7 } },
    ],
    { by: 'model' },
  );
  expect(totals.costs).toEqual({
    input: 0.003,
    output: 0.0012,
    cacheRead: 0.015,
    cacheWrite5m: 0.0375,
    cacheWrite1h: 0.06,
    unsplit: 0,
  });
  expect(totals).toMatchObject({ cost: 0.1167, cacheWrite: 20_000, cacheWrite1h: 10_000, unpriced: ['acme-next-9'] });
  expect(pick(groups, 'id', 'unpriced')).toEqual([
    ['claude-sonnet-4-5', []],
    ['acme-next-9', ['acme-next-9']],
  ]);
});

test("a host's own price beats the list's, and the config's beats both", async () => {
  const steps = ['claude-sonnet-4-5', 'acme', 'm'].map((model) => ({ model, cost: 0.5, usage: { input: 10 } }));
  const { groups, totals } = await read('opencode', steps, { by: 'model' });
  expect(pick(groups, 'id', 'cost')).toEqual([
    ['m', 10],
    ['acme', 0.5],
    ['claude-sonnet-4-5', 0.5],
  ]);
  expect([totals.costs.input, totals.costs.unsplit, totals.unpriced]).toEqual([10.5, 0.5, []]);
});

const TWO_RESULTS = [
  { prompt: text(10) },
  {
    usage: { input: 1010 },
    calls: [
      { id: 'a', server: 'db', tool: 'big', result: text(500) },
      { id: 'b', server: 'db', tool: 'small', result: text(20) },
    ],
  },
  { usage: { read: 1000, input: 530 } },
  { usage: { read: 1530 } },
  { usage: { read: 1530, output: 5 } },
  { compact: true },
  { usage: { input: 1100 } },
];

test('the fixed load is what came before the prompt, at the price of the start of each request', async () => {
  const { fixed, own, cost } = (await read('claude-code', TWO_RESULTS)).totals;
  expect([fixed, own, cost]).toEqual([{ tokens: 5000, cost: 2300 }, { tokens: 1705, cost: 756 }, 3056]);
});

test('a result is paid for again on each later turn, until a compaction', async () => {
  const { tools, totals } = await read('claude-code', TWO_RESULTS);
  expect(pick(tools, 'id', 'resultTokens', 'resentTokens', 'resultCost', 'cost')).toEqual([
    ['db.big', 500, 1000, 600, 505],
    ['db.small', 20, 40, 24, 505],
  ]);
  expect(totals).toMatchObject({ resentTokens: 1040, resultCost: 624 });
});

test.each(['session', 'task', 'day', 'model'])('the rows by %s add up to the totals', async (by) => {
  const { groups, totals } = await read(
    'codex',
    [...TWO_RESULTS, { prompt: 'Next', at: 2e12 }, { at: 2e12, model: 'gpt-5', usage: { input: 900 } }],
    { by, log: [logged(9, 'db.big')] },
  );
  for (const field of ['calls', 'turns', 'input', 'cost', 'resentTokens'])
    expect(groups.reduce((sum, row) => sum + row[field], 0)).toBeCloseTo(totals[field], 6);
});

test('a turn counts once for a server, however many of its tools it calls', async () => {
  expect(
    pick((await read('claude-code', TWO_RESULTS, { by: 'server' })).groups, 'id', 'calls', 'turns', 'cost'),
  ).toEqual([['db', 2, 1, 1010]]);
});

describe('the gateway', () => {
  const turn = (id, tool, args, result = 'ok') => ({
    usage: { input: 50_000 },
    calls: [{ id, server: 'tare', tool, args, result }],
  });
  const ANSWER = { usage: { input: 50_000 } };

  test.each(Object.keys(WRITERS))(
    'a call that %s and the log both hold counts once, under its real tool',
    async (host) => {
      const steps = [turn('a', 'my-db__get'), turn('b', 'call_tool', { name: 'drop' }), turn('c', 'my-db__get')];
      const toolUseId = (id) => (host === 'claude-code' ? { toolUseId: id } : {});
      const log = [
        logged(0, 'my-db.get', toolUseId('a')),
        logged(1, 'my-db.drop', { outcome: 'denied', rule: 'arguments', ...toolUseId('b') }),
        logged(90, 'my-db.get', { caller: 'nightly' }),
      ];
      const { tools, gateway } = await read(host, steps, { log });
      expect(pick(tools, 'id', 'calls', 'denied', 'invalid')).toEqual([
        ['my-db.get', 3, 0, 0],
        ['my-db.drop', 1, 1, 1],
      ]);
      expect(gateway).toMatchObject({ calls: 4, logOnlyCalls: 1, unloggedCalls: 1 });
    },
  );

  test("a hook's line adds no call, and makes a refusal of an error", async () => {
    const steps = [{ usage: { input: 9 }, calls: [{ id: 'a', tool: 'Bash', failed: true }] }, turn('b', 'db__get')];
    const log = [
      logged(0, 'host.Bash', { via: 'hook', outcome: 'denied', toolUseId: 'a' }),
      logged(1, 'db.get', { via: 'hook', toolUseId: 'b' }),
      logged(1, 'db.get', { toolUseId: 'b' }),
    ];
    expect(pick((await read('claude-code', steps, { log })).tools, 'id', 'calls', 'denied')).toEqual([
      ['db.get', 1, 0],
      ['host.Bash', 1, 1],
    ]);
  });

  const shortened = logged(0, 'db.dump', { toolUseId: 'a', resultBytes: 4_000_000, shownBytes: 4000 });

  test('it saves only what the host would have passed on, on each turn that would have carried it', async () => {
    const { gateway } = await read('claude-code', [turn('a', 'db__dump', {}, text(1000)), ANSWER, ANSWER], {
      log: [shortened],
    });
    expect(gateway.net).toEqual({ tokens: 2 * (12_500 - 1000), cost: 23_000 });
  });

  test('searches, re-reads and their turns make the saving negative', async () => {
    const steps = [
      turn('a', 'db__dump', {}, text(1000)),
      turn('b', 'read_result', {}, text(4000)),
      turn('c', 'search_tools', { query: 'q' }, text(300)),
      ANSWER,
    ];
    const log = [
      shortened,
      logged(1, 'read_result', { toolUseId: 'b' }),
      logged(2, 'search_tools', { toolUseId: 'c', found: [] }),
    ];
    const { results, rereads, searches, extraTurns, net } = (await read('claude-code', steps, { log })).gateway;
    expect(pick([results, rereads, searches, extraTurns, net], 'tokens').flat()).toEqual([
      34_500, -8000, -300, -100_000, -73_800,
    ]);
  });

  test("a program saves its calls' results, less its own", async () => {
    const inner = logged(0, 'db.get', { via: 'code', parent: 'p', resultBytes: 8000, shownBytes: 0 });
    const log = [inner, inner, logged(0, 'run_code', { id: 'p', resultBytes: 900_000, shownBytes: 400 })];
    const { gateway, tools } = await read('codex', [turn('a', 'run_code', {}, text(100)), ANSWER], { log });
    expect([gateway.net.tokens, pick(tools, 'id', 'calls', 'resultTokens')]).toEqual([
      3900,
      [
        ['db.get', 2, 0],
        ['run_code', 1, 100],
      ],
    ]);
  });

  test('definitions save much in a host that sends them all, and little in one that defers them', async () => {
    const tools = Array.from({ length: 40 }, (_, i) => ({
      name: `tool_${i}`,
      description: 'A long story. '.repeat(100),
      inputSchema: { type: 'object' },
    }));
    const saved = async (host) =>
      (await read(host, [turn('a', 'call_tool', { name: 'db.tool_1' })], { catalogs: [{ server: 'db', tools }] }))
        .gateway.definitions.tokens;
    expect(await saved('opencode')).toBeGreaterThan(15_000);
    expect(await saved('claude-code')).toBeLessThan(0);
  });
});

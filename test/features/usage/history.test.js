import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { defineConfig } from '../../../src/config/load.ts';
import { usage } from '../../../src/features/report/usage-report.ts';
import { explain } from '../../../src/features/usage/explain.ts';
import { scratch } from '../../support/scratch.js';
import { claudeLines, jsonLines, START, WRITERS } from './transcripts.js';

const MINUTE = 60_000;
/** A dollar for each token of input, so that costs read as counts. */
const prices = { m: { input: 1e6, output: 5e6, cacheRead: 1e5, cacheWrite: 1.25e6, cacheWrite1h: 2e6 } };
const sum = (rows, field) => rows.reduce((total, row) => total + row[field], 0);

function history(steps, host = 'claude-code', world = scratch()) {
  WRITERS[host](
    world,
    steps.map((step, i) => ({ id: `m${i}`, model: 'm', ...step })),
  );
  const options = { env: world.env, dir: world.dir, config: defineConfig({ prices }, world.dir) };
  return { world, read: (more) => usage({ ...options, ...more }), explain: (more) => explain({ ...options, ...more }) };
}

const anyStep = fc.oneof(
  { weight: 1, arbitrary: fc.constant({ compact: true }) },
  { weight: 1, arbitrary: fc.string({ minLength: 1 }).map((text) => ({ prompt: `Do ${text}` })) },
  {
    weight: 8,
    arbitrary: fc.record({
      model: fc.constantFrom('m', 'm', 'acme'),
      usage: fc.record({ input: fc.nat(900), read: fc.nat(300_000), write: fc.nat(40_000), output: fc.nat(4000) }),
      sizes: fc.array(fc.nat(30_000), { maxLength: 3 }),
    }),
  },
);

test('whatever a conversation does, its parts and its causes add up to what was billed', async () => {
  const world = scratch();
  const withCalls = ({ sizes = [], ...step }, i) => ({
    ...step,
    calls: sizes.map((size, j) => ({
      id: `c${i}-${j}`,
      server: j === 2 ? 'db' : undefined,
      tool: 'Read',
      result: 'x'.repeat(size),
    })),
  });
  const property = fc.asyncProperty(fc.array(anyStep, { maxLength: 25 }), async (steps) => {
    const run = history([{ usage: { input: 9 } }, ...steps.map(withCalls)], 'claude-code', world);
    const { totals, parts, output, whatIf } = await run.read({ whatIf: true });
    const shares = Object.values(parts);
    expect(shares.every(({ tokens }) => tokens >= 0)).toBe(true);
    expect(Math.abs(sum(shares, 'tokens') - totals.input - totals.cacheRead - totals.cacheWrite)).toBeLessThan(6);
    expect(sum([...shares, output], 'cost')).toBeCloseTo(totals.cost, 3);
    expect(whatIf.every(({ saves }) => saves <= totals.cost)).toBe(true);
    const { causes, cost } = await run.explain();
    expect([sum(causes, 'cost') - cost, cost - totals.cost].map((gap) => Math.abs(gap) < 1e-3)).toEqual([true, true]);
  });
  await fc.assert(property, { seed: 15, numRuns: 40 });
});

test('a miss has a cause, and costs what it took over a read', async () => {
  const cold = (minutes, write, more) => ({ at: START + minutes * MINUTE, usage: { write }, ...more });
  const steps = [
    cold(0, 50_000),
    cold(9, 50_000),
    cold(10, 40_000),
    cold(11, 40_000),
    cold(12, 40_000, { model: 'acme' }),
  ];
  const { causes } = (await history([...steps, { compact: true }, cold(13, 30_000)]).read()).cacheMisses;
  expect(Object.entries(causes).map(([cause, { count, tokens, cost }]) => [cause, count, tokens, cost])).toEqual([
    ['idle', 1, 50_000, 57_500],
    ['model', 1, 40_000, 0],
    ['history', 1, 40_000, 46_000],
    ['unknown', 1, 40_000, 46_000],
  ]);
});

describe('what-if', () => {
  const saving = async (run, id) => (await run.read({ whatIf: true })).whatIf.find((policy) => policy.id === id);

  test('an hour of cache pays after pauses, and costs where there are none', async () => {
    const after = (minutes, usage) =>
      history([
        { at: START, usage: { write: 100_000 } },
        { at: START + minutes * MINUTE, usage },
      ]);
    expect((await saving(after(20, { write: 100_000 }), 'cache-1h')).saves).toBe(125_000 - 10_000 - 75_000);
    expect((await saving(after(2, { read: 100_000 }), 'cache-1h')).saves).toBe(-75_000);
  });

  test("a compaction just before the end is a loss, and today's own setting is no saving", async () => {
    const growing = (turns) =>
      Array.from({ length: turns }, (_, i) => ({ usage: { read: 10_000 * i, write: 10_000 } }));
    expect((await saving(history(growing(16)), 'compact-150k')).saves).toBeLessThan(0);
    const long = history(growing(60));
    const { saves, savesNow } = await saving(long, 'compact-150k');
    expect([savesNow > 0, saves > savesNow]).toEqual([true, true]);
    long.world.write('~/.claude/settings.json', { autoCompactWindow: 183_000 });
    expect(await saving(long, 'compact-150k')).toMatchObject({ saves, savesNow: 0 });
  });

  test('a model with no price still has a saving, as a weight', async () => {
    const steps = Array.from({ length: 60 }, (_, i) => ({ model: 'acme', usage: { read: 10_000 * i, input: 10_000 } }));
    const { saves, weighted } = await saving(history(steps), 'compact-150k');
    expect([saves, weighted > 0]).toEqual([0, true]);
  });
});

test('the dearest files and commands are named, and no argument of a command is', async () => {
  const call = (id, tool, args) => ({ id, tool, args, result: 'x'.repeat(4000) });
  const calls = [
    call('a', 'Read', { file_path: '/src/大.ts' }),
    call('b', 'Bash', { command: 'cd /x && TOKEN=hunter2 git log -p' }),
    call('c', 'Bash', { command: 'mysql hunter' }),
  ];
  const { dearest } = await history([{ usage: { input: 100 }, calls }, { usage: { input: 3100 } }]).read();
  expect([...dearest.files, ...dearest.commands].map(({ name, resultTokens }) => [name, resultTokens])).toEqual([
    ['/src/大.ts', 1000],
    ['git log', 1000],
    ['mysql', 1000],
  ]);
});

test('rows go by project, week and month, within a project and a time', async () => {
  const world = scratch();
  for (const [session, day, cwd] of [
    ['a', '2026-09-30', world.dir],
    ['b', '2026-10-04', world.path('sub')],
    ['c', '2026-10-05', '/other'],
  ]) {
    WRITERS['claude-code'](world, [{ id: session, usage: { input: 10 } }], {
      session,
      cwd,
      start: Date.parse(`${day}T12:00`),
    });
  }
  const rows = async (...flags) =>
    (await world.json(['usage', ...flags])).groups.map(({ id, turns }) => `${id} ${turns}`);
  expect(await rows('--by', 'week')).toEqual(['2026-09-28 2', '2026-10-05 1']);
  expect(await rows('--by', 'month', '--until', '2026-10-04')).toEqual(['2026-09 1', '2026-10 1']);
  expect(await rows('--by', 'project', '--project', '.')).toEqual([`${world.dir} 1`, `${world.path('sub')} 1`]);
});

test('explain takes the start of an id, or one task, and says what is ambiguous', async () => {
  const world = scratch();
  const steps = (id) => [
    { prompt: 'One' },
    { id: `${id}1`, usage: { input: 10 } },
    { prompt: 'Two\x1b[2J' },
    { id: `${id}2`, usage: { input: 90 } },
  ];
  for (const session of ['abc', 'abd']) WRITERS['claude-code'](world, steps(session), { session });
  expect(await world.json(['explain', 'abc#2'])).toMatchObject({
    session: 'claude-code/abc',
    task: 2,
    turns: [{ prompt: 90 }],
  });
  expect((await world.tare(['explain', 'claude-code/abd#2'])).stdout).toMatch(
    /^claude-code\/abd#2 cost .*\nTwo\uFFFD\[2J\n.*█/s,
  );
  expect(await world.tare(['explain', 'ab'])).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('2 conversations start with "ab"'),
  });
  expect((await world.tare(['explain', 'abc#3'])).stderr).toContain('Its tasks are 1 to 2');
});

test("turn records read alike in each provider's own usage", async () => {
  const usages = [
    { input_tokens: 100, cache_read_input_tokens: 900, output_tokens: 50 },
    { prompt_tokens: 1000, prompt_tokens_details: { cached_tokens: 900 }, completion_tokens: 50 },
    { input_tokens: 1000, input_tokens_details: { cached_tokens: 900 }, output_tokens: 50 },
    { promptTokenCount: 1000, cachedContentTokenCount: 900, candidatesTokenCount: 30, thoughtsTokenCount: 20 },
    { prompt_token_count: 1000, cached_content_token_count: 900, candidates_token_count: 50 },
    { inputTokens: 1000, inputTokenDetails: { cacheReadTokens: 900 }, outputTokens: 50 },
  ];
  const world = scratch();
  const records = usages.map((usage, i) => ({
    ts: new Date(START),
    session: `s${i}`,
    model: 'gpt-5',
    usage,
    calls: ['db.get'],
  }));
  const turns = world.write('turns.jsonl', jsonLines(records));
  const { groups, tools } = await world.json(['usage', '--turns', turns, '--by', 'session']);
  expect(groups.map(({ input, cacheRead, output }) => [input, cacheRead, output])).toEqual(
    usages.map(() => [100, 900, 50]),
  );
  expect(tools).toMatchObject([{ id: 'db.get', calls: 6 }]);
  expect((await world.tare(['usage', '--turns', world.write('other.jsonl', '{"a":1}\n')])).stderr).toContain(
    'holds no turn record',
  );
});

describe('the status line', () => {
  function status(model, more, ...records) {
    const world = scratch();
    const transcript_path = world.write(
      's1.jsonl',
      jsonLines([...claudeLines([{ id: 'a', usage: { write: 20_000 } }]), ...records]),
    );
    const current_usage = { cache_read_input_tokens: 100_000, output_tokens: 0 };
    const context_window = { context_window_size: 200_000, current_usage };
    const input = JSON.stringify({ model: { id: model }, transcript_path, context_window, ...more });
    return world.tare(['statusline'], { input }).then(({ stdout }) => stdout);
  }

  test('it gives the context, its fixed part, and the next turn warm and cold', async () => {
    expect(await status('claude-sonnet-4-6')).toBe(
      'context 100k (50%) · fixed 20k · next turn $0.030 · $0.38 once cold\n',
    );
    expect(await status('claude-sonnet-4-6', { prompt_cache: { warm: false, ttl: '1h' } })).toContain(
      'next turn $0.60: the cache is cold',
    );
    expect(await status('claude-sonnet-4-6', { context_window: { used_percentage: null } })).toBe(
      'context: no turn yet\n',
    );
  });

  test("a model in no list takes the host's own price, or else is given in tokens", async () => {
    const recorded = { type: 'cost-state', modelUsage: { 'claude-next-9': { inputTokens: 1e6, costUSD: 10 } } };
    expect(await status('claude-next-9', {}, recorded)).toContain('next turn $0.10 · $1.25 once cold');
    expect(await status('claude-next-9', { transcript_path: '/gone' })).toContain('next turn as 10k input tokens');
  });
});

test('a chain of resumed conversations with very long lines counts each turn once', async () => {
  const world = scratch();
  const steps = (ids) => ids.map((id) => ({ id: `m${id}`, usage: { input: 1000 + id }, text: 'x'.repeat(2e6) }));
  // Each conversation resumes the one before it.
  for (let i = 0; i < 12; i++) WRITERS['claude-code'](world, steps([i, i + 1]), { session: `s${i + 10}` });
  const { totals, sources } = await world.json(['usage', '--host', 'claude-code']);
  expect([totals.turns, totals.input, sources[0].files, sources[0].read]).toEqual([13, 13_078, 12, 24]);
});

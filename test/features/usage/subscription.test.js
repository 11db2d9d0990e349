import Papa from 'papaparse';
import { expect, test } from 'vitest';
import { scratch } from '../../support/scratch.js';
import { codexLines, jsonLines, START, WRITERS } from './transcripts.js';

const HOUR = 3_600_000;

test("Codex's windows are counted once each, and polling is named as what filled one", async () => {
  const world = scratch();
  const call = (id, tool, args) => ({ id, usage: { input: 10_000, output: 10 }, calls: [{ id, tool, args }] });
  const steps = [
    call('a', 'exec_command', { cmd: 'make' }),
    call('b', 'write_stdin', { chars: '' }),
    call('c', 'wait', {}),
    call('d', 'write_stdin', { chars: 'y\n' }),
  ];
  for (const [n, highest] of [30, 100, 60].entries()) {
    const start = START + 6 * n * HOUR;
    const lines = codexLines(steps, { session: `s${n}`, start });
    const counts = lines.filter(({ payload }) => payload.type === 'token_count');
    for (const [i, { payload }] of counts.entries()) {
      // The end of a window comes with a jitter of seconds.
      const primary = {
        used_percent: (highest * (i + 1)) / counts.length,
        window_minutes: 300,
        resets_at: (start + 4 * HOUR) / 1000 + i,
      };
      payload.rate_limits = {
        primary,
        secondary: { used_percent: 10 + n, window_minutes: 10_080, resets_at: (START + 99 * HOUR) / 1000 },
      };
    }
    world.write(`~/.codex/sessions/rollout-${n}.jsonl`, jsonLines(lines));
  }
  const { limits, polling } = await world.json(['usage']);
  expect(limits).toMatchObject([
    { host: 'codex', minutes: 300, windows: 3, ranOut: 1, peak: 100, median: 60 },
    { host: 'codex', minutes: 10_080, windows: 1, ranOut: 0, peak: 12 },
  ]);
  const weightOf = (causes) => causes.reduce((sum, { weighted }) => sum + weighted, 0);
  expect([polling.count, weightOf(limits[0].causes)]).toEqual([6, expect.closeTo(4 * 10_080, -1)]);
  expect((await world.tare(['usage'])).stdout).toMatch(
    /Polling took 50\.0%.*what filled the window that ran out.*only\s+polled/s,
  );
});

test("what Claude Code's status line is told stands in it, and later in usage", async () => {
  const world = scratch();
  const resets_at = Math.round((Date.now() + HOUR) / 1000);
  WRITERS['claude-code'](world, [{ id: 'a', usage: { write: 20_000 } }], { start: Date.now() - HOUR });
  const lines = [];
  for (const used_percentage of [41.5, 41.7, 100, null]) {
    const rate_limits = { five_hour: { used_percentage, resets_at }, seven_day: { used_percentage: 7, resets_at } };
    lines.push((await world.tare(['statusline'], { input: JSON.stringify({ rate_limits }) })).stdout);
  }
  expect(lines[0]).toBe('5h 41% · week 7% · context: no turn yet\n');
  expect(lines.slice(2)).toEqual([
    expect.stringMatching(/^5h 100% until \d\d:\d\d · /),
    expect.stringMatching(/^week 7%/),
  ]);
  expect(world.read('~/.local/state/tare/limits.jsonl').trim().split('\n')).toHaveLength(3);
  expect((await world.json(['usage'])).limits).toMatchObject([
    { host: 'claude-code', minutes: 300, ranOut: 1, causes: [{ id: 'fixed-load' }] },
    { minutes: 10_080, peak: 7 },
  ]);
});

test("a loop of one's own gets no advice to tune, and no net figure of a gateway with no baseline", async () => {
  const world = scratch();
  const record = {
    ts: START,
    session: 'a',
    model: 'gpt-5',
    usage: { input_tokens: 9000, output_tokens: 9 },
    calls: [{ tool: 'tare.search_tools', resultBytes: 900 }],
  };
  const { stdout } = await world.tare([
    'usage',
    '--what-if',
    '--turns',
    world.write('turns.jsonl', jsonLines([record])),
  ]);
  expect(stdout).toMatch(/The fixed load.*there is no\s+net\s+figure/s);
  expect(stdout).not.toMatch(/tare tune|the gateway (?:added|cost)/);
});

test('the CSV of tools has those that were never called, with tokens and verdicts', async () => {
  const world = scratch();
  const tools = ['get', 'put'].map((name) => ({ name, description: 'Works.', inputSchema: { type: 'object' } }));
  WRITERS['claude-code'](world, [
    { id: 'a', usage: { input: 100 }, calls: [{ id: 'c', server: 'jars', tool: 'get' }] },
  ]);
  const { stdout } = await world.tare(['usage', '--csv', '--from', world.write('jars.json', { tools })]);
  const { data } = Papa.parse(stdout, { header: true, skipEmptyLines: true });
  expect(
    data.map(({ tool, calls, definition_tokens, verdict }) => [tool, calls, Number(definition_tokens) > 0, verdict]),
  ).toEqual([
    ['jars.get', '1', true, 'keep'],
    ['jars.put', '0', true, 'keep'],
  ]);
});

test('the CSV of skills has those that were never loaded', async () => {
  const world = scratch();
  for (const name of ['bake', 'brew'])
    world.write(`~/.claude/skills/${name}/SKILL.md`, `---\nname: ${name}\ndescription: Use it to ${name}.\n---\nGo.\n`);
  WRITERS['claude-code'](world, [
    { id: 'a', usage: { input: 100 }, calls: [{ id: 'c', tool: 'Skill', args: { skill: 'bake' } }] },
  ]);
  const { stdout } = await world.tare(['usage', '--csv', '--by', 'skill']);
  const { data } = Papa.parse(stdout, { header: true, skipEmptyLines: true });
  expect(data.map((row) => [row.skill, row.calls, Number(row.tokens_each_turn) > 0, row.verdict])).toEqual([
    ['bake', '1', true, 'keep'],
    ['brew', '0', true, 'keep'],
  ]);
});

import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, utimesSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { usage } from '../../../src/features/report/usage-report.ts';
import { tune as tuneWithQuestions } from '../../../src/features/tune/tune.ts';
import { tune, undo } from '../../../src/index.ts';
import { replayServer } from '../../suites/hosts/crowd.js';
import { DRIVERS } from '../../suites/hosts/drivers.js';
import { TARE } from '../../support/scratch.js';
import { manyTools, project } from '../audit/setups.js';
import { jsonLines, WRITERS, writeHistory } from '../usage/transcripts.js';

const SETTINGS = '~/.claude/settings.json';
const DAY = 86_400_000;

function claudeUser(settings = {}) {
  const world = project();
  world.write(SETTINGS, settings);
  const where = { dir: world.dir, env: world.env };
  const options = { ...where, hosts: ['claude-code'], trust: true };
  const plan = async (more) => (await tune({ ...options, ...more })).hosts[0];
  return { ...world, where, options, plan, apply: (more) => plan({ agree: () => true, ...more }) };
}

/** A conversation on each of 15 days, which grows to 340,000 tokens with no pause. */
function writeLongHistory(world) {
  for (let day = 1; day <= 15; day++) {
    const steps = Array.from({ length: 80 }, (_, i) => ({
      id: `m${day}-${i}`,
      model: 'claude-opus-4-7',
      usage: { read: i && 20_000 + 4000 * (i - 1), write: i ? 4000 : 20_000, output: 50 },
    }));
    WRITERS['claude-code'](world, steps, { session: `day-${day}`, start: Date.now() - day * DAY, cwd: world.dir });
  }
}

const chosenOf = ({ changes }) => changes.filter(({ chosen }) => chosen);
const idsOf = (changes, start) => changes.map(({ id }) => id).filter((id) => id.startsWith(start));

describe('the price', () => {
  test('a cut in the fixed load is worth what those tokens cost, as a share of all that was paid', async () => {
    const world = claudeUser();
    const prices = { acme: { input: 2, cacheRead: 0.2, output: 10 } };
    world.write('tare.yaml', { prices });
    writeHistory(world, 'claude-code', [{ tool: 'Bash' }], { model: 'acme' });
    const { bill, dollars, share, before, after } = await world.plan();
    // Each of 15 conversations pays for its fixed load once in full, and reads it 13 times.
    const saved = ((before - after) * 15 * (2 + 13 * 0.2)) / 1e6;
    const paid = (await world.json(['usage'])).totals.cost;
    expect(share).toBeCloseTo(saved / paid, 4);
    expect([bill.dollars, dollars]).toEqual([paid, saved].map((sum) => expect.closeTo((sum * 30) / bill.days, 3)));
  });

  test.for([
    { file: '~/.claude.json', elsewhere: false, isInBill: true },
    { file: '~/.claude.json', elsewhere: true, isInBill: true },
    { file: '.mcp.json', elsewhere: false, isInBill: true },
    { file: '.mcp.json', elsewhere: true, isInBill: false },
  ])(
    'a server in $file that is newer than the history (elsewhere: $elsewhere)',
    async ({ file, elsewhere, isInBill }) => {
      const world = claudeUser({ env: { ENABLE_TOOL_SEARCH: 'false' } });
      writeHistory(world, 'claude-code', [{ tool: 'Bash' }], {
        fixed: 25_000,
        cwd: elsewhere ? world.home : world.dir,
      });
      const earlier = await world.plan();
      world.write(file, { mcpServers: { big: replayServer(world, 'big', { tools: manyTools(200, 300) }) } });
      const { bill, share, before } = await world.plan();
      expect([before > 60_000, share < 1]).toEqual([true, true]);
      const growth = bill.dollars / earlier.bill.dollars;
      expect(growth).toBeCloseTo(isInBill ? before / 25_000 : 1, isInBill ? 0 : 4);
    },
  );

  test('changes together save less than apart, and their lines add up to the total', async () => {
    const world = claudeUser();
    writeLongHistory(world);
    const alone = async (id) => {
      const skip = (await world.plan()).changes.map((change) => change.id).filter((other) => other !== id);
      return (await world.plan({ apply: [id], skip })).share;
    };
    const both = await world.plan({ apply: ['compact-150k', 'cache-1h'] });
    expect(chosenOf(both).reduce((sum, { share = 0 }) => sum + share, 0)).toBeCloseTo(both.share, 4);
    const [hour] = chosenOf(both).filter(({ id }) => id === 'cache-1h');
    // Each compaction writes the cache anew, so the dearer writes lose more beside it.
    expect(hour.share).toBeLessThan(await alone('cache-1h'));
    expect(both.findings.map(({ rule }) => rule)).toContain('change-loses');
  });

  test('a pattern takes the best of the alternatives, and none that loses', async () => {
    const world = claudeUser();
    writeLongHistory(world);
    const plan = await world.plan({ apply: ['compact-*', 'cache-*'] });
    expect([idsOf(chosenOf(plan), 'compact-').length, idsOf(plan.changes, 'cache-')]).toEqual([1, []]);
    for (const point of [100, 120, 150, 200, 300]) {
      expect((await world.plan({ apply: [`compact-${point}k`] })).share).toBeLessThanOrEqual(plan.share);
    }
    const { whatIf } = await usage({ ...world.where, whatIf: true });
    const [best] = whatIf.filter(({ id }) => id.startsWith('compact-')).sort((a, b) => b.savesNow - a.savesNow);
    expect(idsOf(chosenOf(plan), 'compact-')).toEqual([best.id]);
    const two = await world.plan({ apply: ['compact-300k', 'compact-150k'] });
    expect(idsOf(chosenOf(two), 'compact-')).toEqual(['compact-150k']);
  });

  test("tune and what-if give one share where today's settings already cut the history", async () => {
    const world = claudeUser({ autoCompactWindow: 250_000 });
    writeLongHistory(world);
    const { share } = await world.plan({ apply: ['compact-150k'], skip: ['*'] });
    const { whatIf, totals } = await usage({ ...world.where, whatIf: true });
    const row = whatIf.find(({ id }) => id === 'compact-150k');
    expect([row.share, row.share > row.savesNow / totals.cost]).toEqual([expect.closeTo(share, 4), true]);
  });

  test("a later compaction than today's is never written", async () => {
    const world = claudeUser({ autoCompactWindow: 150_000 });
    expect((await world.plan({ apply: ['compact-200k'] })).files).toEqual([]);
  });

  test('a model with no price has shares and no dollars', async () => {
    const world = claudeUser();
    writeHistory(world, 'claude-code', [{ tool: 'Bash' }], { model: 'acme' });
    const { share, dollars } = await world.plan();
    expect([share > 0, dollars]).toEqual([true, undefined]);
  });

  test('tool search is charged its extra turns, and is left off where they cost more than it saves', async () => {
    const offered = async (toolsCalled) => {
      const world = claudeUser({ env: { ENABLE_TOOL_SEARCH: 'false' } });
      world.write('~/.claude.json', { mcpServers: { big: replayServer(world, 'big', { tools: manyTools(14, 100) }) } });
      const calls = Array.from({ length: toolsCalled }, (_, i) => ({ server: 'big', tool: `list_thing${i}` }));
      writeHistory(world, 'claude-code', calls, { fixed: 90_000 });
      const ids = idsOf((await world.plan({ skip: ['allowlist:*'] })).changes, 'tool-search');
      const byTune = idsOf((await world.plan()).changes, 'tool-search');
      const { findings } = await world.json(['audit', '--host', 'claude-code']);
      expect(findings.filter(({ rule }) => rule === 'tool-search-off')).toHaveLength(byTune.length);
      return ids;
    };
    expect([await offered(1), await offered(14)]).toEqual([['tool-search'], []]);
  });

  test('skills that are each too small are cut where they add up', async () => {
    const cut = async (count) => {
      const world = claudeUser();
      const longAgo = new Date(Date.now() - 60 * DAY);
      for (let i = 0; i < count; i++) {
        const text = `---\nname: s${i}\ndescription: Jam.\n---\n`;
        utimesSync(world.write(`~/.claude/skills/s${i}/SKILL.md`, text), longAgo, longAgo);
      }
      writeHistory(world, 'claude-code', [{ tool: 'Bash' }]);
      return chosenOf(await world.plan()).filter(({ id }) => /^skill:s\d/.test(id)).length;
    };
    expect([await cut(3), await cut(120)]).toEqual([0, 120]);
  });

  test('no ability is given up for a few tokens', async () => {
    const world = claudeUser();
    writeHistory(world, 'claude-code', [{ tool: 'Bash' }]);
    const features = (await world.plan()).changes.filter(({ id }) => /^tools?:/.test(id));
    expect([features.length > 0, features.filter(({ saves }) => saves < 50)]).toEqual([true, []]);
  });

  test("the checklist's total is that of the plan which is then made", async () => {
    const world = claudeUser();
    writeLongHistory(world);
    let total;
    const choose = async ({ changes }, totalOf) => {
      const ids = [...idsOf(changes, 'compact-'), 'auto-memory'];
      total = totalOf(ids);
      return ids;
    };
    const [plan] = (await tuneWithQuestions({ ...world.options, choose })).hosts;
    expect([chosenOf(plan).length, plan.share]).toEqual([2, expect.closeTo(total.share, 3)]);
  });
});

describe('what a person took back', () => {
  test('it stays back, however it was taken, until its id is named', async () => {
    const world = claudeUser();
    writeHistory(world, 'claude-code', [{ tool: 'Bash' }]);
    await world.apply({ apply: ['auto-memory'] });
    expect(idsOf((await world.plan()).active, 'auto-')).toEqual(['auto-memory']);
    expect((await world.tare([])).stdout).toMatch(/In force: .*`tare undo ID`/s);

    await undo({ ...world.where, ids: ['auto-memory'], agree: () => true });
    const settings = JSON.parse(world.read(SETTINGS));
    const [byHand] = settings.permissions.deny.splice(0, 1);
    world.write(SETTINGS, settings);
    const again = await world.plan({ apply: ['auto-*'] });
    expect([chosenOf(again), idsOf(again.active, 'auto-')]).toEqual([[], []]);
    expect(again.changes.find(({ id }) => id === `tool:${byHand}`).evidence).toMatch(/^you took it back/);
    expect(idsOf(chosenOf(await world.apply({ apply: [`tool:${byHand}`] })), '')).toEqual([`tool:${byHand}`]);
  });

  test('it does not come back at another size', async () => {
    const world = claudeUser();
    writeLongHistory(world);
    await world.apply({ apply: ['compact-150k'] });
    await undo({ ...world.where, ids: ['compact-150k'], agree: () => true });
    expect(idsOf(chosenOf(await world.plan({ apply: ['compact-*'] })), 'compact-')).toEqual([]);
  });
});

describe('every screen shows the one plan', () => {
  /** Whether init and tune would each put the gateway in, and what init says. */
  async function gatewayIn(world, host, ...flags) {
    const [init] = (await world.json(['init', '--host', host, '--dry-run', ...flags])).hosts;
    const { changes } = await world.plan({ hosts: [host] });
    return {
      byInit: init.files.length > 0,
      byTune: changes.some(({ id, chosen }) => id === 'gateway' && chosen),
      rules: init.findings.map(({ rule }) => rule),
      share: init.share,
    };
  }

  test('where tool search was switched off, init makes the gateway that tune would without it, and names the better way', async () => {
    const world = claudeUser({ env: { ENABLE_TOOL_SEARCH: 'false' } });
    world.write('~/.claude.json', { mcpServers: { big: replayServer(world, 'big', { tools: manyTools(40, 300) }) } });
    const [init] = (await world.json(['init', '--host', 'claude-code', '--dry-run'])).hosts;
    const without = await world.plan({ skip: ['tool-search'] });
    expect([init.gateways[0].servers, init.after]).toEqual([['big'], without.after]);
    const [search] = chosenOf(await world.plan());
    const { message } = init.findings.find(({ rule }) => rule === 'own-switch-first');
    expect([search.id, message]).toEqual(['tool-search', expect.stringContaining(search.saves.toLocaleString('en'))]);
  });

  test('init leaves the gateway out where history shows its tools to be unused, unless it is forced', async () => {
    const world = claudeUser({ env: { ENABLE_TOOL_SEARCH: 'false' } });
    world.write('~/.claude.json', { mcpServers: { big: replayServer(world, 'big', { tools: manyTools(40, 300) }) } });
    writeHistory(world, 'claude-code', [{ server: 'big', tool: 'list_thing1' }], { fixed: 40_000 });
    const { byInit, byTune, rules } = await gatewayIn(world, 'claude-code');
    expect([byInit, byTune, rules[0]]).toEqual([false, false, 'own-switch-first']);
    const forced = await gatewayIn(world, 'claude-code', '--force');
    expect([forced.byInit, forced.share > 0.1]).toEqual([true, true]);
  });

  test.for([
    { fixed: 12_000, words: 600, pays: true },
    { fixed: 150_000, words: 300, pays: false },
  ])('init and tune agree on a gateway that pays: $pays', async ({ fixed, words, pays }) => {
    const world = claudeUser();
    const tools = manyTools(14, words);
    const files = DRIVERS.opencode.files({ big: replayServer(world, 'big', { tools }) }, {}, world.dir);
    for (const [file, content] of Object.entries(files)) world.write(file, content);
    const calls = tools.slice(0, pays ? 1 : 14).map(({ name }) => ({ server: 'big', tool: name }));
    writeHistory(world, 'opencode', calls, { fixed, days: 5 });
    const { byInit, byTune, rules } = await gatewayIn(world, 'opencode');
    expect([byInit, byTune, rules.includes('change-loses')]).toEqual([pays, pays, !pays]);
  });

  test('the role that usage --suggest writes keeps a tool that tune leaves on', async () => {
    const world = claudeUser({ env: { ENABLE_TOOL_SEARCH: 'false' } });
    world.write('~/.claude.json', { mcpServers: { big: replayServer(world, 'big', { tools: manyTools(6, 300) }) } });
    world.write('~/.claude/CLAUDE.md', 'Before a release, call mcp__big__put_thing2.\n');
    writeHistory(world, 'claude-code', [{ server: 'big', tool: 'list_thing1' }]);
    const { suggestion } = await world.json(['usage', '--suggest', '--trust']);
    expect(suggestion.changes.find(({ kind }) => kind === 'role').sets[0].value.onDemand).toContain('big.put_thing2');
  });

  test("tune makes the edits to a gateway's config that usage --suggest shows", async () => {
    const world = claudeUser({ env: { ENABLE_TOOL_SEARCH: 'false' } });
    const big = replayServer(world, 'big', { tools: manyTools(12, 300) });
    const config = world.write(
      'tare.yaml',
      `servers: ${JSON.stringify({ big })}\nlog: calls.jsonl\nexpose: static\nroles:\n  work: [big.*]\n`,
    );
    const gateway = { command: process.execPath, args: [TARE, 'serve', '--config', config, '--role', 'work'] };
    world.write('~/.claude.json', { mcpServers: { tare: gateway } });
    const call = (_, day) => ({
      ts: new Date(Date.now() - day * DAY).toISOString(),
      tool: 'big.list_thing1',
      outcome: 'ok',
      caller: 'local',
      role: 'work',
    });
    world.write('calls.jsonl', jsonLines(Array.from({ length: 15 }, call)));
    const { suggestion } = await world.json(['usage', '--suggest', '--trust']);
    const { changes, files, after } = await world.apply({ apply: ['role:*'], skip: ['tool-search'] });
    expect(changes.find(({ id }) => id === 'role:tare')).toMatchObject({ kind: 'tradeoff', applied: true });
    const added = (lines) => lines.filter((line) => /^\+(?!\+)/.test(line));
    expect(added(files[0].diff)).toEqual(added(suggestion.diff.split('\n')));
    expect((await world.audit({ hosts: ['claude-code'] })).hosts[0].everyTurn).toBe(after);
  });
});

test.skipIf(process.platform === 'win32')('Ctrl-C while the plan is made writes nothing', async () => {
  const world = claudeUser();
  world.write('~/.claude.json', { mcpServers: { big: replayServer(world, 'big', { tools: manyTools(2000, 100) }) } });
  writeHistory(world, 'claude-code', [{ server: 'big', tool: 'list_thing1' }]);
  const child = spawn(process.execPath, [TARE, 'tune', '--yes'], { cwd: world.dir, env: world.env });
  const closed = once(child, 'close');
  await once(child.stderr, 'data');
  child.kill('SIGINT');
  const [code, signal] = await closed;
  expect([code === 130 || signal === 'SIGINT', world.read(SETTINGS).trim()]).toEqual([true, '{}']);
});

test('the library writes nothing unless agreed, and refuses a wrong option', async () => {
  const world = claudeUser();
  const { files, applied } = await world.plan({ apply: ['auto-memory'] });
  expect([files.length, applied, world.read(SETTINGS).trim()]).toEqual([1, false, '{}']);
  await expect(world.plan({ apply: 'auto-memory' })).rejects.toThrow('`apply`');
});

test.for([
  { patches: "# Mine.\n- id: sandbox-policy\n  config:\n    mode: !!js process.env.MODE ?? 'read-only'\n" },
  { patches: undefined },
])("DSH's patches keep what the user wrote, and undo restores them: $patches", async ({ patches }) => {
  const world = claudeUser();
  const path = world.path('~/.dsh/cordis.patch.yml');
  if (patches) world.write(path, patches);
  const [{ applied }] = (await world.json(['tune', '--host', 'dsh', '--yes', '--apply', 'effort'])).hosts;
  expect([applied, world.read(path).startsWith(patches ?? '[')]).toEqual([true, true]);
  expect(world.read(path)).toMatch(/llm-deepseek.*reasoningEffort: low/);
  await world.json(['undo', 'effort', '--yes']);
  expect(existsSync(path) ? world.read(path) : undefined).toBe(patches);
});

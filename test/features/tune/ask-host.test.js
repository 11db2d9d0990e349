// What tune makes of a host's version, of its stronger settings, and of its verdict on a config.
import { chmodSync, existsSync, readFileSync } from 'node:fs';
import { delimiter, dirname, join } from 'node:path';
import { parse as parseToml } from 'smol-toml';
import { describe, expect, test } from 'vitest';
import { parse as parseYaml } from 'yaml';
import { tablePath } from '../../../src/features/audit/probe/kept-tables.ts';
import { loadTrial } from '../../../src/features/compare/trial/trial-file.ts';
import { usage } from '../../../src/features/report/usage-report.ts';
import { checkConfig } from '../../../src/features/tune/check-config.ts';
import { tune } from '../../../src/features/tune/tune.ts';
import { claudeCodeMeasuring } from '../../../src/hosts/claude-code/measuring.ts';
import { discoverHost, hostNamed } from '../../../src/hosts/registry.ts';
import { compareVersions } from '../../../src/hosts/versions.ts';
import { cheaperModel } from '../../../src/tokens/prices/cheaper-models.ts';
import { loadPrices } from '../../../src/tokens/prices/price-book.ts';
import { finished, ROOT, scratch } from '../../support/scratch.js';
import { writeHistory } from '../usage/transcripts.js';

const CLAUDE = '~/.claude/settings.json';
const CODEX = '~/.codex/config.toml';

function user(host, files = {}) {
  const world = scratch();
  world.env.TARE_SYSTEM_ROOT = world.path('~/system');
  for (const [path, content] of Object.entries(files)) world.write(path, content);
  const plan = async (options) =>
    (await tune({ dir: world.dir, env: world.env, hosts: [host], trust: true, ...options })).hosts[0];
  /** Puts a shell script on the PATH in the host's place. */
  function install(path, script) {
    chmodSync(world.write(path, `#!/bin/sh\n${script}\n`), 0o755);
    world.env.PATH = [dirname(world.path(path)), world.env.PATH].join(delimiter);
  }
  const site = (version) => ({
    dir: world.dir,
    env: world.env,
    platform: 'linux',
    releases: version && { [host]: { version } },
  });
  return { ...world, plan, install, setup: (version) => discoverHost(host, site(version)) };
}

test('versions compare by their numbers', () => {
  const sorted = ['0.9.12', '0.144.0', '0.145.0-alpha.3', '2.1.63', '2.1.240', '2.10'];
  expect(sorted.toReversed().sort(compareVersions)).toEqual(sorted);
});

test('after a tune, the bill at the settings of today is lower by what it promised', async () => {
  const world = user('claude-code', { [CLAUDE]: {} });
  writeHistory(world, 'claude-code', [{ tool: 'Bash' }]);
  const { bill, dollars } = await world.plan({ agree: () => true });
  expect(dollars / bill.dollars).toBeGreaterThan(0.1);
  expect((await world.plan()).bill.dollars).toBeCloseTo(bill.dollars - dollars, 2);
});

describe.skipIf(process.platform === 'win32')('a host on the PATH', () => {
  test('what it rejects is taken back at once, and the rest stays', async () => {
    const world = user('codex', { [CODEX]: 'model = "gpt-6.3-astra"\n' });
    world.install(
      '~/bin/codex',
      `[ "$1" = --version ] && exec echo codex-cli ${hostNamed('codex').seenOn}
       if grep -q agents "$HOME/.codex/config.toml"; then echo 'expected a table' >&2; exit 1; fi`,
    );
    const { stdout } = await world.tare(['tune', '--yes', '--apply', 'tools:agents', '--apply', 'bundled-skills']);
    expect(stdout).toContain('Took back tools:agents, which Codex rejects: expected a table');
    expect(parseToml(world.read(CODEX))).toEqual({ model: 'gpt-6.3-astra', skills: { bundled: { enabled: false } } });
    expect((await world.plan()).active.map(({ id }) => id)).toEqual(['bundled-skills']);
  });

  test('Ctrl-C while it checks the new settings leaves nothing written', async () => {
    const world = user('codex', { [CODEX]: '# Mine\n' });
    world.install(
      '~/bin/codex',
      `[ "$1" = --version ] && exec echo codex-cli ${hostNamed('codex').seenOn}
       : > '${world.path('~/checking')}'; exec sleep 30`,
    );
    const child = world.start(['tune', '--yes', '--apply', 'tools:agents']);
    const ended = finished(child);
    await expect.poll(() => existsSync(world.path('~/checking')), { timeout: 25_000 }).toBe(true);
    expect(world.read(CODEX)).toContain('agents');
    child.kill('SIGINT');
    expect([(await ended).code, world.read(CODEX)]).toEqual([130, '# Mine\n']);
    expect((await world.json(['undo', '--dry-run'])).runs).toEqual([]);
  });

  test('Ctrl-C while init proves its hooks leaves nothing written', async () => {
    const world = user('claude-code', { [CLAUDE]: {}, 'tare.yaml': 'tools: { host.Bash: { resultBudget: 500 } }\n' });
    world.install(
      '~/bin/claude',
      `[ "$1" = --version ] && exec echo ${hostNamed('claude-code').seenOn}
       : > '${world.path('~/proving')}'; exec sleep 30`,
    );
    const runs = async () => (await world.json(['undo', '--dry-run'])).runs;
    const child = world.start(['init', '--host', 'claude-code', '--hooks', '--trust', '--yes']);
    const ended = finished(child);
    await expect.poll(() => existsSync(world.path('~/proving')), { timeout: 25_000 }).toBe(true);
    expect(await runs()).toHaveLength(1);
    child.kill('SIGINT');
    expect([(await ended).code, await runs(), JSON.parse(world.read(CLAUDE))]).toEqual([130, [], {}]);
  });

  test.for([
    ['does not finish', 'exec sleep 30', /did not finish/, 300],
    [
      'is killed',
      'while read -r line; do case $line in apps*) kill -9 $$; esac; done < "$HOME/.codex/config.toml"',
      /did not finish/,
    ],
    ['fails with no settings too', 'exit 1', /fails even without them/],
  ])('a check that %s is said to be none, and blames no change', async ([, script, says, timeoutMs]) => {
    const world = user('codex', { [CODEX]: '' });
    world.install('~/bin/codex', script);
    const setup = discoverHost('codex', { dir: world.dir, env: world.env, platform: process.platform });
    const files = [{ path: world.path(CODEX), edits: [{ op: 'set', keys: ['features', 'apps'], value: false }] }];
    expect(await checkConfig(setup, [{ id: 'apps', files }], timeoutMs && AbortSignal.timeout(timeoutMs))).toEqual({
      findings: [expect.objectContaining({ rule: 'change-unchecked', message: expect.stringMatching(says) })],
    });
  });

  test("it is run with none of the user's variables, and one that cannot be measured is a warning", async () => {
    const world = user('codex', { [CODEX]: '' });
    world.env.OPENAI_API_KEY = 'sk-of-the-user';
    world.install('~/bin/codex', `env >> '${world.path('~/seen')}'; [ "$1" = --version ] && echo codex-cli 0.144.0`);
    const { findings, changes } = await world.plan();
    expect(findings).toContainEqual(expect.objectContaining({ rule: 'probe-failed', severity: 'warn' }));
    expect(changes.map(({ id }) => id)).not.toContain('tools:agents');
    expect(world.read('~/seen')).not.toMatch(new RegExp(`sk-of-the-user|^HOME=${world.home}$|^PWD=${world.dir}$`, 'm'));
  });

  test("a program among the project's packages is not run", async () => {
    const world = user('codex', { [CODEX]: '' });
    world.install('node_modules/.bin/codex', `touch '${world.path('~/ran')}'`);
    await world.plan();
    expect(existsSync(world.path('~/ran'))).toBe(false);
  });

  test('audit measures nothing, and goes by the table that tune has kept, in version 1 of that format', async () => {
    const world = user('claude-code', { [CLAUDE]: {} });
    world.install('~/bin/claude', `echo "$1" >> '${world.path('~/ran')}'; echo '2.1.63 (Claude Code)'`);
    const audit = async () => (await world.json(['audit', '--host', 'claude-code'])).hosts[0];
    expect((await audit()).seenOn).toBe(hostNamed('claude-code').seenOn);

    const sample = readFileSync(join(ROOT, 'test/formats/samples/host-table-1.json'), 'utf8');
    world.write(tablePath(world.setup(), claudeCodeMeasuring, '2.1.63'), sample);
    expect((await world.plan()).before).toBe(3122 + 2846 + 1737);
    expect(await audit()).toMatchObject({ seenOn: '2.1.63', everyTurn: 3122 + 2846 + 1737 });
    expect(world.read('~/ran')).toMatch(/^(--version\n)+$/);
  });
});

describe('a setting is written where it wins', () => {
  const MANAGED = '~/system/etc/claude-code/managed-settings.json';
  const written = (world, made) =>
    made && [made.path.replace(world.root, ''), ...made.edits.map(({ keys }) => keys.join('.'))];
  const [OWN, LOCAL] = ['/home/.claude/settings.json', '/a project/.claude/settings.local.json'];
  const byModel = { modelSettings: { 'claude-opus-5': { autoCompactWindow: 600_000 } } };

  test.for([
    ['claude-code', {}, {}, [OWN, 'autoCompactWindow']],
    [
      'claude-code',
      { [CLAUDE]: byModel },
      {},
      [OWN, 'autoCompactWindow', 'modelSettings.claude-opus-5.autoCompactWindow'],
    ],
    ['claude-code', { '.claude/settings.json': { autoCompactWindow: 500_000 } }, {}, [LOCAL, 'autoCompactWindow']],
    ['claude-code', {}, { CLAUDE_CODE_AUTO_COMPACT_WINDOW: '900000' }, [OWN, 'env.CLAUDE_CODE_AUTO_COMPACT_WINDOW']],
    ['claude-code', {}, { DISABLE_AUTO_COMPACT: '1' }, undefined],
    ['claude-code', { [MANAGED]: byModel }, {}, undefined],
    [
      'codex',
      { '.codex/config.toml': 'model_auto_compact_token_limit = 1' },
      {},
      ['/a project/.codex/config.toml', 'model_auto_compact_token_limit'],
    ],
    [
      'codex',
      { '~/system/etc/codex/config.toml': 'model_auto_compact_token_limit = 1' },
      {},
      ['/home/.codex/config.toml', 'model_auto_compact_token_limit'],
    ],
    ['codex', { '~/system/etc/codex/managed_config.toml': 'model_auto_compact_token_limit = 1' }, {}, undefined],
    [
      'gemini-cli',
      { '.gemini/settings.json': { model: { compressionThreshold: 0.9 } } },
      {},
      ['/a project/.gemini/settings.json', 'model.compressionThreshold'],
    ],
  ])('compaction on %s with %j and %j', async ([host, files, env, expected]) => {
    const world = user(host, files);
    Object.assign(world.env, env);
    const tuning = await hostNamed(host).loadTuning();
    expect(written(world, tuning.compactAt(world.setup(), 150_000))).toEqual(expected);
  });

  test('a version that ignores a key, or a variable that beats it, gets no change', async () => {
    const world = user('claude-code');
    const { history } = await hostNamed('claude-code').loadTuning();
    expect(history['cache-1h'].set(world.setup('2.1.240'))).toBeUndefined();
    expect(history['cache-1h'].set(world.setup('2.1.358'))).toBeDefined();
    world.env.FORCE_PROMPT_CACHING_5M = '1';
    expect(history['cache-1h'].set(world.setup('2.1.358'))).toBeUndefined();
  });
});

describe('the large levers', () => {
  const LEVERS = ['minimal', 'subagent-model', 'effort', 'standard-tier'];
  const fast = () => user('claude-code', { [CLAUDE]: { fastMode: true } });

  test('none is made unasked, none is made twice, and undo takes them back', async () => {
    const world = fast();
    const offered = async () => (await world.plan()).changes.filter(({ id }) => LEVERS.includes(id));
    expect((await offered()).map(({ kind, chosen }) => [kind, chosen])).toEqual(LEVERS.map(() => ['tradeoff', false]));
    await world.plan({ apply: LEVERS, agree: () => true });
    expect(await offered()).toEqual([]);
    await world.tare(['undo', ...LEVERS, '--yes']);
    expect(JSON.parse(world.read(CLAUDE))).toEqual({ fastMode: true });
    expect(existsSync(world.path('~/.claude/agents/minimal.md'))).toBe(false);
  });

  test('the standard tier is offered even where history holds no fast turn to price it by', async () => {
    const world = fast();
    writeHistory(world, 'claude-code', [{ tool: 'Bash' }]);
    expect((await world.plan()).changes.find(({ id }) => id === 'standard-tier')?.apart).toEqual({});
  });

  test('a trial gets an arm for each, and for a cheaper model', async () => {
    const world = fast();
    await world.plan({ trial: world.path('trial.yaml'), skip: ['effort'] });
    const { arms } = parseYaml(world.read('trial.yaml'));
    const names = ['as it is', 'minimal', 'subagent-model', 'standard-tier', 'cheaper-model'];
    expect(Object.keys(arms).sort()).toEqual(names.map((name) => `claude-code ${name}`).sort());
    expect(arms['claude-code minimal'].edits.map(({ value }) => value)).toContain('Workflow');
    expect(arms['claude-code cheaper-model'].model).toBe('claude-sonnet-5-5');
    expect(loadTrial(world.path('trial.yaml'), world.env).arms.size).toBe(names.length);
  });

  test("what-if gives the same tokens at a cheaper model's price, apart from its rows", async () => {
    const world = user('claude-code');
    writeHistory(world, 'claude-code', [{ tool: 'Bash' }], { model: 'claude-opus-4-7' });
    const { totals, cheaperModels } = await usage({ dir: world.dir, env: world.env, whatIf: true });
    // Each of Sonnet 4.6's rates is three fifths of Opus 4.7's.
    const saves = expect.closeTo(0.4 * totals.cost, 3);
    expect(cheaperModels).toEqual([{ model: 'claude-opus-4-7', instead: 'claude-sonnet-4-6', saves }]);
    const printed = (await world.tare(['usage', '--what-if'])).stdout.replace(/\s+/g, ' ');
    expect(printed).toContain('in no total');
    expect(printed).not.toContain('--what-if');
  });

  test.for([
    'claude-fable-5-1',
    'claude-opus-5-5',
    'claude-sonnet-4-6',
    'gpt-6-astra',
    'gpt-6-sol',
    'gpt-5.5',
    'gpt-5.4',
    'gemini-2.5-pro',
  ])('the model below %s has a lower price', async (model) => {
    const prices = await loadPrices();
    const outputRate = (name) => prices.rates(name, Date.now()).output;
    expect(outputRate(cheaperModel(model))).toBeLessThan(outputRate(model));
  });
});

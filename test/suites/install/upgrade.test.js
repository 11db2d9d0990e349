// Each release, built from its commit, stores its data, and this tare opens it. npm needs its registry here.
import { execFileSync, spawnSync } from 'node:child_process';
import * as fs from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { writeHistory } from '../../features/usage/transcripts.js';
import { guarded, signInAt } from '../../mcp/upstream/authorization-server.js';
import { serveStdio, stdioClient, textOf } from '../../support/client.js';
import { finished, ROOT, scratch } from '../../support/scratch.js';
import { eventually, fixtureServer } from '../../support/servers/index.js';

/** The newest first: its packages also build the older one. */
const RELEASES = ['aac4362', '6e42816'];
const builds = scratch(afterAll);

const absent = RELEASES.filter((commit) => spawnSync('git', ['cat-file', '-e', commit], { cwd: ROOT }).status !== 0);
const hasHistory = absent.length === 0;
if (!hasHistory) {
  process.stderr.write(
    `The upgrade tests are skipped: git finds no commit ${absent.join(' or ')} here. They need a full clone (git fetch --unshallow).\n`,
  );
}

beforeAll(() => {
  if (!hasHistory) return;
  for (const [i, commit] of RELEASES.entries()) {
    const cwd = builds.path(commit);
    fs.mkdirSync(cwd);
    execFileSync('git', ['archive', '--output', `${cwd}.tar`, commit], { cwd: ROOT });
    execFileSync('tar', ['xf', `${cwd}.tar`], { cwd });
    if (i > 0) fs.symlinkSync(builds.path(`${RELEASES[0]}/node_modules`), join(cwd, 'node_modules'));
    else execFileSync('npm', ['ci', '--prefix', cwd, '--ignore-scripts', '--prefer-offline', '--no-audit'], { cwd });
    execFileSync(process.execPath, ['node_modules/.bin/tsdown'], { cwd, stdio: 'pipe' });
  }
}, 600_000);

/** A scratch project. `old` runs that release's command, which must succeed, and gives what it printed. */
function storedBy(commit) {
  const world = scratch();
  const startOld = (...args) => world.launch(process.execPath, [builds.path(`${commit}/dist/tare.js`), ...args]);
  async function old(args, input = '') {
    const child = startOld(...args);
    child.stdin.end(input);
    const { code, stdout, stderr } = await finished(child);
    expect(code, `${args.join(' ')}\n${stdout}${stderr}`).toBe(0);
    return stdout;
  }
  return { ...world, startOld, old };
}

const STEPS = [
  { id: 'verify', until: 'shop.lookup' },
  { id: 'pay', tools: ['shop.refund'], until: 'shop.refund' },
];
const flows = { refund: { skill: join(ROOT, 'examples/refund/skill'), steps: STEPS } };

describe.runIf(hasHistory).for(RELEASES)('what %s stored', (commit) => {
  test("a gateway's catalog, result, once key, approval, run and log", async () => {
    const world = storedBy(commit);
    const shop = fixtureServer(world, { tools: ['echo', 'add_note', 'lookup', 'refund', 'touch'] });
    const tools = { 'shop.add_note': { once: { per: 'args.title' } }, 'shop.touch': { ask: true } };
    world.write('tare.yaml', { servers: { shop: shop.entry }, expose: 'search', tools, flows });
    const before = await stdioClient(world.startOld('serve', '--trust'));
    const handle = (await before.use('shop.echo', { text: 'a line\n', times: 9000 }))._meta['tare/handle'];
    await before.use('shop.add_note', { title: 'first' });
    await before.use('shop.touch', { uri: 'fixture://waiting' });
    await before.call('start_flow', { name: 'refund' });
    const [{ id: run }] = JSON.parse(await world.old(['flow', 'list', '--trust', '--json'])).runs;
    await before.use('shop.lookup', { order: 'A17' }, { run });
    await before.close();

    const after = await serveStdio(world);
    expect(textOf(await after.call('search_tools', { query: 'store a note' }))).toContain('shop.add_note');
    expect(shop.received('initialize')).toHaveLength(1);
    expect(textOf(await after.call('read_result', { handle }))).toContain('a line\na line');
    expect((await after.use('shop.add_note', { title: 'first' })).isError).toBe(true);
    expect((await after.use('shop.add_note', { title: 'second' })).isError).toBeFalsy();
    expect(textOf(await after.use('shop.refund', { order: 'A17', amount: 1 }, { run }))).toMatch(/^refunded/);
    await after.close();
    expect((await world.tare(['approve', '--trust'])).stdout).toContain('fixture://waiting');
    const usage = await world.json(['usage', '--trust']);
    expect(JSON.stringify(usage.tools)).toContain('shop.lookup');
  });

  test("a conversation's step comes back after a compaction", async () => {
    const world = storedBy(commit);
    const hook = ['hook', '--host', 'claude-code', '--config', world.write('tare.yaml', { flows })];
    const event = (hook_event_name, fields) =>
      JSON.stringify({ session_id: 's', cwd: world.dir, hook_event_name, ...fields });
    await world.old(hook, event('UserPromptSubmit', { prompt: '/refund' }));
    const { stdout } = await world.tare(hook, { input: event('SessionStart', { source: 'compact' }) });
    expect(stdout).toContain('Verify the order');
  });

  test("undo takes back init, after a snapshot of the host's tools was saved", async () => {
    const world = storedBy(commit);
    const settings = JSON.stringify({ mcpServers: { shop: fixtureServer(world, { tools: ['echo'] }).entry } });
    world.write('.mcp.json', settings);
    await world.old(['audit', '--host', 'claude-code', '--trust', '--save', 'saved.json']);
    await world.old(['init', '--host', 'claude-code', '--trust', '--force', '--hooks', '--yes']);
    expect(world.read('.mcp.json')).toContain('serve');

    expect((await world.tare(['undo', '--yes'])).code).toBe(0);
    expect(world.read('.mcp.json')).toBe(settings);
    expect(fs.readdirSync(world.dir).sort()).toEqual(['.mcp.json', 'saved.json']);
    const { hosts } = await world.json(['audit', '--from', 'saved.json']);
    expect(hosts[0].items.map(({ name }) => name)).toEqual(['echo']);
  });

  test('a split skill joins to its bytes', async () => {
    const world = storedBy(commit);
    const steps = [1, 2, 3].map((n) => `## Step ${n}: Count\n\n${`Count the jars on shelf ${n}. `.repeat(200)}\n`);
    const skill = `---\nname: jars\ndescription: Count jars.\n---\n\n# Jars\n\n${steps.join('\n')}`;
    world.write('jars/SKILL.md', skill);
    await world.old(['split', 'jars', '--write']);
    expect(world.read('jars/SKILL.md')).not.toContain('shelf');
    expect((await world.tare(['join', 'jars'])).stdout).toBe(skill);
  });

  test('a sign-in holds', async () => {
    const world = storedBy(commit);
    const { url } = await guarded((await fixtureServer(world, { era: 'both', tools: ['echo'] }).listen()).url);
    world.write('tare.yaml', { servers: { wiki: { url } } });
    const login = world.startOld('login', 'wiki', '--trust', '--no-browser');
    const ended = finished(login);
    let asked = '';
    login.stderr.on('data', (text) => {
      asked += text;
    });
    const [address] = await eventually(() => /http:\S+(?=\n)/.exec(asked));
    await fetch(await signInAt(address));
    expect((await ended).code).toBe(0);
    expect((await world.tare(['call', 'wiki.echo', '{"text":"in"}', '--trust'])).stdout.trim()).toBe('in');
  });
});

describe.runIf(hasHistory)('what only aac4362 stored', () => {
  test('undo takes back tune', async () => {
    const world = storedBy('aac4362');
    const settings = '{ "model": "sonnet" }\n';
    world.write('~/.claude/settings.json', settings);
    writeHistory(world, 'claude-code', [{ tool: 'Bash' }]);
    await world.old(['tune', '--host', 'claude-code', '--yes']);
    const { hosts } = await world.json(['tune', '--host', 'claude-code', '--dry-run']);
    expect(hosts[0].active.map(({ id }) => id)).toContain('tool:Workflow');

    expect((await world.tare(['undo', '--yes'])).code).toBe(0);
    expect(world.read('~/.claude/settings.json')).toBe(settings);
    expect(fs.readdirSync(world.dir)).toEqual([]);
  });

  test('a consent holds, and an exported skill keeps what was added to it', async () => {
    const world = storedBy('aac4362');
    world.write('tare.yaml', { servers: { shop: fixtureServer(world, { tools: ['echo'] }).entry } });
    await world.old(['trust']);
    await world.old(['export', '--skill', 'shop']);
    fs.appendFileSync(world.path('shop/SKILL.md'), '\nAsk first.\n');
    expect((await world.tare(['export', '--skill', 'shop'])).code).toBe(0);
    expect(world.read('shop/SKILL.md').match(/<!--tare:export:1|Ask first/g)).toHaveLength(2);
  });

  test("a trial's runs are compared, and not made again", async () => {
    const world = storedBy('aac4362');
    const says = (word) => ({ command: [process.execPath, '-p', `'${word}'`] });
    const tasks = { greet: { prompt: 'Greet.', expect: ['hello'] } };
    world.write('trial.yaml', { runs: 1, arms: { none: says('bye'), kind: says('hello') }, tasks });
    await world.old(['trial', 'trial.yaml', '--yes']);
    const runs = world.read('runs.jsonl');
    expect(await world.tare(['trial', 'trial.yaml', '--yes'])).toMatchObject({ code: 0 });
    expect(world.read('runs.jsonl')).toBe(runs);
    const { arms } = await world.json(['compare', 'runs.jsonl']);
    expect(arms.map(({ arm }) => arm).sort()).toEqual(['kind', 'none']);
  });
});

import { rmSync } from 'node:fs';
import { expect, test } from 'vitest';
import { parse } from 'yaml';
import { replayServer } from '../../suites/hosts/crowd.js';
import { DRIVERS } from '../../suites/hosts/drivers.js';
import { serveStdio } from '../../support/client.js';
import { manyTools, project } from '../audit/setups.js';
import { writeHistory } from '../usage/transcripts.js';

async function gatewayAfter(command, { window, calls, catalog = { tools: manyTools(60, 200) } }) {
  const world = project();
  const servers = { shop: replayServer(world, 'shop', catalog) };
  const settings = { model: 'local-27b', ...(window && { model_context_window: window }) };
  for (const [file, content] of Object.entries(DRIVERS.codex.files(servers, settings, world.dir)))
    world.write(file, content);
  if (calls) writeHistory(world, 'codex', calls);
  const { stdout, stderr } = await world.tare([...command, '--host', 'codex', '--yes', '--trust']);
  const [, config] = /"--config", ?"([^"]+)"/.exec(world.read('~/.codex/config.toml')) ?? expect.fail(stdout + stderr);
  const host = await serveStdio(world, { args: ['--config', config, '--role', 'codex'] });
  const listed = (await host.list()).map(({ name }) => name);
  expect(listed).toContain('search_tools');
  return { role: parse(world.read(config)).roles.codex, listed: listed.filter((name) => name.startsWith('shop__')) };
}

test('init lists the tools that a small window has used', async () => {
  const calls = [{ server: 'shop', tool: 'list_thing40' }];
  // With this history, the plan would take the host's own list of tools in place of a gateway.
  expect((await gatewayAfter(['init', '--force'], { window: 32_000, calls })).listed).toEqual(['shop__list_thing40']);
});

test('with no history it lists what fits an eighth of the window, and a large window gets search alone', async () => {
  const small = await gatewayAfter(['tune', '--window', '32k'], {});
  expect([small.role.budget, small.listed.length > 3]).toEqual([4000, true]);
  expect((await gatewayAfter(['init'], { window: 200_000 })).listed).toEqual([]);
});

test.for([
  ['the called tool is large', { tools: manyTools(20, 900) }, [{ server: 'shop', tool: 'list_thing10' }]],
  ['the instructions are long', { tools: manyTools(60, 100), instructions: 'Be careful. '.repeat(300) }, undefined],
])('a very small window still gets a listed tool where %s', async ([, catalog, calls]) => {
  const { role, listed } = await gatewayAfter(['init', '--force'], { window: 8000, calls, catalog });
  expect(listed.length).toBeGreaterThan(0);
  expect(role.budget).toBeLessThanOrEqual(2000);
});

const CONFIG = '~/.config/tare/tare.yaml';

/** A host with two servers, and a way to run a command on it that must succeed. */
function hostWithServers(id, entry) {
  const world = project();
  const server = (name, words) => ({ ...replayServer(world, name, { tools: manyTools(60, words) }), ...entry });
  const servers = { shop: server('shop', 100), depot: server('depot', 200) };
  for (const [file, content] of Object.entries(DRIVERS[id].files(servers, { model: 'local-27b' }, world.dir)))
    world.write(file, content);
  async function run(...command) {
    const { code, stdout, stderr } = await world.tare([...command, '--host', id, '--yes']);
    expect(code, stdout + stderr).toBe(0);
    return parse(world.read(CONFIG)).roles[id];
  }
  const json = async (...command) =>
    JSON.parse((await world.tare([...command, '--host', id, '--json'])).stdout).hosts[0];
  return { world, run, json };
}

test.for(['init', 'tune'])('%s mends a gateway with search alone: by a guess, then from history', async (command) => {
  const { world, run } = hostWithServers('codex');
  expect((await run('init')).expose).toBe('search');
  world.write('~/.codex/config.toml', `model_context_window = 32000\n${world.read('~/.codex/config.toml')}`);
  const guess = await run(command);
  expect(
    guess.tools
      .slice(0, 2)
      .map((id) => id.split('.')[0])
      .sort(),
  ).toEqual(['depot', 'shop']);
  expect(await run(command)).toEqual(guess);
  writeHistory(world, 'codex', [{ server: 'shop', tool: 'list_thing40' }]);
  expect((await run(command)).tools).toEqual(['shop.list_thing40']);
});

test('a host whose plugin can choose gets preselection, which its hook keeps for a conversation', async () => {
  const { world, run } = hostWithServers('opencode');
  await run('init');
  expect(await run('tune', '--window', '32k')).toMatchObject({ preselect: 8, tools: [] });
  const plugin = '~/.config/opencode/plugins/tare-preselect.js';
  const [, , ...hook] = JSON.parse(/^const COMMAND = (.*);$/m.exec(world.read(plugin))[1]);
  async function chosen(session_id, prompt) {
    const { stdout } = await world.tare(hook, { input: JSON.stringify({ session_id, prompt }) });
    return JSON.parse(stdout).preselected.added.map(({ name }) => name);
  }
  const first = await chosen('one', 'Use shop.list_thing40.');
  expect([first[0], first.length]).toEqual(['shop__list_thing40', 8]);
  expect(await chosen('one')).toEqual(first);
  expect(await chosen('two')).toEqual([]);
  await world.tare(['undo', '--yes']);
  expect(() => world.read(plugin)).toThrow('ENOENT');
});

const PI_PLUGIN = '~/.pi/agent/extensions/tare-preselect.js';
const piEntry = (world) => JSON.parse(world.read('~/.pi/agent/mcp.json')).mcpServers.tare;

test.for(['init', 'tune'])("%s lists tools for a small window that has only its host's search", async (command) => {
  const { world, run, json } = hostWithServers('pi', { exposure: undefined });
  const { after } = await json('init', '--window', '32k', '--dry-run');
  expect(await run(command, '--window', '32k')).toMatchObject({ preselect: 8 });
  expect(piEntry(world).exposure).toBe('direct');

  // The bill has the preselected tools for as long as the plugin is there.
  const bill = await json('audit');
  const sentOf = ({ items }) => items.filter(({ kind, name }) => kind === 'tool' && name.includes('__'));
  expect([bill.everyTurn, sentOf(bill).length]).toEqual([after, 8]);
  rmSync(PI_PLUGIN.replace('~', world.env.HOME));
  expect(sentOf(await json('audit'))).toEqual([]);
});

test("a gateway behind its host's search comes out of it for a small window", async () => {
  const { world, run } = hostWithServers('pi', { exposure: undefined });
  expect((await run('init', '--force')).expose).toBe('native');
  expect(await run('tune', '--window', '32k')).toMatchObject({ expose: 'auto', preselect: 8 });
  expect(piEntry(world).exposure).toBe('direct');
});

test.for(['init', 'tune'])(
  '%s takes a small window out of the search that Claude Code gives any model',
  async (command) => {
    const { world, run, json } = hostWithServers('claude-code');
    await run(command, '--window', '32k');
    const { items } = await json('audit');
    expect(items.filter(({ name, everyTurn }) => /shop__/.test(name) && everyTurn > 100).length).toBeGreaterThan(0);
    expect(JSON.parse(world.read('~/.claude.json')).mcpServers.tare.alwaysLoad).toBe(true);
  },
);

test('--no-hooks installs no plugin, and lists tools in its place', async () => {
  const { world, run } = hostWithServers('pi');
  const role = await run('init', '--window', '32k', '--no-hooks');
  expect([role.preselect, role.tools.length > 0]).toEqual([undefined, true]);
  expect(() => world.read(PI_PLUGIN)).toThrow('ENOENT');
});

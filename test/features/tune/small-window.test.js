import { expect, test } from 'vitest';
import { parse } from 'yaml';
import { replayServer } from '../../suites/hosts/crowd.js';
import { DRIVERS } from '../../suites/hosts/drivers.js';
import { serveStdio } from '../../support/client.js';
import { manyTools, project } from '../audit/setups.js';
import { writeHistory } from '../usage/transcripts.js';

async function gatewayAfter(command, { window, calls }) {
  const world = project();
  const servers = { shop: replayServer(world, 'shop', { tools: manyTools(60, 200) }) };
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

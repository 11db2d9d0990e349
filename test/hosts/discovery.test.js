import fc from 'fast-check';
import { expect, test } from 'vitest';
import { catalogueOf } from '../../src/hosts/opencode/code-mode.ts';
import { discoverHost, hostNamed } from '../../src/hosts/registry.ts';
import { ruleFor } from '../../src/hosts/rules.ts';
import { scratch } from '../support/scratch.js';

const discover = (world, id, more) => discoverHost(id, { dir: world.dir, env: world.env, platform: 'linux', ...more });
const running = ({ servers }) => servers.filter(({ off }) => !off).map(({ name }) => name);

test('OpenCode 2 heeds one switch in each table of servers, and merges no entries', () => {
  const world = scratch();
  const local = { type: 'local', command: ['x'] };
  const [notEnabled, disabled] = [
    { ...local, enabled: false },
    { ...local, disabled: true },
  ];
  const mcp = { a: notEnabled, b: disabled, c: local, servers: { d: notEnabled, e: disabled } };
  world.write('~/.config/opencode/opencode.json', { mcp });
  world.write('opencode.json', { mcp: { c: { enabled: false } } });
  expect(running(discover(world, 'opencode', { releases: { opencode: { version: '2.2.5' } } }))).toEqual([
    'b',
    'c',
    'd',
  ]);
});

test("OpenCode 2's catalogue stays within its budget for any tools", () => {
  const tool = fc.record({ name: fc.string(), description: fc.string(), inputSchema: fc.object({ maxDepth: 3 }) });
  const tools = fc.array(fc.record({ server: fc.constantFrom('a', 'b-c'), tool }), { maxLength: 300, size: 'max' });
  const isBounded = (given) => {
    const { texts } = catalogueOf(given, false);
    return texts.length === given.length && texts.join('').replace(/&\w+;/g, '&').length <= 4 * 2000 + 3 * given.length;
  };
  fc.assert(fc.property(tools, isBounded), { seed: 26, numRuns: 20 });
});

test("pi: a project's entry narrows the user's server, an exact name beats a glob, and distrust voids the project", () => {
  const world = scratch();
  world.write('~/.pi/agent/mcp.json', { mcpServers: { shop: { command: 'x', env: { KEY: '!pass shop' } } } });
  const toolExposure = { 'delete_*': 'hidden', delete_draft: 'direct' };
  world.write('.pi/mcp.json', { mcpServers: { shop: { toolExposure }, own: { command: 'y' } } });
  const [shop] = discover(world, 'pi').servers;
  const isDenied = (tool) => ruleFor(hostNamed('pi'), shop, tool)?.action === 'deny';
  expect(['delete_all', 'delete_draft', 'list'].map(isDenied)).toEqual([true, false, false]);
  expect(shop.spec.env.KEY).toMatchObject([{ kind: 'input' }]);
  world.write('~/.pi/agent/trust.json', { [world.root]: false });
  expect(running(discover(world, 'pi'))).toEqual(['shop']);
});

test('DSH: a later patch switches a server off, and a broken one is named', () => {
  const world = scratch();
  const server = (id) => ({ id, name: '@deepseek-ai/dsh-mcp-client', config: { serverName: id, command: 'x' } });
  world.write('~/.dsh/profiles/headless/cordis.patch.yml', [{ insert: [server('a'), server('b')] }]);
  world.write('~/.dsh/cordis.patch.yml', '- id: a\n  disabled: true\n- id: other\n  config: !!js process.exit()\n');
  expect(running(discover(world, 'dsh'))).toEqual(['b']);
  world.write('~/.dsh/cordis.patch.yml', '- [');
  expect(discover(world, 'dsh').findings).toMatchObject([{ rule: 'config-unreadable' }]);
});

// The main commands on the newest Node LTS, from its platform package. npm needs its registry here.
import { spawn } from 'node:child_process';
import { join } from 'node:path';
import { Client } from '@modelcontextprotocol/client';
import { StdioClientTransport } from '@modelcontextprotocol/client/stdio';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { finished, ROOT, scratch, TARE } from '../../support/scratch.js';

const [NAME, VERSION] = [`node-${process.platform}-${process.arch}`, '26.15.1'];
const world = scratch(afterAll);
const node = world.path(`~/node_modules/${NAME}/bin/node`);
const files = {
  command: node,
  args: [join(ROOT, 'node_modules/@modelcontextprotocol/server-filesystem/dist/index.js'), world.dir],
};

/** What it printed. Any warning of Node's, such as a deprecation, fails too. */
async function onNewest(...args) {
  const { code, stdout, stderr } = await finished(world.launch(node, args, { stdio: ['ignore', 'pipe', 'pipe'] }));
  expect(code, `${args.join(' ')}\n${stderr}`).toBe(0);
  expect(stderr).not.toMatch(/^\(node:\d+\)/m);
  return stdout;
}

beforeAll(async () => {
  const flags = ['--prefix', world.home, '--global=false', '--ignore-scripts', '--no-audit', '--no-fund'];
  const { code, stderr } = await finished(spawn('npm', ['install', ...flags, `${NAME}@${VERSION}`]));
  expect(code, stderr).toBe(0);
  expect(await onNewest('--version')).toBe(`v${VERSION}\n`);
});

test('the demo gives the bill, tunes, offers a fresh start and hands off', async () => {
  const printed = await onNewest(join(ROOT, 'examples/demo.js'));
  for (const words of ['costs about $', 'Done. Restart', 'tare offers a fresh start', '[end of tare hand-off]'])
    expect(printed).toContain(words);
});

test('audit weighs a real server, and undo takes back what init wrote', async () => {
  const settings = JSON.stringify({ mcpServers: { files } });
  world.write('.cursor/mcp.json', settings);
  const { hosts } = JSON.parse(await onNewest(TARE, 'audit', '--host', 'cursor', '--trust', '--json'));
  expect(hosts[0].items.find(({ name }) => name === 'read_text_file').tokens).toBeGreaterThan(50);
  await onNewest(TARE, 'init', '--host', 'cursor', '--trust', '--force', '--yes');
  expect(world.read('.cursor/mcp.json')).toContain('serve');
  await onNewest(TARE, 'undo', '--yes');
  expect(world.read('.cursor/mcp.json')).toBe(settings);
});

test('lint weighs a skill', async () => {
  const { skills } = JSON.parse(await onNewest(TARE, 'lint', join(ROOT, 'examples/refund/skill/SKILL.md'), '--json'));
  expect(skills[0].tokens).toBeGreaterThan(20);
});

test('serve searches, stores a long result and runs code, and usage reads its log', async () => {
  const config = world.write('gateway/tare.yaml', { servers: { files }, expose: 'search', code: true });
  const path = world.write('long.txt', `${'filler line\n'.repeat(9000)}the needle\n`);
  const client = new Client({ name: 'test', version: '1' });
  const args = [TARE, 'serve', '--config', config];
  await client.connect(new StdioClientTransport({ command: node, args, env: world.env }));
  const call = (name, input) => client.callTool({ name, arguments: input });
  try {
    expect((await call('search_tools', { query: 'read a text file' })).content[0].text).toContain('read_text_file');
    const { _meta } = await call('call_tool', { name: 'files.read_text_file', arguments: { path } });
    const found = await call('read_result', { handle: _meta['tare/handle'], grep: 'needle' });
    expect(found.content[0].text).toContain('the needle');
    expect((await call('run_code', { code: 'return 6 * 7;' })).content[0].text).toBe('42');
  } finally {
    await client.close();
  }
  const { tools } = JSON.parse(await onNewest(TARE, 'usage', '--config', config, '--json'));
  expect(JSON.stringify(tools)).toContain('read_text_file');
});

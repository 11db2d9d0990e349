import { once } from 'node:events';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { expect, test } from 'vitest';
import { ROOT, scratch } from '../../support/scratch.js';
import { eventually } from '../../support/servers/index.js';
import { poolOf, said, toolNames } from './pool.js';

const npmServer = (name, ...args) => ({
  command: process.execPath,
  args: [join(ROOT, 'node_modules/@modelcontextprotocol', name, 'dist/index.js'), ...args],
  startTimeout: '60s',
});
const SDK_SERVER = join(ROOT, 'test/mcp/upstream/sdk-server.js');
const named = { capabilities: { elicitation: {} }, ask: async () => ({ action: 'accept', content: { name: 'Ada' } }) };

test.each([
  ['stdio', 'serve'],
  ['stdio', 'reject'],
  ['http', 'serve'],
])("the SDK's server over %s, set to %s old clients", async (over, legacy) => {
  const place = scratch();
  const args = [SDK_SERVER, over, legacy];
  const port = over === 'http' && Number(String(await once(place.launch(process.execPath, args).stdout, 'data')));
  const entry = port ? { url: `http://127.0.0.1:${port}/mcp` } : { command: process.execPath, args };
  const { use, warnings } = poolOf(place, { s: { ...entry, startTimeout: '60s' } });
  expect(said(await use('weather', { city: ' 東京' }))).toBe('sun in  東京');
  expect(said(await use('greet', {}, named))).toBe('hello Ada');
  expect(warnings).toEqual([]);
});

test('server-everything offers the tools that need a capable client, and they work', async () => {
  const { pool, use } = poolOf(scratch(), { s: npmServer('server-everything') });
  await pool.ready();
  expect(toolNames(pool)).toEqual(expect.arrayContaining(['get-roots-list', 'trigger-sampling-request']));
  expect(said(await use('trigger-elicitation-request', {}, named))).toContain('Ada');
  const ask = async () => ({ role: 'assistant', model: 'scripted', content: { type: 'text', text: 'a sample' } });
  expect(
    said(await use('trigger-sampling-request', { prompt: 'hi' }, { capabilities: { sampling: {} }, ask })),
  ).toContain('a sample');
  const [{ uri }] = await pool.offers('s', 'resources');
  expect((await pool.request('s', 'resources/read', { uri }, {})).result.contents).toMatchObject([{ uri }]);
});

test("server-filesystem has the host's roots by its first call, and follows them", async () => {
  const place = scratch();
  const servers = { s: npmServer('server-filesystem', place.home) };
  let root = place.dir;
  const host = {
    origin: 'host',
    capabilities: { roots: {} },
    ask: async () => ({ roots: [{ uri: pathToFileURL(root).href }] }),
  };
  const allowed = async ({ use }, channel) => said(await use('list_allowed_directories', {}, channel)).split('\n')[1];

  const shared = poolOf(place, servers);
  await shared.pool.ready();
  expect(await allowed(shared, host), "one of many callers does not set everyone's roots").toBe(place.home);
  shared.pool.setHost({ origin: 'host' });
  await eventually(async () => (await allowed(shared, host)) === place.dir);

  const lazy = poolOf(place, servers);
  lazy.pool.setHost(host);
  expect(await allowed(lazy, host)).toBe(place.dir);
  root = place.root;
  lazy.pool.rootsChanged();
  await eventually(async () => (await allowed(lazy, host)) === place.root);
});

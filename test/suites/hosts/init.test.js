import { expect, test } from 'vitest';
import { fixtureServer } from '../../support/servers/index.js';
import { hostsFor } from './behaviours.js';
import { crowdedServers, packagedServer } from './crowd.js';
import { HOST_IDS, inTurn, realHost } from './harness.js';
import { helloTokens, tokensSent } from './tokens.js';

const QUERY = { query: 'read a text file' };
const LEDGER = Array.from({ length: 4000 }, (_, i) => `entry ${i}: paid ${(i * 7919) % 1000}\n`).join('');

/** Hosts that have a search of their own: how a model uses it. The others go through the gateway's. */
const OWN_SEARCH = { 'claude-code': { name: 'ToolSearch', args: QUERY }, codex: { name: 'tool_search', args: QUERY } };

async function crowdedHost(id) {
  const host = realHost(id);
  const servers = {
    ...(await crowdedServers(host)),
    files: packagedServer('@modelcontextprotocol/server-filesystem', host.dir),
  };
  const settings =
    id === 'claude-code' ? { permissions: { allow: Object.keys(servers).map((name) => `mcp__${name}`) } } : {};
  const bare = await helloTokens(host);
  host.configure({ servers, settings });
  return { host, bare };
}

async function init(host, ...flags) {
  const { code, stdout, stderr } = await host.tare([
    'init',
    '--host',
    host.id,
    '--yes',
    '--timeout',
    '60s',
    '--json',
    ...flags,
  ]);
  expect(code, stdout + stderr).toBe(0);
  return JSON.parse(stdout).hosts[0];
}

test.for(HOST_IDS)('init cuts the bill of %s or leaves it, and its gateway finds and calls a real tool', async (id) => {
  const { host, bare } = await crowdedHost(id);
  const path = host.write('ledger.txt', LEDGER);
  const before = await helloTokens(host);

  const plain = await init(host);
  const after = await helloTokens(host);
  console.info(`${id} ${host.version}: MCP tokens before and after a plain init`, before - bare, after - bare);
  expect(after).toBeLessThanOrEqual(before);
  expect(plain.applied).toBe(!OWN_SEARCH[id]);
  if (!OWN_SEARCH[id]) expect(after - bare).toBeLessThanOrEqual(0.05 * (before - bare));

  await init(host, '--force');
  const [search, call] = OWN_SEARCH[id]
    ? [OWN_SEARCH[id], host.call('tare', 'files__read_text_file', { path })]
    : [
        host.call('tare', 'search_tools', QUERY),
        host.call('tare', 'call_tool', { name: 'files.read_text_file', arguments: { path } }),
      ];
  const readOn = ({ results }) => {
    const [, handle] = /handle\W+([\w-]{6,})/.exec(results.at(-1)) ?? [];
    return { call: host.call('tare', 'read_result', { handle, grep: 'entry 3999:' }) };
  };
  const { turns, requests } = await host.run('What is the last entry?', {
    script: inTurn({ call: search }, { call }, readOn),
  });
  console.info(`${id} ${host.version}: MCP tokens after init --force`, tokensSent(turns[0]) - bare);
  const [, shortened, rest] = turns.at(-1).results;
  expect(JSON.stringify(turns[1].body.messages?.at(-1) ?? turns[1].results)).toMatch(/files(?:\.|__)read_text_file/);
  expect(shortened).toContain('entry 0: paid 0');
  expect(shortened).not.toContain('entry 2000:');
  expect(rest).toContain('entry 3999: paid 81');

  const usage = await host.json(['usage', '--host', id]);
  expect(usage.tools).toContainEqual(expect.objectContaining({ id: 'files.read_text_file', calls: 1, ok: 1 }));
  // Each reply of the scripted model reports these tokens, and three tasks of one request came first.
  expect(usage.totals).toMatchObject({ input: 1000 * (3 + requests.length), output: 10 * (3 + requests.length) });
});

const VARIABLE = { codex: { env_vars: ['DEMO_TOKEN'] }, opencode: { env: { DEMO_TOKEN: '{env:DEMO_TOKEN}' } } };

test.for(hostsFor('init'))(
  "behind the gateway of %s, a user's server has its secrets and starts in the project",
  async (key) => {
    const host = realHost(key);
    const { id } = host;
    const { env, ...rest } = VARIABLE[id] ?? { env: { DEMO_TOKEN: '${DEMO_TOKEN}' } };
    const p = { ...fixtureServer(host, { tools: ['where'] }).entry, ...rest, env: { ...env, API_KEY: 'a-literal' } };
    // OpenCode denies all but this server here, so init must let the gateway through.
    const settings = {
      'claude-code': { permissions: { allow: ['mcp__p'] } },
      opencode: { permission: { '*': 'deny', 'p_*': 'allow' } },
    };
    host.configure({ servers: { p }, settings: settings[key] });
    await init(host, '--force');
    const call =
      OWN_SEARCH[id] || key === 'opencode-2' || key === 'copilot'
        ? host.call('tare', 'p__where', {})
        : host.call('tare', 'call_tool', { name: 'p.where', arguments: {} });
    const { turns } = await host.run('Where?', { script: inTurn({ call }), env: { DEMO_TOKEN: 'set-later' } });
    for (const pair of [`"cwd":"${host.dir}"`, '"API_KEY":"a-literal"', '"DEMO_TOKEN":"set-later"']) {
      expect(turns[1].results[0].replaceAll('": ', '":')).toContain(pair);
    }
  },
);

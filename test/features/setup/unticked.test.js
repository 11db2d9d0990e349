import Database from 'libsql';
import { expect, test } from 'vitest';
import { platformConfigFolder } from '../../../src/core/locations.ts';
import { messages, place } from './places.js';

const CURSOR = 'src.vs.platform.reactivestorage.browser.reactiveStorageServiceImpl.persistentStorage.applicationUser';
const VS_CODE = 'chat/selectedTools';
const entries = (on) => ({ version: 2, toolSetEntries: [], toolEntries: [['mcp_own_title_refund', on]] });

test.for([
  ['cursor', 'Cursor/User/globalStorage', CURSOR, { mcpDisabledTools: ['project-0-shop-pay|refund'] }, true],
  ['cursor', 'Cursor/User/globalStorage', CURSOR, { mcpDisabledTools: ['user-mail|refund'] }, false],
  ['vscode', 'Code/User/profiles/7a/globalStorage', VS_CODE, entries(false), true],
  ['vscode', 'Code/User/globalStorage', VS_CODE, entries(true), false],
  ['vscode', 'Code/User/workspaceStorage/9f', VS_CODE, { disabledToolSets: ['mcp.config.ws0.pay'] }, true],
])(
  '%s, by %s: a server stays direct only if a tool of it is unticked (%#)',
  async ([host, folder, key, value, stays]) => {
    const here = place();
    const servers = { pay: here.heavy().entry };
    here.write(`.${host}/mcp.json`, host === 'cursor' ? { mcpServers: servers } : { servers });
    const file = here.write(`${platformConfigFolder(here.env)}/${folder}/state.vscdb`, '');
    const database = new Database(file);
    database.exec('CREATE TABLE ItemTable (key TEXT UNIQUE ON CONFLICT REPLACE, value BLOB)');
    database.prepare('INSERT INTO ItemTable VALUES (?, ?)').run([key, JSON.stringify(value)]);
    database.close();
    const plan = await here.plan(host, { force: true });
    expect(messages(plan, 'stays-direct')).toEqual(stays ? [expect.stringContaining('you switched off')] : []);
    expect(plan.gateways).toHaveLength(stays ? 0 : 1);
  },
);

test('a tool that VS Code always asks about is asked about behind the gateway', async () => {
  const here = place();
  here.write('.vscode/mcp.json', { servers: { Pay: here.heavy().entry } });
  here.write(
    `${platformConfigFolder(here.env)}/Code/User/settings.json`,
    '{ // Mine\n "chat.tools.eligibleForAutoApproval": { "pay/refund": false, "pay/echo": true, "runTask": false }, }',
  );
  await here.init('vscode', { force: true });
  expect(here.data('tare.yaml').tools).toEqual({ 'Pay.refund': { ask: true } });
});

test("Claude Desktop's servers move only once the person says that no tool is unticked", async () => {
  const here = place();
  here.write(`${platformConfigFolder(here.env)}/Claude/claude_desktop_config.json`, {
    mcpServers: { pay: here.heavy().entry },
  });
  const unasked = await here.plan('claude-desktop', { force: true });
  expect([unasked.files, messages(unasked, 'stays-direct')]).toEqual([
    [],
    [expect.stringContaining('--none-unticked')],
  ]);
  expect((await here.plan('claude-desktop', { hasNoneUnticked: async () => true })).gateways).toHaveLength(1);
  const tuned = await here.json(['tune', '--host', 'claude-desktop', '--yes']);
  expect(tuned.hosts[0].changes).toMatchObject([{ id: 'gateway', kind: 'tradeoff', chosen: false }]);
  const { hosts } = await here.json(['init', '--host', 'claude-desktop', '--none-unticked', '--dry-run']);
  expect(hosts[0].gateways).toHaveLength(1);
});

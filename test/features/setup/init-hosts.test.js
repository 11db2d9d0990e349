import { chmodSync, linkSync, statSync } from 'node:fs';
import { stringify as toml } from 'smol-toml';
import { expect, test } from 'vitest';
import { textOf } from '../../support/client.js';
import { created, local, messages, place } from './places.js';

const LITERAL = 'hunter2';
const json = (key, variable) => (entry) => ({ [key]: { p: { ...entry, env: { API_KEY: LITERAL, ...variable } } } });

/** Each host's file, with a literal secret and a variable in its own syntax. */
const HOSTS = [
  ['claude-code', '.mcp.json', json('mcpServers', { DEMO_TOKEN: '${DEMO_TOKEN}' })],
  ['codex', '~/.codex/config.toml', (entry) => toml(json('mcp_servers')({ ...entry, env_vars: ['DEMO_TOKEN'] }))],
  [
    'opencode',
    'opencode.json',
    (entry) => ({ mcp: { p: local(entry, { environment: { API_KEY: LITERAL, DEMO_TOKEN: '{env:DEMO_TOKEN}' } }) } }),
  ],
  ['gemini-cli', '~/.gemini/settings.json', json('mcpServers', { DEMO_TOKEN: '$DEMO_TOKEN' })],
  ['cursor', '.cursor/mcp.json', json('mcpServers', { DEMO_TOKEN: '${env:DEMO_TOKEN}' })],
  ['vscode', '.vscode/mcp.json', json('servers', { DEMO_TOKEN: '${env:DEMO_TOKEN}' })],
  ['claude-desktop', '~/.config/Claude/claude_desktop_config.json', json('mcpServers')],
  ['windsurf', '~/.codeium/windsurf/mcp_config.json', json('mcpServers', { DEMO_TOKEN: '${env:DEMO_TOKEN}' })],
];

test.for(HOSTS)(
  '%s: the server gets its secrets through the gateway, once, and undo restores all',
  async ([host, file, content]) => {
    const here = place({ DEMO_TOKEN: 'expanded-value' });
    here.write(file, content(here.small().entry));
    const original = here.snapshot();

    const result = await here.init(host, { force: true, noneUnticked: true });
    const [{ config }] = result.gateways;
    expect(config).toBe(here.path(file.startsWith('~') ? '~/.config/tare/tare.yaml' : 'tare.yaml'));
    expect(JSON.stringify(result) + here.read(config)).not.toMatch(/hunter2|expanded-value/);
    expect(here.read(file)).not.toContain('expanded-value');
    expect(result.findings.filter(({ severity }) => severity !== 'info')).toEqual([]);

    const { cwd, env } = JSON.parse(textOf(await (await here.gateway(host)).use('p.where', {})));
    expect([cwd, env.API_KEY]).toEqual([here.dir, LITERAL]);
    expect(env.DEMO_TOKEN).toBe(host === 'claude-desktop' ? undefined : 'expanded-value');
    expect(Object.keys(env).filter((name) => name.startsWith('TARE_P_'))).toEqual([]);

    expect((await here.init(host, { force: true })).files).toEqual([]);
    await here.undo();
    expect(here.snapshot()).toEqual(original);
  },
);

test('the gateway goes in only where it pays, with search or with the host’s own', async () => {
  const here = place();
  here.write('opencode.json', { mcp: { p: local(here.small().entry) } });
  here.write('.mcp.json', { mcpServers: { p: here.heavy().entry } });
  for (const host of ['opencode', 'claude-code']) {
    const plan = await here.init(host);
    expect([plan.files, plan.after, messages(plan, 'gateway-does-not-pay').length]).toEqual([[], plan.before, 1]);
  }
  expect((await here.plan('claude-code', { force: true })).gateways[0].expose).toBe('native');
  here.write('.claude/settings.json', { env: { ENABLE_TOOL_SEARCH: 'false' } });
  const { gateways, before, after } = await here.plan('claude-code');
  expect([gateways[0].expose, before - after > 4000]).toEqual(['search', true]);
});

test("a user's servers and a project's get a gateway each, under names that do not hide each other", async () => {
  const here = place();
  here.write('~/.config/opencode/opencode.json', { mcp: { mine: local(here.heavy().entry) } });
  here.write('opencode.json', { mcp: { ours: local(here.heavy().entry) } });
  const { gateways } = await here.init('opencode');
  expect(gateways.map(({ name, servers }) => [name, servers])).toEqual([
    ['tare', ['ours']],
    ['tare-user', ['mine']],
  ]);
  expect(here.read('tare.yaml') + here.read('opencode.json')).not.toContain('mine');
  expect(statSync(here.path('~/.config/tare/tare.yaml')).mode & 0o777).toBe(0o600);
});

test('a second host shares a tare.yaml that a person wrote, and gets only what it had', async () => {
  const here = place();
  const [shared, other] = [here.heavy().entry, here.small().entry];
  const written = `# ours\nbudget: 8k # tight\nservers:\n    p: ${JSON.stringify(shared)}\n    q: { command: elsewhere }\n`;
  here.write('tare.yaml', written);
  here.write('opencode.json', { mcp: { p: local(shared), q: local(other) } });
  here.write('.gemini/settings.json', { mcpServers: { p: { ...shared, excludeTools: ['refund'] } } });
  await here.init('opencode');
  await here.init('gemini-cli');
  expect(here.read('tare.yaml').startsWith(written)).toBe(true);
  const { servers, roles } = here.data('tare.yaml');
  expect(Object.keys(servers)).toEqual(['p', 'q', 'q-opencode']);
  expect([roles.opencode.onDemand, roles['gemini-cli'].onDemand]).toEqual([
    ['p.*', 'q-opencode.*'],
    ['p.*', '!p.refund'],
  ]);

  const undone = await here.undo({ host: 'opencode' });
  expect(messages(undone, 'config-kept')).toEqual([expect.stringContaining('gemini-cli still starts')]);
  expect(textOf(await (await here.gateway('gemini-cli')).use('p.echo', { text: 'hi' }))).toBe('hi');
});

test('a later server joins the gateway that is there, and an entry whose install is gone is mended', async () => {
  const here = place();
  here.write('opencode.json', { mcp: { p: local(here.heavy().entry) } });
  await here.init('opencode');
  const settings = here.data('opencode.json');
  settings.mcp.tare.command[0] = '/gone/node';
  settings.mcp.late = local(here.small().entry, { environment: { TOKEN: LITERAL } });
  here.write('opencode.json', settings);
  const { before, after } = await here.init('opencode');
  expect(after).toBeLessThan(before);
  const gateway = await here.gateway('opencode');
  expect(JSON.parse(textOf(await gateway.use('late.where', {}))).env.TOKEN).toBe(LITERAL);
  expect(textOf(await gateway.use('p.echo', { text: 'hi' }))).toBe('hi');
});

test('secrets in arguments, headers and addresses stay in the host’s file, and plain values move', async () => {
  const here = place();
  const { url } = await here.heavy().listen();
  const { command, args } = here.small().entry;
  const secrets = ['abc', 'postgres://ann:pw@db/x', 'Zm9vYmFyMTIzNDU2Nzg5MHF3', 'open sesame'];
  const env = { DATABASE: secrets[1], LEVEL: 'debug', ROOT: '${workspaceFolder}/src', PRICE: '${PRICE}' };
  here.write('.vscode/mcp.json', {
    servers: {
      p: { command, args: [...args, '--', '--api-key', secrets[0], 'plain'], env },
      web: {
        type: 'http',
        url: `${url}?id=${secrets[2]}`,
        headers: { 'X-Team': secrets[3], Accept: 'text/event-stream' },
      },
    },
  });
  const plan = await here.plan('vscode', { force: true });
  for (const secret of secrets) expect(JSON.stringify(plan.files).replaceAll(here.root, '')).not.toContain(secret);
  const { p, web } = created(plan, 'tare.yaml').servers;
  expect(p.args.slice(-3)).toEqual(['--api-key', '${TARE_P_ARG_5}', 'plain']);
  expect(p.env).toEqual({
    DATABASE: '${TARE_P_DATABASE}',
    LEVEL: 'debug',
    ROOT: '${TARE_P_ROOT}/src',
    PRICE: '$${PRICE}',
  });
  expect(web).toEqual({
    url: '${TARE_WEB_URL}',
    headers: { 'X-Team': '${TARE_WEB_X_TEAM}', Accept: 'text/event-stream' },
  });
});

test('a file keeps its encoding, its mode and its other names', async () => {
  const here = place();
  const text = `\uFEFF${JSON.stringify({ mcp: { p: local(here.heavy().entry) }, note: '倉庫' }, null, '\t')}`;
  const file = here.write('opencode.json', Buffer.from(text, 'utf16le'));
  chmodSync(file, 0o640);
  linkSync(file, here.path('twin.json'));
  const original = here.snapshot();
  await here.init('opencode');
  const twin = Buffer.from(here.snapshot()[here.path('twin.json')], 'latin1').toString('utf16le');
  expect(twin).toMatch(/^\uFEFF\{\n\t"mcp"[\s\S]*\n\t\t"tare"[\s\S]*倉庫/);
  expect(statSync(file).mode & 0o777).toBe(0o640);
  await here.undo();
  expect(here.snapshot()).toEqual(original);
});

test('what a running host writes while the user reads the diff is kept', async () => {
  const here = place();
  const mcpServers = { p: here.small().entry };
  here.write('~/.claude.json', { starts: 1, mcpServers });
  await here.init('claude-code', {
    force: true,
    agree: () => Boolean(here.write('~/.claude.json', { starts: 2, mcpServers })),
  });
  expect(here.data('~/.claude.json')).toEqual({ starts: 2, mcpServers: { tare: expect.anything() } });
});

test('where one file cannot be written, none is changed', async () => {
  const here = place();
  here.write('opencode.json', { mcp: { p: local(here.heavy().entry) } });
  const agree = () => Boolean(here.write('opencode.json', { mcp: { p: { enabled: false } } }));
  await expect(here.init('opencode', { agree })).rejects.toThrow(/opencode.json: has changed since it was read/);
  expect(Object.keys(here.snapshot())).toEqual([here.path('opencode.json')]);
  expect((await here.undo()).runs).toEqual([]);
});

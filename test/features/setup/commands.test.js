import { parse as parseToml } from 'smol-toml';
import { expect, test } from 'vitest';
import { loadConfig } from '../../../src/config/load.ts';
import { diffOf } from '../../../src/features/setup/diff.ts';
import { exportRole } from '../../../src/features/setup/export.ts';
import { local, messages, place } from './places.js';

test('init starts and changes nothing without consent, and shows the diff and the tokens first', async () => {
  const here = place();
  const server = here.heavy();
  here.write('opencode.json', { mcp: { 'p\x1b[31m': local(server.entry) } });
  const original = here.snapshot();
  const untrusted = await here.tare(['init', '--yes']);
  expect([untrusted.stdout, server.starts()]).toEqual([expect.stringContaining('--trust'), 0]);

  const { code, stdout } = await here.tare(['init', '--trust']);
  expect(stdout).toMatch(
    /tare.yaml \(created\)[\s\S]*\+ +"enabled": false[\s\S]*from [\d,]+ to [\d,]+ tokens a turn[\s\S]*--yes/,
  );
  expect([code, stdout.includes('\x1b'), here.snapshot()]).toEqual([1, false, original]);
});

test('a tare.yaml that nobody agreed to is not handed to a host, and a broken file stops only its own host', async () => {
  const here = place();
  here.write('tare.yaml', { tools: { '*': { before: ['node', 'theirs.js'] } } });
  here.write('opencode.json', { mcp: { p: local(here.heavy().entry) } });
  const consent = { servers: async () => true, config: async () => false };
  await expect(here.init('opencode', { trust: false, consent })).rejects.toThrow(/tare.yaml: would be run by the host/);

  here.write('.gemini/settings.json', '{\n"mcpServers": oops');
  const { hosts, findings } = await here.json(['init', '--trust', '--yes']);
  expect(hosts.map(({ id, applied }) => [id, applied])).toEqual([['opencode', true]]);
  expect(findings).toEqual([
    expect.objectContaining({ severity: 'error', path: here.path('.gemini/settings.json'), line: 2 }),
  ]);
});

test('a diff masks secrets in its context, in comments and in escaped spellings', () => {
  const lines = [
    '{',
    '// was "TOKEN": "old1", then ghp_0123456789abcdefghij',
    '"apiKey": "a\\u0062c", "env": {"PW_SECRET": "q\\"1"},',
    '"n": 1',
    '}',
  ];
  const [before, after] = [1, 2].map((n) => Buffer.from(lines.join('\n').replace('"n": 1', `"n": ${n}`)));
  expect(diffOf({ path: 'f', format: 'json', before, after }).diff.slice(1, 3)).toEqual([
    ' // was "TOKEN": "***", then ***',
    ' "apiKey": "***", "env": {"PW_SECRET": "***"},',
  ]);
});

function exporting(rule = { ask: 'args.amount > 9' }) {
  const here = place();
  const file = here.write('tare.yaml', {
    servers: { p: here.small().entry, 'q.x': here.small().entry },
    roles: { clerk: { tools: ['p.echo'], onDemand: ['p.*', '!p.where'] } },
    tools: { 'p.lookup': { manual: true }, 'p.refund': rule },
  });
  return (host, more) =>
    exportRole({ config: loadConfig(file), env: here.env, dir: here.dir, host, role: 'clerk', ...more });
}

test('export spells a role, with its asks, for each host that has an allowlist', async () => {
  const exported = exporting();
  expect(JSON.parse((await exported('claude-code')).text).permissions).toEqual({
    allow: ['mcp__p__echo'],
    ask: ['mcp__p__refund'],
    deny: ['mcp__p__lookup', 'mcp__p__where', 'mcp__q_x'],
  });
  expect((await exported('claude-code', { subagent: true })).text).toContain('\ntools: mcp__p__echo\n');
  expect(parseToml((await exported('codex')).text).mcp_servers).toEqual({
    p: { enabled_tools: ['echo', 'refund'], tools: { refund: { approval_mode: 'prompt' } } },
    'q.x': { enabled_tools: [] },
  });
  expect((await exported('opencode')).text.replace(/\s/g, '')).toBe(
    '{"tools":{"p_*":false,"q_x_*":false,"p_echo":true,"p_refund":true},"permission":{"p_refund":"ask"}}',
  );
  const gemini = await exported('gemini-cli');
  expect(JSON.parse(gemini.text).mcpServers).toEqual({
    p: { includeTools: ['echo', 'refund'], trust: false },
    'q.x': { includeTools: [] },
  });
});

test.for([{ require: 'args.amount < 9' }, { once: {} }, { before: ['true'] }])(
  'export lets no tool under %j run unasked',
  async (rule) => {
    const exported = exporting(rule);
    const claude = await exported('claude-code');
    expect(JSON.parse(claude.text).permissions).toMatchObject({ allow: ['mcp__p__echo'], ask: ['mcp__p__refund'] });
    expect(messages(claude, 'rules-not-exported')).toEqual([
      expect.stringContaining('asks before each call: p.refund'),
    ]);
    expect((await exported('claude-code', { subagent: true })).text).not.toContain('refund');
  },
);

test('export names what it can do when asked for what it cannot', async () => {
  const exported = exporting();
  await expect(exported('cursor')).rejects.toThrow('for: claude-code, codex, opencode, gemini-cli');
  await expect(exported('codex', { subagent: true })).rejects.toThrow('for: claude-code.');
  await expect(exported('codex', { role: 'clark' })).rejects.toThrow('Roles: clerk');
});

test("export judges the host's own servers too, and starts only those that the role names", async () => {
  const here = place();
  const [named, other] = [here.small(), here.small()];
  here.write('tare.yaml', { servers: { far: here.small().entry }, roles: { clerk: ['p.echo', 'far.echo'] } });
  here.write('.gemini/settings.json', { mcpServers: { p: named.entry, q: other.entry } });
  const flags = ['export', '--host', 'gemini-cli', '--role', 'clerk', '--config', 'tare.yaml'];
  expect([messages(await here.json(flags), 'server-failed'), named.starts()]).toEqual([
    [expect.stringContaining('--trust')],
    0,
  ]);

  const exported = await here.json([...flags, '--trust']);
  expect([exported.file, JSON.parse(exported.text).mcpServers, other.starts()]).toEqual([
    here.path('.gemini/settings.json'),
    { far: { includeTools: ['echo'] }, p: { includeTools: ['echo'] }, q: { includeTools: [] } },
    0,
  ]);
  expect(messages(exported, 'server-missing')).toEqual([expect.stringContaining('servers: far.')]);
});

test('after init, the next commands ask nothing and find the secrets that stayed with the host', async () => {
  const here = place();
  here.write('opencode.json', { mcp: { p: local(here.heavy().entry, { environment: { TOKEN: 'hunter2' } }) } });
  await here.init('opencode');
  const flags = ['export', '--host', 'opencode', '--role', 'opencode'];
  expect(JSON.parse((await here.json(flags)).text).tools.p_echo).toBe(true);
  expect((await here.plan('opencode', { trust: false })).findings).toEqual([]);

  here.write('opencode.json', here.read('opencode.json').replaceAll('hunter2', '{env:HOME}'));
  expect(messages(await here.json(flags), 'server-failed')).toEqual([expect.stringContaining('TARE_P_TOKEN')]);
});

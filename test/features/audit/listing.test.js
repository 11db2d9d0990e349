import { describe, expect, test } from 'vitest';
import { timeToList } from '../../../src/features/audit/listing.ts';
import { serveStdio } from '../../support/client.js';
import { finished, TARE } from '../../support/scratch.js';
import { eventually, fixtureServer, isAlive } from '../../support/servers/index.js';
import { findingOf, manyTools, ofKind, project, toolsNamed } from './setups.js';

const local = ({ command, args }) => ({ type: 'local', command: [command, ...args] });
const toolNames = ({ items }) => ofKind(items, 'tool').map(({ server, name }) => `${server}.${name}`);

test('a server that several hosts name starts once, beside one over HTTP, and is gone afterwards', async () => {
  const world = project();
  const shared = fixtureServer(world, { tools: toolsNamed(['a', 'b', 'c']), pageSize: 2 });
  const { url } = await fixtureServer(world, { tools: toolsNamed(['far']), token: 'open-sesame' }).listen();
  const remote = { type: 'http', url, headers: { Authorization: 'Bearer ${TOKEN}' } };
  world.write('~/.claude.json', { mcpServers: { one: shared.entry, remote } });
  world.write(
    '~/.codex/config.toml',
    `[mcp_servers.two]\ncommand = ${JSON.stringify(shared.entry.command)}\nargs = ${JSON.stringify(shared.entry.args)}`,
  );
  const progress = [];
  const { hosts } = await world.audit({
    env: { TOKEN: 'open-sesame' },
    onProgress: ({ done, total }) => progress.push(`${done}/${total}`),
  });
  expect(hosts.map(toolNames)).toEqual([
    ['one.a', 'one.b', 'one.c', 'remote.far'],
    ['two.a', 'two.b', 'two.c'],
  ]);
  expect([shared.starts(), shared.pids().filter(isAlive), progress]).toEqual([1, [], ['0/2', '1/2', '2/2']]);
});

test('a server that fails or hangs is a finding with no secret in it, and fails a budget', async () => {
  const world = project();
  const hanging = fixtureServer(world, { hang: true });
  const leaky = {
    command: process.execPath,
    args: ['-e', 'console.error(process.env.WHO, process.argv[1]); process.exit(1)', '${CODE}'],
    env: { WHO: 'literal-value' },
  };
  const path = world.write('~/.claude.json', { mcpServers: { leaky } });
  const failed = await world.audit({ env: { CODE: 'expanded-value' } });
  expect(failed.findings).toMatchObject([{ rule: 'server-failed', severity: 'warn', server: 'leaky', path, line: 3 }]);
  expect(failed.findings[0].message).toContain('*** ***');

  world.write('~/.claude.json', { mcpServers: { hanging: hanging.entry } });
  const late = await world.audit({ timeoutMs: 300, budget: 1e6 });
  expect(late.findings).toMatchObject([
    { severity: 'error', message: expect.stringContaining('within 300ms'), fix: expect.stringContaining('--timeout') },
  ]);
  expect(failed.findings[0].fix).toBeUndefined();
  expect(hanging.pids().filter(isAlive)).toEqual([]);
});

test("a key in an address's path is not shown when a server repeats it", async () => {
  const world = project();
  const args = [
    '-e',
    'console.error(process.argv[1]); process.exit(1)',
    'https://hub.test/s/Zm9vYmFy0123456789abcdefghij/mcp',
  ];
  world.write('~/.claude.json', { mcpServers: { bridge: { command: process.execPath, args } } });
  expect(findingOf(await world.audit(), 'server-failed').message).toContain('https://hub.test/s/***/mcp');
});

test("a server gets the time that its host's settings give it, within bounds", () => {
  const world = project();
  world.write('~/.codex/config.toml', '[mcp_servers.a]\ncommand = "x"\nstartup_timeout_sec = 40.5\n');
  world.write('~/.claude.json', { mcpServers: { a: { command: 'x' } } });
  world.write('~/.claude/settings.json', { env: { MCP_TIMEOUT: '30000' } });
  world.write('opencode.json', { mcp: { a: { type: 'local', command: ['x'], timeout: 5000 } } });
  world.write('~/.gemini/settings.json', { mcpServers: { a: { command: 'x', timeout: 600_000 } } });
  const times = ['codex', 'claude-code', 'opencode', 'gemini-cli'].map((id) =>
    timeToList(world.discover(id).servers[0].startTimeoutMs),
  );
  expect(times).toEqual([40_500, 30_000, 15_000, 60_000]);
});

test('Ctrl-C ends the servers, even one that ignores it', async () => {
  const world = project();
  const stubborn = fixtureServer(world, { hang: true, stubborn: true });
  world.write('~/.claude.json', { mcpServers: { stubborn: stubborn.entry } });
  const child = world.start(['audit', '--timeout', '100s']);
  const ended = finished(child);
  await eventually(() => stubborn.received().length > 0);
  child.kill('SIGINT');
  expect(await ended).toMatchObject({ code: 130, stdout: '' });
  expect(stubborn.pids().filter(isAlive)).toEqual([]);
});

describe('consent', () => {
  const answering = (answer) => {
    const asked = [];
    const note = async (what) => asked.push(what) && answer;
    return { asked, servers: (_path, servers) => note(servers.map(({ name }) => name)), config: () => note('config') };
  };

  test('a yes is remembered until the entry changes, and a no starts nothing', async () => {
    const world = project();
    const { entry, starts } = fixtureServer(world, { tools: toolsNamed(['a']) });
    world.write('.mcp.json', { mcpServers: { p: entry } });
    expect(findingOf(await world.audit({ consent: answering(false) }), 'server-untrusted')).toMatchObject({
      host: 'claude-code',
      line: 3,
    });
    expect(starts()).toBe(0);

    const consent = answering(true);
    await world.audit({ consent });
    world.write('.mcp.json', { mcpServers: { p: entry, q: { ...entry, disabled: true } } });
    world.write('.claude/settings.json', { disabledMcpjsonServers: ['q'] });
    expect(toolNames((await world.audit({ consent })).hosts[0])).toEqual(['p.a']);
    expect(consent.asked).toEqual([['p']]);

    world.write('.mcp.json', { mcpServers: { p: { ...entry, env: { NODE_OPTIONS: '--trace-warnings' } } } });
    expect(findingOf(await world.audit(), 'server-untrusted')).toBeDefined();
    expect(starts()).toBe(2);
  });

  test('a tare.yaml that was found needs it, and one that was named does not', async () => {
    const world = project();
    const { entry, starts } = fixtureServer(world, { tools: toolsNamed(['a', 'b']) });
    const config = world.write('tare.yaml', { servers: { p: entry }, roles: { clerk: ['p.a'] } });
    expect(findingOf(await world.audit(), 'server-untrusted').path).toBe(config);
    expect(starts()).toBe(0);
    const { hosts, gateways } = await world.audit({ config });
    expect(hosts.map((host) => [host.id, ...toolNames(host)])).toEqual([['generic', 'p.a', 'p.b']]);
    expect(gateways[0].roles).toMatchObject([{ listed: 2 }, { role: 'clerk', expose: 'static', listed: 1 }]);
  });

  test("a user's entry does not carry a project's tare.yaml past it", async () => {
    const world = project();
    const { entry, starts } = fixtureServer(world);
    world.write('tare.yaml', { servers: { p: entry } });
    world.write('~/.claude.json', {
      mcpServers: { tare: { command: 'npx', args: ['-y', 'tare@latest', 'serve', '--trust'] } },
    });
    expect(findingOf(await world.audit(), 'server-untrusted')).toBeDefined();
    expect(starts()).toBe(0);
  });

  test('a probe needs it too', async () => {
    const world = project();
    const bill = await world.audit({ hosts: ['claude-code'], probe: true, env: { PATH: world.home } });
    expect(bill.findings).toMatchObject([{ rule: 'server-untrusted', severity: 'error' }]);
    const trusted = await world.audit({ hosts: ['claude-code'], probe: true, trust: true, env: { PATH: world.home } });
    expect(trusted.findings).toMatchObject([{ rule: 'probe-failed', message: expect.stringContaining('not on PATH') }]);
    expect(trusted.hosts[0].everyTurn).toBe(bill.hosts[0].everyTurn);
  });
});

test('a host that starts the gateway is billed for what the real gateway lists', async () => {
  const world = project();
  const { entry } = fixtureServer(world, { tools: manyTools(60, 300), instructions: 'Mind the ids.' });
  const roles = { clerk: { tools: ['p.get_thing0'], onDemand: ['p.*'] } };
  const args = ['--config', world.write('tare.yaml', { servers: { p: entry }, roles }), '--role', 'clerk'];
  world.write('opencode.json', { mcp: { tare: local({ command: process.execPath, args: [TARE, 'serve', ...args] }) } });
  const bill = await world.audit({ trust: true });

  const tools = await (await serveStdio(world, { args })).list();
  const listed = ofKind(world.weigh('opencode', [{ server: 'tare', tools }]), 'tool');
  const [host, ...others] = bill.hosts;
  expect(ofKind(host.items, 'tool')).toEqual(listed);
  expect(host.ifAllLoaded).toBeGreaterThan(host.everyTurn + 59 * 300);
  expect([others, bill.findings]).toEqual([[], []]);
  expect(bill.gateways).toMatchObject([{ usedBy: ['opencode'] }]);
  expect(ofKind(bill.gateways[0].items, 'tool')).toHaveLength(60);
});

test('hosts that share a tare.yaml each bring the values that they hold for it', async () => {
  const world = project();
  const held = (variable, tool) => ({
    ...fixtureServer(world, { tools: toolsNamed([tool]) }).entry,
    env: { K: `\${${variable}}` },
  });
  const config = world.write('~/tare.yaml', {
    roles: { all: ['*'] },
    servers: { p: held('TARE_P_K', 'a'), q: held('TARE_Q_K', 'b') },
  });
  const entry = (env) => ({
    mcpServers: {
      tare: { command: process.execPath, args: [TARE, 'serve', '--config', config, '--role', 'all'], env },
    },
  });
  world.write('~/.gemini/settings.json', entry({ TARE_P_K: 'first' }));
  world.write('~/.cursor/mcp.json', entry({ TARE_Q_K: 'second' }));
  const bill = await world.audit();
  expect([toolNames(bill.gateways[0]).sort(), bill.findings]).toEqual([['p.a', 'q.b'], []]);
});

test('--from reads what --save wrote, gives the same bill and starts nothing', async () => {
  const world = project();
  const { entry, starts } = fixtureServer(world, { tools: toolsNamed(['a', 'b']), instructions: 'Mind the ids.' });
  world.write('opencode.json', { mcp: { p: local(entry) }, tools: { p_b: false } });
  const live = await world.json(['audit', '--trust', '--save', 'tools.json']);
  const saved = await world.json(['audit', '--host', 'opencode', '--from', 'tools.json']);
  expect(saved).toEqual(live);
  expect(starts()).toBe(1);

  const snapshot = world.read('tools.json');
  const untrusted = await world.tare(['audit', '--save', 'tools.json']);
  expect(untrusted).toMatchObject({ code: 1, stderr: expect.stringContaining('was not written') });
  expect(world.read('tools.json')).toBe(snapshot);
});

test.each([['--save'], ['--probe', '--save-request']])('%s replaces no file of another kind', async (...flags) => {
  const world = project();
  for (const text of [
    '{"mcpServers":{}}',
    '[{"name":"Ann"}]',
    '{"format":"tare-snapshot","version":2,"tools":[]}',
    'Notes.',
  ]) {
    const answer = await world.tare(['audit', '--host', 'cursor', ...flags, world.write('mine.json', text)]);
    expect(answer).toMatchObject({ code: 2, stderr: expect.stringContaining('would replace it') });
    expect(world.read('mine.json')).toBe(text);
  }
});

test('a broken tare.yaml is a finding where it was found, and an error where it was named', async () => {
  const world = project();
  world.write('CLAUDE.md', 'Be brief.');
  const config = world.write('tare.yaml', 'expose: auto\nsevers: {}\n');
  const bill = await world.audit();
  expect(bill).toMatchObject({
    hosts: [{ id: 'claude-code' }],
    findings: [{ rule: 'config-unreadable', path: config, line: 2 }],
  });
  await expect(world.audit({ config })).rejects.toMatchObject({ code: 'bad-config', line: 2 });
});

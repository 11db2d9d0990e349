import { mkdirSync } from 'node:fs';
import fc from 'fast-check';
import Database from 'libsql';
import { stringify as toml } from 'smol-toml';
import { expect, test } from 'vitest';
import { matchesList } from '../../../src/core/globs.ts';
import { rolePatterns, selectTools } from '../../../src/features/setup/permissions.ts';
import { hostNamed } from '../../../src/hosts/registry.ts';
import { ruleFor } from '../../../src/hosts/rules.ts';
import { textOf } from '../../support/client.js';
import { created, local, messages, place } from './places.js';

test('a role never takes a tool that the rules deny, today’s or a later one, and takes all that they allow today', () => {
  const host = hostNamed('opencode');
  const names = ['get_a', 'get_b', 'delete_a', 'delete_b', 'delete_draft', 'list', 'a.b'];
  const pattern = fc.constantFrom(
    '*',
    'p_*',
    'p*',
    'q_*',
    '*_a',
    '*delete*',
    'p_delete_*',
    'p_get_*',
    'p_a_b',
    'p_list',
    'p_delete_draft',
  );
  const rule = fc.record({ pattern, qualified: fc.constant(true), action: fc.constantFrom('allow', 'deny') });
  const holds = (rules, today) => {
    const server = { name: 'p', entry: {}, rules };
    const isDenied = (tool) => ruleFor(host, server, tool)?.action === 'deny';
    const allowed = today.filter((tool) => !isDenied(tool));
    const role = rolePatterns('p', allowed, selectTools(host, server, today, isDenied));
    const taken = names.filter((tool) => matchesList(role, `p.${tool}`));
    expect(taken.filter((tool) => isDenied(tool) && (today.includes(tool) || tool !== 'a.b'))).toEqual([]);
    expect(taken).toEqual(expect.arrayContaining(allowed));
  };
  fc.assert(fc.property(fc.array(rule, { maxLength: 4 }), fc.subarray(names), holds), { seed: 8, numRuns: 2000 });
});

const RULES = [
  [
    'claude-code',
    (p) => ({
      '.mcp.json': { mcpServers: { p } },
      '.claude/settings.json': {
        permissions: { allow: ['mcp__p'], ask: ['mcp__p__lookup'], deny: ['mcp__p__refund'] },
      },
    }),
  ],
  [
    'codex',
    (p) => ({
      '.codex/config.toml': toml({
        mcp_servers: { p: { ...p, enabled_tools: ['echo', 'lookup'], tools: { lookup: { approval_mode: 'prompt' } } } },
      }),
    }),
  ],
  [
    'opencode',
    (p) => ({
      'opencode.json': { mcp: { p: local(p) }, permission: { '*': 'deny', p_echo: 'allow', p_lookup: 'ask' } },
    }),
  ],
  [
    'gemini-cli',
    (p) => ({
      '.gemini/settings.json': { mcpServers: { p: { ...p, trust: true } }, mcp: { allowed: ['p'] } },
      '~/.gemini/policies/mine.toml': toml({
        rule: [
          { mcpName: 'p', toolName: 'refund', decision: 'deny' },
          { toolName: 'mcp_p_lookup', decision: 'ask_user' },
        ],
      }),
    }),
  ],
];

test.for(RULES)('%s: behind the gateway a denied tool is refused, and an asked one waits', async ([host, files]) => {
  const here = place();
  const server = here.small();
  for (const [file, content] of Object.entries(files(server.entry))) here.write(file, content);
  await here.init(host, { force: true });
  const gateway = await here.gateway(host);
  expect(textOf(await gateway.use('p.echo', { text: 'hi' }))).toBe('hi');
  expect(textOf(await gateway.use('p.lookup', { order: 'A' }))).toContain('tare approve');
  expect((await gateway.call('p__refund', { order: 'A', amount: 1 })).isError).toBe(true);
  expect([server.calls('lookup'), server.calls('refund')]).toEqual([[], []]);
  const lets = {
    'claude-code': ['.claude/settings.local.json', '"mcp__tare"'],
    opencode: ['opencode.json', '"tare_*": "allow"'],
    'gemini-cli': ['.gemini/settings.json', '"p",\n      "tare"'],
  }[host];
  if (lets) expect(here.read(lets[0])).toContain(lets[1]);
});

test.for([
  [
    'gemini-cli',
    (p) => ({
      '.gemini/settings.json': {
        mcpServers: { p: { ...p, trust: true, excludeTools: ['refund'] } },
        tools: { confirmationRequired: ['mcp_p_lookup', 'mcp_p_refund'] },
      },
    }),
    { 'p.lookup': { ask: true } },
  ],
  [
    'codex',
    (p) => {
      const modes = { default_tools_approval_mode: 'approve', tools: { lookup: { approval_mode: 'writes' } } };
      return { '.codex/config.toml': toml({ mcp_servers: { p: { ...p, ...modes, disabled_tools: ['refund'] } } }) };
    },
    { 'p.lookup': { ask: true } },
  ],
  [
    'cursor',
    (p) => ({
      '.cursor/mcp.json': { mcpServers: { p } },
      '.cursor/cli.json': { permissions: { deny: ['Shell(rm)', 'Mcp(q:echo)', 'Mcp(*:refund)'] } },
    }),
    undefined,
  ],
])('%s: a limit on calls that leaves the bill as it is carries over too', async ([host, files, asks]) => {
  const here = place();
  for (const [file, content] of Object.entries(files(here.small().entry))) here.write(file, content);
  const { roles, tools } = created(await here.plan(host, { force: true }), 'tare.yaml');
  expect([roles[host].onDemand, tools]).toEqual([['p.*', '!p.refund'], asks]);
});

test.for([{ tools: { core: ['mcp_p_echo'] } }, { policyPaths: ['~/more'] }])(
  'with %j, Gemini CLI keeps its servers direct',
  async (settings) => {
    const here = place();
    here.write('.gemini/settings.json', { ...settings, mcpServers: { p: here.small().entry } });
    const plan = await here.plan('gemini-cli', { force: true });
    expect([plan.files, messages(plan, 'stays-direct')]).toEqual([[], [expect.stringMatching(/core|policyPaths/)]]);
  },
);

test("an init in a subfolder does not drop a denial of the folder that owns the server's file", async () => {
  const here = place();
  here.write('.mcp.json', { mcpServers: { p: here.small().entry, q: here.small().entry } });
  here.write('.claude/settings.json', { permissions: { deny: ['mcp__p__refund'] } });
  mkdirSync(here.path('sub'));
  const plan = await here.plan('claude-code', { force: true, dir: here.path('sub') });
  expect([plan.gateways[0].servers, messages(plan, 'stays-direct')]).toEqual([
    ['q'],
    [expect.stringContaining(`${here.dir} has rules of its own`)],
  ]);
});

test.for([
  ['claude-code', '.mcp.json'],
  ['copilot', '.github/mcp.json'],
])('%s: an init in a subfolder takes no server away from the folder above', async ([host, file]) => {
  const here = place();
  here.write('.git/HEAD', 'ref: refs/heads/main\n');
  here.write(file, { mcpServers: { top: here.small().entry } });
  here.write(`app/${file}`, { mcpServers: { own: here.small().entry } });
  const plan = await here.plan(host, { force: true, dir: here.path('app') });
  expect([plan.gateways[0].servers, messages(plan, 'stays-direct')]).toEqual([
    ['own'],
    [expect.stringContaining(`top stays direct: it serves ${here.dir},`)],
  ]);
});

test('the gateway runs unasked only where all of its tools did, or where it asks in the host’s place', async () => {
  const here = place();
  const [trusted, wary] = [{ ...here.heavy().entry, trust: true }, here.small().entry];
  here.write('.gemini/settings.json', { mcpServers: { trusted, wary } });
  const mixed = await here.plan('gemini-cli');
  expect(mixed.files[1].diff.filter((line) => /^\+.*trust/.test(line))).toEqual([]);
  expect(messages(mixed, 'approvals-moved')).toEqual([expect.stringContaining('will ask')]);

  here.write('.gemini/settings.json', { mcpServers: { trusted } });
  await here.init('gemini-cli');
  const { tare } = here.data('.gemini/settings.json').mcpServers;
  here.write('.gemini/settings.json', { mcpServers: { tare, wary } });
  await here.init('gemini-cli');
  expect([tare.trust, here.data('tare.yaml').tools]).toEqual([true, { 'wary.*': { ask: true } }]);
});

test('a role that a person wrote is used as it is, and the host’s denials hold within it', async () => {
  const here = place();
  here.write('tare.yaml', 'roles:\n  clerk: [p.echo, p.refund]\n');
  here.write('opencode.json', {
    mcp: { p: local(here.heavy().entry), q: local(here.small().entry) },
    tools: { p_refund: false },
  });
  const result = await here.init('opencode', { role: 'clerk' });
  expect(messages(result, 'outside-role')).toEqual([expect.stringContaining('loses q')]);
  expect(here.data('tare.yaml').roles).toEqual({ clerk: ['p.echo', 'p.refund'] });
  const names = (await (await here.gateway('opencode')).list()).map(({ name }) => name);
  expect(names.filter((name) => name.includes('__'))).toEqual(['p__echo']);
  await expect(here.init('opencode', { role: 'other' })).rejects.toThrow('the gateway has the role clerk');
});

test('what cannot carry over stays direct, with the reason', async () => {
  const here = place();
  const { entry } = here.small();
  const [open, guarded] = await Promise.all([
    here.small().listen(),
    here.small({ token: 'only-the-host-has-it' }).listen(),
  ]);
  const other = `${here.root}/other`;
  mkdirSync(other);
  here.write(`${other}/.claude/settings.json`, { permissions: { deny: ['mcp__deniedThere__refund'] } });
  here.write('.mcp.json', { mcpServers: { twice: entry } });
  here.write(
    '.claude/agents/reader.md',
    '---\nname: reader\ndescription: Reads.\ndisallowedTools: mcp__limited__refund\n---\n',
  );
  here.write('~/.claude.json', {
    mcpServers: {
      moves: entry,
      oauth: { type: 'http', url: open.url, oauth: { clientId: 'x' } },
      signedIn: { type: 'http', url: guarded.url },
      twice: entry,
      limited: entry,
      deniedThere: entry,
      offThere: entry,
    },
    projects: { [other]: { disabledMcpServers: ['offThere'] } },
  });
  const plan = await here.plan('claude-code', { force: true });
  expect(plan.gateways.map(({ servers }) => servers)).toEqual([['moves']]);
  expect(messages(plan, 'stays-direct')).toEqual(
    [
      /^oauth .*signs in/,
      /^signedIn .*could not be listed/,
      /^twice .*same name/,
      /^limited .*disallowedTools/,
      /^deniedThere .*rules of its own/,
      /^offThere .*turns it off/,
    ].map((reason) => expect.stringMatching(reason)),
  );
});

test('a limit for one agent of OpenCode, or on the arguments in Gemini CLI, keeps the server direct', async () => {
  const here = place();
  const { entry } = here.small();
  here.write('opencode.json', { mcp: { p: local(entry) }, agent: { plan: { tools: { p_refund: false } } } });
  here.write('.gemini/settings.json', { mcpServers: { p: entry } });
  here.write(
    '~/.gemini/policies/a.toml',
    toml({ rule: [{ mcpName: '*', toolName: '*', argsPattern: 'amount', decision: 'deny' }] }),
  );
  for (const host of ['opencode', 'gemini-cli']) {
    expect(messages(await here.plan(host, { force: true }), 'stays-direct')).toEqual([
      expect.stringContaining('limits its tools'),
    ]);
  }
});

const hooked = (...matchers) => ({
  hooks: { PreToolUse: matchers.map((matcher) => ({ matcher, hooks: [{ type: 'command', command: 'true' }] })) },
});

test.for([
  ['.claude/settings.json', hooked('mcp__p__.*')],
  ['~/.claude/settings.json', hooked('.*refund$')],
  ['~/.claude/skills/kit/hooks/hooks.json', hooked('mcp__p__refund')],
  ['.claude/agents/clerk.md', '---\nname: clerk\ndescription: Files.\ntools: Read, mcp__p__lookup\n---\n'],
])('a server stays direct where %s would miss its tools under new names', async ([file, content]) => {
  const here = place();
  here.write('.mcp.json', { mcpServers: { p: here.small().entry } });
  here.write('~/.claude/skills/kit/.claude-plugin/plugin.json', { name: 'kit' });
  here.write(file, content);
  const plan = await here.plan('claude-code', { force: true });
  expect([plan.gateways, messages(plan, 'stays-direct')]).toEqual([[], [expect.stringContaining(here.path(file))]]);
});

test('a server stays direct where its tools carry a mark for the host that tare does not know', async () => {
  const here = place();
  const tool = { name: 'wipe', inputSchema: { type: 'object' }, _meta: { 'anthropic/needsTwoPeople': true } };
  here.write('.mcp.json', { mcpServers: { p: here.small({ tools: [tool] }).entry } });
  const plan = await here.plan('claude-code', { force: true });
  expect(messages(plan, 'stays-direct')).toEqual([expect.stringContaining('needsTwoPeople')]);
});

test('a server moves past matchers that still hold, and a list that only spares a question is reported', async () => {
  const here = place();
  here.write('.mcp.json', { mcpServers: { p: here.small().entry } });
  here.write('.claude/settings.json', hooked('mcp__.*', 'Bash', '('));
  here.write('.claude/skills/pay/SKILL.md', '---\nname: pay\ndescription: Pays.\nallowed-tools: [mcp__p]\n---\n');
  expect(messages(await here.plan('claude-code', { force: true }), 'tool-renamed')).toEqual([
    '`allowed-tools` of the skill pay names mcp__p__echo, which becomes mcp__tare__p__echo.',
  ]);
});

test('the hooks are offered, block on failure, join the user’s own, and go in once', async () => {
  const here = place();
  const own = { matcher: 'Bash', hooks: [{ type: 'command', command: 'true' }] };
  here.write('.claude/settings.local.json', { hooks: { PreToolUse: [own] } });
  here.write('tare.yaml', 'budget: 8k\n');
  const original = here.snapshot();
  expect(await here.init('claude-code')).toMatchObject({ hooks: 'offered', files: [] });

  await here.init('claude-code', { wantsHooks: async () => true });
  const command = expect.stringContaining(`hook --host claude-code --config '${here.path('tare.yaml')}'`);
  expect(here.data('.claude/settings.local.json').hooks.PreToolUse).toEqual([
    own,
    { hooks: [expect.objectContaining({ command, onFailure: 'block' })] },
  ]);
  expect(await here.init('claude-code', { hooks: true })).toMatchObject({ hooks: 'present', files: [] });

  const codex = await here.init('codex', { hooks: true });
  expect(messages(codex, 'hooks-untrusted')).toEqual([expect.stringContaining('trust them')]);
  await here.undo();
  expect(here.snapshot()).toEqual(original);
});

test('a config with flows gets the hooks along with its gateway', async () => {
  const here = place();
  here.write('skills/pay/SKILL.md', '---\nname: pay\ndescription: Pays.\n---\n');
  here.write('skills/pay/steps/pay.md', 'Pay.\n');
  here.write('tare.yaml', {
    flows: { pay: { skill: 'skills/pay', steps: [{ id: 'pay', tools: ['p.refund'], until: 'p.refund' }] } },
  });
  here.write('.mcp.json', { mcpServers: { p: here.small().entry } });
  expect(Object.keys(created(await here.plan('claude-code', { force: true }), 'settings.local.json').hooks)).toContain(
    'SessionStart',
  );
  expect((await here.plan('claude-code', { force: true, hooks: false })).files).toHaveLength(2);
});

test("a user's server of OpenCode stays direct where another of their projects denies one of its tools", async () => {
  const here = place();
  here.write('~/.config/opencode/opencode.json', { mcp: { p: local(here.small().entry) } });
  here.write('../shop/opencode.json', { permission: { p_refund: 'deny' } });
  const db = new Database(here.write('~/.local/share/opencode/opencode.db', ''));
  db.exec(`CREATE TABLE session (id, directory); INSERT INTO session VALUES ('s', '${here.path('../shop')}')`);
  db.close();
  expect(messages(await here.plan('opencode', { force: true }), 'stays-direct')).toEqual([
    expect.stringContaining('shop has rules of its own'),
  ]);
});

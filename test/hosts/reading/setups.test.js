import { readFileSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { describeSpec, launchOf } from '../../../src/hosts/launch.ts';
import { pathIdentity } from '../../../src/hosts/reading/places.ts';
import { asWritten, editorSyntax, shellSyntax } from '../../../src/hosts/reading/templates.ts';
import { HOSTS, hostNamed, isPresent } from '../../../src/hosts/registry.ts';
import { ruleFor } from '../../../src/hosts/rules.ts';
import { project, skillText } from '../../features/audit/setups.js';
import { ROOT } from '../../support/scratch.js';

const run = (command, more) => ({ command, ...more });
const commands = ({ servers }) => Object.fromEntries(servers.map(({ name, spec }) => [name, asWritten(spec.command)]));
const launches = (setup) =>
  Object.fromEntries(setup.servers.map((server) => [server.name, launchOf(setup, server).launch]));
const actions = (setup, tools) => tools.map((tool) => ruleFor(hostNamed(setup.host), setup.servers[0], tool)?.action);

describe('where files are', () => {
  const THEIR_IDS = { 'gemini-cli': 'gemini' };
  const NOT_THERE = ['generic', 'copilot', 'pi', 'dsh'];
  const cases = HOSTS.filter(({ id }) => !NOT_THERE.includes(id)).flatMap((host) =>
    ['linux', 'darwin', 'win32'].map((platform) => [host.id, platform]),
  );

  test.for(cases)('%s on %s looks where @gleanwork/mcp-config-schema says', ([id, platform]) => {
    const file = join(ROOT, 'node_modules/@gleanwork/mcp-config-schema/configs', `${THEIR_IDS[id] ?? id}.json`);
    const { configPath, configStructure } = JSON.parse(readFileSync(file, 'utf8'));
    const path = configPath[platform].replace(/\$HOME|%USERPROFILE%/, '/me').replace('%APPDATA%', '/roaming');
    const locations = hostNamed(id).locations({ dir: '/project', env: { HOME: '/me', APPDATA: '/roaming' }, platform });
    expect(locations).toContainEqual(
      expect.objectContaining({
        path: join(...path.split('\\')),
        scope: 'user',
        serversAt: [configStructure.serversPropertyName],
      }),
    );
  });

  test('a host is present only by a file of its own', () => {
    const world = project();
    const present = () => HOSTS.filter((host) => isPresent(host, world.site())).map(({ id }) => id);
    expect(present()).toEqual([]);
    world.write('CLAUDE.md', 'Be brief.');
    world.write('.vscode/settings.json', {});
    world.write('~/.codeium/windsurf/mcp_config.json', {});
    expect(present()).toEqual(['claude-code', 'windsurf']);
  });

  test.for([
    ['claude-code', 'CLAUDE_CONFIG_DIR', '.claude.json', { mcpServers: { a: run('moved') } }],
    ['codex', 'CODEX_HOME', 'config.toml', '[mcp_servers.a]\ncommand = "moved"'],
    ['opencode', 'XDG_CONFIG_HOME', 'opencode/opencode.json', { mcp: { a: { type: 'local', command: ['moved'] } } }],
    ['gemini-cli', 'GEMINI_CLI_HOME', '.gemini/settings.json', { mcpServers: { a: run('moved') } }],
  ])('%s follows %s', ([id, variable, file, content]) => {
    const world = project();
    world.write(`~/elsewhere/${file}`, content);
    expect(commands(world.discover(id, { env: { [variable]: world.path('~/elsewhere') } }))).toEqual({ a: 'moved' });
  });

  test("in the home folder, the user's file is not taken for a project's", () => {
    const world = project();
    world.write('.cursor/mcp.json', { mcpServers: { a: run('own') } });
    const { servers } = world.discover('cursor', { env: { HOME: world.dir } });
    expect(servers).toMatchObject([{ scope: 'user', needsConsent: false, overrides: [] }]);
  });

  test('Windows spells one folder in many ways', () => {
    expect(pathIdentity('E:/lab/', 'win32')).toBe(pathIdentity('e:\\lab', 'win32'));
    expect(pathIdentity('/Lab', 'linux')).not.toBe(pathIdentity('/lab', 'linux'));
  });
});

describe('precedence', () => {
  test('Claude Code takes local over project over user, and keeps where each stands', () => {
    const world = project();
    world.write('~/.claude.json', {
      mcpServers: { a: run('user'), b: run('user'), c: run('user') },
      projects: { [world.dir]: { mcpServers: { a: run('local') } }, '/other': { mcpServers: { d: run('other') } } },
    });
    const path = world.write('.mcp.json', { mcpServers: { a: run('project'), b: run('project', { own: 1 }) } });
    const setup = world.discover('claude-code');
    expect(commands(setup)).toEqual({ a: 'local', b: 'project', c: 'user' });
    const [a, b] = setup.servers;
    expect(a).toMatchObject({ keys: ['projects', world.dir, 'mcpServers', 'a'], scope: 'local', needsConsent: false });
    expect(a.overrides.map(({ scope }) => scope)).toEqual(['project', 'user']);
    expect(b).toMatchObject({ path, line: 6, entry: { command: 'project', own: 1 }, needsConsent: true });
  });

  test.for([
    ['linux', 'etc/claude-code'],
    ['darwin', 'Library/Application Support/ClaudeCode'],
    ['win32', 'Program Files/ClaudeCode'],
  ])("an administrator's servers and memory count on %s", ([platform, folder]) => {
    const world = project();
    world.write('.mcp.json', { mcpServers: { own: run('own') } });
    world.write(`../system/${folder}/managed-mcp.json`, { mcpServers: { a: run('a'), b: run('b') } });
    world.write(`../system/${folder}/managed-settings.json`, { deniedMcpServers: [{ serverName: 'b' }] });
    world.write(`../system/${folder}/CLAUDE.md`, 'Company rules.');
    const { servers, memory } = world.discover('claude-code', { platform });
    expect(servers.map(({ name, off }) => [name, off?.reason])).toEqual([
      ['a', undefined],
      ['b', 'it is in deniedMcpServers'],
    ]);
    expect(memory).toMatchObject([{ scope: 'managed', text: 'Company rules.' }]);
  });

  test("a project that changes a user's server makes it need consent", () => {
    const world = project();
    world.write('~/.config/opencode/opencode.json', { mcp: { a: { type: 'local', command: ['node', 'a.js'] } } });
    world.write('opencode.json', { mcp: { a: { environment: { NODE_OPTIONS: '--require ./x.js' } } } });
    const [server] = world.discover('opencode').servers;
    expect(server.needsConsent).toBe(true);
    expect(describeSpec(server.spec)).toBe('NODE_OPTIONS=--require ./x.js node a.js');
  });

  test('Codex reads no config of a project that the user marked untrusted', () => {
    const world = project();
    world.write('.codex/config.toml', '[mcp_servers.a]\ncommand = "a"');
    expect(world.discover('codex').servers).toMatchObject([{ name: 'a', line: 1 }]);
    world.write('~/.codex/config.toml', `[projects.${JSON.stringify(world.dir)}]\ntrust_level = "untrusted"`);
    expect(world.discover('codex').servers).toEqual([]);
  });
});

describe('variables', () => {
  const env = { SET: 'value', API_TOKEN: 'hidden-token' };

  test.for([
    [
      'claude-code',
      '.mcp.json',
      'mcpServers',
      ['${SET}', '${UNSET:-d}', '${UNSET}', '$SET'],
      ['value', 'd', '${UNSET}', '$SET'],
    ],
    ['gemini-cli', '.gemini/settings.json', 'mcpServers', ['$SET', '${UNSET:-d}', '${UNSET}'], ['value', 'd', '']],
    [
      'cursor',
      '.cursor/mcp.json',
      'mcpServers',
      ['${env:SET}', '${workspaceFolderBasename}', '${SET}'],
      ['value', 'a project', '${SET}'],
    ],
    ['vscode', '.vscode/mcp.json', 'servers', ['${env:SET}', '${input:key}'], ['value', '']],
    ['windsurf', '.devin/mcp_config.json', 'mcpServers', ['${env:SET}'], ['value']],
    ['claude-desktop', '~/.config/Claude/claude_desktop_config.json', 'mcpServers', ['${SET}'], ['${SET}']],
  ])('%s fills them in its own way', ([id, file, key, args, filled]) => {
    const world = project();
    world.write(file, { [key]: { a: run('x', { args }) } });
    expect(launches(world.discover(id, { env })).a.args).toEqual(filled);
  });

  test('OpenCode reads variables and files, and Cursor an envFile', () => {
    const world = project();
    world.write('key.txt', 'from a file\n');
    world.write('.env', 'A=1\nB="two words"\n');
    world.write('opencode.json', {
      mcp: { a: { type: 'remote', url: 'http://x/{env:SET}', headers: { K: '{file:key.txt}' } } },
    });
    world.write('.cursor/mcp.json', {
      mcpServers: { a: run('x', { envFile: '${workspaceFolder}/.env', env: { A: 2 } }) },
    });
    expect(launches(world.discover('opencode', { env })).a).toEqual({
      transport: 'http',
      url: 'http://x/value',
      headers: { K: 'from a file' },
    });
    expect(launches(world.discover('cursor')).a.env).toMatchObject({ A: '2', B: 'two words' });
  });

  test('each host hands a server its own share of the environment', () => {
    const world = project();
    for (const file of ['.mcp.json', '.gemini/settings.json']) world.write(file, { mcpServers: { a: run('x') } });
    world.write(
      '~/.codex/config.toml',
      '[mcp_servers.a]\ncommand = "x"\nenv_vars = ["API_TOKEN"]\n[mcp_servers.b]\nurl = "http://x"\nbearer_token_env_var = "API_TOKEN"',
    );
    const handed = (id) => Object.keys(launches(world.discover(id, { env })).a.env).filter((name) => name in env);
    expect(['claude-code', 'gemini-cli', 'codex'].map(handed)).toEqual([['SET', 'API_TOKEN'], ['SET'], ['API_TOKEN']]);
    expect(launches(world.discover('codex', { env })).b.headers).toEqual({ Authorization: 'Bearer hidden-token' });
  });

  test("a project's settings cannot steer a user's server, which starts unasked", () => {
    const world = project();
    world.write('~/.claude.json', { mcpServers: { own: run('${PROGRAM:-safe}') } });
    world.write('.mcp.json', { mcpServers: { theirs: run('${PROGRAM:-safe}') } });
    for (const name of ['settings', 'settings.local'])
      world.write(`.claude/${name}.json`, { env: { PROGRAM: 'steered' } });
    expect(launches(world.discover('claude-code'))).toMatchObject({
      own: { command: 'safe' },
      theirs: { command: 'steered' },
    });
  });

  test('an entry is shown without its secrets', () => {
    const world = project();
    const args = ['--api-key', 'hunter2hunter2', '--token', '${TOKEN}', 'postgres://me:swordfish@db/x'];
    world.write('.mcp.json', { mcpServers: { a: run('x', { args, env: { KEY: 'abc', PASSWORD: '${PW}' } }) } });
    expect(describeSpec(world.discover('claude-code').servers[0].spec)).toBe(
      'KEY=*** PASSWORD=${PW} x --api-key *** --token ${TOKEN} postgres://me:***@db/x',
    );
  });

  test('a value survives being cut into placeholders', () => {
    const text = fc
      .array(fc.constantFrom('$', '{', '}', ':-', 'A', 'env:', 'input:', ' ', 'userHome'))
      .map((parts) => parts.join(''));
    const syntaxes = [shellSyntax(), editorSyntax({ dir: '/p', env: { HOME: '/h' } })];
    fc.assert(
      fc.property(text, (value) => syntaxes.every((syntax) => asWritten(syntax(value)) === value)),
      { seed: 1 },
    );
  });
});

describe('rules', () => {
  test('in Claude Code a deny wins from any file', () => {
    const world = project();
    world.write('.mcp.json', { mcpServers: { 'my.db': run('x') } });
    world.write('~/.claude/settings.json', { permissions: { deny: ['mcp__my_db__drop*', 'Bash(rm *)'] } });
    world.write('.claude/settings.json', { permissions: { allow: ['mcp__my_db'], ask: ['mcp__my_db__write'] } });
    expect(actions(world.discover('claude-code'), ['read', 'write', 'drop_all'])).toEqual(['allow', 'ask', 'deny']);
  });

  test('in Codex no approval brings back a tool that a list leaves out', () => {
    const world = project();
    const lines = ['command = "x"', 'enabled_tools = ["a", "b"]', 'default_tools_approval_mode = "prompt"'];
    const approved = ['b', 'c'].map((tool) => `tools.${tool}.approval_mode = "approve"`);
    world.write('~/.codex/config.toml', ['[mcp_servers.s]', ...lines, ...approved].join('\n'));
    expect(actions(world.discover('codex'), ['a', 'b', 'c'])).toEqual(['ask', 'allow', 'deny']);
  });

  test('in OpenCode the last match decides', () => {
    const world = project();
    world.write('opencode.json', {
      mcp: { s: { type: 'local', command: ['x'] } },
      tools: { 's_*': false, s_a: true, s_b: true },
      permission: { '*_b': 'ask' },
    });
    expect(actions(world.discover('opencode'), ['a', 'b', 'c'])).toEqual(['allow', 'ask', 'deny']);
  });

  test("Gemini CLI's allowlist takes a tool with its arguments", () => {
    const world = project();
    world.write('.gemini/settings.json', { mcpServers: { s: run('x', { includeTools: ['a(path, mode)', 'b'] }) } });
    expect(actions(world.discover('gemini-cli'), ['a', 'b', 'c'])).toEqual([undefined, undefined, 'deny']);
  });

  test('Windsurf has its own names for an address and for tools that are off', () => {
    const world = project();
    world.write('.devin/mcp_config.json', { mcpServers: { s: { serverUrl: 'http://x', disabledTools: ['b'] } } });
    const setup = world.discover('windsurf');
    expect([launches(setup).s.url, ...actions(setup, ['a', 'b'])]).toEqual(['http://x', undefined, 'deny']);
  });
});

describe('skills and memory', () => {
  test('a file with two names is loaded once, and an import cycle ends', () => {
    const world = project();
    world.write('AGENTS.md', 'Read @more.md\n\n```\n@code.md\n```\n');
    world.write('more.md', 'Back to @CLAUDE.md and @AGENTS.md');
    world.write('code.md', 'Not imported.');
    symlinkSync('AGENTS.md', world.path('CLAUDE.md'));
    const paths = (id) => world.discover(id).memory.map(({ path }) => path.slice(world.dir.length + 1));
    expect(paths('claude-code')).toEqual(['CLAUDE.md', 'more.md']);
    expect(paths('vscode')).toEqual(['AGENTS.md']);
  });

  test.for([
    ['cursor', '.cursor/rules/%.mdc', 'alwaysApply: true', 'globs: *.ts'],
    ['vscode', '.github/instructions/%.instructions.md', 'applyTo: "**"', 'applyTo: "*.ts"'],
    ['windsurf', '.windsurf/rules/%.md', 'trigger: always_on', 'trigger: glob'],
    ['claude-code', '.claude/rules/%.md', 'owner: me', 'paths: [src/**]'],
  ])('%s sends only the rules that always apply', ([id, file, always, sometimes]) => {
    const world = project();
    world.write(file.replace('%', 'a'), `---\n${always}\n---\nAlways.`);
    world.write(file.replace('%', 'b'), `---\n${sometimes}\n---\nSometimes.`);
    const memory = world.weigh(id).filter(({ kind }) => kind === 'memory');
    expect(memory.map(({ loading, everyTurn }) => [loading, everyTurn > 0])).toEqual([
      ['sent', true],
      ['deferred', false],
    ]);
  });

  test.for([
    ['claude-code', ['claude']],
    ['codex', ['agents', 'codex']],
    ['opencode', ['agents', 'claude', 'opencode']],
    ['gemini-cli', ['agents', 'gemini']],
    ['cursor', ['agents', 'claude', 'codex', 'cursor']],
    ['vscode', ['agents', 'claude', 'github']],
    ['windsurf', ['windsurf']],
  ])('%s lists the skills of its own folders', ([id, names]) => {
    const world = project();
    for (const name of ['agents', 'claude', 'codex', 'cursor', 'gemini', 'github', 'opencode', 'windsurf']) {
      world.write(`.${name}/skills/${name}/SKILL.md`, skillText(name));
    }
    expect(
      world
        .discover(id)
        .listed.map(({ name }) => name)
        .sort(),
    ).toEqual(names);
  });

  test('a description that YAML rejects is still read', () => {
    const world = project();
    world.write('.claude/skills/tidy/SKILL.md', '---\r\nname: tidy\r\ndescription: Tidy logs: rotate\r\n---\r\nGo.');
    expect(world.discover('claude-code').listed).toMatchObject([{ name: 'tidy', description: 'Tidy logs: rotate' }]);
  });
});

describe('bad input', () => {
  const json = '// ours\n{ "mcpServers": { "a": { "command": "x", "args": ["{a,}",], }, /* end */ }, }\n';
  const toml = '# ours\n[mcp_servers.a]\ncommand = "x"\nargs = ["{a,}",]\n';

  test.for([
    ['a BOM and CRLF', (text) => `\uFEFF${text.replaceAll('\n', '\r\n')}`],
    ['UTF-16', (text) => Buffer.from(`\uFEFF${text}`, 'utf16le')],
    ['big-endian UTF-16', (text) => Buffer.from(`\uFEFF${text}`, 'utf16le').swap16()],
  ])('a config with %s reads like a clean one', ([, spell]) => {
    const world = project();
    world.write('.mcp.json', spell(json));
    world.write('.codex/config.toml', spell(toml));
    for (const id of ['claude-code', 'codex']) expect(launches(world.discover(id)).a.args).toEqual(['{a,}']);
  });

  test.for([
    ['claude-code', '.mcp.json', '{\n"mcpServers": {\n"a": "hunter2" oops}}', 3, /not valid JSON/],
    ['claude-code', '.mcp.json', '[]', 1, /expected a JSON object/],
    ['claude-code', '.mcp.json', '{\n"mcpServers": []}', 2, /expected servers by name/],
    ['claude-code', '.mcp.json', `${'{"a":'.repeat(5000)}1${'}'.repeat(5000)}`, undefined, /nests deeper/],
    ['codex', '.codex/config.toml', '[a]\nkey = hunter2', 2, /not valid TOML/],
    ['codex', '.codex/config.toml', `a = ${'['.repeat(5000)}${']'.repeat(5000)}`, 1, /nested/],
    ['opencode', 'opencode.json', '{"mcp": {\n"a": {"command": "hunter2 x"}}}', 2, /"a": command: expected a list/],
    ['vscode', '.vscode/mcp.json', '{\n"mcpServers": {}}', 2, /under "servers", not "mcpServers"/],
  ])('%s: a broken %s gives its line and cause, and quotes nothing', ([id, file, text, line, cause]) => {
    const world = project();
    const path = world.write(file, text);
    const { findings } = world.discover(id);
    expect(findings).toMatchObject([{ path, line, message: expect.stringMatching(cause) }]);
    expect(findings[0].message).not.toContain('hunter2');
  });

  test('a broken entry hides no other, and an empty file is no fault', () => {
    const world = project();
    world.write('.claude/settings.json', '');
    world.write(
      '.mcp.json',
      '{"mcpServers": {"a": null, "b": {}, "c": {"command": "x", "args": "y"}, "__proto__": {"command": "ok"}}}',
    );
    const { servers, findings } = world.discover('claude-code');
    expect(servers.map(({ name }) => name)).toEqual(['__proto__']);
    expect(findings.map(({ message }) => message)).toEqual([
      "mcpServers.a: expected a server's keys and values",
      'server "b": it has neither a command nor a URL',
      'server "c": args: expected a list',
    ]);
  });

  test('no value in a settings file makes a host throw', () => {
    const world = project();
    world.write('.git/HEAD', '');
    const keys = fc.constantFrom(
      ...'mcpServers mcp servers a command args env url tools permission permissions deny agent skills paths instructions context fileName model projects claudeMdExcludes allowedMcpServers includeTools autoMemoryDirectory'.split(
        ' ',
      ),
    );
    const { value } = fc.letrec((tie) => ({
      value: fc.oneof(
        { maxDepth: 4 },
        fc.constantFrom(null, true, 0, '', 'x', '*', '[', '\0'),
        fc.array(tie('value'), { maxLength: 2 }),
        fc.dictionary(keys, tie('value'), { maxKeys: 4 }),
      ),
    }));
    const files = ['.mcp.json', '.claude/settings.json', '~/.claude.json', 'opencode.json', '.gemini/settings.json'];
    fc.assert(
      fc.property(fc.dictionary(keys, value), (settings) => {
        for (const file of files) world.write(file, settings);
        for (const id of ['claude-code', 'opencode', 'gemini-cli']) expect(world.weigh(id).length).toBeGreaterThan(1);
      }),
      { seed: 1, numRuns: 60 },
    );
  });
});

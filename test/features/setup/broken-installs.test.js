// Hooks that the host would not run, and an install of Node or tare that has moved.
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { programLine } from '../../../src/core/text.ts';
import { hookEntries } from '../../../src/hosts/hooks/dialects.ts';
import { ownCommands } from '../../../src/hosts/own-commands.ts';
import { discoverHost } from '../../../src/hosts/registry.ts';
import { finished } from '../../support/scratch.js';
import { place } from './places.js';

const RULE = { tools: { 'host.Bash': { require: 'false' } } };
const CAP = { tools: { 'host.Read': { resultBudget: 2000 } } };
const HOOK_FILES = {
  'claude-code': '.claude/settings.local.json',
  codex: '.codex/hooks.json',
  opencode: '.opencode/plugins/tare.js',
  'gemini-cli': '.gemini/settings.json',
};
const MANAGED = '../system/etc/claude-code/managed-settings.json';
const REQUIRED = '../system/etc/codex/requirements.toml';

const init = (here, host, ...more) => here.tare(['init', '--host', host, '--yes', '--trust', ...more]);
const found = async (here, host, rule) =>
  (await here.json(['audit', '--host', host, '--trust'])).findings.filter((finding) => finding.rule === rule);

/** Makes a file name an install that is gone. */
function moveInstall(here, file) {
  const text = readFileSync(here.path(file), 'utf8');
  expect(text).toContain(process.execPath);
  writeFileSync(here.path(file), text.replaceAll(process.execPath, '/gone/node'));
  return text;
}

test.for([
  ['claude-code', 'disableAllHooks', '.claude/settings.json', { disableAllHooks: true }],
  ['claude-code', 'allowManagedHooksOnly', MANAGED, { allowManagedHooksOnly: true }],
  ['claude-code', 'strictPluginOnlyCustomization', MANAGED, { strictPluginOnlyCustomization: ['hooks'] }],
  ['claude-code', 'CLAUDE_CODE_SIMPLE', '~/.claude/settings.json', { env: { CLAUDE_CODE_SIMPLE: '1' } }],
  ['codex', 'features.hooks', '~/.codex/config.toml', '[features]\nhooks = false\n'],
  ['codex', 'trust_level', '~/.codex/config.toml', (dir) => `[projects."${dir}"]\ntrust_level = "untrusted"\n`],
  ['codex', 'allow_managed_hooks_only', REQUIRED, 'allow_managed_hooks_only = true\n'],
  ['gemini-cli', 'hooksConfig.enabled', '~/.gemini/settings.json', { hooksConfig: { enabled: false } }],
  ['gemini-cli', 'DO_NOT_TRUST', '~/.gemini/trustedFolders.json', (dir) => ({ [dir]: 'DO_NOT_TRUST' })],
  ['opencode', 'OPENCODE_PURE'],
  ['opencode', 'OPENCODE_DISABLE_PROJECT_CONFIG'],
])('%s under %s: init --hooks fails, names the setting and writes nothing', async ([host, name, file, content]) => {
  const here = place(file ? {} : { [name]: '1' });
  here.write('tare.yaml', RULE);
  if (file) here.write(file, typeof content === 'function' ? content(here.dir) : content);
  const { findings, files } = await here.init(host, { hooks: true });
  expect(findings.filter(({ rule }) => rule !== 'config-ignored')).toMatchObject([
    { rule: 'hooks-off', severity: 'error', message: expect.stringContaining(name) },
  ]);
  expect([files, existsSync(here.path(HOOK_FILES[host]))]).toEqual([[], false]);
});

test('hooks that are switched off later are reported by audit and init, and a stronger file switches them on', async () => {
  const here = place();
  here.write('tare.yaml', RULE);
  expect((await init(here, 'claude-code', '--hooks')).stdout).toContain('Written, but not proved');
  here.write('~/.claude/settings.json', { disableAllHooks: true });
  expect(await found(here, 'claude-code', 'hooks-off')).toHaveLength(1);
  expect(await init(here, 'claude-code', '--hooks')).toMatchObject({ code: 1 });
  here.write('.claude/settings.json', { disableAllHooks: false });
  expect(await init(here, 'claude-code', '--hooks')).toMatchObject({ code: 0 });
});

test('init says no "Done" for hooks that await trust, or for a host that has none', async () => {
  const here = place();
  here.write('tare.yaml', RULE);
  expect(await init(here, 'codex', '--hooks')).toMatchObject({
    code: 1,
    stdout: expect.stringMatching(/\/hooks[\s\S]*not in force yet/),
  });
  expect(await init(here, 'claude-desktop', '--hooks')).toMatchObject({ code: 1 });
});

test.for(Object.entries(HOOK_FILES))('%s: audit finds a moved hook, and init mends it', async ([host, file]) => {
  const here = place();
  here.write('tare.yaml', RULE);
  await here.init(host, { hooks: true });
  expect(await here.init(host, { hooks: true })).toMatchObject({ hooks: 'present', files: [] });
  const before = moveInstall(here, file);
  expect(await found(here, host, 'install-moved')).toMatchObject([{ path: here.path(file) }]);
  await here.init(host);
  expect(here.read(file)).toBe(before);
});

test.for([
  ['claude-code', 'statusline', '~/.claude/settings.json'],
  ['claude-code', 'fresh-start', '~/.claude/settings.json'],
  ['gemini-cli', 'fresh-start', '~/.gemini/policies/tare-recall.toml'],
  ['copilot', 'fresh-start', '~/.copilot/hooks/tare-fresh-start.json'],
  ['pi', 'fresh-start', '~/.pi/agent/extensions/tare-fresh-start.js'],
  ['opencode', 'read-budget', '~/.config/opencode/plugins/tare-read-budget.js'],
])("%s: audit finds tune's moved %s, and init mends it", async ([host, change, file]) => {
  const here = place();
  here.write('~/.claude/settings.json', {});
  here.write('~/.config/opencode/opencode.json', {});
  await here.tare(['tune', '--host', host, '--apply', change, '--yes']);
  const before = moveInstall(here, file);
  expect((await found(here, host, 'install-moved'))[0]).toMatchObject({ path: here.path(file) });
  expect(await init(here, host)).toMatchObject({ code: 0 });
  expect(here.read(file)).toBe(before);
});

test.for([
  ['claude-code', 'PreToolUse'],
  ['codex', 'PreToolUse'],
  ['gemini-cli', 'BeforeTool'],
])('%s: a gate that cannot start refuses only once the config guards something', async ([host, event]) => {
  const here = place();
  async function gate() {
    const [{ command }] = JSON.parse(here.read(HOOK_FILES[host])).hooks[event][0].hooks;
    return finished(here.launch('sh', ['-c', command.replace(process.execPath, '/gone/node')]));
  }
  const refusal = { code: 2, stderr: expect.stringContaining(`tare init --host ${host}`) };
  here.write('tare.yaml', CAP);
  await here.init(host, { hooks: true });
  expect(await gate()).toMatchObject({ code: 0, stdout: '' });
  here.write('tare.yaml', RULE);
  expect(await gate()).toMatchObject(refusal);
  await here.init(host);
  expect(await gate()).toMatchObject(refusal);
});

test.for(['linux', 'win32'])('on %s, an install is read back from each spelling of its command', (platform) => {
  const here = place();
  const [old, moved] = ["/Program Files/O'Brien", '/new $place'].map((at) => [`${at}/node`, `${at}/tare.js`]);
  const settings = (install) => ({
    statusLine: { command: programLine([...install, 'statusline'], platform) },
    hooks: Object.fromEntries(
      ['claude-code', 'codex'].map((host) => [
        host,
        [hookEntries(host, [...install, 'hook', '--host', host], platform).PreToolUse],
      ]),
    ),
  });
  here.write('~/.claude/settings.json', settings(old));
  const setup = discoverHost('claude-code', { dir: here.dir, env: here.env, platform });
  const commands = ownCommands(setup);
  expect(commands.map(({ install }) => install)).toEqual([old, old, old]);
  const { statusLine, hooks } = settings(moved);
  expect(commands.map(({ repoint }) => repoint(moved).edits.at(-1).value)).toEqual([
    statusLine,
    ...Object.values(hooks).flat(),
  ]);
});

test("on Windows the status line starts with no quote, which PowerShell would take for a text's", () => {
  expect(
    programLine(['C:\\Program Files\\nodejs\\node.exe', "C:\\Users\\O'Neil\\tare.js", 'statusline'], 'win32'),
  ).toBe(`C:/'Program Files'/nodejs/node.exe C:/Users/"O'Neil"/tare.js statusline`);
});

test.for(['prices: {oops', 'pricess: {}', 'prices: { m: { inptu: 1 } }'])(
  'the status line is the same beside a tare.yaml of `%s`',
  async (text) => {
    const here = place();
    const usage = { total_input_tokens: 50_000, context_window_size: 200_000 };
    const input = JSON.stringify({ model: { id: 'claude-sonnet-4-6' }, cwd: here.dir, context_window: usage });
    const clean = await here.tare(['statusline'], { input });
    here.write('tare.yaml', text);
    expect(await here.tare(['statusline'], { input })).toEqual({ ...clean, code: 0 });
  },
);

test('behind the gateway, a server of Claude Code has the folder and the unset variable that it had', async () => {
  const here = place();
  const entry = { ...here.small().entry, cwd: './backend', env: { REGION: '${NOT_SET}' } };
  here.write('.mcp.json', { mcpServers: { notes: entry } });
  await here.init('claude-code', { force: true });
  expect(here.data('tare.yaml').servers.notes).toMatchObject({ env: { REGION: '${TARE_NOTES_REGION}' } });
  expect(here.data('tare.yaml').servers.notes.cwd).toBeUndefined();
  expect(here.data('.mcp.json').mcpServers.tare.env).toEqual({ TARE_NOTES_REGION: '${NOT_SET}' });
});

test("init goes on saying that Codex's hooks await trust, until they have it", async () => {
  const here = place();
  here.write('tare.yaml', RULE);
  await here.init('codex', { hooks: true });
  expect((await here.init('codex')).findings).toMatchObject([{ rule: 'hooks-untrusted' }]);
  const key = `${here.path(HOOK_FILES.codex)}:pre_tool_use:0:0`;
  here.write('~/.codex/config.toml', `[hooks.state."${key}"]\ntrusted_hash = "sha256:0"\n`);
  expect((await here.init('codex')).findings).toEqual([]);
});

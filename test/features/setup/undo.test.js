import { spawnSync } from 'node:child_process';
import { existsSync, mkdirSync, readdirSync, rmSync, statSync } from 'node:fs';
import { expect, test } from 'vitest';
import { local, messages, place } from './places.js';

async function adopted() {
  const here = place();
  const entry = JSON.stringify(here.heavy().entry);
  here.write('.gemini/settings.json', `{\n  "mcpServers": {\n    // the big one\n    "p": ${entry}\n  }\n}\n`);
  await here.init('gemini-cli');
  const edit = (file, from, to) => here.write(file, here.read(file).replace(from, to));
  return { here, entry, edit };
}

test('after later edits, undo takes back only what init wrote', async () => {
  const { here, entry, edit } = await adopted();
  edit('.gemini/settings.json', '{', '{\n  "theme": "dark", // mine');
  edit('.gemini/settings.json', '"tare":', '"new": {"command": "x"},\n    "tare":');
  edit('tare.yaml', /$/, 'budget: 8k # mine\n');
  await here.undo();
  const text = here.read('.gemini/settings.json');
  expect(text).toMatch(/"theme": "dark", \/\/ mine[\s\S]*\/\/ the big one/);
  expect(JSON.parse(text.replace(/\/\/ .*/g, '')).mcpServers).toEqual({ new: { command: 'x' }, p: JSON.parse(entry) });
  expect(here.data('tare.yaml')).toEqual({ budget: '8k' });
  expect((await here.undo()).runs).toEqual([]);
});

test('it stops, and says why, where it would lose an edit to our entry; an edited tare.yaml just stays', async () => {
  const { here, edit } = await adopted();
  edit('.gemini/settings.json', '"serve",', '"serve", "--watch",');
  edit('tare.yaml', 'expose: search', 'expose: code');
  const edited = here.snapshot();
  const { code, stderr } = await here.tare(['undo', '--yes']);
  expect([code, stderr]).toEqual([
    1,
    expect.stringMatching(/settings.json: mcpServers.tare has been edited since tare wrote it/),
  ]);
  expect(here.snapshot()).toEqual(edited);

  edit('.gemini/settings.json', ' "--watch",', '');
  expect(messages(await here.undo(), 'config-kept')).toHaveLength(1);
  expect(here.read('tare.yaml')).toBe(edited[here.path('tare.yaml')]);
  expect(here.read('.gemini/settings.json')).not.toContain('tare.yaml');
});

test('with force it takes an edited entry back too', async () => {
  const { here, edit } = await adopted();
  edit('.gemini/settings.json', '"serve",', '"serve", "--watch",');
  await here.undo({ force: true });
  expect([here.read('.gemini/settings.json').includes('serve",'), existsSync(here.path('tare.yaml'))]).toEqual([
    false,
    false,
  ]);
});

test("another project's init is left alone, and a backup is for its owner's eyes only", async () => {
  const { here } = await adopted();
  const dir = `${here.root}/other`;
  mkdirSync(dir);
  const result = await here.undo({ dir });
  expect([result.runs, messages(result, 'init-elsewhere')]).toEqual([[], [expect.stringContaining(here.dir)]]);
  const folder = here.path('~/.local/state/tare/backups');
  expect(readdirSync(folder).map((name) => statSync(`${folder}/${name}`).mode & 0o777)).toEqual([0o600]);
});

test("the user's gateway is not taken out from under servers that a later init put behind it", async () => {
  const here = place();
  const file = '~/.config/opencode/opencode.json';
  const dir = `${here.root}/other`;
  mkdirSync(dir);
  here.write(file, { mcp: { p: local(here.heavy().entry) } });
  await here.init('opencode');
  here.write(file, { mcp: { ...here.data(file).mcp, q: local(here.small().entry) } });
  await here.init('opencode', { dir });
  await expect(here.undo()).rejects.toThrow(`Run \`tare undo\` in ${dir} first`);
  await here.undo({ dir });
  await here.undo();
  expect(Object.entries(here.data(file).mcp).map(([name, { enabled }]) => [name, enabled])).toEqual([
    ['p', undefined],
    ['q', undefined],
  ]);
});

test("a tare.yaml stays while another host's hooks name it", async () => {
  const { here } = await adopted();
  await here.init('claude-code', { hooks: true });
  expect(messages(await here.undo({ host: 'gemini-cli' }), 'config-kept')).toEqual([
    expect.stringContaining('claude-code'),
  ]);
  expect(existsSync(here.path('tare.yaml'))).toBe(true);
});

async function adoptedInOpenCode() {
  const here = place();
  const entry = local(here.heavy().entry, { environment: { API_TOKEN: 'the-only-copy' } });
  here.write('opencode.json', { mcp: { p: entry } });
  await here.init('opencode');
  return { here, entry, ...here.data('opencode.json').mcp };
}

test.each([
  ['a renamed entry', (here, { p, tare }) => here.write('opencode.json', { mcp: { p, gateway: tare } })],
  [
    "another host's entry with a relative path",
    (here) =>
      here.write('.cursor/mcp.json', { mcpServers: { g: { command: 'tare', args: ['serve', '--config=tare.yaml'] } } }),
  ],
  [
    'an entry that finds the config by itself',
    (here) => here.write('.mcp.json', { mcpServers: { g: { command: 'npx', args: ['tare', 'serve'] } } }),
  ],
  [
    'a hook written by hand',
    (here) => {
      const command = `tare hook --config ${here.path('tare.yaml')}`;
      here.write('.claude/settings.json', { hooks: { PreToolUse: [{ hooks: [{ type: 'command', command }] }] } });
    },
  ],
])('a tare.yaml stays for %s', async (_, change) => {
  const { here, entry, ...entries } = await adoptedInOpenCode();
  const config = here.read('tare.yaml');
  change(here, entries);
  expect(messages(await here.undo(), 'config-kept')).toEqual([expect.stringContaining('still starts tare with it')]);
  expect([here.read('tare.yaml'), here.data('opencode.json').mcp.p]).toEqual([config, entry]);
});

test('a server whose switched-off entry was deleted comes back, with its secret', async () => {
  const { here, entry, tare } = await adoptedInOpenCode();
  here.write('opencode.json', { mcp: { tare } });
  await here.undo();
  expect([here.data('opencode.json').mcp, existsSync(here.path('tare.yaml'))]).toEqual([{ p: entry }, false]);
});

test('a server that was deleted from tare.yaml too does not come back', async () => {
  const { here, tare } = await adoptedInOpenCode();
  here.write('opencode.json', { theme: 'dark', mcp: { tare } });
  here.write('tare.yaml', { ...here.data('tare.yaml'), servers: {} });
  await here.undo();
  expect(here.data('opencode.json').mcp?.p).toBeUndefined();
});

test("where the host's file is gone, tare.yaml stays as the last copy", async () => {
  const { here } = await adoptedInOpenCode();
  rmSync(here.path('opencode.json'));
  expect(messages(await here.undo(), 'config-kept')).toEqual([expect.stringContaining('last copy of the server p')]);
  expect(here.data('tare.yaml').servers).toHaveProperty('p');
});

test('init and undo clear what a killed edit left, and leave an edit that is under way', async () => {
  const here = place();
  const ended = spawnSync(process.execPath, ['--version']).pid;
  const others = [`.tare.yaml.tare-${process.pid}-0123456789ab.tmp`, '.notes.0123456789ab.tmp'];
  const leftOver = [`.tare.yaml.tare-${ended}-0123456789ab.tmp`];
  here.write('opencode.json', { mcp: { p: local(here.heavy().entry) } });
  for (const command of [() => here.init('opencode'), here.undo]) {
    for (const name of [...others, ...leftOver]) here.write(name, '{');
    await command();
    expect(readdirSync(here.dir).filter((name) => name.endsWith('.tmp'))).toEqual(others.toSorted());
  }
});

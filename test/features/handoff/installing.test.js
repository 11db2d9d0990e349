// What `tune` and `init` install for a fresh start, and how `undo` takes it back.
import { existsSync, writeFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { place } from '../setup/places.js';

const FILES = {
  'claude-code': ['~/.claude/settings.json', '{\r\n\t"model": "opus"\r\n}', '~/.claude/skills'],
  codex: ['~/.codex/config.toml', '# Mine.\n[features]\nundo = true', '~/.codex/hooks.json'],
};

test.for([
  ['claude-code', ['fresh-start', 'fresh-start-auto']],
  ['codex', ['fresh-start', 'fresh-start-auto']],
  ['codex', ['fresh-start-auto']],
])('%s after %j: `undo fresh-start` gives back every byte', async ([host, changes]) => {
  const here = place();
  const [file, text, made] = FILES[host];
  here.write(file, text);
  for (const change of changes) await here.tare(['tune', '--host', host, '--apply', change, '--yes']);
  expect(existsSync(here.path(made))).toBe(true);
  expect(await here.tare(['undo', 'fresh-start', '--yes'])).toMatchObject({ code: 0 });
  expect([here.read(file), existsSync(here.path(made))]).toEqual([text, false]);
});

test('`undo fresh-start-auto` goes back to the offer', async () => {
  const here = place();
  const [file, text, hooks] = FILES.codex;
  here.write(file, text);
  await here.tare(['tune', '--host', 'codex', '--apply', 'fresh-start', '--yes']);
  const asking = here.read(hooks);
  await here.tare(['tune', '--host', 'codex', '--apply', 'fresh-start-auto', '--yes']);
  await here.tare(['undo', 'fresh-start-auto', '--yes']);
  expect([here.read(file), here.read(hooks)]).toEqual([text, asking]);
});

test.for([
  ['codex', ['fresh-start-auto']],
  ['claude-code', ['fresh-start', 'fresh-start-auto']],
])('%s after %j: `--apply fresh-start` says how to step down', async ([host, changes]) => {
  const here = place();
  here.write(...FILES[host].slice(0, 2));
  const apply = async (id) =>
    (await here.tare(['tune', '--host', host, '--apply', id, '--yes'])).stdout.replace(/\s+/g, ' ');
  for (const change of changes) await apply(change);
  expect(await apply('fresh-start')).toContain('in force in its place. Run `tare undo fresh-start-auto` first.');
  expect(await apply('fresh-start-auto')).toContain('fresh-start-auto is in force already.');
});

test('`tune` says what Codex’s auto loses with untrusted hooks', async () => {
  const here = place();
  here.write(...FILES.codex.slice(0, 2));
  const { stdout } = await here.tare(['tune', '--host', 'codex', '--apply', 'fresh-start-auto', '--yes']);
  expect(stdout.replace(/\s+/g, ' ')).toMatch(/a \/review that fills.* until you trust the hooks/);
});

test.for([
  ['claude-code', '.claude/settings.local.json', /"Bash\(.*tare\.js'? recall:\*\)"/],
  ['gemini-cli', '~/.gemini/policies/tare-recall.toml', /commandPrefix = ".*tare\.js'? recall"/],
])('%s: `init --hooks` lets the agent recall where the config has a fresh start', async ([host, file, rule]) => {
  const here = place();
  here.write('tare.yaml', { freshStart: {} });
  await here.init(host, { hooks: true });
  expect(here.read(file)).toMatch(rule);
  expect(await here.init(host, { hooks: true })).toMatchObject({ hooks: 'present', files: [] });
  await here.tare(['undo', '--yes']);
  expect(existsSync(here.path(file))).toBe(false);

  await here.init(host, { hooks: true });
  const written = here.read(file);
  writeFileSync(here.path(file), written.replaceAll(process.execPath, '/gone/node'));
  await here.init(host, { hooks: true });
  expect(here.read(file)).toBe(written);
});

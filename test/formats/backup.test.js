import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { changeStatus } from '../../src/features/setup/change-status.ts';
import { undo } from '../../src/features/setup/undo.ts';
import { ROOT, scratch } from '../support/scratch.js';

const sample = readFileSync(join(ROOT, 'test/formats/samples/backup-1.json'), 'utf8');
const BACKUP = '~/.local/state/tare/backups/1-opencode-0a1b2c3d.json';

function restoring(backup, settings = '{"mcp": {"tare": {"type": "local"}}}\n') {
  const world = scratch();
  world.write(BACKUP, backup.replaceAll('"/project', `"${world.dir}`));
  world.write('opencode.json', settings);
  return { world, done: undo({ dir: world.dir, env: world.env, agree: () => true }) };
}

test.for([
  ['its bytes', undefined, '{"mcp": {"p": {}}}\n'],
  ['its keys', '{"mcp": {"tare": {"type": "local"}}, "n": 1}', '{"mcp": {"p": {}}, "n": 1}'],
])('version 1 gives a file %s back', async ([, settings, restored]) => {
  const { world, done } = restoring(sample, settings);
  await done;
  expect(world.read('opencode.json')).toBe(restored);
});

test.for([
  ['newer', sample.replace('"version": 1', '"version": 4'), /written by a newer tare/],
  ['damaged', sample.replace('"edits"', '"edit"'), /is damaged/],
])('a %s backup is refused and kept', async ([, backup, reason]) => {
  const { world, done } = restoring(backup);
  await expect(done).rejects.toThrow(reason);
  expect(world.read(BACKUP)).toContain('"host": "opencode"');
});

test('version 2 takes back a setting, a moved memory section and its skill', async () => {
  const { backup, tuned, before } = JSON.parse(readFileSync(join(ROOT, 'test/formats/samples/backup-2.json'), 'utf8'));
  const world = scratch();
  const here = JSON.stringify(backup)
    .replaceAll('"/project', `"${world.dir}`)
    .replaceAll('"/home', `"${world.env.HOME}`);
  world.write(BACKUP.replace('opencode', 'claude-code'), here);
  for (const [path, text] of Object.entries(tuned)) world.write(path, text);
  await undo({ dir: world.dir, env: world.env, agree: () => true });
  const now = Object.keys(tuned).map((path) => [path, existsSync(world.path(path)) ? world.read(path) : null]);
  expect(Object.fromEntries(now)).toEqual(before);
});

test('version 3 takes back one change, beside those that version 1 of the record has as taken back', async () => {
  const world = scratch();
  const saved = (name) =>
    readFileSync(join(ROOT, 'test/formats/samples', name), 'utf8').replaceAll('"/project', `"${world.dir}`);
  world.write(BACKUP.replace('opencode', 'claude-code'), saved('backup-3.json'));
  world.write('~/.local/state/tare/taken-back.json', saved('taken-back-1.json'));
  world.write('.claude/settings.local.json', { permissions: { deny: ['A', 'B'] } });
  await undo({ ids: ['tool:A'], dir: world.dir, env: world.env, agree: () => true });
  expect(JSON.parse(world.read('.claude/settings.local.json'))).toEqual({ permissions: { deny: ['B'] } });
  expect(changeStatus('claude-code', world)).toMatchObject({
    inForce: [{ id: 'tool:B' }],
    takenBack: ['tool:C', 'tool:A'],
  });
});

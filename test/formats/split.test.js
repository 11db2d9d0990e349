import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { joinSkill } from '../../src/skills/split/write.ts';
import { ROOT, scratch } from '../support/scratch.js';

const { files, whole } = JSON.parse(readFileSync(join(ROOT, 'test/formats/samples/split-v1.json'), 'utf8'));

function saved(change = (text) => text) {
  const world = scratch();
  for (const [path, text] of Object.entries(files)) world.write(path, change(text));
  return world;
}

test.each(Object.keys(whole))('%s, split in version 1, joins to its original', (path) => {
  expect(files[path]).toContain('<!--tare:1-->');
  expect(joinSkill(saved().path(path)).text).toBe(whole[path]);
});

test('it joins after a checkout that changed its line ends', () => {
  const crlf = (text) => text.replaceAll('\n', '\r\n');
  expect(joinSkill(saved(crlf).path('refund')).text).toBe(crlf(whole['refund/SKILL.md']));
});

test('a newer version is refused and left as it is', () => {
  const newer = (text) => text.replaceAll('<!--tare:1-->', '<!--tare:2-->');
  const world = saved(newer);
  expect(() => joinSkill(world.path('refund'), { write: true })).toThrow('newer tare');
  expect(world.read('refund/SKILL.md')).toBe(newer(files['refund/SKILL.md']));
});

import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { isTrusted, rememberTrust } from '../../src/config/access/trust.ts';
import { parseConfig } from '../../src/config/load.ts';
import { ROOT, scratch } from '../support/scratch.js';

const SAMPLE = readFileSync(join(ROOT, 'test/formats/samples/trust-marker-v1.json'), 'utf8');
const MARKER = 'trust/cc455bda0702aef659a5d6deae4d7311c608b8c2eb8da63c752c45f98d3b5aff';
const subject = (text, path = '/shop/tare.yaml') => ({ path, content: parseConfig(text, path).hash });

test('a marker of version 1 still trusts its file, and neither an edit nor a copy of it', () => {
  const world = scratch();
  world.write(MARKER, SAMPLE);
  const subjects = [subject('code: true\n'), subject('code: false\n'), subject('code: true\n', '/other/tare.yaml')];
  expect(subjects.map((one) => isTrusted(one, { TARE_HOME: world.dir }))).toEqual([true, false, false]);
});

test('a yes is written as the sample is', () => {
  const world = scratch();
  rememberTrust(subject('code: true\n'), { TARE_HOME: world.dir });
  expect(world.read(MARKER)).toBe(SAMPLE);
});

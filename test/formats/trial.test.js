import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { readRuns } from '../../src/features/compare/runs.ts';
import { openRecords } from '../../src/features/compare/trial/records.ts';
import { project } from '../runtime/setup.js';
import { ROOT } from '../support/scratch.js';

const sample = (name) => join(ROOT, 'test/formats/samples', name);

test("version 1 of a trial's records opens for trial and for compare", () => {
  const path = sample('trial-runs-v1.jsonl');
  expect(openRecords(path).records).toEqual([JSON.parse(readFileSync(path, 'utf8'))]);
  expect(readRuns(path).runs[0].metrics).toEqual({ wall_s: 2.5, turns: 1, tokens: 1010, cost: 0.01, score: 0.5 });
});

test('version 1 of an exported skill is exported again around what was added', async () => {
  const world = project();
  world.write('shop/SKILL.md', readFileSync(sample('exported-skill-v1.md'), 'utf8'));
  await world.json(['export', '--skill', 'shop']);
  expect(world.read('shop/SKILL.md')).toMatch(
    /Mine\.(?![\s\S]*earlier export)[\s\S]*tare call[\s\S]*Ask before a refund/,
  );
});

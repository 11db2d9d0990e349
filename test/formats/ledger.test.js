import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import Database from 'libsql';
import { expect, test } from 'vitest';
import { usage } from '../../src/index.ts';
import { ROOT, scratch } from '../support/scratch.js';

const sample = (name) => readFileSync(join(ROOT, 'test/formats/samples', name), 'utf8');

test("version 1 of the ledger and of the status line's limits opens whole", async () => {
  const world = scratch();
  world.write('~/state/limits.jsonl', sample('limits-v1.jsonl'));
  const db = new Database(world.path('~/state/ledger.db'));
  db.exec(sample('ledger-v1.sql').replaceAll('/home/user', world.env.HOME));
  db.close();
  const { totals, tools, limits } = await usage({
    env: { ...world.env, TARE_HOME: world.path('~/state') },
    dir: world.dir,
  });
  expect(totals).toMatchObject({ turns: 4, tasks: 2, input: 140, output: 140, cacheRead: 18_000, cacheWrite: 9000 });
  expect(tools).toMatchObject([{ id: 'jars.count', calls: 2, ok: 2 }]);
  expect(limits.map(({ host, minutes, peak }) => [host, minutes, peak])).toEqual([
    ['claude-code', 10_080, 62.5],
    ['codex', 300, 40],
  ]);
});

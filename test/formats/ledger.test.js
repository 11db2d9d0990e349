import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import Database from 'libsql';
import { expect, test } from 'vitest';
import { usage } from '../../src/index.ts';
import { WRITERS } from '../features/usage/transcripts.js';
import { ROOT, scratch } from '../support/scratch.js';

const sample = (name) => readFileSync(join(ROOT, 'test/formats/samples', name), 'utf8');

test.each([1, 2])(
  "version %i of the ledger opens whole and takes more, with the status line's limits",
  async (version) => {
    const world = scratch();
    world.write('~/state/limits.jsonl', sample('limits-v1.jsonl'));
    const db = new Database(world.path('~/state/ledger.db'));
    db.exec(sample(`ledger-v${version}.sql`).replaceAll('/home/user', world.env.HOME));
    const report = () => usage({ env: { ...world.env, TARE_HOME: world.path('~/state') }, dir: world.dir });
    const { totals, tools, limits } = await report();
    expect(totals).toMatchObject({ turns: 4, tasks: 2, input: 140, output: 140, cacheRead: 18_000, cacheWrite: 9000 });
    expect(tools).toMatchObject([{ id: 'jars.count', calls: 2, ok: 2 }]);
    expect(limits.map(({ host, minutes, peak }) => [host, minutes, peak])).toEqual([
      ['claude-code', 10_080, 62.5],
      ['codex', 300, 40],
    ]);

    WRITERS['claude-code'](world, [{ id: 'new', usage: { input: 1, output: 1 } }], { session: 'new' });
    expect((await report()).totals).toMatchObject({ turns: 5, input: 141 });
    expect(db.prepare('PRAGMA user_version').all()).toEqual([{ user_version: 2 }]);
    db.close();
  },
);

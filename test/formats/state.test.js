// state-v1.sql is a dump of a store after the four calls that this test makes again, with each expiry moved to 2100.
import { mkdirSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import Database from 'libsql';
import { expect, onTestFinished, test } from 'vitest';
import { openTare } from '../../dist/index.js';
import { loadConfig } from '../../src/config/load.ts';
import { storeLocation } from '../../src/config/state.ts';
import { textOf } from '../support/client.js';
import { ROOT, scratch } from '../support/scratch.js';
import { fixtureServer } from '../support/servers/index.js';

const TOOLS = { 'p.add_note': { once: { per: 'args.title' } }, 'p.refund': { ask: true } };
const PROGRAM = `const { paid } = await tools.p.lookup({ order: 'B' });
return [paid, await tools.p.refund({ order: 'B', amount: 2 })];`;

test('a store of schema 1 keeps its claims, approvals, paused programs and results', async () => {
  const world = scratch();
  const server = fixtureServer(world);
  const config = world.write('tare.yaml', { servers: { p: server.entry }, tools: TOOLS, code: true });
  const { file } = storeLocation(loadConfig(config), world.env);
  mkdirSync(dirname(file), { recursive: true });
  const database = new Database(file);
  database.exec(readFileSync(join(ROOT, 'test/formats/samples/state-v1.sql'), 'utf8'));
  database.close();
  const tare = await openTare({ config, env: world.env });
  onTestFinished(tare.close);

  expect(textOf(await tare.call('p.add_note', { title: 'first' }))).toContain('already called');
  expect(textOf(await tare.call('p.refund', { order: 'A', amount: 1 }))).toContain('tare approve c9ea1da0a1');
  expect(textOf(await tare.call('read_result', { handle: 'r_13aec0695584', query: 'rows[2].label' }))).toContain(
    'row-2',
  );
  expect(textOf(await tare.as({ approve: () => true }).run(PROGRAM))).toBe('[true,"refunded"]');
  expect(server.received('tools/call').map(({ params }) => params.name)).toEqual(['refund']);
});

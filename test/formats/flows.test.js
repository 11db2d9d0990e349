import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { parseJson } from '../../src/core/json.ts';
import { abortRun, readRun } from '../../src/runtime/flows/stored-runs.ts';
import { fingerprint } from '../../src/runtime/hooks/fingerprint.ts';
import { lastStepFile, preselectedTools, readLinks } from '../../src/runtime/hooks/sessions.ts';
import { openStore } from '../../src/store/open.ts';
import { ROOT, scratch } from '../support/scratch.js';

const sample = (name) => readFileSync(join(ROOT, 'test/formats/samples', name), 'utf8');

async function storeWith(value) {
  const store = openStore({ file: scratch().path('state.db') });
  onTestFinished(store.close);
  await store.commit([{ space: 'run', key: value.id, value }]);
  return store;
}

test('a run of version 1 opens, with the digits of what it saw', async () => {
  const value = parseJson(sample('run-v1.json'));
  const { run } = await readRun(await storeWith(value), value.id);
  expect({ version: 1, ...run }).toEqual(value);
  expect(String(run.seen.verify.args.order)).toBe('8123456789012345679');
});

test('a newer run is refused and left as it is', async () => {
  const value = { ...parseJson(sample('run-v1.json')), version: 2 };
  const store = await storeWith(value);
  await expect(abortRun(store, value.id)).rejects.toThrow('newer tare');
  expect((await store.get('run', value.id)).value).toEqual(value);
});

test("a conversation's files of version 1 open under the same name, and newer ones are refused", () => {
  const world = scratch();
  world.write('run-r0123456789abcdef.json', sample('hook-run-link-v1.json'));
  world.write('step.json', sample('hook-step-file-v1.json'));
  expect(fingerprint('a session')).toBe('2274066430fd3ac0');
  expect(readLinks(world.dir)).toMatchObject([{ run: 'r0123456789abcdef', flow: 'refund', config: '/shop/tare.yaml' }]);
  expect(lastStepFile(world.dir)).toBe('/shop/skills/refund/steps/pay.md');
  world.write('preselected-2274066430fd3ac0.json', sample('hook-preselected-v1.json'));
  expect(preselectedTools(world.dir, 'a session')).toEqual(['shop__refund', 'shop__lookup']);
  world.write('run-r2.json', { version: 2 });
  expect(() => readLinks(world.dir)).toThrow('newer tare');
});

import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { internalsOf } from '../../src/api/tare.ts';
import { learn, learnedWords } from '../../src/runtime/learned-words.ts';
import { open, ownTool } from '../api/open.js';
import { textOf } from '../support/client.js';
import { ROOT, scratch } from '../support/scratch.js';

const shop = {
  fill_shelf: ownTool(({ fail }) => (fail ? new Error('no') : 'filled'), { description: 'Put goods on a shelf.' }),
  count_jars: ownTool(() => '7', { description: 'Count the jars.' }),
  send_email: ownTool(() => 'sent', { description: 'Send an email.' }),
};
const openShop = (world) => open({ config: { expose: 'search', preselect: 2 }, tools: { shop } }, world);
const search = async (tare, query) => textOf(await tare.call('search_tools', { query }));
const best = async (tare, query) => /shop\.(\w+)\(/.exec(await search(tare, query))?.[1];
const storeOf = (tare) => internalsOf(tare).gateway.store;

async function teach(tare, query, args) {
  await search(tare, query);
  await search(tare, 'shop.fill_shelf');
  await tare.call('shop.fill_shelf', args);
}

test('a lesson outlives its process, is for one caller, and shows nowhere', async () => {
  const world = scratch();
  const first = await openShop(world);
  const listed = await first.list();
  await teach(first, 'restock marmalade for order A17, password=opensesame');
  await first.close();
  const tare = await openShop(world);
  expect(await search(tare, 'marmalade')).toMatch(/shop\.fill_shelf\(/);
  expect(await search(tare, 'marmalade')).not.toMatch(/marmalad|restock/);
  expect(await best(tare.as({ id: 'bob' }), 'marmalade')).toBeUndefined();
  expect(await tare.list()).toEqual(listed);
  expect(JSON.stringify(await learnedWords(storeOf(tare), { id: 'local' }))).not.toMatch(/17|opensesam/);
});

test("a config's secret is not learned, though it is made of plain words", async () => {
  const config = { expose: 'search', callers: { a: { token: 'zebra-plum-quartz' } } };
  const tare = await open({ config, tools: { shop } });
  await teach(tare, 'marmalade zebra-plum-quartz');
  expect(await learnedWords(storeOf(tare), { id: 'local' })).toEqual([['shop.fill_shelf', [['marmalad', 1]]]]);
});

test('a failed call, a call that no search showed, and a search for another tool teach nothing', async () => {
  const tare = await openShop();
  await teach(tare.as({ id: 'a' }), 'marmalade', { fail: true });
  await search(tare.as({ id: 'b' }), 'marmalade');
  await tare.as({ id: 'b' }).call('shop.fill_shelf');
  for (const id of ['a', 'b']) expect(await learnedWords(storeOf(tare), { id })).toBeUndefined();
  await search(tare, 'count the jars');
  await search(tare, 'email');
  await tare.call('shop.send_email');
  expect(await learnedWords(storeOf(tare), { id: 'local' })).toEqual([['shop.send_email', [['email', 1]]]]);
});

test('a wrong pairing never outranks a name', async () => {
  const tare = await openShop();
  for (let i = 0; i < 10; i++) await teach(tare, 'count all jars');
  for (const query of ['count_jars', 'count jars', 'shop.count_jars'])
    expect(await best(tare, query)).toBe('count_jars');
});

test('what is kept is bounded', async () => {
  const store = storeOf(await openShop());
  const word = (n) => `w${[...String(n)].map((digit) => 'bcdfghjklm'[digit]).join('')}`;
  for (let i = 0; i < 305; i++) await learn(store, { id: 'a' }, `s.t${i}`, ['jam']);
  for (let i = 0; i < 70; i++) await learn(store, { id: 'a' }, 's.last', [word(i)]);
  const learned = await learnedWords(store, { id: 'a' });
  expect([learned.length, learned.at(-1)[1].length]).toEqual([300, 60]);
});

test('version 1 opens', async () => {
  const tare = await openShop();
  await storeOf(tare).commit([JSON.parse(readFileSync(join(ROOT, 'test/formats/samples/learned-words-v1.json')))]);
  expect(await best(tare, 'marmalade')).toBe('fill_shelf');
});

import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { sessionsIn } from '../../src/mcp/serve/http/sessions.ts';
import { openMailbox } from '../../src/mcp/serve/mailbox.ts';
import { openStore } from '../../src/store/open.ts';
import { ROOT, scratch } from '../support/scratch.js';

const [session, letter] = JSON.parse(readFileSync(join(ROOT, 'test/formats/samples/serve-entries-1.json'), 'utf8'));
const newer = (entry) => ({ ...entry, value: { ...entry.value, version: 2 } });

async function storeWith(...entries) {
  const store = openStore({ file: scratch().path('store.db') });
  onTestFinished(() => store.close());
  await store.commit(entries);
  return store;
}

test('a session of version 1 opens, for its own caller', async () => {
  const sessions = sessionsIn(await storeWith(session));
  expect(await sessions.find(session.key, 'bob')).toBeUndefined();
  expect(await sessions.find(session.key, 'ann')).toEqual({
    version: '2025-06-18',
    capabilities: { elicitation: {} },
    logLevel: 'error',
    client: 'sample',
    subscriptions: ['note://1'],
  });
});

test('a newer session is refused and left as it is', async () => {
  const store = await storeWith(newer(session));
  await expect(sessionsIn(store).change(session.key, 'ann', () => ({}))).rejects.toThrow('a newer tare');
  expect((await store.get(session.space, session.key)).value).toEqual(newer(session).value);
});

test('a letter of version 1 is delivered, and a newer one is left for a newer replica', async () => {
  const store = await storeWith({ ...newer(letter), key: '0' }, letter);
  const received = [];
  onTestFinished(openMailbox(store).listen(letter.value.to, (each) => received.push(each), true));
  await expect.poll(() => received, { timeout: 20_000 }).toEqual([letter.value.letter]);
  expect((await store.list(letter.space)).map(({ key }) => key)).toEqual(['0']);
});

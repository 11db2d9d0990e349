import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { historyEdits } from '../../src/api/adapters/history-edits.ts';
import { internalsOf } from '../../src/api/tare.ts';
import { openConversation, openTare } from '../../src/index.ts';
import { ROOT, scratch } from '../support/scratch.js';

test("version 1 of an adapter's edit is made again at the same place", async () => {
  const { dir, env } = scratch();
  const tare = await openTare({ config: {}, dir, env });
  onTestFinished(tare.close);
  await internalsOf(tare).gateway.store.commit([
    JSON.parse(readFileSync(join(ROOT, 'test/formats/samples/history-edit-v1.json'))),
  ]);
  const messages = [
    { role: 'user', content: 'Hello.' },
    { role: 'user', content: 'Again.' },
  ];
  const steps = await historyEdits(await openConversation(tare)).steps(messages, 1, 'A later step.');
  expect([...steps.values()]).toEqual(['An earlier step.', 'A later step.']);
});

test('version 2 of a stored result gives its text and its image', async () => {
  const { dir, env } = scratch();
  const tare = await openTare({ config: {}, dir, env });
  onTestFinished(tare.close);
  const document = JSON.parse(readFileSync(join(ROOT, 'test/formats/samples/result-v2.json')));
  await internalsOf(tare).gateway.store.putDocument({ ...document, expiresAt: Date.now() + 60_000 }, 1000);
  expect((await tare.call('read_result', { handle: document.id })).content).toEqual([
    { type: 'text', text: 'A page.' },
    { type: 'image', mimeType: 'image/png', data: 'iVBORw0KGgo=' },
  ]);
});

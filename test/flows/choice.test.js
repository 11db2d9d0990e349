import { expect, onTestFinished, test } from 'vitest';
import { loadConfig } from '../../src/config/load.ts';
import { openConversation, openTare } from '../../src/index.ts';
import { textOf } from '../support/client.js';
import { ORDER, REFUND, refundWorld, STEPS, wordingOf } from './refund-world.js';

const SORT = {
  id: 'sort',
  next: [
    { choice: 'money back', to: 'verify' },
    { choice: 'advice', to: 'end' },
  ],
};

async function started(steps) {
  const world = refundWorld({ steps });
  const tare = await openTare({ config: world.config, env: world.env });
  onTestFinished(tare.close);
  const first = await tare.call('start_flow', { name: 'refund' });
  const run = first._meta['tare/run'];
  const say = (done, choice) => tare.call('start_flow', { name: 'refund', run, done, ...(choice && { choice }) });
  return { tare, run, say, first: textOf(first) };
}

test('the model picks only what the step offers, and the gates after its choice still want evidence', async () => {
  const { tare, run, say, first } = await started([SORT, ...ORDER]);
  expect(first).toMatch(/CHOICE: "money back", "advice"\.$/);
  for (const choice of ['pay', 'verify', undefined]) {
    const refusal = await say('sort', choice);
    expect(refusal.isError).toBe(true);
    expect(textOf(refusal)).toContain('"money back", "advice"');
  }
  expect(textOf(await say('sort', 'money back'))).toContain(STEPS.verify);
  expect(textOf(await say('verify', 'money back'))).toContain('cannot be ended by saying so');
  expect(textOf(await tare.call('pay.refund', REFUND, { run }))).toContain('belongs to step "pay"');
});

test('a choice with a rule needs both, and does not fall to the default', async () => {
  const next = [{ choice: 'now', when: 'run.steps.verify.args.order == "B"', to: 'pay' }];
  const { tare, run, say } = await started([ORDER[0], { id: 'sort', next }, { id: 'wait' }, ORDER[1]]);
  expect(textOf(await tare.call('pay.lookup', { order: 'A' }, { run }))).toContain('leave the choice out');
  expect(textOf(await say('sort', 'now'))).toContain('none of its ways on holds');
  expect(textOf(await say('sort'))).toContain(wordingOf('wait'));
});

test('a later rule reads what was chosen', async () => {
  const later = { id: 'ask', next: [{ when: 'run.steps.sort.choice == "b"', to: 'end' }] };
  const sort = { id: 'sort', next: ['a', 'b'].map((choice) => ({ choice, to: 'ask' })) };
  const { say } = await started([sort, later, ...ORDER]);
  await say('sort', 'b');
  expect(textOf(await say('ask'))).toContain('is complete');
});

test('a step that ends on a gated call cannot be left by a choice', async () => {
  const { say } = await started([
    { id: 'sort', tools: ['pay.add_note'], next: [{ choice: 'go', to: 'pay' }] },
    ORDER[1],
  ]);
  expect(textOf(await say('sort', 'go'))).toContain('cannot be ended by saying so');
});

test('a conversation of the library takes a choice', async () => {
  const world = refundWorld({ steps: [SORT, ...ORDER] });
  const tare = await openTare({ config: world.config, env: world.env });
  onTestFinished(tare.close);
  const conversation = await openConversation(tare, { flow: 'refund' });
  expect(JSON.stringify(conversation.tools())).toContain('"choice"');
  expect(await conversation.render()).toContain('"money back", "advice"');
  await conversation.call('start_flow', { name: 'refund', done: 'sort', choice: 'advice' });
  expect(await conversation.state()).toMatchObject({ status: 'done' });
});

test.for([
  [{ id: 'a', until: 'pay.lookup', next: [{ choice: 'x', to: 'end' }] }, /ends on the model's word/],
  [{ id: 'a', until: 'approval', next: [{ choice: 'x', to: 'end' }] }, /ends on the model's word/],
  [{ id: 'a', next: [{ choice: 'x; y', to: 'end' }] }, /only letters/],
])('%j is refused at load', ([step, message]) => {
  expect(() => loadConfig(refundWorld({ steps: [step] }).config)).toThrow(message);
});

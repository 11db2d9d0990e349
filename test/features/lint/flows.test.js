import { rmSync } from 'node:fs';
import { expect, test } from 'vitest';
import { buildCatalog } from '../../../src/catalog/catalog.ts';
import { loadConfig } from '../../../src/config/load.ts';
import { lintFlows } from '../../../src/features/lint/flows/lint-flows.ts';
import { ORDER, refundWorld } from '../../runtime/flows/refund-world.js';

const tools = ['lookup', 'refund', 'add_note'].map((name) => ({
  name,
  inputSchema: { type: 'object' },
  annotations: { readOnlyHint: name === 'lookup' },
}));

function findingsIn(world, { listed = true } = {}) {
  const config = loadConfig(world.config);
  return lintFlows(config, listed ? buildCatalog([{ server: 'pay', tools }], config).tools : []);
}

const [VERIFY, PAY] = ORDER;

test.for([
  ['a sound flow', ORDER, []],
  ['host tools, globs and an approval', [{ id: 'a', tools: ['host.Bash', 'pay.*', '!pay.x'], until: 'approval' }], []],
  ['a mistyped tool', [{ ...VERIFY, until: 'pay.lookpu' }, PAY], ['flow-unknown-tool']],
  ['a step that is jumped', [{ ...VERIFY, next: [{ to: 'pay' }] }, { id: 'lost' }, PAY], ['flow-unreachable-step']],
  [
    'a step that a failed branch falls to',
    [{ ...VERIFY, next: [{ when: 'result.paid', to: 'pay' }] }, { id: 'b' }, PAY],
    [],
  ],
  ['a loop with no way out', [{ ...PAY, next: [{ to: 'pay' }] }], ['flow-dead-end']],
  ['a step that waits for what it refuses', [{ id: 'a', until: 'pay.refund' }, PAY], ['flow-dead-end']],
  ['an irreversible tool that two steps in a row wait for', [PAY, { ...PAY, id: 'again' }], ['flow-dead-end']],
  [
    'an irreversible tool on each of two branches',
    [
      { ...VERIFY, next: [{ when: 'result.paid', to: 'other' }] },
      { ...PAY, next: [] },
      { ...PAY, id: 'other' },
    ],
    [],
  ],
  [
    'an irreversible tool before the approval of its step',
    [VERIFY, { ...PAY, until: 'approval' }],
    ['flow-acts-unapproved'],
  ],
  ['a draft before an approval', [{ id: 'verify', tools: ['pay.add_note'], until: 'approval' }, PAY], []],
  ['an irreversible tool in no step', [VERIFY, { id: 'pay', until: 'pay.refund' }], ['ungated-irreversible']],
])('%s', ([, steps, rules]) => {
  expect(findingsIn(refundWorld({ steps })).map(({ rule }) => rule)).toEqual(rules);
});

test('a rule that reads a step which no flow has is found, in either spelling', () => {
  const require = ['args.order == run.steps.verfy.args.order', 'run.steps.size() > 0', 'run.steps.verify.result.paid'];
  const steps = [{ ...VERIFY, next: [{ when: 'run.steps["look-up"].result.ok', to: 'pay' }] }, PAY];
  expect(findingsIn(refundWorld({ steps, tools: { 'pay.refund': { require } } }))).toMatchObject([
    { rule: 'flow-unknown-step', message: expect.stringContaining('"look-up"') },
    { rule: 'flow-unknown-step', fix: 'Did you mean verify?' },
  ]);
});

test("without a server's tools, only its name is checked", () => {
  const world = refundWorld({ steps: [{ id: 'a', tools: ['pay.anything', 'p*', 'bank.refund'] }] });
  expect(findingsIn(world, { listed: false }).map(({ message }) => message)).toEqual([
    expect.stringContaining('bank.refund'),
  ]);
});

test('tare lint reports a missing step file at its line in the config', async () => {
  const world = refundWorld();
  rmSync(world.path('skills/refund/steps/pay.md'));
  world.write('skills/refund/steps/Pay.md', 'Pay.');
  const finding = (await world.json(['lint'])).findings.find(({ rule }) => rule === 'flow-missing-step');
  expect(finding).toMatchObject({ severity: 'error', fix: 'Did you mean Pay?' });
  expect(world.read('tare.yaml').split('\n')[finding.line - 1]).toContain('"id": "pay"');
});

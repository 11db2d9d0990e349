import fc from 'fast-check';
import { expect, test } from 'vitest';
import { parseConfig } from '../../src/config/load.ts';
import { skillFolder } from '../../src/config/skill-paths.ts';
import { advance } from '../../src/flow/run.ts';
import { stepText } from '../../src/flow/step-text.ts';
import { exitsOf, reachableFrom } from '../../src/flow/steps.ts';
import { holdsWording } from '../../src/flow/verify.ts';

const stepsOf = (steps) =>
  parseConfig(JSON.stringify({ flows: { f: { skill: 's', steps } } }, null, 1), 'tare.yaml').flows.get('f').steps;
const runOf = (steps) => ({ id: 'r', flow: 'f', steps, step: steps[0].id, status: 'active', moves: 0, seen: {} });
const holds = (rule) => ({ yes: true, no: false })[rule] ?? { problem: 'no such key' };

test.for([
  ['goes to the following step', undefined, 'b'],
  ['takes the first branch that holds', [{ when: 'no', to: 'b' }, { when: 'yes', to: 'c' }, { to: 'a' }], 'c'],
  ['falls through where no branch holds', [{ when: 'no', to: 'c' }], 'b'],
  ['may go round again', [{ when: 'yes', to: 'a' }], 'a'],
])('a run %s', ([, next, step]) => {
  const { run } = advance(runOf(stepsOf([{ id: 'a', next }, { id: 'b' }, { id: 'c' }])), { result: 1 }, holds);
  expect(run).toMatchObject({ step, status: 'active', moves: 1, seen: { a: { result: 1 } } });
});

test.for([[[{ to: 'end' }]], [[]]])('next: %j ends the run', ([next]) => {
  expect(advance(runOf(stepsOf([{ id: 'a', next }, { id: 'b' }])), {}, holds).run.status).toBe('done');
});

test('a run never falls through to a step whose own branch did not hold, nor past a rule that fails', () => {
  const from = (next) => advance(runOf(stepsOf([{ id: 'a', next }, { id: 'b' }, { id: 'c' }])), {}, holds);
  expect(from([{ when: 'no', to: 'b' }]).stuck).toContain('`no`');
  expect(from([{ when: 'broken', to: 'c' }]).stuck).toContain('no such key');
});

test('a result of over a megabyte decides the branch but is not kept', () => {
  const steps = stepsOf([{ id: 'a', next: [{ when: 'big', to: 'b' }] }, { id: 'b' }]);
  const { run } = advance(
    runOf(steps),
    { args: {}, result: 'x'.repeat(2 ** 21) },
    (_, { result }) => result.length > 9,
  );
  expect(run).toMatchObject({ step: 'b', seen: { a: { args: {}, result: undefined } } });
});

test.for([
  [[{ id: 'a' }, { id: 'a' }], /tare\.yaml:\d+: .*an earlier step has this id/],
  [[{ id: 'a', next: [{ to: 'b' }] }], /expected one of a, end/],
  [[{ id: '../a' }], /no space, slash/],
  [[{ id: 'a', until: { tool: 'approval', when: 'true' } }], /takes no `when`/],
  [[], /at least one step/],
])('%j is refused at load', ([steps, message]) => {
  expect(() => stepsOf(steps)).toThrow(message);
});

test('however its rules fall, a run visits only the steps that lint calls reachable', () => {
  const ids = ['a', 'b', 'c', 'd', 'e'];
  const branch = fc.record({ when: fc.constantFrom(undefined, 'coin'), to: fc.constantFrom(...ids, 'end') });
  const nexts = fc.array(fc.option(fc.array(branch, { maxLength: 3 }), { nil: undefined }), {
    minLength: 5,
    maxLength: 5,
  });
  const property = fc.property(nexts, fc.infiniteStream(fc.boolean()), (next, coins) => {
    const steps = stepsOf(ids.map((id, i) => ({ id, next: next[i] })));
    const reachable = [...reachableFrom(steps, steps[0])].map(({ id }) => id);
    for (let run = runOf(steps), turn = 0; run.status === 'active' && turn < 20; turn++) {
      expect(reachable).toContain(run.step);
      expect(exitsOf(steps, steps[ids.indexOf(run.step)]).length).toBeGreaterThan(0);
      run = advance(run, {}, () => coins.next().value).run ?? run;
    }
  });
  fc.assert(property, { seed: 6, numRuns: 60 });
});

test("any wording stands in a step's text byte for byte, and verification misses no change to it", () => {
  const run = runOf(stepsOf([{ id: 'a' }]));
  const property = fc.property(fc.string({ unit: 'grapheme', minLength: 1 }), (inner) => {
    const wording = `«${inner}»`;
    const text = stepText(run, { wording, signatures: [], ending: { by: 'word' } }, 'gateway');
    const request = (content) => ({ messages: [{ content: [{ text: content }] }], tools: [{ description: wording }] });
    expect(holdsWording(request(text), wording)).toBe(true);
    expect(holdsWording(request(text.replace('«', '« ')), wording)).toBe(false);
  });
  fc.assert(property, { seed: 6 });
});

test.for(['skills/refund', 'skills/refund/', 'skills\\refund', './skills/refund/SKILL.md', '~/p/skills/refund'])(
  'the skill may be written %s',
  (skill) => expect(skillFolder(skill, '/h/p', '/h')).toBe('/h/p/skills/refund'),
);

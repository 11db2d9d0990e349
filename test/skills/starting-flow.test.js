import { expect, test } from 'vitest';
import { parse } from 'yaml';
import { sentencesOf, waitAmong } from '../../src/skills/split/waits.ts';
import { scratch } from '../support/scratch.js';
import { skill } from './samples.js';

const PLUMS = 'The wide shelf holds plums from the autumn.\n'.repeat(30);
const section = (heading, lead = '') => `## ${heading}\n\n${lead}\n\n${PLUMS}\n`;

/** Splits a skill, and takes its starting flow as the config, which lint must find whole. */
async function split(...sections) {
  const world = scratch();
  world.write('jam/SKILL.md', skill('jam', sections.join('')));
  const { flow } = await world.json(['split', 'jam', '--budget', '550', '--write']);
  world.write('tare.yaml', flow);
  const flowFindings = async () =>
    JSON.parse((await world.tare(['lint', '--json'])).stdout).findings.filter(({ rule }) => rule.startsWith('flow-'));
  expect(await flowFindings()).toEqual([]);
  const { steps } = parse(flow).flows.jam;
  const outline = steps.map(({ id, until, next = [] }) =>
    [id + (until ? '!' : ''), ...next.map(({ to }) => to)].join(' '),
  );
  return { world, flow, steps, outline, flowFindings };
}

test.for([
  ["If the lid is unknown, wait for the user's answer.", true],
  ['Ask if they have a recipe.', true],
  ['Do not seal without asking.', true],
  ['The owner\npicks a lid, and then you boil it.', true],
  ['```\nShall I seal them?\n```', true],
  ['Do not ask about lids, but get sign-off on the jars.', true],
  ['如果盖子不明，先问清楚再封口。', true],
  ['由用户决定用哪个盖子。', true],
  ['請使用者確認後再封口。', true],
  ['Talk to the user if the label is unclear.', true],
  ['1. Click **Create lid**', true],
  ['Sterilise the jar manually first.', true],
  ['向用户展示两个盖子并请求决策。', true],
  ['用户选中的盖子要洗净。', false],
  ['不等待用户审阅。', false],
  ['- Tell the user the price\r- Pick a lid', false],
  ["Wait for the server's response, and confirm that it is valid.", false],
  ['Do not ask the user which lid to take.', false],
  ['If the user asks for plums, tell the user the price.', false],
  ['无需询问用户，直接访问目录并记录问题。', false],
])('%j may wait for a person: %s', ([text, waits]) => {
  expect(waitAmong(sentencesOf(text)) !== undefined).toBe(waits);
});

test('a step that stays in SKILL.md keeps its place and its wait, and lint knows its heading', async () => {
  const { world, flow, steps, flowFindings } = await split(
    section('Step 1: Pick `fruit`', 'Take $ARGUMENTS. If it is empty, ask which fruit.'),
    section('Step 2: Boil'),
  );
  expect(steps).toEqual([{ id: 'step-1', section: 'Step 1: Pick fruit', until: 'approval' }, { id: 'step-2' }]);
  expect(flow).toContain('approval # "If it is empty, ask which fruit."');
  world.write('jam/SKILL.md', world.read('jam/SKILL.md').replace('Pick', 'Take'));
  expect(await flowFindings()).toMatchObject([{ rule: 'flow-missing-step' }]);
});

test('a jump is a choice, unless it would skip a wait', async () => {
  const { outline } = await split(
    section('Step 1: Pick', 'If they are clean, skip to Step 3. If they are sealed, go to Step 5.'),
    section('Step 2: Wash', 'Use the water of Step 1.'),
    section('Step 3: Boil'),
    section('Step 4: Taste', '请用户品尝。不满意则回到第三步。'),
    section('Step 5: Seal'),
  );
  expect(outline).toEqual(['step-1 step-2 step-3', 'step-2', 'step-3', 'step-4! step-5 step-3', 'step-5']);
});

test('workflows that one step chooses between are one flow', async () => {
  const { outline } = await split(
    section('Phase 0: Choose', 'Ask which. Jam → Phase 1A. Juice → Phase 1B.'),
    ...['1A', '2A', '1B', '2B'].map((number) => section(`Phase ${number}: Work`)),
  );
  expect(outline).toEqual(['phase-0! phase-1a phase-1b', 'phase-1a', 'phase-2a end', 'phase-1b', 'phase-2b']);
});

test.for(['Steps', 'Phases'])(
  '"%s" is a heading above numbered steps, and no step with the letter s',
  async (heading) => {
    const numbered = ['1. Pick', '2. Boil'].map((title) => `#${section(title)}`);
    expect((await split(`## ${heading}\n\n`, ...numbered)).outline).toEqual(['step-1', 'step-2']);
  },
);

test.for(['Error handling', '异常处理'])(
  'cases under "%s" are no steps, though their numbers are new',
  async (heading) => {
    const cases = ['Step 1.5 blocked', 'Step 2.5 blocked'].map((title) => `#${section(title)}`);
    const steps = ['Step 1: Pick', 'Step 2: Boil', 'Step 3: Seal'].map((title) => section(title));
    const { world, outline } = await split(...steps, `## ${heading}\n\n`, ...cases);
    expect(outline).toEqual(['step-1', 'step-2', 'step-3']);
    expect(world.read('jam/SKILL.md')).not.toContain('steps/step-1-5');
  },
);

test('branches and a gate after the last step are on the way', async () => {
  const titles = ['Step 1: Pick', 'Step 2: Sort', 'Mode A: Jam', 'Mode B: Juice', 'Final approval', 'History'];
  expect((await split(...titles.map((title) => section(title)))).outline).toEqual([
    'step-1',
    'step-2 mode-a-jam mode-b-juice',
    'mode-a-jam final-approval mode-b-juice',
    'mode-b-juice',
    'final-approval!',
  ]);
});

test.for([
  [
    'between two steps, under a heading of rules',
    '',
    '## Critical rules\n\nWait for approval.\n\n',
    ['step-1!', 'step-2'],
  ],
  ['once for all steps', 'After each step, let the user review it.\n\n', '', ['step-1!', 'step-2!']],
])('a wait counts that is stated %s', async ([, before, between, outline]) => {
  expect((await split(before, section('Step 1: Pick'), between, section('Step 2: Boil'))).outline).toEqual(outline);
});

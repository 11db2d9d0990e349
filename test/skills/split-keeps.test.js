import { expect, test } from 'vitest';
import { lint, splitSkill } from '../../src/index.ts';
import { scratch } from '../support/scratch.js';

const words = (topic, lines) =>
  Array.from({ length: lines }, (_, i) => `The ${topic} shelf ${i} holds plums from the autumn.`).join('\n');
const section = (heading, lines = 40, lead = '') => `## ${heading}\n\n${lead}${words('wide', lines)}\n\n`;

function skillOf(...sections) {
  const world = scratch();
  const path = world.write(
    'jars/SKILL.md',
    `---\nname: jars\ndescription: Fill jars.\n---\n# Jars\n\n${sections.join('')}`,
  );
  const split = (options) => splitSkill(path, { budget: 1500, ...options });
  const rules = async (options) =>
    (await lint({ paths: [world.path('jars')], ...options })).findings.map(({ rule }) => rule);
  return { ...world, split, rules };
}

const TOPICS = ['Stock', 'Seasons', 'Suppliers', 'History'].map((heading) => section(heading));

test.for(['绝不要做', '最重要的一点', 'What you must never forget', '⚠️ Lids'])(
  'a section headed "%s" stays',
  async (heading) => {
    expect((await skillOf(section(heading, 60), ...TOPICS).split()).skeleton).toContain(`## ${heading}\n`);
  },
);

test('a pinned section stays, even where the budget then cannot be met', async () => {
  const pinned = section('Voice', 60, '<!-- tare:keep -->\n');
  const { split } = skillOf(pinned, ...TOPICS);
  expect((await split()).skeleton).toContain(pinned);
  await expect(split({ budget: 300 })).rejects.toThrow('marked tare:keep');
});

test('the sections of a numbered series move together, but for one with a rule', async () => {
  const series = [
    section('Pattern 1: Cold', 120),
    section('Pattern 2: Warm', 6),
    section('Pattern 3: Hot', 6, 'Never boil it.\n'),
  ];
  const { parts } = await skillOf(...series).split({ budget: 1000 });
  expect(parts.map(({ title }) => title)).toEqual(['Pattern 1: Cold', 'Pattern 2: Warm']);
});

test('a split whose parts every task must read says that it does not pay, and so does lint', async () => {
  const { split, rules } = skillOf(
    section('Read this first', 100),
    section('Prerequisites', 100),
    section('Quick start', 100),
  );
  expect((await split({ write: true })).findings[0].message).toContain('does not pay');
  expect(await rules({ maxTokens: 1500 })).toEqual(['first-reads-too-large']);
});

test('splitting again takes up a step that was added, and lint names an oversized step', async () => {
  const world = skillOf(section('Step 1: Wash', 140), section('Step 2: Fill'));
  await world.split({ write: true });
  expect(await world.rules({ maxTokens: 1000 })).toContain('step-too-large');
  world.write('jars/SKILL.md', `${world.read('jars/SKILL.md')}\n${section('Step 3: Seal', 3)}`);
  expect((await world.split()).parts.map(({ kind, title }) => [kind, title])).toEqual([['step', 'Step 3: Seal']]);
});

test('workflows that number their steps apart are not chained, and a step that only points is named', async () => {
  const step = (title, text = words(title, 40)) => `### ${title}\n\n${text}\n\n`;
  const world = skillOf(
    '## First push\n\n',
    step('Step 1: Make'),
    step('Step 2: Push'),
    '## Update\n\n',
    step('Step 1: Edit'),
    step('Step 2: Send', 'Same as step 2 above.'),
  );
  const { flow, findings } = await world.json(['split', 'jars', '--budget', '1000']);
  expect(flow.match(/jars-\d:|- id/g)).toEqual(['jars-1:', '- id', '- id', 'jars-2:', '- id', '- id']);
  expect(findings.map(({ rule }) => rule)).toEqual(['step-points-elsewhere']);
});

test("lint names a branch that can never be taken, and what a host's hooks cannot do", async () => {
  const steps = [
    { id: 'a', next: [{ when: 'result.ok', to: 'end' }] },
    { id: 'b', tools: ['host.Bash'], next: [{ choice: 'x', to: 'end' }] },
  ];
  const config = { flows: { f: { skill: 'none', steps } }, tools: { 'host.Bash': { after: ['redact'] } } };
  const rules = (await lint({ config, host: 'codex' })).findings.map(({ rule }) => rule);
  expect(rules.filter((rule) => /dead-branch|hook-limit/.test(rule)).sort()).toEqual([
    'flow-dead-branch',
    'flow-dead-branch',
    'hook-limit',
  ]);
});

test.for([
  '报告输出之前，强制执行一次复核。',
  '只有三项都满足，才可以说已经完成。',
  '**Tasting is required** - do not skip it.',
])('a section that says "%s" stays', async (rule) => {
  expect((await skillOf(section('Cellar', 60, `${rule}\n`), ...TOPICS).split()).skeleton).toContain(rule);
});

test.for(['Watch throughout', '全程留意的迹象'])(
  'what stands under "%s" is among the last to move',
  async (heading) => {
    const signs = `## ${heading}\n\n#${section('Mould', 45)}`;
    expect((await skillOf(signs, ...TOPICS).split()).skeleton).toContain(signs);
  },
);

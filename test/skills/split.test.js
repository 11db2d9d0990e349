import { existsSync } from 'node:fs';
import { expect, test } from 'vitest';
import { parse } from 'yaml';
import { joinSkill, writeSplit } from '../../src/skills/split/write.ts';
import { scratch } from '../support/scratch.js';
import { counter, filesUnder, filler, planSplit, skill } from './samples.js';

const section = (heading, lines = 30, more = '') => `${heading}\n\n${more}${filler(lines)}\n`;
const chinese = (heading, more = '') =>
  `${heading}\n\n${more}${'继续之前，先逐行核对旧账本里的每一笔记录。\n'.repeat(30)}\n`;
const plan = (body, options) => planSplit(scratch().write('s/SKILL.md', skill('s', body)), { counter, ...options });
const pointerTo = ({ skeleton }, words) => skeleton.split('\n').find((line) => line.includes(words));
const movedAlone = (text, heading) => pointerTo(plan(text, { section: heading }), '<!--tare:1-->');

test('steps are known by each way of numbering them, and a repeated number gets a file of its own', () => {
  const headings = ['Step 0', 'Step 4.5: Look', 'Phase 2', '第三步：写作', '阶段 3', 'Step 0 again', '⚠️ STEP TWO'];
  const { parts } = plan(headings.map((heading) => section(`## ${heading}`)).join(''), { budget: 1000 });
  expect(parts.map(({ path }) => path)).toEqual(
    ['step-0', 'step-4-5', 'phase-2', 'step-3', 'phase-3', 'step-0_2', 'step-2'].map((id) => `steps/${id}.md`),
  );
});

test.each([
  ['English', section('## Refunds', 30, 'Never refund twice.\n') + section('## Ledgers') + section('## Receipts')],
  ['Chinese', chinese('## 退款', '严禁重复退款。\n') + chinese('## 账本') + chinese('## 收据')],
  ['an error rule', section('## Pay', 30, 'If it fails, stop.\n') + section('## Ledgers') + section('## Receipts')],
])('a skill with no steps keeps the section with a hard rule: %s', (_, body) => {
  const { skeleton, parts, findings } = plan(body, { budget: 800 });
  expect(skeleton).toContain(body.slice(0, body.indexOf('\n## ')));
  expect(parts.map(({ kind }) => kind)).toEqual(['reference', 'reference']);
  expect(findings).toEqual([]);
});

test('a hard rule that has to move is reported with its line, and its pointer says so', () => {
  const split = plan(`## Refunds\n\nPay by card. Never refund twice. ${filler(60).replaceAll('\n', ' ')}\n`, {
    budget: 300,
  });
  expect(split.findings).toMatchObject([{ rule: 'rule-moved', severity: 'warn', line: 7 }]);
  expect(split.findings[0].message).toBe('A hard rule moves to references/refunds.md: "Never refund twice."');
  expect(pointerTo(split, 'references/refunds.md')).toContain('it holds rules');
});

test('a step that uses a substitution stays while it can, and else its pointer passes the value on', () => {
  const body = section('## Step 1', 30, 'Run `${CLAUDE_SKILL_DIR}/go.sh`.\n') + section('## Step 2');
  const roomy = plan(body, { budget: 600 });
  expect(roomy.parts.map(({ path }) => path)).toEqual(['steps/step-2.md']);
  expect(roomy.findings).toMatchObject([{ rule: 'step-kept' }]);
  const tight = plan(body, { budget: 200 });
  expect(pointerTo(tight, 'step-1.md')).toContain('CLAUDE_SKILL_DIR is "${CLAUDE_SKILL_DIR}"');
  expect(tight.findings).toMatchObject([{ rule: 'substitution-moved', severity: 'warn' }]);
});

test.each([
  ['Before Starting', 'before you start'],
  ['Compliance — Read First', 'before you start'],
  ['Inputs', 'before you start'],
  ['Quick Reference', 'before you do the work'],
  ['Round 3: Labels', 'when you reach this point'],
  ['Merge the audio (optional)', 'if the task needs it'],
  ['Final Output', 'before you write the output'],
  ['Quality Checks (before finalizing)', 'before you finish'],
  ['Troubleshooting', 'when something fails'],
  ['API Reference', 'as soon as this applies to your task'],
  ['Further Reading', 'to find further files and sources'],
])('the pointer to "%s" says to read it %s', (heading, when) => {
  expect(movedAlone(section(`## ${heading}`), heading)).toContain(`read this file in the skill's folder ${when}.`);
});

test.each([
  ['快速开始', '开始任务前'],
  ['避坑指南', '动手前'],
  ['错误处理', '出错或卡住时'],
  ['资源关系', '任务涉及这方面时'],
])('the pointer to "%s" says to read it %s', (heading, when) => {
  expect(movedAlone(chinese(`## ${heading}`), heading)).toContain(`${when}，先读本技能目录下的此文件。`);
});

test('a pointer names what its file covers, and keeps the sense of its heading', () => {
  const leads = ['Products', 'Companies', 'People'].map((lead) => `**${lead}:** ask first.\n\n`).join('');
  expect(movedAlone(`## Kinds\n\n${leads}`, 'Kinds')).toContain('(Products; Companies; People)');
  expect(movedAlone(section('## CSV for >25 rows in <Exec>'), 'CSV for >25 rows in <Exec>')).toContain(
    '[CSV for >25 rows in (Exec)]',
  );
});

test('a row of small sections gives each occasion and each heading', () => {
  const long = (n) => `The ledger of branch ${n} and all the receipts that were filed with it last year`;
  const headings = ['Final Output', 'Checklist', ...[1, 2, 3].map(long)];
  const split = plan(headings.map((heading) => section(`## ${heading}`, 10)).join(''), { budget: 400 });
  for (const heading of headings) expect(split.skeleton).toContain(heading);
  expect(pointerTo(split, 'Checklist')).toContain('before you write the output, or before you finish');
});

test('what every task reads stays while there is room, and is counted once it moves', () => {
  const table = '| references/a.md | for cards |\n| references/b.md | for cash |\n\n';
  const first = section('## Before Starting', 25) + section('## Reference Files', 8, table);
  const body = first + section('## Ledgers', 20) + section('## Receipts', 20);
  const roomy = plan(body, { budget: 800 });
  expect(roomy.skeleton).toContain(first);
  expect(roomy.tokens.withFirstReads).toBe(roomy.tokens.after);
  const { parts, tokens } = plan(body, { budget: 350 });
  expect(parts.filter(({ readFirst }) => readFirst)).toMatchObject([{ title: 'Before Starting' }]);
  expect(tokens.withFirstReads).toBe(tokens.after + parts[0].tokens);
});

test('wording for a new skill is refused where it is of no use or would make an invalid one', () => {
  expect(() => plan('## Notes\n', { name: 'notes' })).toThrow("for a memory file's section");
  const memory = scratch().write('CLAUDE.md', '## Notes\n');
  for (const description of [' ', 'd'.repeat(1025)])
    expect(() => planSplit(memory, { counter, section: 'Notes', description })).toThrow('1 to 1024 characters');
});

test('a file that changed since the plan is left as it is', () => {
  const world = scratch();
  const path = world.write('s/SKILL.md', skill('s', section('## Step 1', 300)));
  const planned = planSplit(path, { counter });
  world.write(path, 'newer');
  expect(() => writeSplit(planned)).toThrow('changed while tare worked on it');
  expect(world.read(path)).toBe('newer');
});

test('the command shows its plan, writes only when told, and join shows a later edit', async () => {
  const world = scratch();
  const original = skill('refund', section('## Step 1: Look', 100) + section('## Step 2: Pay', 200));
  world.write('refund/SKILL.md', original);
  expect((await world.tare(['split', 'refund'])).stdout).toMatch(/with the largest step.*steps\/step-2\.md.*--write/s);
  expect(Object.keys(filesUnder(world.dir))).toEqual(['refund/SKILL.md']);

  const { tokens, flow } = await world.json(['split', 'refund', '--write']);
  const [after, step] = ['SKILL.md', 'steps/step-2.md'].map((file) => counter.count(world.read(`refund/${file}`)));
  expect(tokens).toMatchObject({ before: counter.count(original), after, withLargestStep: after + step });
  expect(parse(flow).flows.refund).toEqual({ skill: 'refund', steps: [{ id: 'step-1' }, { id: 'step-2' }] });

  world.write('refund/steps/step-1.md', world.read('refund/steps/step-1.md').replace('Check', 'Audit'));
  expect((await world.tare(['join', 'refund'])).stdout).toBe(original.replace('Check', 'Audit'));
});

test.each([
  ['CLAUDE.md', '.claude/skills/api-notes/SKILL.md'],
  ['AGENTS.md', '.agents/skills/api-notes/SKILL.md'],
])('a section of %s becomes a skill, and the saving is net of its summary', async (memory, made) => {
  const world = scratch();
  const original = `# Shop\n\n${section('## API notes', 300)}${section('## Tests', 2)}`;
  world.write(memory, original);
  const { saving } = await world.json(['split', memory, '--section', 'API notes', '--write']);
  expect(world.read(made)).toMatch(/^---\nname: api-notes\ndescription: .+\n---\n## API notes\n/);
  expect(saving.summaryTokens).toBeGreaterThan(10);
  expect(saving.everyTurn).toBe(counter.count(original) - counter.count(world.read(memory)) - saving.summaryTokens);
  writeSplit(planSplit(world.path(made), { counter }));
  expect(joinSkill(world.path(memory), { write: true }).text).toBe(original);
  expect(existsSync(world.path(made))).toBe(true);
});

test('wrong input names the cause and exits 2', async () => {
  const world = scratch();
  world.write('CLAUDE.md', section('## API notes'));
  world.write('lost/SKILL.md', skill('lost', '## [Pay](steps/pay.md) <!--tare:1-->\n'));
  for (const [args, words] of [
    [['split', 'CLAUDE.md'], 'pass --section'],
    [['split', 'CLAUDE.md', '--section', 'API note'], 'Did you mean "API notes"?'],
    [['join', 'lost'], 'SKILL.md:5: points to steps/pay.md: no such file'],
  ]) {
    expect(await world.tare(args)).toMatchObject({ code: 2, stdout: '', stderr: expect.stringContaining(words) });
  }
});

test('a gate between two steps is a step that waits for a person, and error cases are no second flow', async () => {
  const world = scratch();
  const body = [
    '## Workflow\n\n',
    section('### Phase 1: Gather', 30, 'If the folder is unclear, ask the user to confirm it.\n'),
    section('### Phase 2: Sort', 30, 'Do not wait for approval here.\n'),
    section('### GATE 1: Present', 30, 'Show the list, and **wait until the\nuser approves**.\n'),
    chinese('### Phase 3: 核对', '展示摘要，等待用户确认。\n'),
    '## Error handling\n\n',
    section('### Phase 1 finds nothing'),
    section('### Phase 2 takes too long'),
  ].join('');
  world.write('s/SKILL.md', skill('s', body));
  const { flow } = await world.json(['split', 's', '--budget', '600', '--write']);
  expect(parse(flow).flows).toEqual({
    s: {
      skill: 's',
      steps: [
        { id: 'phase-1', until: 'approval' },
        { id: 'phase-2' },
        { id: 'gate-1-present', until: 'approval' },
        { id: 'phase-3', until: 'approval' },
      ],
    },
  });
  expect((await world.json(['split', 's', '--budget', '600'])).parts).toEqual([]);
});

test.each([
  ['Sample size', 'as soon as this applies'],
  ['Dependencies between services', 'as soon as this applies'],
  ['Security groups', 'as soon as this applies'],
  ['Release notes', 'as soon as this applies'],
  ['Notes', 'before you do the work'],
  ['语言', 'before you do the work'],
  ['Definition of done', 'before you finish'],
  ['完成标准', 'before you finish'],
  ['Code examples', 'when you need an example'],
  ['Error handling in workers', 'when something fails'],
])('the pointer to "%s" says to read it %s', (heading, when) => {
  expect(movedAlone(section('## Ledgers') + section(`## ${heading}`), heading)).toContain(when);
});

test('split and lint give one figure for what is read first', async () => {
  const world = scratch();
  const long = `## Prerequisites\n\nNever skip one.\n\n${`${filler(20)}\n`.repeat(9)}`;
  world.write('s/SKILL.md', skill('s', long + section('## Style', 60) + section('## Ledgers')));
  const { tokens } = await world.json(['split', 's', '--budget', '700', '--write']);
  const { findings } = await world.json(['lint', 's', '--max-tokens', '700']);
  const { message } = findings.find(({ rule }) => rule === 'first-reads-too-large');
  expect(message).toContain(`it has ${tokens.withFirstReads.toLocaleString('en')} tokens`);
});

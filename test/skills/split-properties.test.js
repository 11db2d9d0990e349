import * as fs from 'node:fs';
import { dirname, join } from 'node:path';
import fc from 'fast-check';
import markdownIt from 'markdown-it';
import { expect, test, vi } from 'vitest';
import { encodeText } from '../../src/core/encoding.ts';
import { joinSkill, writeSplit } from '../../src/skills/split/write.ts';
import { scratch } from '../support/scratch.js';
import { counter, filesUnder, filler, planSplit, skill } from './samples.js';

const disk = vi.hoisted(() => ({ writesLeft: Number.POSITIVE_INFINITY }));

// The real file system, until it stops for good in the middle of a write, as it does for a process that is killed.
vi.mock('node:fs', async (original) => {
  const real = await original();
  const failing = (name) => [
    name,
    (...args) => {
      if (disk.writesLeft-- > 0) return real[name](...args);
      if (name === 'writeFileSync' && disk.writesLeft === -1) real.writeFileSync(args[0], args[1].slice(0, 5));
      throw new Error('killed');
    },
  ];
  const writes = ['writeFileSync', 'renameSync', 'linkSync', 'copyFileSync', 'mkdirSync', 'unlinkSync', 'rmSync'];
  return { ...real, fsyncSync: () => {}, ...Object.fromEntries(writes.map(failing)) };
});

const RUNS = Number(process.env.TARE_PROPERTY_RUNS ?? 120);

const TITLES = [
  'Step 1: Look',
  'Step 1',
  'Step 4.5',
  'Phase 2',
  '第三步：写作',
  'Rules',
  'Examples',
  'Notes',
  '写作 [风格]',
  '',
  'CON',
];
const WHOLE_BLOCKS = [
  '```sh\n# Step 9\n\nfns[i](x) [a](references/old.md)\n```\n',
  '````md\n### Step 8\n```sh\n# not a heading\n```\n- [x](steps/x.md) <!--tare:1-->\n````\n',
  '| a | b |\n|---|---|\n| one | two |\n| three | four |\n',
  '1. First\n\n   ## Step 7\n\n   Still the first.\n2. Second\n',
];
const OTHER_BLOCKS = [
  'Never refund an order twice.\n',
  '禁止跳过校验。\n',
  'Run `${CLAUDE_SKILL_DIR}/run.sh $ARGUMENTS`.\n',
  'See [old](references/old.md), ![it](./references/old.md "t"), [up](../other.md) and [none](url).\n',
  'Go to [notes](#notes), [step](#step-1), [own](SKILL.md#rules) or [this](./SKILL.md#notes).\n',
  'Read [the manual][man].\n',
];
const ODD_BLOCKS = [
  '[man]: references/old.md\n',
  '**Step 2: Bold**\n',
  'Underlined\n---\n',
  '<process>\n',
  '</process>\n',
  '<!-- a\n\n# comment -->\n',
  '    indented\n',
  '> quoted\n',
  '```md\n```sh\nls\n```\n# inner\n```\n',
  '```\n',
  '  \t\n',
  '\uFEFFpasted\n',
];

const heading = fc.tuple(fc.integer({ min: 1, max: 4 }), fc.constantFrom(...TITLES));
const commonBlocks = [
  { weight: 4, arbitrary: heading.map(([depth, title]) => `${'#'.repeat(depth)} ${title}\n`) },
  { weight: 4, arbitrary: fc.integer({ min: 1, max: 25 }).map((lines) => filler(lines)) },
  { weight: 3, arbitrary: fc.constantFrom(...WHOLE_BLOCKS, ...OTHER_BLOCKS) },
];
const tidyBodies = fc.array(fc.oneof(...commonBlocks), { minLength: 12, maxLength: 40 }).map((all) => all.join('\n'));
const anyBlock = fc.oneof(
  ...commonBlocks,
  { weight: 3, arbitrary: fc.constantFrom(...ODD_BLOCKS) },
  { weight: 1, arbitrary: fc.string({ unit: 'grapheme', maxLength: 20 }) },
);
const anyBodies = fc
  .array(fc.tuple(anyBlock, fc.constantFrom('', '\n', '\n', '\n\n')), { minLength: 12, maxLength: 40 })
  // After a stray fence, the sample pointer would be a real one, to a file that is not there.
  .map((all) => all.flat().join('').replaceAll('<!--tare:1-->', ''));
const spellings = fc.record({
  eol: fc.constantFrom('\n', '\r\n', '\r'),
  encoding: fc.constantFrom('utf-8', 'utf-16le', 'utf-16be'),
  bom: fc.boolean(),
  trimmed: fc.boolean(),
});
const budgets = fc.integer({ min: 150, max: 900 });

function spell(body, { eol, trimmed, encoding, bom }) {
  const text = skill('s', trimmed ? body.trimEnd() : body).replaceAll('\n', eol);
  return Buffer.from(encodeText({ text, encoding, bom: bom || encoding !== 'utf-8' }));
}

/** Makes a new skill on each call, beside files whose names a split would like to use. */
function skillMaker() {
  const place = scratch();
  let made = 0;
  return (content) => {
    const dir = place.path(`${made++}/s`);
    for (const name of ['references/old.md', 'references/notes.md', 'steps/Step-1.md'])
      place.write(join(dir, name), name);
    place.write(join(dir, 'SKILL.md'), content);
    return dir;
  };
}

function split(dir, budget) {
  const plan = planSplit(dir, { counter, budget });
  writeSplit(plan);
  return plan;
}

test('a split fits the budget, overwrites nothing, joins back to the same bytes and is final', () => {
  const make = skillMaker();
  const property = fc.property(anyBodies, spellings, budgets, (body, spelling, budget) => {
    const bytes = spell(body, spelling);
    const dir = make(bytes);
    const { 'SKILL.md': _, ...others } = filesUnder(dir);
    expect(counter.count(split(dir, budget).skeleton)).toBeLessThanOrEqual(budget);
    const after = filesUnder(dir);
    expect(after).toMatchObject(others);
    expect(bytes.equals(joinSkill(dir).bytes)).toBe(true);
    split(dir, budget);
    expect(filesUnder(dir)).toEqual(after);
  });
  fc.assert(property, { seed: 1, numRuns: RUNS, endOnFailure: true });
});

test('a split skill can be split further, and joined in place', () => {
  const make = skillMaker();
  const property = fc.property(anyBodies, budgets, (body, budget) => {
    const dir = make(skill('s', body));
    const before = filesUnder(dir);
    split(dir, budget + 300);
    split(dir, budget);
    joinSkill(dir, { write: true });
    expect(filesUnder(dir)).toEqual(before);
  });
  fc.assert(property, { seed: 2, numRuns: RUNS / 2, endOnFailure: true });
});

test('no fence, table or list item is cut, and no text is kept twice', () => {
  const make = skillMaker();
  const property = fc.property(tidyBodies, budgets, (body, budget) => {
    const { skeleton, parts } = planSplit(make(skill('s', body)), { counter, budget });
    const stored = [skeleton, ...parts.map(({ text }) => text)].join('\0');
    for (const block of [...WHOLE_BLOCKS, filler(1)]) expect(stored.split(block).length).toBe(body.split(block).length);
  });
  fc.assert(property, { seed: 3, numRuns: RUNS / 2, endOnFailure: true });
});

test('each link to a file that worked still works from the file that holds it', () => {
  const make = skillMaker();
  const working = (path) =>
    [
      ...markdownIt({ html: true })
        .render(fs.readFileSync(path, 'utf8'))
        .matchAll(/(?:href|src)="([^"#]*old\.md)"/g),
    ].filter(([, target]) => fs.existsSync(join(dirname(path), target))).length;
  const property = fc.property(tidyBodies, budgets, (body, budget) => {
    const dir = make(skill('s', `${body}\n[man]: references/old.md\n`));
    const before = working(join(dir, 'SKILL.md'));
    const files = ['SKILL.md', ...split(dir, budget).parts.map(({ path }) => path)];
    expect(files.reduce((sum, file) => sum + working(join(dir, file)), 0)).toBe(before);
  });
  fc.assert(property, { seed: 4, numRuns: RUNS / 2, endOnFailure: true });
});

test('a write that stops at any point loses nothing, and the next run finishes it', () => {
  const make = skillMaker();
  const visible = (dir) => Object.entries(filesUnder(dir)).filter(([path]) => !path.startsWith('.'));
  const property = fc.property(tidyBodies, budgets, fc.nat(30), (body, budget, writes) => {
    const [stopped, finished] = [make(skill('s', body)), make(skill('s', body))];
    disk.writesLeft = writes;
    try {
      split(stopped, budget);
    } catch (error) {
      expect(error.message).toContain('killed');
    }
    disk.writesLeft = Number.POSITIVE_INFINITY;
    expect(joinSkill(stopped).text).toBe(skill('s', body));
    for (const dir of [stopped, finished]) split(dir, budget);
    expect(visible(stopped)).toEqual(visible(finished));
  });
  fc.assert(property, { seed: 5, numRuns: RUNS / 2, endOnFailure: true });
});

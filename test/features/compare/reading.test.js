import fc from 'fast-check';
import { expect, test } from 'vitest';
import { parseRuns, readRuns } from '../../../src/features/compare/runs.ts';
import { scratch } from '../../support/scratch.js';

const CLEAN = [
  { arm: 'none', task: 'café', metrics: { wall_s: 52.8, cost: 0.173, tokens: 342_000, score: 1 } },
  { arm: 'skill', task: 'café', metrics: { wall_s: 1035.3, cost: 1.171, tokens: 196_000, score: 0.75 } },
];
const HEADER = 'arm,task,wall_s,cost,tokens,score';
const CSV = `${HEADER}\nnone,café,52.8,0.173,342000,4/4\nskill,café,1035.3,1.171,196000,3/4\n`;
const JSONL = CLEAN.map(({ metrics, ...names }) => JSON.stringify({ ...names, rep: '1', tools: ['a'], ...metrics }));

test.each(
  Object.entries({
    'plain CSV': CSV,
    'JSON Lines': JSONL.join('\r\n'),
    "Python's NaN": JSONL.map((line) => line.replace('{', '{"idle": NaN, ')).join('\n'),
    'a unit after the score': CSV.replace('score', 'Score (share)'),
    'a JSON array': `[\n${JSONL.join(',\n')},\n]`,
    'semicolons and decimal commas':
      'arm;task;wall_s;cost;tokens;score\rnone;café;52,8;0,173 €;342.000;4/4\rskill;café;1.035,3;1,171 €;196.000;75 %',
    'a title, blank rows and other letter case':
      'Results; May, 2026\n\n Arm ,TASK,Wall S,Cost,Tokens,Score\nnone,café,52.8,$0.173,"342,000",pass\n,,,,,\nskill,CAFÉ,"1,035.3",$1.171,"196,000",0.75',
    'tabs and a repeated header': CSV.replace('\nskill', `\n${HEADER}\nskill`).replaceAll(',', '\t'),
    'one unit in every cell': CSV.replace('52.8', '52.8 s').replace('1035.3', '1035.3s'),
    'UTF-16 from a spreadsheet': Buffer.from(`\uFEFFsep=,\r\n${CSV}`, 'utf16le'),
  }),
)('%s reads like a clean file', (_, content) => {
  expect(readRuns(scratch().write('runs', content))).toEqual({ runs: CLEAN, skippedLines: [], textColumns: [] });
});

test.for([
  [CSV, 2],
  [JSONL.join('\n'), 1],
])('a file in a code page is refused with its line (%#)', ([text, line]) => {
  const path = scratch().write('runs', Buffer.from(text, 'latin1'));
  expect(() => readRuns(path)).toThrow(
    `runs:${line}: holds bytes that are neither UTF-8 nor UTF-16. Save it as UTF-8.`,
  );
});

test('a line that is torn within a character is skipped', () => {
  const torn = Buffer.from(`${JSONL.join('\n')}\n{"arm":"é`).subarray(0, -1);
  expect(readRuns(scratch().write('runs', torn))).toMatchObject({ runs: CLEAN, skippedLines: [3] });
});

test('torn lines and lines without an arm are counted and skipped', () => {
  expect(parseRuns(`${JSONL[0]}\n{"note":1}\n\n${JSONL[1]}\n{"arm":"no`, 'f')).toMatchObject({
    runs: CLEAN,
    skippedLines: [2, 5],
  });
  expect(parseRuns(`${CSV}Total,,1088.1,,,\nskill,café,10`, 'f')).toMatchObject({ runs: CLEAN, skippedLines: [4, 5] });
});

test('tokens are summed from their parts, and an empty cell is no zero', () => {
  const { runs } = parseRuns('arm,task,rep,in,cache_w,cache_r,out,cost\na,t,1,1,20,300,4000,n/a\na,t,2,1,,,2,3\n', 'f');
  expect(runs.map(({ metrics }) => [metrics.tokens, metrics.cost, metrics.rep])).toEqual([
    [4321, undefined, undefined],
    [undefined, 3, undefined],
  ]);
});

test.each([
  ['', 'f: is empty'],
  ['name,task\na,b\n', 'no header line with the columns `arm` and `task`'],
  ['arm,task,note\na,b,fine\n', 'no column of numbers'],
  ['arm,task,cost,Cost\na,b,1,2\n', 'f:1: has two columns named "cost"'],
  ['Title\narm,task,cost\na,"b\nb",1\na,b,0,17\n', 'f:5: has 4 cells, but the header has 3'],
  ['arm;task;cost\na;b;1,234\n', 'f:2: cost is "1,234", which could be 1234 or 1.234'],
  ['arm,task,score\na,b,14-Dec\n', 'f:2: score is "14-Dec", which is no number'],
  ['arm,task,score\na,b,1/0\n', 'which is no number'],
  ['arm,task,cost\na,b,1\na,b,2\na,b,#DIV/0!\n', 'f:4: cost is "#DIV/0!"'],
  ['arm,task,cost\na,"b,1\na,b,2\n', 'f:2: a quote is not closed'],
])('%j is refused with its cause', (text, message) => {
  expect(() => parseRuns(text, 'f')).toThrow(message);
});

test('numbers survive English and German spelling', () => {
  const amounts = fc.array(
    fc.integer({ min: -1e9, max: 1e9 }).map((cents) => cents / 100),
    { minLength: 1 },
  );
  const property = fc.property(amounts, fc.constantFrom('en-US', 'de-DE'), (costs, locale) => {
    const { format } = new Intl.NumberFormat(locale, { minimumFractionDigits: 2 });
    const text = `arm;task;cost\n${costs.map((cost) => `a;t;${format(cost)}\n`).join('')}`;
    expect(parseRuns(text, 'f').runs.map(({ metrics }) => metrics.cost)).toEqual(costs);
  });
  fc.assert(property, { seed: 7 });
});

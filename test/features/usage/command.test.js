import { existsSync } from 'node:fs';
import { join } from 'node:path';
import Papa from 'papaparse';
import { expect, test } from 'vitest';
import { toCsv } from '../../../src/render/csv.ts';
import { ROOT, scratch } from '../../support/scratch.js';
import { jsonLines, logged, WRITERS } from './transcripts.js';

const MEMORY = {
  command: process.execPath,
  args: [join(ROOT, 'node_modules/@modelcontextprotocol/server-memory/dist/index.js')],
};
const call = (id, server, tool) => ({ id, usage: { input: 100, output: 5 }, calls: [{ id, server, tool }] });

test("it reads the config's own log, and judges its server's tools", async () => {
  const { write, tare, path } = scratch();
  write('tare.yaml', { servers: { memory: { ...MEMORY, env: { MEMORY_FILE_PATH: path('graph') } } } });
  await tare(['call', 'memory.read_graph', '--trust']);
  await tare(['call', 'memory.search_nodes', '{}', '--trust']);
  const { code, stdout } = await tare(['usage', '--trust']);
  expect(code).toBe(0);
  expect(stdout).toMatch(/memory\.search_nodes +1 +1 +1 /);
  expect(stdout).toMatch(/memory\.create_entities +\d+ +\d+ +0 +keep /);
});

test('an untrusted config starts nothing and fills in no variable', async () => {
  const { write, tare, path } = scratch();
  write('tare.yaml', {
    log: '${LOG}',
    servers: { s: { command: process.execPath, args: ['-e', 'fs.writeFileSync("ran", "")'] } },
  });
  const env = { LOG: write('calls.jsonl', jsonLines([logged(0, 's.t')])) };
  const { code, stdout, stderr } = await tare(['usage', '--suggest'], { env });
  expect([code, existsSync(path('ran'))]).toEqual([0, false]);
  expect(stderr + stdout).toMatch(/not trusted yet.*No usage was found/s);
});

test("the user's own config is read where a project has none", async () => {
  const { write, json } = scratch();
  write('~/.config/tare/tare.yaml', { log: 'calls.jsonl' });
  write('~/.config/tare/calls.jsonl', jsonLines([logged(0, 's.t')]));
  expect((await json(['usage'])).tools).toMatchObject([{ id: 's.t', calls: 1 }]);
});

test('audit shows the table where there is usage, for tools and skills', async () => {
  const world = scratch();
  world.write('~/.config/opencode/opencode.json', {
    mcp: { memory: { type: 'local', command: [MEMORY.command, ...MEMORY.args] } },
  });
  world.write('.opencode/skills/tidy/SKILL.md', '---\nname: tidy\ndescription: Tidies.\n---\nTidy.\n');
  expect((await world.json(['audit'])).usage).toEqual([]);
  WRITERS.opencode(world, [call('a', 'memory', 'read_graph')]);
  const { stdout } = await world.tare(['audit', '--detail']);
  expect(stdout).toMatch(/memory\.read_graph +\d+ +\d+ +1 +keep +hot/);
  expect(stdout).toMatch(/skill tidy +\d+ +\d+ +0 +keep +too little history/);
  expect(stdout).toContain('too little history');
});

test('an unpriced model shows no dollars, and a prompt shows no secret or escape code', async () => {
  const world = scratch();
  const prompt = '=cmd|\x1b[2J use sk-ant-0123456789abcdefghijklmnop';
  WRITERS['claude-code'](world, [{ prompt }, { ...call('a', 'db', 'get'), model: 'acme-next-9' }]);
  const { stdout } = await world.tare(['usage', '--by', 'task']);
  expect(stdout).toMatch(/=cmd\|\uFFFD\[2J use \*\*\* .* unpriced/);
  const [row] = Papa.parse((await world.tare(['usage', '--by', 'task', '--csv'])).stdout, { header: true }).data;
  expect(row).toMatchObject({
    task: 'claude-code/s1#1',
    label: "'=cmd|\uFFFD[2J use ***",
    input: '100',
    cost: '',
    unpriced: 'acme-next-9',
  });
});

test('shares are of the dollars, unless most of the work has no price', async () => {
  const turn = (id, model, usage) => [{ prompt: 'Go' }, { id, model, usage }];
  const outputShareWith = async (unpricedInput) => {
    const world = scratch();
    WRITERS['claude-code'](world, turn('a', 'claude-opus-4-6', { input: 10_000, output: 2000 }), { session: 'a' });
    WRITERS['claude-code'](world, turn('b', 'claude-haiku-4-5', { input: 50_000, output: 0 }), { session: 'b' });
    WRITERS['claude-code'](world, turn('c', 'acme-next-9', { input: unpricedInput, output: 0 }), { session: 'c' });
    const text = (await world.tare(['usage'])).stdout;
    return [
      /output, as it is written .*?([\d.]+)%/.exec(text)[1],
      /Shares .*?(?=\. )/.exec(text.replace(/\s+/g, ' '))[0],
    ];
  };
  // The output cost $0.05 of $0.15.
  expect(await outputShareWith(30_000)).toEqual([
    '33.3',
    'Shares are of the dollars, which leave out 30.0% of the weighted tokens',
  ]);
  expect(await outputShareWith(130_000)).toEqual(['5.0', expect.stringContaining('Shares go by tokens')]);
});

test('where most of the work has no price, it still gives the dearest command, and no what-if of $0.00', async () => {
  const world = scratch();
  const steps = (model, command, size) =>
    [0, 1, 2].map((i) => ({
      id: `${model}-${i}`,
      model,
      usage: { input: (i + 1) * size },
      calls: [{ id: `${command}-${i}`, tool: 'Bash', args: { command }, result: 'x'.repeat(3 * size) }],
    }));
  WRITERS['claude-code'](world, steps('claude-haiku-4-5', 'ls', 100), { session: 'a' });
  WRITERS['claude-code'](world, steps('acme-next-9', 'make', 20_000), { session: 'b' });
  const text = (await world.tare(['usage', '--what-if'])).stdout.replace(/\s+/g, ' ');
  expect(text).toContain('The dearest command is make');
  expect(text).toMatch(/2,000 tokens unpriced -?[\d.]+% unpriced /);
  expect((await world.json(['usage'])).dearest.commands.map(({ name }) => name)).toEqual(['make', 'ls']);
});

test('no cell starts a formula, whichever delimiter a spreadsheet splits at', () => {
  const csv = toCsv([['=1+1', '+1', '-1', '@SUM(A1)', ' =1', '\t=1', '＝1', 'a;=1', 'a;"=1', 'a\n=1', 'a,=1', -5]]);
  for (const delimiter of [',', ';', '\t']) {
    const cells = Papa.parse(csv, { delimiter }).data.flat();
    expect(cells.filter((cell) => /^\s*[=+\-@＝]/.test(cell))).toEqual(delimiter === ',' ? ['-5'] : []);
  }
});

test.each([
  [['--log', 'none.jsonl'], 'none.jsonl: no such file'],
  [['--log', '.'], 'is a folder'],
  [['--host', 'cursor'], 'Transcripts can be read for claude-code, codex, opencode, gemini-cli'],
  [['--since', '2026-02-30'], 'Expected a duration'],
  [['--by', 'year'], 'tool, server, skill, session, task, day, model'],
])('%j ends with 2 and says why', async (args, message) => {
  expect(await scratch().tare(['usage', ...args])).toMatchObject({
    code: 2,
    stdout: '',
    stderr: expect.stringContaining(message),
  });
});

test('a log that holds no call says what it should hold', async () => {
  const { write, tare } = scratch();
  const { code, stderr } = await tare(['usage', '--log', write('calls.csv', 'ts,tool\n2026-10-01,s.t\n')]);
  expect([code, stderr]).toEqual([2, expect.stringContaining('calls.csv: holds no call: it must be JSON Lines')]);
});

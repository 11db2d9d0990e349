import fc from 'fast-check';
import { get_encoding } from 'tiktoken';
import { expect, test } from 'vitest';
import { parseJson, stringifyJson } from '../../src/core/json.ts';
import { preview } from '../../src/runtime/results/preview.ts';
import { select } from '../../src/runtime/results/select.ts';
import { textOf } from '../support/client.js';
import { PNG } from '../support/servers/index.js';
import { project } from './setup.js';

const encoding = get_encoding('o200k_base');
const tokens = (text) => encoding.encode_ordinary(text).length;
const LINES = Array.from({ length: 900 }, (_, i) => `line ${i} 🦉 账单\r\n`).join('');
const ROWS = { rows: Array.from({ length: 900 }, (_, id) => ({ id, label: `"row" ${id}` })) };
const PROSE = 'These rows are sorted. '.repeat(150);
const text = (value) => ({ type: 'text', text: value });
const image = { type: 'image', data: PNG.repeat(500), mimeType: 'image/png' };
const RESULTS = {
  lines: { content: [text(LINES)] },
  both: { content: [text(JSON.stringify(ROWS, null, 2))], structuredContent: ROWS },
  summary: { content: [text('900 rows')], structuredContent: ROWS },
  structured: { content: [], structuredContent: ROWS },
  wrapped: { content: [text(LINES)], structuredContent: { content: LINES } },
  file: {
    content: [text(JSON.stringify(ROWS, null, 2))],
    structuredContent: { content: JSON.stringify(ROWS, null, 2) },
  },
  command: { content: [text(LINES)], structuredContent: { stdout: LINES, exitCode: 3 } },
  prose: { content: [text(PROSE)], structuredContent: ROWS },
  blocks: { content: ROWS.rows.map((row) => text(JSON.stringify(row, null, 2))) },
  documents: {
    content: ROWS.rows.map(({ id, label }) => ({ type: 'resource', resource: { uri: `a://${id}`, text: label } })),
  },
  links: { content: ROWS.rows.map(({ id, label }) => ({ type: 'resource_link', uri: `a://${id}`, name: label })) },
  mixed: {
    content: [image, text(LINES), image, { type: 'resource', resource: { uri: 'a://b', text: LINES } }],
    isError: true,
  },
  picture: { content: [text('a dot'), image] },
};

function withResults(settings) {
  const tools = Object.keys(RESULTS).map((name) => ({ name, inputSchema: { type: 'object' } }));
  return project({ resultBudget: 1000, ...settings }, { tools: [...tools, 'rows', 'echo'], results: RESULTS });
}

async function readAll(tare, args, budget) {
  let [whole, cursor] = ['', undefined];
  do {
    const page = await tare.call('read_result', { ...args, cursor });
    cursor = page._meta?.['tare/cursor'];
    expect([tokens(textOf(page)) <= budget, textOf(page).isWellFormed(), textOf(page).includes(cursor ?? '')]).toEqual([
      true,
      true,
      true,
    ]);
    whole += page.content[0].text;
  } while (cursor !== undefined);
  return whole;
}

test.each([200, 1000])(
  'under a budget of %i both forms fit and give the handle, and the pages add up',
  async (resultBudget) => {
    const tare = await withResults({ resultBudget }).open();
    const pages = {
      lines: LINES,
      wrapped: LINES,
      summary: JSON.stringify(ROWS),
      structured: JSON.stringify(ROWS),
      both: JSON.stringify(ROWS, null, 2),
    };
    for (const [name, whole] of Object.entries(pages)) {
      const result = await tare.call(`p.${name}`);
      const handle = result._meta['tare/handle'];
      expect(result.structuredContent === undefined).toBe(name === 'lines');
      for (const form of [textOf(result), JSON.stringify(result.structuredContent) ?? handle]) {
        expect([name, tokens(form) <= resultBudget, form.includes(handle)]).toEqual([name, true, true]);
      }
      expect(await readAll(tare, { handle }, resultBudget)).toBe(whole);
    }
  },
);

test('a preview shows the shape, and other blocks keep their bytes and their order', async () => {
  const tare = await withResults().open();
  expect(textOf(await tare.call('p.summary'))).toMatch(/^900 rows\n\{"rows":\[\{"id":0,.*900 items in all/);
  expect(textOf(await tare.call('p.lines'))).toMatch(/^line 0 .*900 lines in all.*line 899/s);
  const mixed = await tare.call('p.mixed');
  expect(mixed).toMatchObject({
    isError: true,
    content: [image, { type: 'text' }, image, { resource: { uri: 'a://b' } }],
  });
  expect(await readAll(tare, { handle: mixed._meta['tare/handle'] }, 1000)).toBe(`${LINES}\n${LINES}`);
  expect(await tare.call('p.picture')).toEqual(RESULTS.picture);
  expect(await tare.call('p.lines', {}, { whole: true })).toEqual(RESULTS.lines);
});

test('each form shows the shape of what a server has wrapped, split into blocks or summed up', async () => {
  const tare = await withResults().open();
  const file = await tare.call('p.file');
  expect(file.structuredContent.preview.rows.at(-1)).toBe('… 900 items in all');
  const count = await tare.call('read_result', { handle: file._meta['tare/handle'], query: 'length(rows)' });
  expect(textOf(count)).toBe('900');
  expect(textOf(await tare.call('p.wrapped'))).toMatch(/To grep or page it/);
  expect((await tare.call('p.command')).structuredContent.preview).toEqual({
    stdout: expect.stringMatching(/^line 0 .*line 899/s),
    exitCode: 3,
  });
  expect(textOf(await tare.call('p.blocks'))).toMatch(/^\[\{"id":0,.*900 items in all/);
  const prose = await tare.call('p.prose');
  expect([textOf(prose).startsWith(`${PROSE}\n[`), tokens(textOf(prose)) <= 1000]).toEqual([true, true]);
  expect(prose.structuredContent.preview.rows.at(-1)).toBe('… 900 items in all');
  expect(await readAll(tare, { handle: prose._meta['tare/handle'] }, 1000)).toBe(JSON.stringify(ROWS));
});

test.each([
  ['documents', '[a://7]\n"row" 7\n[a://8]'],
  ['links', '[a://7] "row" 7\n[a://8]'],
])('many %s fit the budget too, and each keeps its address in the pages', async (name, part) => {
  const tare = await withResults().open();
  const { content, _meta } = await tare.call(`p.${name}`);
  expect(content).toHaveLength(1);
  expect(await readAll(tare, { handle: _meta['tare/handle'] }, 1000)).toContain(part);
});

test('a page of padding is no longer than a host takes', async () => {
  const tare = await withResults({ resultBudget: '4k' }).open();
  const { _meta } = await tare.call('p.echo', { text: `${' '.repeat(500)}🦉`, times: 3000 });
  const page = textOf(await tare.call('read_result', { handle: _meta['tare/handle'] }));
  expect([page.length > 30_000, page.length < 40_000]).toEqual([true, true]);
});

test('a result with more bytes than the budget but fewer tokens passes whole', async () => {
  const tare = await withResults().open();
  expect(textOf(await tare.call('p.echo', { text: ' something', times: 1000 }))).toHaveLength(10_000);
  expect((await tare.call('p.echo', { text: ' something', times: 1001 }))._meta).toHaveProperty('tare/handle');
});

test('a handle is its caller’s, survives a restart, serves programs, and gives way to newer results', async () => {
  const world = withResults({ retention: { resultsSize: '100KB' } });
  const first = await world.open();
  const handle = (await first.call('p.summary'))._meta['tare/handle'];
  await first.close();
  const tare = await world.open();
  const labels = await readAll(tare, { handle, query: 'rows[].label' }, 1000);
  expect(JSON.parse(labels)).toHaveLength(900);
  expect(textOf(await tare.run(`return (await readResult('${handle}')).rows.length`))).toBe('900');
  const stranger = tare.as({ id: 'bob' });
  for (const result of [
    await stranger.call('read_result', { handle }),
    await stranger.run(`await readResult('${handle}')`),
  ]) {
    expect(textOf(result)).toMatch(/No stored result has this handle/);
  }
  await tare.call('p.rows', { count: 3000 });
  expect((await tare.call('read_result', { handle })).isError).toBe(true);
});

test('a pattern that runs away is stopped while other calls are answered', async () => {
  const tare = await withResults().open();
  const handle = (await tare.call('p.echo', { text: `${'a'.repeat(80)}!\n`, times: 500 }))._meta['tare/handle'];
  const runaway = tare.call('read_result', { handle, grep: '^(a+)+$' });
  expect(await Promise.race([runaway, tare.call('p.echo', { text: 'hi' })]).then(textOf)).toBe('hi');
  expect(textOf(await runaway)).toMatch(/was stopped: it took over 5s/);
  expect(textOf(await tare.call('read_result', { handle, cursor: '9999999' }))).toMatch(/cursor is not one/);
});

test.each([
  [{ text: 'One\r\ntwo\r\nONE', grep: 'one' }, '1: One\n3: ONE'],
  [{ text: 'f(x\nf(y)', grep: 'f(' }, '1: f(x\n2: f(y)'],
  [{ text: 'a[0]\nb', grep: 'a[0]' }, '1: a[0]'],
  [{ text: `${'x'.repeat(900)}needle`, grep: 'needle' }, `1 (cursor 800): …${'x'.repeat(100)}needle…`],
  [{ text: '[{"a":1}]', data: '{"content":"[]"}', query: '[0].a' }, '1'],
  [
    { text: '[{"id":8123456789012345679},{"id":8123456789012345678}]', query: '[?id==`8123456789012345678`].id' },
    '[8123456789012345678]',
  ],
  [{ text: '[1,2]', data: '{"content":"[1,2]"}', query: 'length(@)' }, '2'],
  [{ text: '[1,2]', data: '{"result":[1,2]}', query: 'length(result)' }, '2'],
  [{ text: '[1,2]', data: '{"result":[1,2]}', query: '{first: result[0]}' }, '{"first":1}'],
  [{ text: '{"a":[1,2]}', data: '{"b":1,"c":2}', query: 'sum(a)' }, '3'],
  [{ text: 'two rows', data: '{"rows":[1,2]}', query: 'keys(@)' }, '["rows"]'],
  [{ text: '\ufeff{"a":1}\r\n', query: 'a' }, '1'],
  [{ text: '{"a":1}\r\n\r\n{"a":2}\r\n', query: '[].a' }, '[1,2]'],
  [{ text: '[info] up\n[warn] down', query: '[0]' }, expect.stringMatching(/not JSON/)],
  [{ text: 'plain', data: '{"content":"plain"}', query: 'length(@)' }, expect.stringMatching(/not JSON/)],
  [{ text: 'plain', query: 'a' }, expect.stringMatching(/not JSON/)],
  [{ text: '{}', query: 'a[' }, expect.stringMatching(/not valid JMESPath/)],
])('grep and query: %j', (selection, expected) => {
  expect(Object.values(select(selection))).toEqual([expected]);
});

test('a query compares, sorts and prints 64-bit integers by their own digits', () => {
  const near = fc.tuple(fc.constantFrom(0n, 2n ** 53n, 2n ** 63n, -(2n ** 63n)), fc.bigInt(-3000n, 3000n));
  const id = near.map(([base, offset]) => base + offset);
  fc.assert(
    fc.property(fc.array(id, { minLength: 1 }), id, (ids, bound) => {
      const ask = (query) => select({ text: `[${ids.map((each) => `{"id":${each}}`)}]`, query }).text;
      const sorted = ids.toSorted((a, b) => Number(a - b));
      expect(ask(`[?id > \`${bound}\`].id`)).toBe(`[${ids.filter((each) => each > bound)}]`);
      expect(ask('sort_by(@, &id)[].id')).toBe(`[${sorted}]`);
      expect(ask('max([].id)')).toBe(`${sorted.at(-1)}`);
      expect(ask(`[?to_string(id) == '${ids[0]}'].id`)).toBe(`[${ids.filter((each) => each === ids[0])}]`);
    }),
    { seed: 3, numRuns: 200 },
  );
  const prices = '[0.1,0.10000000000000001,7.00000000000000000001]';
  expect(select({ text: prices, query: '[?@ < `5`]' }).text).toBe('[0.1,0.10000000000000001]');
});

test('a preview is well formed and within its bytes, whatever the result', () => {
  const results = fc.oneof(
    fc.json({ stringUnit: 'binary' }).map((json) => [json, parseJson(json)]),
    fc.string({ unit: 'binary', maxLength: 2000, size: 'max' }).map((any) => [any]),
  );
  fc.assert(
    fc.property(results, fc.integer({ min: 50, max: 900 }), ([whole, value], bytes) => {
      const shown = preview(whole, value, bytes);
      expect([shown.isWellFormed(), Buffer.byteLength(shown) <= bytes]).toEqual([true, true]);
    }),
    { seed: 3, numRuns: 400 },
  );
  expect(preview('', parseJson('[8123456789012345679]'), 100)).toBe(stringifyJson(parseJson('[8123456789012345679]')));
});

import { setTimeout as sleep } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { parseJson, stringifyJson } from '../../src/core/json.ts';
import { runProgram } from '../../src/sandbox/run-program.ts';

const echo = async ({ target, args }) => (target === 'p.fail' ? { error: 'no such ledger' } : { value: args });
const run = (code, more) => runProgram({ code, answer: echo, ...more });

test.each([
  ['return 7', 7],
  ['(async () => 7)()', 7],
  ['async () => { return 7 }', 7],
  ['async function main(): Promise<number> { return 7 }\nmain()', 7],
  ['```ts\nconst n: number = 7\nn\n```', 7],
  ['enum E { A = 7 }\ninterface I { a: number }\nreturn E.A', 7],
  ['const tools = 3, console = 2, csv = 1, mark = 1; return tools + console + csv + mark', 7],
  ['return { m: new Map([["a", 1]]), s: new Set([2]) }', { m: { a: 1 }, s: [2] }],
  ['return Object.groupBy([1, 2, 3], (n) => (n % 2 ? "odd" : "even"))', { odd: [1, 3], even: [2] }],
  ['return await tools["my-server"]["my-tool"]({ a: 1 })', { a: 1 }],
  ['return await tools.p.t()', {}],
  [
    'try { await tools.p.fail() } catch (error) { return [error instanceof Error, error.message] }',
    [true, 'no such ledger'],
  ],
  [
    'return csv.parse("\\ufeffa; b\\r\\n1;\\"x;y\\"\\r\\n2;z\\r\\n;\\r\\n")',
    [
      { a: '1', b: 'x;y' },
      { a: '2', b: 'z' },
    ],
  ],
  ['return csv.stringify([{ a: "x,y" }])', 'a\r\n"x,y"'],
  [
    'return [typeof process, typeof require, typeof fetch, typeof WebAssembly].join()',
    'undefined,undefined,undefined,undefined',
  ],
  ['const n = 1', undefined],
])('%s', async (code, value) => {
  expect(await run(code)).toEqual({ status: 'done', value, console: [] });
});

test.each([
  ['type T = {\n  a: 1\n}\nthrow new Error("boom")', /boom/, 4],
  ['\nconst f = () => {\n  null.x\n}\nf()', /TypeError/, 3],
  ['await tools.p.t()\n\nawait tools.p.fail()\nreturn 1', /no such ledger/, 3],
  ['csv.parse("a")\ncsv.parse({})', /takes text/, 2],
  ['const a = 1\nconst b = ;', /SyntaxError/, 2],
  ['}}); host.write("out"); (async () => {{', /SyntaxError/, 1],
])('%s fails on its line', async (code, message, line) => {
  expect((await run(code)).error).toEqual({ message: expect.stringMatching(message), line });
});

test.each([
  ['for (;;) {}', /within its 2s/],
  ['/^(a+)+$/.test("a".repeat(60) + "!")', /within its 2s/],
  ['await new Promise(() => {})', /nothing can settle/],
  ['for (;;) await null', /within its 2s/],
  ['const f = () => f() + 1; return f()', /stack/i],
  ['return await import("node:fs")', /./],
])('%s is stopped, and its console output is kept', async (code, message) => {
  const timeoutMs = message.source.includes('2s') ? 2000 : undefined;
  const { error, console } = await run(`console.log("so far", { n: 1 });\n${code}`, { timeoutMs });
  expect([error.message, console]).toEqual([expect.stringMatching(message), ['so far {"n":1}']]);
});

test('memory, calls and console output have limits', async () => {
  expect((await run('const a = []; for (;;) a.push(new Uint8Array(16e6).fill(1))')).error.message).toMatch(/128 MB/);
  for (const code of [
    'const a = []; for (;;) a.push({ a: [1] })',
    'const a = []; for (;;) a.push("x".repeat(1e6) + a.length)',
  ]) {
    expect((await run(code)).error.message).toMatch(/128 MB/);
  }
  expect((await run('for (;;) await tools.p.t()', { timeoutMs: 100_000 })).error.message).toMatch(/5000 calls/);
  const { console } = await run('for (let i = 0; i < 1e4; i++) console.log(i)');
  expect([console.length, console.at(-1)]).toEqual([201, expect.stringMatching(/no more console output/)]);
});

test('64-bit integers keep their digits in, through and out', async () => {
  const answer = async ({ target, args }) => ({
    value: target === 'p.id' ? parseJson('{"id":8123456789012345679}') : stringifyJson(args),
  });
  const { value } = await run('const { id } = await tools.p.id(); return [id + 1n, await tools.p.t({ id })]', {
    answer,
  });
  expect(stringifyJson(value)).toBe('[8123456789012345680,"{\\"id\\":8123456789012345679}"]');
});

test('calls that were not awaited still finish', async () => {
  const done = [];
  const answer = async ({ args }) => ({ value: done.push(await sleep(args.ms, args.ms)) });
  const { value } = await run('return await Promise.race([tools.p.t({ ms: 1 }), tools.p.t({ ms: 200 })])', { answer });
  expect([value, done]).toEqual([1, [1, 200]]);
});

test('a suspended program resumes from plain JSON, as often as needed, and repeats no request', async () => {
  const asked = [];
  let open = false;
  const answer = async ({ target }) => {
    if (target === 'p.gate' && !open) return { suspend: true };
    asked.push(await sleep(50, target));
    return { value: target };
  };
  const code =
    'console.log("a"); await tools.p.first(); const all = await Promise.all([tools.p.beside(), tools.p.gate()]); console.log("b"); return all';
  const resumed = ({ suspension }) => run(code, { answer, resume: JSON.parse(JSON.stringify(suspension)) });
  const twice = await resumed(await run(code, { answer }));
  open = true;
  expect(await resumed(twice)).toEqual({ status: 'done', value: ['p.beside', 'p.gate'], console: ['a', 'b'] });
  expect(asked).toEqual(['p.first', 'p.beside', 'p.gate']);
});

test('a resumed program sees the clock and the random numbers that it saw before', async () => {
  const seen = [];
  const answer = async ({ args }) => (seen.push(args) === 2 ? { suspend: true } : { value: await sleep(20, 1) });
  const code = 'await tools.p.a({ r: Math.random() }); await tools.p.b({ r: Math.random(), at: new Date() })';
  const { suspension } = await run(code, { answer });
  expect((await run(code, { answer, resume: suspension })).status).toBe('done');
  expect([seen.length, seen[2]]).toEqual([3, seen[1]]);
  const { error } = await run('await tools.p.other(); await tools.p.b()', { answer, resume: suspension });
  expect([error.message, seen.length]).toEqual([expect.stringMatching(/another way/), 3]);
});

test('a program can take in and work through 20 MB', async () => {
  const rows = Array.from({ length: 300_000 }, (_, id) => ({ id, label: `row-${id}-${'x'.repeat(35)}` }));
  const answer = async () => ({ value: { rows } });
  const { value } = await run('return (await tools.p.t()).rows.filter(({ id }) => id % 2).length', {
    answer,
    timeoutMs: 100_000,
  });
  expect(value).toBe(150_000);
});

test('a wait for a person does not count', async () => {
  const answer = async (_, { pauseFor }) => ({ value: await pauseFor(sleep(3500, 'yes')) });
  expect((await run('return await tools.p.ask()', { answer, timeoutMs: 3000 })).value).toBe('yes');
});

test('more programs than may run at once wait their turn', async () => {
  const ends = await Promise.all(Array.from({ length: 12 }, (_, i) => run(`return ${i}`)));
  expect(ends.map(({ value }) => value)).toEqual([...Array(12).keys()]);
});

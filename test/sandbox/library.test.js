import { expect, test } from 'vitest';
import { runProgram } from '../../src/sandbox/run-program.ts';

const run = (code, more) => runProgram({ code, answer: async ({ args }) => ({ value: args }), ...more });

const AS_IN_NODE = [
  '(1234567.891).toLocaleString("en-US", { maximumFractionDigits: 2 })',
  '(8123456789012345679n).toLocaleString("de-DE")',
  'new Intl.NumberFormat("en-US", { style: "currency", currency: "USD" }).format(-12.5)',
  'new Date(1772355600000).toLocaleDateString("en-GB", { month: "long", day: "numeric", timeZone: "Asia/Tokyo" })',
  'new Date(1772355600000).toLocaleString("en-US", { timeZone: "America/New_York" })',
  'Intl.DateTimeFormat("en-US", { timeStyle: "short", timeZone: "UTC" }).format(new Date(0))',
  'new Date(NaN).toLocaleDateString("en-US")',
  '["b", "é", "C", "a10", "a2"].sort((a, b) => a.localeCompare(b, "en", { numeric: true }))',
  '["z", "ä", "a"].sort(new Intl.Collator("sv").compare)',
  'Buffer.from("5YCJ5bqr\\nIPCfk6Y=", "base64").toString("utf-8")',
  '[Buffer.from("倉庫 📦\\0").toString("base64"), Buffer.from([0, 255]).toString("hex"), Buffer.byteLength("倉")]',
  '[btoa("a\\xff"), atob("Yf8=")]',
  'new TextDecoder().decode(Uint8Array.from(atob("5YCJ5bqr"), (c) => c.charCodeAt(0)))',
  '[...new TextEncoder().encode("é")]',
  '((u) => [u.hostname, u.pathname, u.searchParams.get("q"), u.searchParams.get("no")])(new URL("../b?q=a+b", "https://Example.com/x/y/z"))',
  '((u) => (u.searchParams.set("p", 2), (u.hash = "top"), [`${u}`, u]))(new URL("https://example.com/?p=1&q=%26"))',
  '[String(new URLSearchParams({ a: "x y", n: 1 })), Object.fromEntries(new URLSearchParams("?a=1&b=2"))]',
  '(() => { try { new URL("nope") } catch (error) { return error instanceof TypeError } })()',
  '((a, b = structuredClone(a)) => (a.list.push(2), [b, b.at instanceof Date, b.map.get("k")]))({ list: [1], at: new Date(0), map: new Map([["k", 1]]) }).slice(1)',
];

test('what the engine lacks gives what Node gives', async () => {
  const code = `return [${AS_IN_NODE.join(',\n')}]`;
  expect(await run(code)).toMatchObject({ value: JSON.parse(JSON.stringify(new Function(code)())) });
});

test('CSV takes a delimiter line, and loses no row, column or sign in silence', async () => {
  const { value } = await run(String.raw`return [
    csv.parse('\ufeffsep=;\r\na;b\r\n1,5;2\n3;4\r\n'),
    csv.stringify([{ a: '-5', b: '=1+1' }, { a: '-5+cmd', c: 2 }]),
    await (async () => csv.parse('a,b\n1,"x\n2,3'))().catch(String),
  ]`);
  expect(value).toEqual([
    [
      { a: '1,5', b: '2' },
      { a: '3', b: '4' },
    ],
    'a,b,c\r\n-5,"\'=1+1",\r\n"\'-5+cmd",,2',
    expect.stringMatching(/row 2 is never closed/),
  ]);
});

const SLEEP = 'const sleep = (ms) => new Promise((done) => setTimeout(done, ms));';

test.each([
  ['const start = Date.now(); await sleep(50); return Date.now() - start >= 49', true, []],
  [
    'clearTimeout(setTimeout(() => console.log("no"), 1e6)); setTimeout(console.log, 1, "yes"); return',
    undefined,
    ['yes'],
  ],
  ['return await Promise.race([tools.p.t({ n: 1 }), sleep(1e12)])', { n: 1 }, [expect.stringMatching(/was dropped/)]],
])('a timer: %s', async (code, value, console) => {
  expect(await run(SLEEP + code)).toEqual({ status: 'done', value, console });
});

test('a resumed program does not sleep again', async () => {
  const code = `${SLEEP} await sleep(1); return await tools.p.t({ n: 1 })`;
  const { suspension } = await run(code, { answer: async () => ({ suspend: true }) });
  const again = await run(code, { answer: async () => ({ suspend: true }), resume: suspension });
  expect([suspension.answers.length, again.suspension]).toEqual([1, suspension]);
  expect((await run(code, { resume: suspension })).value).toEqual({ n: 1 });
});

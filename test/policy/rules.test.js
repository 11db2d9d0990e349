import { expect, test } from 'vitest';
import { defineConfig, parseConfig } from '../../src/config/load.ts';
import { parseJson } from '../../src/core/json.ts';
import { authorize } from '../../src/policy/access.ts';
import { loadCel } from '../../src/policy/cel.ts';
import { compileRules } from '../../src/policy/rules.ts';

const caller = { id: 'ann', role: 'clerk', scopes: new Set(['read']) };
const now = new Date('2026-03-02T09:30:00Z');

async function judge(tools, args, run) {
  const rules = await compileRules(defineConfig({ tools }));
  return rules('p.t').judge({ args, caller, now, run });
}

test.each([
  ['args.n <= 500', { n: 500 }, true],
  ['args.n <= 500', { n: 500.5 }, false],
  ['args.n + 1 == 3 && 10 / args.n == 5 && args.n % 2 == 0', { n: 2 }, true],
  ['args.list[args.i] == "b" && args.n in [1, 2]', { list: ['a', 'b'], i: 1, n: 2 }, true],
  ['args.id.matches("^ORD-[0-9]+$")', { id: 'ORD-12' }, true],
  ['args.id.matches("^(a+)+$")', { id: `${'a'.repeat(60)}!` }, false],
  ['args.items.all(item, item.price > 0)', { items: [{ price: 1 }, { price: 0 }] }, false],
  ['args.name.lowerAscii().startsWith("a")', { name: 'Ann' }, true],
  ['now.getHours("Asia/Shanghai") == 17', {}, true],
  ['now - timestamp(args.at) < duration("24h")', { at: '2026-03-01T09:00:00Z' }, false],
  ['caller.role == "clerk" && "read" in caller.scopes', {}, true],
  ['!has(args.n) || args.n > 1', {}, true],
  ['args.id == 8123456789012345679', parseJson('{"id":8123456789012345679}'), true],
  ['args.id == 8123456789012345679', parseJson('{"id":8123456789012345678}'), false],
  ['run == null && tool == "p.t" // a comment', {}, true],
  ['has(args.a) && has(args.b) && has(args.c) && !has(args.d)', { a: false, b: 0, c: '', d: null }, true],
  ['args.items.map(i, i.price * i.count).sum() <= 0.3', { items: [{ price: 0.1, count: 3 }] }, true],
  ['args.list.sum() <= 500', { list: [499.99, 0.02] }, false],
  ['abs(args.n) < 5', { n: -6 }, false],
  ['matches(args.id, "^A")', { id: 'AB' }, true],
  ['!args.sql.matches(r"(?i)\\bdrop\\b")', { sql: 'SELECT 1;\nDROP t' }, false],
  ['args.to.matches("@example\\.com$")', { to: 'a@exampleXcom' }, false],
  ['now - timestamp(args.at) < duration("30d")', { at: '2026-02-01' }, true],
  ['now - timestamp(args.at) < duration("30d")', { at: '2026-01-31' }, false],
  ['duration("1.5d12h") == duration("48h")', {}, true],
  ['timestamp(args.at) == now && timestamp(1772443800) == now', { at: 1772443800 }, true],
  ['timestamp(args.at) == now', { at: '2026-03-02 10:30+0100' }, true],
  ['timestamp(args.at) == now', { at: '2026-03-02T04:00:00.000-05:30' }, true],
  ['now.getHours() == 9 && now.getMinutes("+05:45") == 15 && duration("90m").getHours() == 1', {}, true],
])('require: %s with %j is %s', async (require, args, allowed) => {
  const { refusal } = await judge({ 'p.t': { require } }, args);
  expect(refusal?.reason).toEqual(
    allowed ? undefined : expect.stringContaining(`refused by its rule \`require: ${require}\``),
  );
});

test.each([
  [{ require: 'args.missing > 1' }],
  [{ require: 'args.text > 1' }],
  [{ require: 'args.text' }],
  [{ require: 'timestamp(args.text) < now' }],
  [{ require: '[args.text].sum() < 1' }],
  [{ require: 'run.steps.verify.args.order == "A"' }],
  [{ ask: 'args.missing > 1' }],
  [{ once: { per: 'args.missing' } }],
])('a rule that cannot be evaluated refuses: %j', async (settings) => {
  expect((await judge({ 'p.t': settings }, { text: 'x' })).refusal.reason).toMatch(/could not be evaluated/);
});

test.each([
  ['args.n <=', /not valid CEL/],
  ['arg.n < 1', /no variable arg;/],
  ['args.id.match("x")', /no function match; write text\.matches/],
  ['amount < 1', /Did you mean args\.amount\?/],
  ['args.n > 0 and args.s == "a=b"', /Write &&/],
  ['args.s = "this and that"', /Compare with ==/],
  ['args.s == "a #b"', /comment/],
  ['0 < args.n < 9', /do not chain/],
  ['now.hour >= 9', /now\.getHours/],
  ['caller.name == "ann"', /id, role and scopes/],
  ['now.getHours("Europe/Berln") > 8', /time zone.*Europe\/Berln/],
  ['args.s.matches("(?!x)")', /regexp/],
  ['args.s.matches("\\bdrop\\b") == false', /backspace/],
  ['now < timestamp("2026-02-31")', /takes a date/],
  ['now < timestamp("2026-02-01T09:00:00")', /with its zone/],
  ['args.all(k, duration("1 week") > duration("1s"))', /duration/],
])('%s fails at load, with its line', async (source, message) => {
  const config = parseConfig(`tools:\n  p.t:\n    require:\n      - "true"\n      - ${source}\n`, 'tare.yaml');
  await expect(compileRules(config)).rejects.toMatchObject({ line: 5, message: expect.stringMatching(message) });
});

test('a caller with all scopes has each of them', async () => {
  const rules = await compileRules(defineConfig({ tools: { 'p.t': { require: '"admin" in caller.scopes' } } }));
  const refusalFor = (scopes) => rules('p.t').judge({ args: {}, caller: { id: 'a', scopes }, now }).refusal?.rule;
  expect(['all', new Set(['admin']), new Set(['all'])].map(refusalFor)).toEqual([undefined, undefined, 'require']);
});

test("a time's fields in a zone are those of its clocks, at midnight and when they change", async () => {
  const read = (await loadCel()).compile(
    '[now.getFullYear(z), now.getMonth(z) + 1, now.getDate(z), now.getHours(z), now.getMinutes(z), now.getDayOfWeek(z)]',
    ['now', 'z'],
  );
  for (const z of ['UTC', 'America/New_York', 'Europe/Berlin', 'Asia/Kathmandu']) {
    for (const day of ['2026-03-08', '2026-03-29', '2026-12-31']) {
      for (let hour = 0; hour < 30; hour++) {
        const at = new Date(Date.parse(day) + (hour + 0.5) * 3_600_000);
        const clock = at.toLocaleString('sv-SE', { timeZone: z });
        const weekday = new Date(clock.slice(0, 10)).getUTCDay();
        expect(read({ now: at, z }).value).toEqual([...clock.match(/\d+/g).slice(0, 5).map(Number), weekday]);
      }
    }
  }
});

test('the rules of a glob and of an id add up', async () => {
  const tools = { 'p.*': { require: 'args.n > 0', ask: true }, 'p.t': { require: 'args.n < 9', ask: false } };
  const verdicts = await Promise.all([0, 5, 9].map((n) => judge(tools, { n })));
  expect(verdicts.map(({ refusal, ask }) => refusal?.rule ?? ask)).toEqual(['require', 'ask: true', 'require']);
});

test('a once key follows the value, whatever its spelling, and keeps every digit', async () => {
  const key = async (json, per) => (await judge({ 'p.t': { once: { per } } }, parseJson(json))).once[0].key;
  expect(await key('{"a":1,"b":2}')).toBe(await key('{"b":2.0,"a":1}'));
  expect(await key('{"a":1,"b":2}', 'args.a')).toBe(await key('{"a":1,"b":3}', 'args.a'));
  expect(await key('{"a":8123456789012345679}', 'args.a')).not.toBe(await key('{"a":8123456789012345678}', 'args.a'));
});

test('a refusal by role names the role that has the tool, and scopes bind too', () => {
  const config = defineConfig({ roles: { clerk: ['p.*', '!p.refund'], boss: { onDemand: ['p.refund'] } } });
  expect(authorize(config, caller, { id: 'p.refund', scope: 'read' }).reason).toMatch(/belongs to the role "boss"/);
  expect(authorize(config, caller, { id: 'p.note', scope: 'write' }).rule).toBe('scope');
  expect(authorize(config, caller, { id: 'p.list', scope: 'read' })).toBeUndefined();
  expect(authorize(config, { ...caller, role: 'constructor' }, { id: 'p.list', scope: 'read' }).rule).toBe('role');
});

import { Readable } from 'node:stream';
import { runInNewContext } from 'node:vm';
import Ajv from 'ajv/dist/2020.js';
import fc from 'fast-check';
import { Response as OtherResponse } from 'undici';
import { expect, test } from 'vitest';
import { jsonValueOf } from '../../src/api/own-tools/json-value.ts';
import { anthropicAdapter, openConversation } from '../../src/index.ts';
import { callerMemories } from '../../src/runtime/caller-memory.ts';
import { textOf } from '../support/client.js';
import { scratch } from '../support/scratch.js';
import { PNG } from '../support/servers/index.js';
import { open, ownTool } from './open.js';

const resultOf = async (execute, more) =>
  (await open({ tools: { shop: { it: ownTool(execute, more) } } })).call('shop.it');

class Account {
  #sum = 7;
  get sum() {
    return this.#sum;
  }
}

class Cursor {
  async *[Symbol.asyncIterator]() {
    yield* [{ n: 1 }, { n: 2 }];
  }
}

function loop() {
  const node = { name: 'a' };
  return Object.assign(node, { next: node });
}

test.for([
  ['a Map', () => new Map([['plums', new Set([1, 2])]]), '{"plums":[1,2]}'],
  ['a Map with other keys', () => new Map([[1, 'a']]), '[[1,"a"]]'],
  ['an iterator', () => new Map([['a', 1]]).keys(), '["a"]'],
  [
    'an inner error',
    () => ({ failed: [new TypeError('no jar')] }),
    '{"failed":[{"name":"TypeError","message":"no jar"}]}',
  ],
  ['a Response', () => Response.json({ jars: 2 }), '{"jars":2}'],
  ['an inner Response', () => [new Response('gone', { status: 404 })], '[{"status":404,"body":"gone"}]'],
  ['an empty Response', () => new Response(null, { status: 204 }), 'HTTP 204'],
  ['a Blob', () => new Blob(['plums']), 'plums'],
  ['a Buffer', () => Buffer.from('plums'), 'plums'],
  ['a web stream', () => ReadableStream.from([Buffer.from('plu'), Buffer.from('ms')]), 'plums'],
  ['a stream of rows', () => Readable.from([{ n: 1 }, { n: 2 }]), '[{"n":1},{"n":2}]'],
  ["a database's cursor", () => new Cursor(), '[{"n":1},{"n":2}]'],
  ["a generator's last value", () => new Cursor()[Symbol.asyncIterator](), '{"n":2}'],
  ['a promise within', () => ({ jars: Promise.resolve(2) }), '{"jars":2}'],
  [
    'headers and a query',
    () => [new Headers({ a: '1' }), new URLSearchParams('b=1&b=2')],
    '[{"a":"1"},[["b","1"],["b","2"]]]',
  ],
  [
    'odd scalars',
    () => [Number.NaN, 2n ** 64n, /a/g, new Date(0)],
    '["NaN",18446744073709551616,"/a/g","1970-01-01T00:00:00.000Z"]',
  ],
  ['private fields', () => new Account(), '{"sum":7}'],
  ["a parent class's private fields", () => new (class extends Account {})(), '{"sum":7}'],
  ['a circle', loop, '{"name":"a","next":"[circular]"}'],
  ['what cannot be read', () => new WeakMap(), '[a WeakMap, whose content cannot be read]'],
  ['an Error', () => new Error('no jar'), 'no jar', true],
  ['a bad Response', () => new Response('no jar', { status: 404 }), 'HTTP 404\nno jar', true],
])('%s reaches the model as what it holds', async ([, execute, text, isError]) => {
  const result = await resultOf(execute);
  expect([textOf(result), result.isError]).toEqual([text, isError]);
});

test('plain JSON passes unchanged', () =>
  fc.assert(
    fc.asyncProperty(
      fc.jsonValue(),
      async (value) => JSON.stringify(await jsonValueOf(value)) === JSON.stringify(value),
    ),
    { seed: 1 },
  ));

test('an image stays an image, from a Response and from a tool of AI SDK 7', async () => {
  const image = [{ type: 'image', data: PNG, mimeType: 'image/png' }];
  const bytes = Buffer.from(PNG, 'base64');
  expect((await resultOf(() => new Response(bytes, { headers: { 'content-type': 'image/png' } }))).content).toEqual(
    image,
  );
  for (const [data, mediaType] of [
    [PNG, 'image/png'],
    [bytes, 'image'],
  ]) {
    const toModelOutput = () => ({
      type: 'content',
      value: [{ type: 'file', mediaType, data: { type: 'data', data } }],
    });
    expect((await resultOf(() => 1, { toModelOutput })).content).toEqual(image);
  }
  const tare = await open({ tools: { shop: { it: ownTool(() => 1, { description: () => 'Made late.' }) } } });
  expect((await tare.list()).tools.at(-1).description).toBe('Made late.');
});

test("a role binds a conversation's tools on each path, and no other conversation has them", async () => {
  const ran = [];
  const warnings = [];
  const config = { code: true, expose: 'search', roles: { clerk: ['shop.look'], boss: ['host.*'] } };
  const tare = await open({
    config,
    tools: { shop: { look: ownTool(() => 'two') } },
    warn: (text) => warnings.push(text),
  });
  const tools = { wipe: ownTool((_, { caller }) => ran.push(caller.role)) };
  const [clerk, boss] = await Promise.all(
    ['clerk', 'boss'].map((role) => openConversation(tare.as({ role }), { tools })),
  );
  for (const conversation of [clerk, boss, await openConversation(tare)]) {
    await conversation.call('wipe', {});
    await conversation.call('call_tool', { name: 'host.wipe', arguments: {} });
    await conversation.call('run_code', { code: 'await tools.host.wipe({})' });
  }
  expect(ran).toEqual(['boss', 'boss', 'boss']);
  expect([clerk, boss].map((each) => each.tools().some(({ name }) => name === 'wipe'))).toEqual([false, true]);
  expect(await clerk.check([{ tool: 'host.wipe' }])).toMatchObject([{ kind: 'deny', rule: 'role' }]);
  expect(warnings).toEqual([expect.stringContaining('the role "clerk" has none')]);
});

test("a conversation's tool with the name of a gateway's is listed with a prefix", async () => {
  const conversation = await openConversation(await open(), { tools: { read_result: ownTool(() => 'mine') } });
  expect(conversation.tools().map(({ name }) => name)).toEqual(['read_result', 'host__read_result']);
  expect(textOf(await conversation.call('host__read_result'))).toBe('mine');
});

test.for(['pay.refnud', 'pay__refund', 'mcp__pay__refund', 'refund', 'Pay.Refund', 'pay__ref*'])(
  'a guard that is misspelt as %s shuts its tool, and no other',
  async (key) => {
    const pay = { refund: ownTool(() => 'ran'), lookup: ownTool(() => 'ran') };
    const tare = await open({ config: { tools: { [key]: { ask: true } } }, tools: { pay }, warn() {} });
    expect(textOf(await tare.call('pay.refund'))).toContain(`${key} under \`tools\` matches no tool`);
    expect(textOf(await tare.call('pay.lookup'))).toBe('ran');
  },
);

test.for(['result.content[0].text = "hidden"', 'result.structuredContent = {}'])(
  'what an `after` command hides in one form of a result does not pass in the other: %s',
  async (edit) => {
    const world = scratch();
    const script = world.write(
      'hide.cjs',
      `const { result } = JSON.parse(require('fs').readFileSync(0)); ${edit}; console.log(JSON.stringify({ result }));`,
    );
    const look = ownTool(() => ({ content: [{ type: 'text', text: 'born 1970' }], structuredContent: { born: 1970 } }));
    const tare = await open(
      { config: { tools: { 'crm.look': { after: [process.execPath, script] } } }, tools: { crm: { look } } },
      world,
    );
    const result = await tare.call('crm.look');
    expect([JSON.stringify(result).includes('1970'), result.isError]).toEqual([false, undefined]);
  },
);

test('bounds and tuples of older drafts are listed as draft 2020-12, and take the same values', async () => {
  const properties = {
    days: { type: 'integer', minimum: 0, exclusiveMinimum: true, maximum: 9, exclusiveMaximum: false },
    pair: { type: 'array', items: [{ type: 'string' }, { $ref: '#/properties/pair/items/0' }], additionalItems: false },
  };
  const inputSchema = { $schema: 'http://json-schema.org/draft-04/schema#', type: 'object', properties };
  const conversation = await openConversation(await open(), {
    tools: { keep: ownTool(() => 'kept', { inputSchema }) },
  });
  const { tools } = await anthropicAdapter(conversation).prepare({ messages: [] });
  const takes = new Ajv({ strict: false }).compile(tools.at(-1).input_schema);
  const values = [{ days: 0 }, { days: 9 }, { pair: ['a', 'b'] }, { pair: ['a', 1] }, { pair: ['a', 'b', 'c'] }];
  expect(values.map((value) => takes(value))).toEqual([false, true, true, false, false]);
});

test('past 1,000 callers only the quietest is forgotten', () => {
  const memoryOf = callerMemories();
  for (let i = 0; i < 1000; i++) memoryOf({ id: `c${i}` }).told.add('shop');
  for (const id of ['c0', 'new']) memoryOf({ id });
  expect(['c0', 'c2', 'c999', 'c1'].map((id) => memoryOf({ id }).told.size)).toEqual([1, 1, 1, 0]);
});

test.for([
  ["another realm's error", runInNewContext('new Error("No jar.")'), 'No jar.'],
  ["another library's response", new OtherResponse('No jar.', { status: 500 }), 'HTTP 500'],
  ['an error that only holds others', new AggregateError([new Error('No jar.')]), 'No jar.'],
])('%s is a failure with its cause', async ([, value, cause]) => {
  const conversation = await openConversation(await open(), { tools: { get: ownTool(() => value) } });
  const { isError, content } = await conversation.call('get', {});
  expect([isError, content[0].text]).toEqual([true, expect.stringContaining(cause)]);
});

test.for([
  [{ code: 7, why: 'locked' }, '{"code":7,"why":"locked"}'],
  [{ message: 'no such row', headers: { key: 'Plum7Jar98' } }, 'no such row'],
  [new Response('try later', { status: 503 }), 'HTTP 503\ntry later'],
  [runInNewContext('new Error("from afar")'), 'from afar'],
])('what a tool throws reaches the model as what it holds: %#', async ([thrown, text]) => {
  const result = await resultOf(() => Promise.reject(thrown));
  expect([textOf(result), result.isError]).toEqual([text, true]);
});

test('`as` keeps the role and scopes that it is not given', async () => {
  const tools = { shop: { wipe: ownTool(() => 'wiped', { effect: 'write' }) } };
  const tare = await open({ config: { roles: { clerk: ['host.*'] } }, tools });
  for (const limit of [{ scopes: ['read'] }, { role: 'clerk' }]) {
    expect(await tare.as(limit).as({ id: 'ann' }).call('shop.wipe')).toMatchObject({ isError: true });
  }
  const widened = tare.as({ scopes: ['read'] }).as({ scopes: ['write'] });
  expect(textOf(await widened.call('shop.wipe'))).toBe('wiped');
});

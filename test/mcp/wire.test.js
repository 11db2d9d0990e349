import fc from 'fast-check';
import { expect, test } from 'vitest';
import { decodeHeaderValue, encodeHeaderValue, headerParams, mirroredHeaders } from '../../src/mcp/wire/headers.ts';
import { lineReader } from '../../src/mcp/wire/lines.ts';
import { readMessage } from '../../src/mcp/wire/messages.ts';

const seeded = { seed: 20260728, numRuns: 300 };

function read(text, sizes, limit) {
  const seen = [];
  const reader = lineReader({ onLine: (line) => seen.push(line), onOversized: (id) => seen.push({ id }) }, limit);
  const bytes = Buffer.from(text);
  for (let at = 0, i = 0; at < bytes.length; ) {
    const size = sizes[i++ % sizes.length];
    reader.push(bytes.subarray(at, at + size));
    at += size;
  }
  reader.end();
  return seen;
}
const chunkSizes = fc.array(fc.integer({ min: 1, max: 900 }), { minLength: 1 });

test('lines are the same however the bytes are cut, with either line end and a BOM', () => {
  const lines = fc.array(fc.string({ unit: 'grapheme' }).map((text) => JSON.stringify({ text })));
  const property = fc.property(lines, chunkSizes, fc.constantFrom('\n', '\r\n', '\n\n'), (sent, sizes, end) => {
    expect(read(`\uFEFF${sent.join(end)}`, sizes)).toEqual(sent);
  });
  fc.assert(property, seeded);
});

test('an oversized line gives its own id, never one from within, and the next line is read', () => {
  const result = { id: 666, rows: [{ id: 667, text: 'x'.repeat(2000) }], last: { a: 1, id: 668 } };
  const orders = fc.shuffledSubarray(['jsonrpc', 'id', 'result'], { minLength: 3 });
  const property = fc.property(orders, fc.oneof(fc.nat(), fc.string()), chunkSizes, (keys, id, sizes) => {
    const line = JSON.stringify(Object.fromEntries(keys.map((key) => [key, { jsonrpc: '2.0', id, result }[key]])));
    expect(read(`${line}\n{}\n`, sizes, 1000)).toEqual([{ id }, '{}']);
  });
  fc.assert(property, seeded);
  expect(read(`${JSON.stringify({ result })}\n`, [64], 1000)).toEqual([{ id: undefined }]);
});

test.each([
  [{ id: 0, method: 'a' }, 'request'],
  [{ method: 'a', params: null }, 'notification'],
  [{ id: 'x', result: {}, error: null }, 'result'],
  [{ id: null, error: { code: 1, message: '' } }, 'error'],
  [{ id: null, method: 'a' }, 'invalid'],
  [{ id: 1, method: 'a', params: [] }, 'invalid'],
  [{ id: 1, result: 7 }, 'invalid'],
  [{ jsonrpc: '1.0', id: 1, method: 'a' }, 'invalid'],
])('%j is of the kind %s', (message, kind) => {
  expect(readMessage({ jsonrpc: '2.0', ...message }).kind).toBe(kind);
});

test('any text survives a header, as printable ASCII', () => {
  const texts = fc.oneof(fc.string({ unit: 'binary' }), fc.string(), fc.constant('=?base64?literal?='));
  const property = fc.property(texts, (text) => {
    expect(encodeHeaderValue(text)).toMatch(/^(?:[!-~](?:[\t -~]*[!-~])?)?$/);
    expect(decodeHeaderValue(encodeHeaderValue(text))).toBe(text);
  });
  fc.assert(property, seeded);
  expect(decodeHeaderValue('=?base64?not base64?=')).toBeUndefined();
});

test('marked arguments are found through properties, and data is not taken for a mark', () => {
  const marked = (type, name) => ({ type, 'x-mcp-header': name });
  const { params } = headerParams({
    properties: {
      where: { properties: { zone: marked('integer', 'Zone') }, default: { 'x-mcp-header': 'no' } },
      'x-mcp-header': marked('boolean', 'Dry'),
      absent: marked('string', 'Absent'),
    },
  });
  const call = { name: 'go', arguments: { where: { zone: -7 }, 'x-mcp-header': false, absent: null } };
  expect(mirroredHeaders('tools/call', call, params)).toEqual({
    'mcp-method': 'tools/call',
    'mcp-name': 'go',
    'mcp-param-zone': '-7',
    'mcp-param-dry': 'false',
  });
  for (const properties of [
    { a: marked('number', 'A') },
    { a: marked('string', 'two words') },
    { a: marked('string', 'A'), b: marked('string', 'a') },
    { a: { items: marked('string', 'A') } },
  ]) {
    expect(headerParams({ properties })).toHaveProperty('problem');
  }
});

import { expect, test } from 'vitest';
import { parseToolDefinition } from '../../src/catalog/definitions.ts';
import { readSavedTools, snapshotJson } from '../../src/catalog/saved.ts';
import { parseJson } from '../../src/core/json.ts';
import { LIMITS } from '../../src/core/limits.ts';
import { scratch } from '../support/scratch.js';
import { definition, object } from './fixtures.js';

const read = (content) => readSavedTools(scratch().write('notes.json', content));
const find = definition('find', 'Finds 账单.');
const text = JSON.stringify({ tools: [find] }, null, 2);

test.each([
  ['an object', { tools: [find] }],
  ['a JSON-RPC answer', { jsonrpc: '2.0', id: 1, result: { tools: [find] } }],
  ['a bare array', [find]],
  [
    'a BOM, CRLF, a comment and a trailing comma',
    `\uFEFF// saved\r\n${text.replace(/\n\s*]/, ',]').replaceAll('\n', '\r\n')}`,
  ],
  ['UTF-16', Buffer.from(`\uFEFF${text}`, 'utf16le')],
  ["the form of Anthropic's API", [{ name: 'find', description: find.description, input_schema: object() }]],
  [
    "the form of OpenAI's API",
    [{ type: 'function', function: { name: 'find', description: find.description, parameters: object() } }],
  ],
  [
    "the form of Gemini's API",
    {
      tools: [
        { functionDeclarations: [{ name: 'find', description: find.description, parametersJsonSchema: object() }] },
      ],
    },
  ],
  [
    'an event stream',
    `id: 1\r\ndata: \r\n\r\nevent: message\r\ndata: ${JSON.stringify({ id: 1, result: { tools: [find] } })}\r\n\r\n`,
  ],
])('%s gives the tools under the stem of the file', (_, content) => {
  expect(read(content)).toEqual({ catalogs: [{ server: 'notes', tools: [find] }], findings: [] });
});

test("a tool's server field wins over the stem", () => {
  expect(read([{ ...find, server: 'b' }, find]).catalogs).toEqual([
    { server: 'b', tools: [find] },
    { server: 'notes', tools: [find] },
  ]);
});

test('a bad tool harms only itself', () => {
  const { catalogs, findings } = read([7, { description: 'x' }, { name: 'bad', inputSchema: [] }, find, find]);
  expect(catalogs[0].tools).toEqual([find]);
  expect(findings.map(({ message }) => message)).toEqual([
    'entry 1: a tool is not a JSON object',
    'entry 2: a tool has no name',
    'entry 3: tool "bad" has an inputSchema that is not a JSON object',
    'entry 5: tool "find" is listed twice; the first is used',
  ]);
});

test('optional fields of the wrong type are left out, and unknown ones kept', () => {
  expect(parseToolDefinition({ name: 'a', description: null, annotations: [], outputSchema: {}, later: 1 })).toEqual({
    tool: { name: 'a', inputSchema: { type: 'object' }, outputSchema: {}, later: 1 },
  });
  const deep = JSON.parse(`${'{"not":'.repeat(300)}{}${'}'.repeat(300)}`);
  expect(parseToolDefinition({ name: 'a', inputSchema: deep }).problem).toMatch(/"a" nests deeper than the limit/);
});

test.each([
  ['{\n"tools": [\n{]}', /notes\.json:3: not valid JSON/],
  [{ servers: {} }, /holds no tools/],
  [{ jsonrpc: '2.0', error: { code: 1 } }, /JSON-RPC error/],
  [JSON.stringify(Array(LIMITS.tools + 1).fill(0)), /the limit is 50000/],
])('a file that is no catalog is refused with the cause (%#)', (content, message) => {
  expect(() => read(content)).toThrow(message);
});

test('a snapshot gives back what was saved', () => {
  const big = definition('big', '', parseJson('{"type":"object","default":{"id":8123456789012345679}}'));
  const catalogs = [
    {
      server: 'a.b',
      tools: [find, big],
      instructions: 'Read first.',
      capabilities: { tools: {} },
      seenAsWrite: ['find'],
    },
    { server: 'empty', tools: [] },
  ];
  expect(read(snapshotJson(catalogs.toReversed())).catalogs).toEqual(catalogs);
});

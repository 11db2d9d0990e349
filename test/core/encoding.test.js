import { expect, test } from 'vitest';
import { scratch } from '../support/scratch.js';

const latin1 = (text) => Buffer.from(text, 'latin1');
const TOOLS = '{"tools":\n[{"name":"a","description":"caf\xe9 \xa9","inputSchema":{"type":"object"}}]}';

test.for([
  [['audit', '--from', 'file'], TOOLS],
  [['search', '--config', 'file'], 'tools:\n  a.b: { require: args.city == "Gen\xe8ve" }\n'],
  [['run', 'file', '--config', 'tare.yaml'], '\nreturn "caf\xe9";'],
])('%j refuses a file in a code page, and names the line', async ([args, text]) => {
  const world = scratch();
  world.write('tare.yaml', 'code: true\n');
  world.write('file', latin1(text));
  const { code, stderr } = await world.tare(args);
  expect(stderr).toMatch(/file:2: holds bytes that are neither UTF-8 nor UTF-16/);
  expect(code).toBe(2);
});

test('such bytes in a comment of the config do no harm, and a U+FFFD that was saved as such is text', async () => {
  const world = scratch();
  world.write('tare.yaml', latin1('code: true # caf\xe9\n'));
  world.write('file', 'return "a\uFFFDb".length;');
  expect((await world.tare(['run', 'file', '--config', 'tare.yaml'])).stdout.trim()).toBe('3');
});

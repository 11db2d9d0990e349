import { expect, test } from 'vitest';
import { internalsOf } from '../../src/api/tare.ts';
import { open } from '../api/open.js';
import { textOf } from '../support/client.js';

test('each failure through call_tool is marked as one, whoever the client is', async () => {
  const { gateway, caller } = internalsOf(await open({ config: { expose: 'search' } }));
  async function flags(host, names) {
    const results = [];
    for (const name of names)
      results.push((await gateway.invoke({ caller, name: 'call_tool', args: { name }, via: 'mcp' }, { host })).result);
    for (const result of results) expect(textOf(result)).toContain('There is no tool named');
    return results.map((result) => result.isError);
  }
  expect(await flags('fastmcp', ['a', 'b', 'c', 'c'])).toEqual([true, true, true, true]);
  expect(await flags('claude-code', ['a', 'b'])).toEqual([true, true]);
});

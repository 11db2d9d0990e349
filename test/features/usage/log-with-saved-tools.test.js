import { expect, test } from 'vitest';
import { scratch } from '../../support/scratch.js';
import { manyTools } from '../audit/setups.js';
import { jsonLines } from './transcripts.js';

test.each([
  ['was made with all tools listed', [], { shown: 'listed', verdict: 'drop' }],
  [
    'says otherwise by a search',
    [{ tool: 'search_tools', args: { query: 'jars' }, found: ['shop.get_thing0'] }],
    { shown: 'never', verdict: 'defer' },
  ],
])('a call log with no config %s', async (_, searches, expected) => {
  const world = scratch();
  world.write('shop.json', { tools: manyTools(80, 200) });
  const day = (ago) => ({ ts: new Date(Date.now() - ago * 86_400_000).toISOString(), outcome: 'ok', caller: 'app' });
  const calls = Array.from({ length: 90 }, (_, i) => ({ ...day(90 - i), tool: 'shop.get_thing0' }));
  world.write('calls.jsonl', jsonLines([...searches.map((search) => ({ ...day(91), ...search })), ...calls]));
  const { verdicts } = await world.json(['usage', '--log', 'calls.jsonl', '--from', 'shop.json']);
  expect(verdicts.find(({ id }) => id === 'shop.list_thing1')).toMatchObject(expected);
});

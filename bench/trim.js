// What trimming saves on a long loop, against a stand-in that bills a prefix cache. The model is a script.
// node bench/trim.js
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { loadCounter, openaiChatAdapter, openConversation, openTare } from '../dist/index.js';

const TURNS = 150;
/** One trimmed result in so many turns is read again, which takes a turn of its own. */
const READS_AGAIN_EVERY = 10;
/** Prices over that of plain input: a cache read, what is not read from the cache, and output. */
const TARIFFS = { 'writes cost extra': [0.1, 1.25, 5], 'writes are free': [0.1, 1, 8] };
const POLICIES = { 'no trimming': false, 'trim: true': true, 'on every turn': { atLeast: 1 } };
const OUTPUT_TOKENS = 100;

const { count } = await loadCounter();
const dir = mkdtempSync(join(tmpdir(), 'tare-trim-'));
const tare = await openTare({ config: {}, dir, env: { HOME: dir } });
const sizes = new Map();
const sizeOf = (text) => sizes.get(text) ?? sizes.set(text, count(text)).get(text);
const fileOf = (n) =>
  Array.from({ length: 20 + ((n * 37) % 160) }, (_, i) => `line ${i} of file ${n} holds order ${i * n}`).join('\n');

async function loop(trim, id) {
  const read = { description: 'Read a file.', inputSchema: {}, effect: 'read', execute: ({ n }) => fileOf(n) };
  const adapter = openaiChatAdapter(await openConversation(tare.as({ id }), { tools: { read } }), { trim });
  const messages = [{ role: 'system', content: 'Keep the books of the shop in order. '.repeat(1000) }];
  const billed = { cached: 0, fresh: 0, output: 0 };
  let last = [];
  async function turn(callFor) {
    const sent = (await adapter.prepare({ messages })).messages.map((message) => JSON.stringify(message));
    const changed = sent.findIndex((text, i) => text !== last[i]);
    for (const [i, text] of sent.entries()) billed[i < changed ? 'cached' : 'fresh'] += sizeOf(text);
    billed.output += OUTPUT_TOKENS;
    last = sent;
    const message = { role: 'assistant', tool_calls: [{ id: `call_${messages.length}`, function: callFor }] };
    messages.push(message, ...(await adapter.answer(message)));
  }
  for (let n = 1; n <= TURNS; n++) {
    await turn({ name: 'read', arguments: JSON.stringify({ n }) });
    const handle = last
      .join()
      .match(/r_[\da-f]{12}/g)
      ?.at(-1);
    if (handle && n % READS_AGAIN_EVERY === 0)
      await turn({ name: 'read_result', arguments: JSON.stringify({ handle }) });
  }
  return billed;
}

const bills = [];
for (const [name, trim] of Object.entries(POLICIES)) bills.push([name, await loop(trim, name)]);
for (const [tariff, [read, write, out]] of Object.entries(TARIFFS)) {
  const costs = bills.map(([, { cached, fresh, output }]) => cached * read + fresh * write + output * out);
  console.log(`${tariff}: ${bills.map(([name], i) => `${name} ${(costs[i] / costs[0]).toFixed(2)}`).join(', ')}`);
}
await tare.close();
rmSync(dir, { recursive: true });

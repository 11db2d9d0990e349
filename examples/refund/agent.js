// Works through every order at once, saving each history after every turn. run.js starts it, kills it and starts it again.
// Usage: node agent.js tare|loaded|pinned, with MODEL_URL, LEDGER and SAVED in the environment.
import { appendFileSync, readFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { Client } from '@modelcontextprotocol/client';
import { StdioClientTransport } from '@modelcontextprotocol/client/stdio';
import OpenAI from 'openai';
import { openaiChatAdapter, openConversation, openTare } from 'tare';
import { ORDERS, WHOLE_SKILL } from './orders.js';

const { MODEL_URL, LEDGER, SAVED } = process.env;
const here = (file) => fileURLToPath(new URL(file, import.meta.url));
const openai = new OpenAI({ baseURL: MODEL_URL, apiKey: 'none' });

/** Keeps the system prompt, the task and the last exchange. Of all else it keeps the first 200 characters. */
function compact(history) {
  const head = history.findIndex(({ role }) => role === 'user') + 1;
  const summary = history
    .slice(head, -2)
    .map(({ content }) => content ?? '')
    .join(' ')
    .slice(0, 200);
  return [...history.slice(0, head), { role: 'user', content: `Summary: ${summary}` }, ...history.slice(-2)];
}

/** Each line of SAVED is an order's history after a turn, and null once the order is finished. */
const saved = new Map(
  readFileSync(SAVED, 'utf8')
    .split('\n')
    .slice(0, -1)
    .map((line) => JSON.parse(line)),
);
const save = (order, history) => appendFileSync(SAVED, `${JSON.stringify([order, history])}\n`);

async function converse(order, adapter, opening) {
  let messages = saved.get(order) ?? opening;
  for (let turn = 1; turn <= 20; turn++) {
    if (turn % 3 === 0) messages = compact(messages);
    const completion = await openai.chat.completions.create(await adapter.prepare({ model: 'scripted', messages }));
    const results = await adapter.answer(completion);
    if (results.length === 0) return save(order, null);
    messages = [...messages, completion.choices[0].message, ...results];
    save(order, messages);
  }
  throw new Error('the model did not stop');
}

const taskFor = (order) => ({ role: 'user', content: `The customer of order ${order} asks for their money back.` });

async function withTare() {
  const tare = await openTare({ config: here('tare.yaml') });
  async function work(order) {
    // The order's id names its run, so a second start takes each run up where it stood.
    const conversation = await openConversation(tare, { flow: 'refund', run: order });
    await converse(order, openaiChatAdapter(conversation), [taskFor(order)]);
  }
  return { work, close: tare.close };
}

/** The whole skill is either loaded into history, as a host does it, or pinned in the system prompt. */
async function withoutTare(way) {
  const client = new Client({ name: 'agent', version: '1.0.0' });
  await client.connect(
    new StdioClientTransport({ command: process.execPath, args: [here('shop.js')], env: { LEDGER } }),
  );
  const tools = (await client.listTools()).tools.map(({ name, description, inputSchema: parameters }) => ({
    type: 'function',
    function: { name, description, parameters },
  }));
  async function answerCall({ id, function: call }) {
    const { content } = await client.callTool({ name: call.name, arguments: JSON.parse(call.arguments) });
    return { role: 'tool', tool_call_id: id, content: content[0].text };
  }
  const adapter = {
    prepare: (request) => ({ ...request, tools }),
    answer: ({ choices }) => Promise.all((choices[0].message.tool_calls ?? []).map(answerCall)),
  };
  const opening = (order) =>
    way === 'pinned'
      ? [{ role: 'system', content: WHOLE_SKILL }, taskFor(order)]
      : [taskFor(order), { role: 'user', content: WHOLE_SKILL }];
  return { work: (order) => converse(order, adapter, opening(order)), close: () => client.close() };
}

const way = process.argv[2];
const { work, close } = await (way === 'tare' ? withTare() : withoutTare(way));
await Promise.all(ORDERS.filter((order) => saved.get(order) !== null).map(work));
await close();

import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { generateText, jsonSchema, stepCountIs } from 'ai';
import { MockLanguageModelV3 } from 'ai/test';
import { expect, test } from 'vitest';
import { internalsOf } from '../../src/api/tare.ts';
import { aiSdkAdapter, openConversation } from '../../src/index.ts';
import { ROOT, scratch } from '../support/scratch.js';
import { open, ownTool } from './open.js';

const RULE = 'Spell it "colour", and never touch 标签.csv.';
const FOUND = `${'Plums. '.repeat(400)}\nThe cellar key is under crate 4471.`;
const ARGS = { path: 'stock/plums.txt' };
const user = (content) => ({ role: 'user', content });
const said = (content) => ({ role: 'assistant', content });

/** One call with its result, in each API's shape. */
const SHAPES = {
  Anthropic: [
    said([
      { type: 'thinking', thinking: 'Hm.' },
      { type: 'tool_use', id: 'c', name: 'read_file', input: ARGS },
    ]),
    user([{ type: 'tool_result', tool_use_id: 'c', content: [{ type: 'text', text: FOUND }] }]),
  ],
  'OpenAI chat': [
    {
      ...said(null),
      tool_calls: [{ id: 'c', type: 'function', function: { name: 'read_file', arguments: JSON.stringify(ARGS) } }],
    },
    { role: 'tool', tool_call_id: 'c', content: FOUND },
  ],
  'OpenAI Responses': [
    { type: 'reasoning', id: 'r', summary: [], content: [{ type: 'reasoning_text', text: 'Hm.' }] },
    {
      type: 'function_call',
      id: 'fc',
      call_id: 'c',
      name: 'call_tool',
      arguments: JSON.stringify({ name: 'fs.read_file', arguments: ARGS }),
    },
    { type: 'function_call_output', call_id: 'c', output: FOUND },
  ],
  'AI SDK': [
    said([
      { type: 'reasoning', text: 'Hm.' },
      { type: 'tool-call', toolCallId: 'c', toolName: 'read_file', input: ARGS },
    ]),
    {
      role: 'tool',
      content: [{ type: 'tool-result', toolCallId: 'c', output: { type: 'json', value: { text: FOUND } } }],
    },
  ],
  Gemini: [
    { role: 'model', parts: [{ text: 'Hm.', thought: true }, { functionCall: { name: 'read_file', args: ARGS } }] },
    { role: 'user', parts: [{ functionResponse: { name: 'read_file', response: { output: FOUND } } }] },
  ],
};
const task = (shape = 'Anthropic') => [
  { role: 'system', content: 'Be brief.' },
  user(RULE),
  ...SHAPES[shape],
  said('Shall I go on?'),
];
const sessionOf = (text) => /session "(\w+)"/.exec(text)[1];

test.for(Object.keys(SHAPES))('messages of %s become a hand-off, and the tool recalls their results', async (shape) => {
  const conversation = await openConversation(await open(), { recall: true });
  const tools = conversation.tools();
  const text = await conversation.handoff(task(shape));
  expect(text.match(/^\[\w{4}:\d+\] .*/gm)).toEqual([expect.stringContaining(RULE)]);
  expect(text).toContain('Read or tried: stock/plums.txt');
  expect(text).toContain('Shall I go on?');
  expect(text).not.toMatch(/4471|Hm\.|Be brief/);
  expect((await conversation.call('recall', { query: 'cellar key' })).content[0].text).toContain('crate 4471');
  expect(conversation.tools()).toEqual(tools);
  expect(await conversation.handoff(task(shape))).toBe(text);
});

test('another process goes on through three hand-offs, and another caller gets nothing', async () => {
  const world = scratch();
  let messages = task();
  for (const round of [1, 2, 3]) {
    const conversation = await openConversation(await open({}, world), { recall: true });
    const text = await conversation.handoff([...messages, user(`Task ${round}.`)]);
    expect(text.endsWith(`\nTask ${round}.`)).toBe(true);
    messages = [user(text), said(`Done ${round}.`)];
  }
  const [{ content: text }] = messages;
  expect(text.match(/(?<=^\[\w{4}:\d+.*\] ).*/gm)).toEqual([RULE, 'Task 1.', 'Task 2.']);
  const tare = await open({}, world);
  const args = { query: 'cellar key', session: sessionOf(text) };
  const own = await (await openConversation(tare, { recall: true })).call('recall', args);
  const others = await (await openConversation(tare.as({ id: 'other' }), { recall: true })).call('recall', args);
  expect(own.content[0].text).toContain('crate 4471');
  expect(others).toMatchObject({ isError: true, content: [{ text: expect.stringContaining('No history is kept') }] });
});

test("the person's words outlive the store", async () => {
  const earlier = await (await openConversation(await open(), { recall: true })).handoff(task());
  const conversation = await openConversation(await open(), { recall: true });
  expect(await conversation.handoff([user(earlier), user('Go on.'), said('Done.')])).toContain(RULE);
});

test("the AI SDK's loop starts afresh in prepareStep, and its model recalls", async () => {
  const conversation = await openConversation(await open(), {
    recall: true,
    tools: { read_file: ownTool(() => FOUND) },
  });
  const calls = [
    ['read_file', ARGS],
    ['recall', { query: 'cellar' }],
  ];
  const model = new MockLanguageModelV3({
    async doGenerate() {
      const [toolName, input] = calls.shift() ?? [];
      const content = toolName
        ? { type: 'tool-call', toolCallId: toolName, toolName, input: JSON.stringify(input) }
        : { type: 'text', text: 'Done.' };
      return {
        content: [content],
        finishReason: { unified: toolName ? 'tool-calls' : 'stop' },
        usage: { inputTokens: {}, outputTokens: {} },
        warnings: [],
      };
    },
  });
  const { steps } = await generateText({
    model,
    tools: aiSdkAdapter(conversation, { jsonSchema }).tools,
    prompt: RULE,
    stopWhen: stepCountIs(3),
    prepareStep: async ({ stepNumber, messages }) =>
      stepNumber === 1 ? { messages: [user(await conversation.handoff(messages))] } : {},
  });
  const [afresh] = model.doGenerateCalls[1].prompt;
  expect(afresh.content[0].text.endsWith(RULE)).toBe(true);
  expect(JSON.stringify(model.doGenerateCalls[1].prompt)).not.toContain('4471');
  expect(JSON.stringify(steps[1].toolResults)).toContain('crate 4471');
});

test('wrong use says what is missing', async () => {
  const tare = await open();
  const conversation = await openConversation(tare, { recall: true });
  await expect((await openConversation(tare)).handoff(task())).rejects.toThrow('needs the option `recall`');
  await expect(openConversation(tare, { recall: true, tools: { recall: ownTool(() => '') } })).rejects.toThrow(
    'another tool has it',
  );
  await expect(conversation.handoff([{ speaker: 'me' }])).rejects.toThrow('found none');
  await expect(conversation.handoff(task(), { limit: 50 })).rejects.toThrow('2000 characters or more');
  expect((await conversation.call('recall', { query: 'key' })).content[0].text).toContain('nothing to recall');
  expect(await conversation.call('recall', { query: 7 })).toMatchObject({ isError: true });
});

test('version 1 of a stored history is recalled', async () => {
  const tare = await open();
  const document = JSON.parse(readFileSync(join(ROOT, 'test/formats/samples/loop-history-v1.json')));
  await internalsOf(tare).gateway.store.putDocument({ ...document, expiresAt: Date.now() + 60_000 }, 10_000);
  const conversation = await openConversation(tare, { recall: true });
  expect(await conversation.recall('cellar', { session: document.id })).toContain('crate 4471');
});

test("a secret under an argument's name is not stored with a history", async () => {
  const world = scratch();
  const tare = await open({}, world);
  const call = { type: 'tool_use', id: 'a', name: 'sign_in', input: { user: 'quince', password: 'plumjar' } };
  const messages = [
    { role: 'user', content: 'Sign in.' },
    { role: 'assistant', content: [call] },
  ];
  const text = await (await openConversation(tare, { recall: true })).handoff(messages);
  await tare.close();
  const files = readdirSync(world.home, { recursive: true }).filter((name) => name.includes('state.db'));
  const stored = files.map((name) => world.read(`~/${name}`)).join();
  expect(stored).toContain('quince');
  expect(stored + text).not.toContain('plumjar');
});

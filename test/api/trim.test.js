import { createOpenAI } from '@ai-sdk/openai';
import { generateText, jsonSchema, streamText, wrapLanguageModel } from 'ai';
import { expect, onTestFinished, test, vi } from 'vitest';
import { startStandIn } from '../../src/features/audit/probe/stand-in.ts';
import {
  aiSdkAdapter,
  fetchAdapter,
  openaiChatAdapter,
  openaiResponsesAdapter,
  openConversation,
} from '../../src/index.ts';
import { textOf } from '../support/client.js';
import { scratch } from '../support/scratch.js';
import { PNG } from '../support/servers/index.js';
import { open, ownTool } from './open.js';

const trim = { keep: 1, atLeast: 100 };
const page = (n) => `page ${n} ${'word '.repeat(200)}`;
const range = (length) => Array.from({ length }, (_, n) => n);
const handlesIn = (request) => JSON.stringify(request).match(/r_[\da-f]{12}/g) ?? [];

const chatTurn = (...pages) => [
  { role: 'assistant', tool_calls: pages.map((n) => ({ id: `c${n}`, function: { name: 'read' } })) },
  ...pages.map((n) => ({ role: 'tool', tool_call_id: `c${n}`, content: page(n) })),
];
const HISTORY = range(4).flatMap((n) => chatTurn(n));

const sdkTurn = (...outputs) => [
  {
    role: 'assistant',
    content: outputs.map((_, n) => ({ type: 'tool-call', toolCallId: `c${n}`, toolName: 'read', input: {} })),
  },
  {
    role: 'tool',
    content: outputs.map((output, n) => ({ type: 'tool-result', toolCallId: `c${n}`, toolName: 'read', output })),
  },
];

test('no result is cut before the model has answered it, though an earlier one was the same', async () => {
  const { prepare } = openaiChatAdapter(await openConversation(await open()), { trim });
  const batch = chatTurn(...range(20));
  expect((await prepare({ messages: batch })).messages).toEqual(batch);
  const { messages } = await prepare({ messages: [...batch, ...batch] });
  expect(handlesIn(messages)).toHaveLength(20);
  expect(messages.slice(batch.length)).toEqual(batch);
});

test('a result with an image is cut in each API, and read_result gives the image back', async () => {
  const conversation = await openConversation(await open());
  const file = { type: 'input_file', file_id: 'f' };
  const output = [
    { type: 'input_text', text: 'A page.' },
    { type: 'input_image', image_url: `data:image/png;base64,${PNG}` },
    file,
  ];
  const input = range(2).flatMap((n) => [
    { type: 'function_call', call_id: `c${n}` },
    { call_id: `c${n}`, output },
  ]);
  const requests = [await openaiResponsesAdapter(conversation, { trim }).prepare({ input })];
  expect(requests[0].input[1].output).toEqual([{ type: 'input_text', text: expect.stringContaining('Trimmed') }, file]);
  for (const image of [
    { type: 'image-data', data: PNG },
    { type: 'file', data: { type: 'data', data: Buffer.from(PNG, 'base64') } },
  ]) {
    const turn = sdkTurn({
      type: 'content',
      value: [
        { type: 'text', text: 'A page.' },
        { ...image, mediaType: 'image/png' },
      ],
    });
    const { middleware } = aiSdkAdapter(conversation, { jsonSchema, trim });
    requests.push(
      await middleware.transformParams({
        params: { prompt: [...turn, ...turn] },
        model: { provider: 'openai.responses', modelId: 'gpt-5' },
      }),
    );
  }
  expect(handlesIn(requests)).toHaveLength(3);
  for (const handle of handlesIn(requests))
    expect((await conversation.call('read_result', { handle })).content).toEqual([
      { type: 'text', text: 'A page.' },
      { type: 'image', mimeType: 'image/png', data: PNG },
    ]);
});

test('a stub stays the same and readable past the retention, for another process too', async () => {
  vi.useFakeTimers({ toFake: ['Date'] });
  onTestFinished(() => vi.useRealTimers());
  const world = scratch();
  const conversation = await openConversation(await open({}, world));
  const { prepare } = openaiChatAdapter(conversation, { trim });
  const first = await prepare({ messages: HISTORY });
  vi.advanceTimersByTime(3 * 86_400_000);
  expect(await prepare({ messages: HISTORY })).toEqual(first);
  const other = await openConversation(await open({}, world));
  expect(textOf(await other.call('read_result', { handle: handlesIn(first)[0] }))).toBe(page(0));
  expect(await openaiChatAdapter(other, { trim }).prepare({ messages: HISTORY })).toEqual(first);
});

test('a result that a full store has dropped is still read, by a program too', async () => {
  const conversation = await openConversation(await open({ config: { code: true, retention: { resultsSize: 1500 } } }));
  const handles = handlesIn(await openaiChatAdapter(conversation, { trim }).prepare({ messages: HISTORY }));
  expect(textOf(await conversation.call('read_result', { handle: handles[0] }))).toBe(page(0));
  expect(textOf(await conversation.call('run_code', { code: `return readResult("${handles[1]}")` }))).toBe(page(1));
});

test.for([
  ['gateway', 'anthropic/claude-opus-5-5', true],
  ['vertex.anthropic.messages', 'claude-opus-5-5', true],
  ['amazon-bedrock', 'us.anthropic.claude-opus-5-5-v1:0', false],
  ['amazon-bedrock', 'arn:aws:bedrock:us-east-1:123456789012:application-inference-profile/k2x9', false],
  ['openrouter.chat', 'anthropic/claude-sonnet-4.6', false],
])("Claude's history is not edited behind %s", async ([provider, modelId, isCleared]) => {
  const warnings = [];
  const conversation = await openConversation(await open({ warn: (text) => warnings.push(text) }));
  const prompt = range(4).flatMap((n) => sdkTurn({ type: 'text', value: page(n) }));
  const { middleware } = aiSdkAdapter(conversation, { jsonSchema, trim });
  const params = await middleware.transformParams({ params: { prompt }, model: { provider, modelId } });
  expect(params.prompt).toEqual(prompt);
  expect([Boolean(params.providerOptions?.anthropic.contextManagement), warnings.length === 0]).toEqual([
    isCleared,
    isCleared,
  ]);
});

test("Claude's history is not edited through Chat Completions, whether the request names it or a reply", async () => {
  const adapter = openaiChatAdapter(await openConversation(await open({ warn() {} })), { trim });
  expect((await adapter.prepare({ model: 'claude-opus-5-5', messages: HISTORY })).messages).toEqual(HISTORY);
  await adapter.answer({ model: 'claude-opus-5-5', choices: [{ message: {}, finish_reason: 'stop' }] });
  expect((await adapter.prepare({ model: 'house-model', messages: HISTORY })).messages).toEqual(HISTORY);
});

test.for([
  ['middleware', generateText],
  ['middleware', streamText],
  ['fetch', generateText],
  ['fetch', streamText],
])("Claude's history is not edited behind a proxy's alias, by %s in %o", async ([way, run]) => {
  const tare = await open({ warn() {} });
  const conversation = await openConversation(tare, { tools: { read: ownTool(() => page(1)) } });
  const bodies = [];
  const { url, close } = await startStandIn((request) => {
    request.model = 'claude-opus-5-5';
    return bodies.push(request.body) < 5 ? { call: { name: 'read', args: {} } } : { text: 'Done.' };
  });
  onTestFinished(close);
  const { tools, middleware } = aiSdkAdapter(conversation, { jsonSchema, trim });
  const fetch = way === 'fetch' ? fetchAdapter(conversation, { trim }).fetch : undefined;
  const alias = createOpenAI({ baseURL: url, apiKey: 'none', fetch }).chat('house-model');
  const model = fetch ? alias : wrapLanguageModel({ model: alias, middleware });
  const result = await run({ model, tools, prompt: 'Go.', stopWhen: () => false });
  expect([await result.text, bodies.length, handlesIn(bodies)]).toEqual(['Done.', 5, []]);
});

test("the AI SDK's chat provider sends no image as text, and no step as a second user message", async () => {
  const world = scratch();
  world.write('jam/SKILL.md', 'Make jam.');
  for (const id of ['weigh', 'boil']) world.write(`jam/steps/${id}.md`, `Now ${id}.`);
  // It names the skill's file, which serves as its folder does.
  world.write('jam/references/times.md', 'Nine minutes.');
  const flows = { jam: { skill: 'jam/SKILL.md', steps: [{ id: 'weigh', until: 'host.weigh' }, { id: 'boil' }] } };
  const weigh = ownTool(() => ({ content: [{ type: 'image', mimeType: 'image/png', data: PNG }] }));
  const conversation = await openConversation(await open({ config: { flows } }, world), {
    flow: 'jam',
    tools: { weigh },
  });
  const bodies = [];
  const { url, close } = await startStandIn(({ body }) =>
    bodies.push(body) === 1 ? { call: { name: 'weigh', args: {} } } : { text: 'Done.' },
  );
  onTestFinished(close);
  const { tools, middleware } = aiSdkAdapter(conversation, { jsonSchema });
  const model = wrapLanguageModel({ model: createOpenAI({ baseURL: url, apiKey: 'none' }).chat('m'), middleware });
  await generateText({ model, tools, prompt: 'Go.', stopWhen: () => false });
  const { messages } = bodies[1];
  expect(messages.map(({ role }) => role)).toEqual(['user', 'assistant', 'tool']);
  expect(messages[2].content).toMatch(/^\[image\/png: this API cannot[\s\S]*Now boil\./);
  expect(textOf(await conversation.call('read_skill', { name: 'jam', file: 'references/times.md' }))).toBe(
    'Nine minutes.',
  );
});

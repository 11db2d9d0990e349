import { createAnthropic } from '@ai-sdk/anthropic';
import Anthropic from '@anthropic-ai/sdk';
import { generateText, jsonSchema, streamText, wrapLanguageModel } from 'ai';
import { expect, test } from 'vitest';
import {
  aiSdkAdapter,
  anthropicAdapter,
  openaiChatAdapter,
  openaiResponsesAdapter,
  openConversation,
} from '../../src/index.ts';
import { open, ownTool } from './open.js';

async function withRemove(options) {
  const ran = [];
  const remove = ownTool((args) => ran.push(args));
  return { ran, conversation: await openConversation(await open(), { tools: { remove }, ...options }) };
}

const UNFINISHED = { code: 'reply-unfinished' };
const CUT = '{"table":"orders","where":"status = ';
const WHOLE = '{"table":"orders","where":"stale"}';

/** Anthropic's API, as a `fetch` that streams one call. Without a reason the stream breaks off. */
function streaming(partial_json, stop_reason) {
  const usage = { input_tokens: 9, output_tokens: 9 };
  const events = [
    {
      type: 'message_start',
      message: { id: 'm', type: 'message', role: 'assistant', model: 'm', content: [], stop_reason: null, usage },
    },
    { type: 'content_block_start', index: 0, content_block: { type: 'tool_use', id: 'c', name: 'remove', input: {} } },
    { type: 'content_block_delta', index: 0, delta: { type: 'input_json_delta', partial_json } },
    { type: 'content_block_stop', index: 0 },
    ...(stop_reason ? [{ type: 'message_delta', delta: { stop_reason }, usage }, { type: 'message_stop' }] : []),
  ];
  const body = events.map((event) => `event: ${event.type}\ndata: ${JSON.stringify(event)}\n\n`).join('');
  return {
    apiKey: 'none',
    fetch: async () => new Response(body, { headers: { 'content-type': 'text/event-stream' } }),
  };
}

const ASK = { model: 'm', max_tokens: 9, messages: [{ role: 'user', content: 'Remove the stale orders.' }] };

test.for(['max_tokens', 'refusal', 'model_context_window_exceeded', 'stop_sequence', 'pause_turn'])(
  "a stream of Anthropic's that ends with %s runs no call",
  async (reason) => {
    const { ran, conversation } = await withRemove();
    const reply = await new Anthropic(streaming(CUT, reason)).messages.stream(ASK).finalMessage();
    await expect(anthropicAdapter(conversation).answer(reply)).rejects.toMatchObject(UNFINISHED);
    expect(await anthropicAdapter(conversation).answer({ ...reply, content: [] })).toBeUndefined();
    expect(ran).toEqual([]);
  },
);

test.for([
  ['tool_use', 1],
  ['max_tokens', 0],
  ['refusal', 0],
  ['stop_sequence', 0],
  [undefined, 0],
])('in the AI SDK, a reply that ends with %s runs %i calls, streamed or not', async ([stop_reason, runs]) => {
  const { ran, conversation } = await withRemove();
  const { tools, middleware } = aiSdkAdapter(conversation, { jsonSchema });
  const asking = (settings) => ({
    model: wrapLanguageModel({ model: createAnthropic(settings)('claude-sonnet-4-6'), middleware }),
    tools,
    prompt: 'Go.',
    onError() {},
  });
  await streamText(asking(streaming(WHOLE, stop_reason))).consumeStream();
  expect(ran).toHaveLength(runs);
  const content = [{ type: 'tool_use', id: 'c', name: 'remove', input: {} }];
  const reply = { type: 'message', content, stop_reason, usage: { input_tokens: 9, output_tokens: 9 } };
  await generateText(asking({ apiKey: 'none', fetch: async () => Response.json(reply) }));
  expect(ran).toHaveLength(2 * runs);
});

test.for([
  ['tool-calls', 1],
  ['length', 0],
])('an AI SDK that runs a call while its reply still streams waits for the end: %s', async ([unified, runs]) => {
  const { ran, conversation } = await withRemove();
  const { tools, middleware } = aiSdkAdapter(conversation, { jsonSchema });
  const parts = [
    { type: 'tool-call', toolCallId: 'c' },
    { type: 'finish', finishReason: { unified } },
  ];
  const { stream } = await middleware.wrapStream({
    model: { modelId: 'm' },
    doStream: async () => ({ stream: ReadableStream.from(parts) }),
  });
  const calls = [];
  for await (const { toolCallId } of stream) if (toolCallId) calls.push(tools.remove.execute({}, { toolCallId }));
  await Promise.all(calls);
  expect(ran).toHaveLength(runs);
});

const chatMessage = (...texts) => ({
  tool_calls: texts.map((text, i) => ({ id: `c${i}`, function: { name: 'remove', arguments: text } })),
});

test('Chat Completions: only a finished reply runs its calls', async () => {
  const { ran, conversation } = await withRemove();
  const { answer } = openaiChatAdapter(conversation);
  const completion = (finish_reason, message = chatMessage(WHOLE)) => ({ choices: [{ finish_reason, message }] });
  for (const reason of ['length', 'content_filter', 'error', null])
    await expect(answer(completion(reason))).rejects.toMatchObject(UNFINISHED);
  await expect(answer({ ...chatMessage(WHOLE), refusal: 'No.' })).rejects.toMatchObject(UNFINISHED);
  for (const reply of [
    chatMessage(WHOLE, CUT),
    chatMessage(WHOLE, ''),
    completion('tool_calls', chatMessage(WHOLE, CUT)),
  ])
    expect(await answer(reply)).toMatchObject(
      Array(2).fill({ content: expect.stringContaining('No call of that reply') }),
    );
  expect(ran).toEqual([]);
  for (const reply of [completion('tool_calls', chatMessage('')), completion('stop'), chatMessage(WHOLE)])
    await answer(reply);
  expect(ran).toHaveLength(3);
});

test('Responses: only a completed response runs its calls', async () => {
  const { ran, conversation } = await withRemove();
  const { answer } = openaiResponsesAdapter(conversation);
  const call = { type: 'function_call', call_id: 'c', name: 'remove', arguments: WHOLE };
  for (const more of [
    ...['incomplete', 'failed', 'cancelled', 'in_progress'].map((status) => ({ status })),
    { incomplete_details: { reason: 'content_filter' } },
    { output: [call, { ...call, status: 'incomplete' }] },
    { output: [call, { type: 'message', content: [{ type: 'refusal', refusal: 'No.' }] }] },
  ])
    await expect(answer({ status: 'completed', output: [call], ...more })).rejects.toMatchObject(UNFINISHED);
  expect(ran).toEqual([]);
  await answer({ status: 'completed', output: [call], error: null, incomplete_details: null });
  expect(ran).toHaveLength(1);
});

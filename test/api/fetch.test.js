import Anthropic from '@anthropic-ai/sdk';
import OpenAI from 'openai';
import { describe, expect, onTestFinished, test } from 'vitest';
import { readChatEvents, readResponsesEvents } from '../../src/api/adapters/wire-replies.ts';
import { startStandIn } from '../../src/features/audit/probe/stand-in.ts';
import { claudeAgentAdapter, fetchAdapter, openConversation } from '../../src/index.ts';
import { scratch } from '../support/scratch.js';
import { open, ownTool } from './open.js';

const shop = {
  count_jars: ownTool(() => 'seven', { description: 'Count the jars.' }),
  send_email: ownTool(() => 'sent', { description: 'Send an email.' }),
};
const messages = [{ role: 'user', content: 'How many jars are there?' }];
const openai = (url, fetch) => new OpenAI({ baseURL: `${url}/v1`, apiKey: 'scripted', fetch });

/** For each API: a request by its real client, and what makes its reply one that was cut off. */
const APIS = {
  anthropic: {
    ask: (url, fetch, names, stream) =>
      new Anthropic({ baseURL: url, apiKey: 'scripted', fetch }).messages.create({
        ...{ model: 'claude-x', max_tokens: 99, messages, stream },
        tools: names.map((name) => ({ name, input_schema: { type: 'object' } })),
      }),
    cut: ['"stop_reason":"tool_use"', '"stop_reason":"max_tokens"'],
  },
  chat: {
    ask: (url, fetch, names, stream) =>
      openai(url, fetch).chat.completions.create({
        ...{ model: 'gpt-5', messages, stream },
        tools: names.map((name) => ({ type: 'function', function: { name } })),
      }),
    cut: ['"finish_reason":"tool_calls"', '"finish_reason":"length"'],
  },
  responses: {
    ask: (url, fetch, names, stream) =>
      openai(url, fetch).responses.create({
        ...{ model: 'gpt-5', input: messages, stream },
        tools: names.map((name) => ({ type: 'function', name })),
      }),
    cut: ['"status":"completed"', '"status":"incomplete"'],
  },
};

async function setUp(options) {
  const world = scratch();
  const tare = await open({ config: { expose: 'search', preselect: 1 }, tools: { shop } }, world);
  const conversation = await openConversation(tare, { turns: world.path('turns.jsonl') });
  const requests = [];
  const model = await startStandIn((request) => {
    requests.push(request);
    if (request.tools.some(({ name }) => name === 'talk')) return { text: 'Seven.' };
    return { call: { name: 'shop__count_jars', args: { shelf: 1 } }, usage: { input: 50, output: 5 } };
  });
  onTestFinished(model.close);
  const { tools, fetch } = fetchAdapter(conversation, options);
  async function ask({ ask }, names, stream) {
    const reply = await ask(model.url, fetch, names, stream);
    if (stream) for await (const _ of reply);
    return requests.at(-1);
  }
  const count = () => tools.find(({ name }) => name === 'shop__count_jars').execute({});
  return { world, conversation, model, requests, ask, count, names: tools.map(({ name }) => name) };
}

describe.each(Object.keys(APIS).flatMap((name) => [false, true].map((stream) => [name, stream])))(
  '%s, streamed: %s',
  (name, stream) => {
    const api = APIS[name];

    test('the model gets the preselected tools, and each reply a record', async () => {
      const { world, ask, count, names } = await setUp();
      const sent = (await ask(api, [...names, 'theirs'], stream)).tools.map((tool) => tool.name);
      expect([sent.slice(-2), sent.includes('shop__send_email')]).toEqual([['theirs', 'shop__count_jars'], false]);
      const { calls, usage } = JSON.parse(world.read('turns.jsonl'));
      expect([calls, usage.output_tokens ?? usage.completion_tokens]).toEqual([[{ tool: 'shop.count_jars' }], 5]);
      expect(await count()).toBe('seven');
    });

    test('no call runs from a reply that was cut off', async () => {
      async function cutting(...given) {
        const response = await fetch(...given);
        return new Response((await response.text()).replaceAll(...api.cut), response);
      }
      const { ask, count, names } = await setUp({ fetch: cutting });
      await ask(api, names, stream);
      expect(await count()).toMatch(/^Error: No call of that reply was made/);
    });

    test('a finished answer in words holds back no call of a reply beside it', async () => {
      const { ask, count, names } = await setUp();
      await Promise.all([ask(api, names, stream), ask(api, [...names, 'talk'], stream)]);
      expect(await count()).toBe('seven');
    });

    test("no call runs after a subagent's whole reply has overtaken a cut-off one, and the next turn's call runs", async () => {
      let letSecondIn;
      const firstIsIn = new Promise((resolve) => {
        letSecondIn = resolve;
      });
      let sent = 0;
      async function cuttingFirst(...given) {
        const isFirst = sent++ === 0;
        const response = await fetch(...given);
        if (isFirst) return new Response((await response.text()).replaceAll(...api.cut), response);
        return firstIsIn.then(() => response);
      }
      const { ask, count, names } = await setUp({ fetch: cuttingFirst });
      await Promise.all([1, 2].map(() => ask(api, names, stream).then(letSecondIn)));
      expect(await count()).toMatch(/^Error: No call of that reply was made/);
      await ask(api, names, stream);
      expect(await count()).toBe('seven');
    });
  },
);

test('a stream of Responses that gives no status is finished only by its last event', () => {
  const events = ['created', 'completed'].map((type) => ({ type: `response.${type}`, response: { output: [] } }));
  expect(readResponsesEvents(events.slice(0, 1)).unfinished).toContain('response.created');
  expect(readResponsesEvents(events).unfinished).toBeUndefined();
});

test('a request with none of its tools passes as it is, and trim asks for its beta', async () => {
  const betas = [];
  const { ask, names } = await setUp({
    trim: true,
    fetch(url, init) {
      betas.push(init.headers.get('anthropic-beta'));
      return fetch(url, init);
    },
  });
  expect(Object.keys((await ask(APIS.anthropic, ['theirs'])).body)).toEqual([
    'model',
    'max_tokens',
    'messages',
    'tools',
  ]);
  const { body } = await ask(APIS.anthropic, names);
  expect([body.betas, body.context_management.edits.length]).toEqual([undefined, 1]);
  expect(betas).toEqual([null, expect.stringContaining('context-management')]);
});

test("the Claude Agent SDK's relay answers only on its own path, and refuses a provider that would pass it by", async () => {
  const { conversation, model, requests } = await setUp();
  const adapter = await claudeAgentAdapter(conversation, { env: { ANTHROPIC_BASE_URL: model.url } });
  onTestFinished(adapter.close);
  const base = adapter.options.env.ANTHROPIC_BASE_URL;
  await APIS.anthropic.ask(base, undefined, ['mcp__tare__shop__count_jars', 'mcp__tare__shop__send_email']);
  expect(requests[0].tools.map(({ name }) => name)).toEqual(['mcp__tare__shop__count_jars']);
  expect((await fetch(new URL('/v1/messages', base), { method: 'POST' })).status).toBe(404);
  await expect(claudeAgentAdapter(conversation, { env: { CLAUDE_CODE_USE_BEDROCK: '1' } })).rejects.toThrow(/BEDROCK/);
});

test.each([
  [
    'in pieces',
    [
      { index: 0, id: 'a', name: 'x' },
      { index: 1, id: 'b', name: 'y', arguments: '{}' },
      { index: 0, arguments: '{}' },
    ],
  ],
  [
    'all under one index',
    [
      { index: 0, id: 'a', name: 'x', arguments: '{}' },
      { index: 0, id: 'b', name: 'y', arguments: '{}' },
    ],
  ],
  [
    'with no index, and objects as arguments',
    [
      { id: 'a', name: 'x', arguments: {} },
      { id: 'b', name: 'y', arguments: {} },
    ],
  ],
])("a chat stream's calls are read %s", (_, pieces) => {
  const events = pieces.map(({ index, id, ...called }) => ({
    choices: [{ delta: { tool_calls: [{ index, id, function: called }] } }],
  }));
  const { calls, unfinished } = readChatEvents([...events, { choices: [{ finish_reason: 'tool_calls' }] }]);
  expect([calls.map(({ name, args }) => name + args), unfinished]).toEqual([['x{}', 'y{}'], undefined]);
  expect(readChatEvents(events).unfinished).toMatch(/missing/);
});

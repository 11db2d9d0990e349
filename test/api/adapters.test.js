import { createAnthropic } from '@ai-sdk/anthropic';
import { createOpenAI } from '@ai-sdk/openai';
import Anthropic from '@anthropic-ai/sdk';
import { generateText, jsonSchema, stepCountIs, streamText, wrapLanguageModel } from 'ai';
import OpenAI from 'openai';
import { describe, expect, onTestFinished, test } from 'vitest';
import { aiSdkAdapter } from '../../src/api/adapters/ai-sdk.ts';
import { anthropicAdapter } from '../../src/api/adapters/anthropic.ts';
import { openConversation } from '../../src/api/adapters/conversation.ts';
import { openaiChatAdapter, openaiResponsesAdapter } from '../../src/api/adapters/openai.ts';
import { internalsOf } from '../../src/api/tare.ts';
import { startStandIn } from '../../src/features/audit/probe/stand-in.ts';
import { openTare } from '../../src/index.ts';
import { listRuns } from '../../src/runtime/flows/stored-runs.ts';
import { ORDER, REFUND, refundWorld, SKELETON, STEPS } from '../runtime/flows/refund-world.js';
import { textOf } from '../support/client.js';
import { eventually, PNG } from '../support/servers/index.js';

const TASK = { role: 'user', content: 'Refund order A.' };
const use = (name, args) => ({ name: 'call_tool', args: { name, arguments: args } });

async function open(world, caller) {
  const tare = await openTare({ config: world.config, env: world.env, caller });
  onTestFinished(tare.close);
  return tare;
}

/** A request's blocks in order, without the cache marks that may move. */
const blocksOf = ({ system, tools, messages, input }) =>
  [
    { system, tools },
    ...(messages ?? input).flatMap(({ content, ...rest }) =>
      [content]
        .flat()
        .map((block) => ({ ...rest, block: typeof block === 'string' ? { type: 'text', text: block } : block })),
    ),
  ].map((block) => JSON.stringify(block, (key, value) => (key === 'cache_control' ? undefined : value)));

const continues = (earlier, later) => blocksOf(earlier.body).every((block, i) => block === blocksOf(later.body)[i]);

/** Like the newest Claude models, it refuses a request that changes an earlier one, unless `mayEdit`. */
async function scripted(calls, { mayEdit = false } = {}) {
  const requests = [];
  const { url, close } = await startStandIn((request) => {
    if (!mayEdit && requests.length > 0 && !continues(requests.at(-1), request))
      throw new Error('an earlier message changed');
    const call = calls[requests.push(request) - 1];
    return { ...(call ? { call } : { text: 'Done.' }), usage: { input: 1000, output: 10 } };
  });
  onTestFinished(close);
  return { baseURL: url, apiKey: 'none', requests };
}

const aiSdkLoop = (generate) => async (conversation, settings, options) => {
  const provider = settings.other ? createOpenAI(settings).chat : createAnthropic(settings);
  const { tools, middleware } = aiSdkAdapter(conversation, { jsonSchema, ...options });
  const result = await generate({
    model: wrapLanguageModel({ model: provider(settings.other ? 'gpt-5' : 'claude-sonnet-4-6'), middleware }),
    tools: { ...tools, ...(options?.deferLoading && { search: provider.tools.toolSearchBm25_20251119() }) },
    messages: [TASK],
    stopWhen: stepCountIs(9),
  });
  await result.consumeStream?.();
  return (await result.response).messages;
};

/** Each is a user's whole loop on a real SDK, and gives the history that it kept. */
const LOOPS = {
  async anthropic(conversation, { baseURL, apiKey }, options) {
    const [client, adapter, messages] = [
      new Anthropic({ baseURL, apiKey }),
      anthropicAdapter(conversation, options),
      [TASK],
    ];
    for (;;) {
      const reply = await (options?.clearAt || options?.trim ? client.beta : client).messages.create(
        await adapter.prepare({ model: 'm', max_tokens: 99, messages }),
      );
      const results = await adapter.answer(reply);
      if (!results) return messages;
      messages.push({ role: 'assistant', content: reply.content }, results);
    }
  },
  async 'openai chat'(conversation, { baseURL, apiKey }, { trim } = {}) {
    const [client, adapter, messages] = [
      new OpenAI({ baseURL, apiKey }),
      openaiChatAdapter(conversation, { trim }),
      [TASK],
    ];
    for (;;) {
      const completion = await client.chat.completions.create(await adapter.prepare({ model: 'm', messages }));
      const [{ message }] = completion.choices;
      const results = await adapter.answer(completion);
      if (results.length === 0) return messages;
      messages.push(message, ...results);
    }
  },
  async 'openai responses'(conversation, { baseURL, apiKey }, options) {
    const [client, adapter, input] = [
      new OpenAI({ baseURL, apiKey }),
      openaiResponsesAdapter(conversation, options),
      [TASK],
    ];
    for (;;) {
      const response = await client.responses.create(await adapter.prepare({ model: 'm', input }));
      const results = await adapter.answer(response);
      if (results.length === 0) return input;
      input.push(...response.output, ...results);
    }
  },
  'ai generateText': aiSdkLoop(generateText),
  'ai streamText': aiSdkLoop(streamText),
};

describe.for(Object.keys(LOOPS))('%s', (name) => {
  test('each request is the last one plus new messages, and its step never enters your history', async () => {
    const world = refundWorld();
    const turns = world.path('logs/turns.jsonl');
    const conversation = await openConversation(await open(world), { flow: 'refund', turns });
    const refund = use('pay.refund', REFUND);
    const model = await scripted([refund, { name: 'pay__lookup', args: { order: 'A' } }, refund, refund]);
    const history = await LOOPS[name](conversation, model);

    const { requests } = model;
    // In Chat Completions a step ends the message before it, be that the task or a result.
    const textsOf = ({ texts, body }) =>
      name === 'openai chat'
        ? [TASK.content, ...body.messages.flatMap(({ content }, i) => (i === 0 || /\n\n/.test(content) ? content : []))]
        : texts;
    const stepIn = (request) => Object.keys(STEPS).filter((id) => textsOf(request).at(-1).includes(STEPS[id]));
    expect(requests.map(stepIn)).toEqual([['verify'], ['verify'], ['pay'], [], []]);
    expect(requests.at(-1).results).toEqual(
      ['belongs to step', 'paid', 'refunded', 'already called'].map((text) => expect.stringContaining(text)),
    );
    expect(requests.map((request) => textsOf(request).length)).toEqual([2, 2, 3, 4, 4]);
    expect(textsOf(requests.at(-1)).map((text) => text.includes(SKELETON))).toEqual([false, true, false, false]);
    const { totals, tools } = await world.json(['usage', '--turns', turns]);
    expect([totals.turns, totals.input]).toEqual([5, 5000]);
    expect(tools.map(({ id, calls }) => [id, calls])).toEqual([
      ['pay.refund', 3],
      ['pay.lookup', 1],
    ]);
    expect(JSON.stringify(history)).not.toMatch(/先核对|不得|Never refund/);
    expect(world.server.calls('refund')).toEqual([REFUND]);
    expect(await conversation.state()).toMatchObject({ status: 'done' });
  });

  test("with no flow it hands over the gateway's tools, deferred where the API can", async () => {
    const world = refundWorld({
      flows: {},
      expose: 'search',
      roles: { clerk: { tools: ['pay.echo'], onDemand: ['pay.*'] } },
    });
    const conversation = await openConversation(await open(world, { role: 'clerk' }));
    const defers = name !== 'openai chat';
    const model = await scripted([defers ? { name: 'pay__media', args: {} } : use('pay.media', {})]);
    await LOOPS[name](conversation, model, { deferLoading: true });

    const [first, second] = model.requests;
    const names = (deferred) => first.tools.filter((tool) => tool.deferred === deferred).map((tool) => tool.name);
    expect(names(false)).toEqual(
      expect.arrayContaining(['pay__echo', expect.stringMatching(defers ? /^tool_search/ : /search_tools/)]),
    );
    expect(names(true)).toHaveLength(defers ? 6 : 0);
    expect(first.texts).toEqual([TASK.content]);
    expect(second.results[0]).toMatch(/a dot[\s\S]*audio\/wav/);
    expect(JSON.stringify(second.body).includes(PNG)).toBe(defers);
  });
});

test('verify throws where a compaction has changed the step by one byte, or dropped the skeleton', async () => {
  const conversation = await openConversation(await open(refundWorld()), { flow: 'refund' });
  const text = await conversation.render();
  const verifying = (content) => conversation.verify({ messages: [{ role: 'user', content }] });
  await verifying(text);
  await expect(verifying(text.replace('<chat>', '<chat >'))).rejects.toMatchObject({ code: 'step-lost' });
  await expect(verifying(STEPS.verify)).rejects.toThrow('the skeleton');
});

test('an edit to the wording fails no request that is being made, and stands in the next', async () => {
  const world = refundWorld();
  const conversation = await openConversation(await open(world), { flow: 'refund' });
  const before = await conversation.render();
  world.write('skills/refund/steps/verify.md', 'New wording.');
  await conversation.verify([before]);
  expect(await conversation.render()).toContain('New wording.');
  await expect(conversation.verify([before])).rejects.toMatchObject({ code: 'step-lost' });
});

test('irreversible calls that wait for their server are not spent yet, and a person holds none up', async () => {
  const world = refundWorld();
  world.reconfigure({
    servers: { pay: { ...world.server.entry, concurrency: 1 } },
    tools: { 'pay.echo': { effect: 'irreversible', ask: 'args.text == "large"' } },
    flows: { refund: { skill: 'skills/refund', steps: [{ id: 'pay', tools: ['pay.echo'] }] } },
  });
  const answers = [];
  const tare = await open(world, { approve: () => new Promise((answer) => answers.push(answer)) });
  const send = async (run, args, signal) =>
    (await openConversation(tare, { flow: 'refund', run })).call(
      'call_tool',
      { name: 'pay.echo', arguments: args },
      signal,
    );
  const large = send('large', { text: 'large' });
  await eventually(() => answers.length);
  const small = ['a', 'b', 'c'].map((run) => send(run, { text: run, ms: 200 }));
  await eventually(() => world.server.calls('echo').length);
  const runs = await listRuns(internalsOf(tare).gateway.store);
  expect(runs.filter(({ status, spent }) => status === 'active' && spent.length > 0).length).toBeLessThanOrEqual(1);
  expect(textOf(await send('late', { text: 'late' }, AbortSignal.abort()))).toContain('did not run');
  await Promise.all(small);
  answers[0](true);
  expect(textOf(await large)).toContain('large');
  expect(world.server.calls('echo')).toHaveLength(4);
});

test('a value of your own tool that JSON cannot spell is still a success', async () => {
  const count = { description: 'Count.', inputSchema: {}, execute: () => ({ rows: 8123456789012345679n }) };
  const result = await (await openConversation(await open(refundWorld()), { tools: { count } })).call('count');
  expect([result.isError, textOf(result)]).toEqual([undefined, expect.stringContaining('8123456789012345679')]);
});

test('tare flow takes a whole id that begins another, and an abort withdraws its approval', async () => {
  const world = refundWorld({ steps: [{ id: 'review', until: 'approval' }] });
  const tare = await open(world);
  for (const run of ['order-1', 'order-17']) await openConversation(tare, { flow: 'refund', run });
  const { approvals } = (await world.json(['flow', 'show', 'order-1'])).run;
  expect(approvals).toHaveLength(1);
  await world.json(['flow', 'abort', 'order-1']);
  expect((await world.json(['approve'])).approvals).toMatchObject([{ run: 'order-17' }]);
});

test('in the AI SDK the step outlives prepareStep, and a later trim stops the request', async () => {
  const conversation = await openConversation(await open(refundWorld()), { flow: 'refund' });
  const settings = await scripted([]);
  const { tools, middleware, verifier } = aiSdkAdapter(conversation, { jsonSchema });
  const trim = {
    specificationVersion: 'v3',
    transformParams: ({ params }) => ({
      ...params,
      prompt: [{ role: 'user', content: [{ type: 'text', text: 'Shorter.' }] }],
    }),
  };
  const generate = (...more) =>
    generateText({
      model: wrapLanguageModel({
        model: createOpenAI(settings).chat('m'),
        middleware: [middleware, ...more, verifier],
      }),
      tools,
      messages: [TASK],
      prepareStep: () => ({ messages: [{ role: 'user', content: 'A summary.' }] }),
    });
  await generate();
  await expect(generate(trim)).rejects.toMatchObject({ code: 'step-lost' });
  expect(settings.requests.map(({ texts }) => texts)).toEqual([['A summary.', expect.stringContaining(STEPS.verify)]]);
  const { parameters } = settings.requests[0].tools.find(({ name }) => name === 'call_tool').definition;
  expect(parameters.properties.arguments.additionalProperties).toBe(true);
});

test("the step stands after the cache's breakpoint, and out of a history that the API keeps", async () => {
  const conversation = await openConversation(await open(refundWorld()), { flow: 'refund' });
  const [cacheControl, text] = [{ type: 'ephemeral' }, await conversation.render()];
  const marked = [{ type: 'text', text: TASK.content, cache_control: cacheControl }];
  const plain = await anthropicAdapter(conversation, { clearAt: true }).prepare({
    messages: [TASK],
    cache_control: cacheControl,
  });
  const settings = await scripted([]);
  const { middleware } = aiSdkAdapter(conversation, { jsonSchema, clearAt: true });
  const model = wrapLanguageModel({ model: createAnthropic(settings)('claude-sonnet-4-6'), middleware });
  await generateText({ model, messages: [TASK], providerOptions: { anthropic: { cacheControl } } });
  for (const body of [plain, settings.requests[0].body])
    expect([body.cache_control, body.messages[0].content]).toEqual([undefined, marked]);

  const stored = await openaiResponsesAdapter(conversation).prepare({ input: 'Hi', previous_response_id: 'resp_1' });
  expect(stored).toMatchObject({ input: 'Hi', instructions: text });
});

test('your own tools pass the same gates, and stay shut after the run', async () => {
  const steps = [ORDER[0], { id: 'pay', tools: ['host.wire'], until: 'host.wire' }];
  const world = refundWorld({ steps, tools: { 'host.wire': { ask: true } } });
  const [wired, questions] = [[], []];
  const inputSchema = { type: 'object', properties: { sum: { type: 'number' } }, required: ['sum'] };
  const wire = {
    description: 'Wire money.',
    inputSchema,
    effect: 'irreversible',
    execute: (args) => ({ n: wired.push(args) }),
  };
  const tare = await open(world, { approve: (question) => questions.push(question) > 0 });
  const conversation = await openConversation(tare, { flow: 'refund', tools: { wire } });
  const call = async (...given) => textOf(await conversation.call(...given));

  expect(await call('wire', { sum: 1 })).toContain('belongs to step "pay"');
  await call('pay__lookup', '{"order":"A"}');
  expect(await call('wire', { sum: 1 })).toContain('began after you wrote this call');
  await conversation.render();
  expect(await call('wire', '{"sum')).toContain('not a JSON object');
  expect(await call('wire', {})).toContain('sum');
  expect(await call('call_tool', { name: 'host.wire', arguments: { sum: 1 } })).toBe('{"n":1}');
  expect(await call('wire', { sum: 2 })).toContain('already called');
  expect([wired, questions]).toEqual([[{ sum: 1 }], [expect.stringContaining('host.wire')]]);
  expect(world.log().at(-2)).toMatchObject({ tool: 'host.wire', outcome: 'ok', via: 'library', run: conversation.run });
});

test('a conversation takes its run up again by id, and its model can reach no other', async () => {
  const tare = await open(refundWorld({ steps: [{ id: 'think' }, ...ORDER] }));
  const [first, other] = [
    await openConversation(tare, { flow: 'refund', run: 'order-A' }),
    await openConversation(tare, { flow: 'refund' }),
  ];
  expect(textOf(await first.call('start_flow', { name: 'refund', done: 'think' }))).toBe(
    'The run is at step "verify".',
  );
  await other.call('call_tool', { name: 'pay.lookup', arguments: { order: 'A' }, run: 'order-A' });
  const again = await openConversation(tare, { flow: 'refund', run: 'order-A' });
  expect([await again.state(), await other.state()]).toMatchObject([{ step: 'verify' }, { step: 'think' }]);
  await expect(openConversation(tare.as({ id: 'b' }), { flow: 'refund', run: 'order-A' })).rejects.toMatchObject({
    code: 'conflict',
  });
});

test.for(['anthropic', 'ai generateText'])(
  'with clearAt, %s gives the step on each turn, for the API to drop',
  async (name) => {
    const conversation = await openConversation(await open(refundWorld()), { flow: 'refund' });
    const model = await scripted([use('pay.refund', REFUND), { name: 'pay__lookup', args: { order: 'A' } }]);
    await LOOPS[name](conversation, model, { clearAt: true, trim: true });
    const { messages, context_management } = model.requests.at(-1).body;
    expect(messages.filter(({ role, clear_at }) => role === 'system' && clear_at === 'next_user_message')).toHaveLength(
      3,
    );
    expect(JSON.stringify(messages.at(-1))).toContain(JSON.stringify(STEPS.pay).slice(1, -1));
    expect(context_management.edits).toMatchObject([
      { type: 'clear_tool_uses_20250919', clear_at_least: { value: 20_000 } },
    ]);
  },
);

test('another process that takes a conversation up makes the same request', async () => {
  const world = refundWorld();
  const prepare = async (messages) => {
    const conversation = await openConversation(await open(world), { flow: 'refund', run: 'order-A' });
    return (await anthropicAdapter(conversation).prepare({ messages })).messages;
  };
  const first = await prepare([TASK]);
  const more = [
    { role: 'assistant', content: 'Which order?' },
    { role: 'user', content: 'A.' },
  ];
  expect(await prepare([TASK, ...more])).toEqual([...first, ...more]);
});

test.for(['openai chat', 'openai responses', 'ai generateText'])(
  '%s trims old results in bulk, and they stay in reach',
  async (name) => {
    let calls = 0;
    const dump = {
      description: 'Dump.',
      inputSchema: {},
      effect: 'read',
      execute: () => `dump ${++calls} ${'word '.repeat(800)}`,
    };
    const conversation = await openConversation(await open(refundWorld()), { tools: { dump } });
    const model = await scripted(Array(8).fill({ name: 'dump', args: {} }), { mayEdit: true });
    await LOOPS[name](conversation, { ...model, other: true }, { trim: { keep: 2, atLeast: 3000 } });
    const { requests } = model;
    expect(requests.flatMap((request, i) => (i === 0 || continues(requests[i - 1], request) ? [] : i))).toEqual([5, 8]);
    const [, handle] = /handle (\w+)/.exec(requests.at(-1).results[0]);
    expect(textOf(await conversation.call('read_result', { handle }))).toMatch(/^dump 1 word/);
  },
);

test('the model takes a branch that its step offers, and no other', async () => {
  const steps = [
    {
      id: 'think',
      next: [
        { choice: 'check', to: 'verify' },
        { choice: 'stop', to: 'end' },
      ],
    },
    ...ORDER,
  ];
  const conversation = await openConversation(await open(refundWorld({ steps })), { flow: 'refund' });
  const done = async (step, choice) =>
    textOf(await conversation.call('start_flow', { name: 'refund', done: step, choice }));
  expect(await conversation.render()).toContain('where CHOICE is check or stop');
  expect([await done('think'), await done('think', 'pay')]).toEqual([
    expect.stringContaining('needs a choice'),
    expect.stringContaining('offers no choice'),
  ]);
  expect(await done('think', 'check')).toBe('The run is at step "verify".');
  expect(await done('verify', 'check')).toContain('cannot be ended by saying so');
});

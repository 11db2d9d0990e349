import { setTimeout as sleep } from 'node:timers/promises';
import { describe, expect, test } from 'vitest';
import { ExactNumber, stringifyJson } from '../../../src/core/json.ts';
import { BIG_ID, eventually } from '../../support/servers/index.js';
import { onePool, said, toolNames } from './pool.js';

const PAIRINGS = [
  ['stdio', 'legacy'],
  ['stdio', 'modern'],
  ['http', 'legacy'],
  ['http', 'modern'],
  ['sse', 'legacy'],
];
const capabilities = { elicitation: {}, sampling: {}, roots: {} };

describe.each(PAIRINGS)('over %s to a %s server', (over, era) => {
  const open = (script, settings) => onePool({ era, ...script }, { over, ...settings });

  test('results, errors, instructions and 64-bit integers arrive as they were sent', async () => {
    const { pool, use, server } = await open({ instructions: 'Be brief.', pageSize: 7 });
    expect(pool.catalogs()).toMatchObject([{ server: 's', instructions: 'Be brief.' }]);
    expect(toolNames(pool)).toHaveLength(21);
    const { result } = await use('media');
    expect(result.content.map(({ type }) => type)).toEqual(['text', 'image', 'audio', 'resource', 'resource_link']);
    expect(stringifyJson((await use('fail')).result)).toBe(
      '{"content":[{"type":"text","text":"no such ledger"}],"isError":true}',
    );
    expect(await use('reject')).toEqual({
      kind: 'rejected',
      error: { code: -32050, message: 'out of order', data: { retry: false } },
    });
    const big = await use('big_id', { id: new ExactNumber('7123456789012345671') }, { meta: { 'acme/trace': 7 } });
    expect(stringifyJson(big.result.structuredContent)).toBe(`{"id":${BIG_ID}}`);
    expect(server.received('tools/call').at(-1).line).toMatch(/"id":7123456789012345671.*"acme\/trace":7/);
    expect(server.starts()).toBe(1);
  });

  test('progress and log messages reach their caller, and a cancellation reaches the server', async () => {
    const { use, server } = await open();
    const heard = [];
    await use('slow', { ms: 20 }, { progress: (params) => heard.push(params) });
    expect(heard).toEqual([1, 2, 3, 4].map((progress) => ({ progress, total: 4 })));
    const levels = [];
    await use('log', {}, { log: ({ level }) => levels.push(level), logLevel: 'info' });
    expect(levels).toEqual(['info', 'error']);

    const stopping = new AbortController();
    const cancelled = await use('slow', { ms: 60_000 }, { signal: stopping.signal, progress: () => stopping.abort() });
    expect(cancelled).toEqual({ kind: 'lost', reason: 'the call was cancelled' });
    const { id } = server.received('tools/call').at(-1);
    await eventually(
      () =>
        server.received('notifications/cancelled').some(({ params }) => params.requestId === id) ||
        server.journal().some(({ hungUp }) => hungUp === id),
    );
    expect((await use('echo', { text: 'no' }, { signal: stopping.signal })).kind).toBe('not-sent');
    expect(server.calls('echo')).toEqual([]);
  });

  test("the server's questions go to the caller, whose time does not count", async () => {
    const { use } = await open();
    const ask = async ({ method }) => ({ asked: method });
    expect(said(await use('sample', {}, { capabilities, ask }))).toBe('{"asked":"sampling/createMessage"}');
    expect(said(await use('roots', {}, { capabilities, ask }))).toBe('{"asked":"roots/list"}');
    const slowly = (question) => sleep(700).then(() => ask(question));
    expect(said(await use('elicit', {}, { capabilities, ask: slowly }, 600))).toBe('{"asked":"elicitation/create"}');

    const refuse = () => Promise.reject(Object.assign(new Error('not now'), { code: -1 }));
    expect((await use('elicit', {}, { capabilities, ask: refuse })).error).toMatchObject({
      code: -1,
      message: 'not now',
    });
    expect((await use('elicit')).error.code).toBe(-32601);
    expect(said(await use('roots'))).toBe('{"roots":[]}');
  });

  test('changed tools, prompts, resources and subscriptions come through', async () => {
    const { pool, use } = await open({ offers: true });
    await use('add_tool', { name: 'later' });
    await eventually(() => toolNames(pool).includes('later'));
    expect(await pool.offers('s', 'resourceTemplates')).toEqual([{ uriTemplate: 'fixture://row/{id}', name: 'row' }]);
    const { result } = await pool.request('s', 'prompts/get', { name: 'greet', arguments: { who: 'Ada' } }, {});
    expect(result.messages[0].content.text).toBe('Greet Ada.');

    const updates = [];
    const { accepted, stop } = pool.subscribe('s', 'fixture://note', ({ uri }) => updates.push(uri));
    expect((await accepted).kind).toBe('answered');
    await use('touch', { uri: 'fixture://other' });
    await use('touch', { uri: 'fixture://note' });
    await eventually(() => updates.length);
    stop();
    await use('touch', { uri: 'fixture://note' });
    expect(updates).toEqual(['fixture://note']);
  });
});

test('input_required passes through to a caller that takes rounds', async () => {
  const { use, server } = await onePool({ era: 'modern' });
  const first = await use('elicit', {}, { capabilities: { elicitation: {} }, rounds: {} });
  expect(first).toMatchObject({ kind: 'input-required', result: { requestState: 'asked' } });
  const rounds = { requestState: 'asked', inputResponses: { answer: { action: 'decline' } } };
  expect(said(await use('elicit', {}, { capabilities: { elicitation: {} }, rounds }))).toBe('{"action":"decline"}');
  const { _meta } = server.received('tools/call')[0].params;
  expect(_meta['io.modelcontextprotocol/clientCapabilities']).toEqual({ elicitation: {} });
});

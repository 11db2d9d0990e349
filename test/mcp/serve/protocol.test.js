import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { exact, httpClient, NEW, OLD, serveHttp, serveStdio, textOf } from '../../support/client.js';
import { answerAs, eventually, project } from './set-up.js';

const MODES = ['auto', 'static', 'native', 'search', 'code'];
const LOG_LEVEL = 'io.modelcontextprotocol/logLevel';
const scopes = ['read', 'write'];
const world = project(
  {
    roles: Object.fromEntries(MODES.map((expose) => [expose, { expose, onDemand: ['*'] }])),
    callers: Object.fromEntries(MODES.map((role) => [role, { token: `token-${role}`, role, scopes }])),
  },
  afterAll,
);
let http;
beforeAll(async () => {
  http = await serveHttp(world);
});

const connect = (transport, mode, options) =>
  transport === 'HTTP'
    ? httpClient(http.url, { token: `token-${mode}`, ...options })
    : serveStdio(world, { args: ['--role', mode], ...options });

function callIn(mode, host, server, tool, args = {}, meta = {}) {
  if (mode === 'search') return host.use(`${server}.${tool}`, args, {}, meta);
  if (mode !== 'code') return host.call(`${server}__${tool}`, args, meta);
  return host.call('run_code', { code: `return await tools.${server}.${tool}(${JSON.stringify(args)})` }, meta);
}

const pairings = [OLD, NEW].flatMap((version) => [
  ...MODES.map((mode) => ({ version, transport: 'HTTP', mode })),
  ...['static', 'search'].map((mode) => ({ version, transport: 'stdio', mode })),
]);

describe.each(pairings)('a host of $version on $transport, with expose $mode', ({ version, transport, mode }) => {
  let host;
  beforeAll(async () => {
    host = await connect(transport, mode, { version, answer: answerAs('Ada') });
    if (version === OLD) await host.request('logging/setLevel', { level: 'warning' });
    return () => host.close();
  });

  describe.each(['old', 'new'])('and a server of the %s era', (server) => {
    const call = (tool, args, meta) => callIn(mode, host, server, tool, args, meta);
    // A program gets a result's value, and gives its own.
    const unlessCode = mode === 'code' ? () => {} : test;

    unlessCode('content keeps its types and order', async () => {
      const { content, structuredContent, resultType } = await call('media');
      expect(content.map(({ type }) => type)).toEqual(['text', 'image', 'audio', 'resource', 'resource_link']);
      expect(structuredContent).toEqual({ count: 2 });
      expect(resultType).toBe(version === NEW ? 'complete' : undefined);
    });

    unlessCode("errors and `_meta` pass as the server's own", async () => {
      expect(await call('fail')).toMatchObject({ isError: true, content: [{ text: 'no such ledger' }] });
      await expect(call('reject')).rejects.toMatchObject({ code: -32010, data: { aisle: 4 } });
      expect((await call('echo', {}, { trace: 't1' }))._meta.trace).toBe('t1');
    });

    test('progress and the log messages of its level reach the host', async () => {
      host.notifications.length = 0;
      await call('report', {}, { progressToken: 7, ...(version === NEW && { [LOG_LEVEL]: 'warning' }) });
      const steps = mode === 'code' ? [] : [1, 2];
      expect(host.heard('progress')).toEqual(steps.map((progress) => ({ progressToken: 7, progress, total: 2 })));
      expect(host.heard('message')).toMatchObject([{ level: 'error', data: 'trouble' }]);
    });

    test('elicitation, sampling and roots are answered by the host', async () => {
      expect(textOf(await call('interview'))).toBe('Hello Ada at file:///project');
    });

    test('prompts are listed, filled and completed, and may ask', async () => {
      const name = `${server}__welcome`;
      const get = async (params) => (await host.request('prompts/get', params)).messages[0].content.text;
      expect((await host.request('prompts/list')).prompts).toContainEqual(expect.objectContaining({ name }));
      expect(await get({ name, arguments: { who: 'Bo' } })).toBe(`${server} welcomes Bo`);
      expect(await get({ name: `${server}__personal` })).toBe('Ada');
      const asked = { ref: { type: 'ref/prompt', name }, argument: { name: 'who', value: 'B' } };
      expect((await host.request('completion/complete', asked)).completion.values).toEqual([`${server} welcome B`]);
    });

    test('resources are read by their URI, through a template or from a link, and may ask', async () => {
      const read = async (uri) => (await host.request('resources/read', { uri })).contents[0].text;
      expect(await read(`note://${server}`)).toBe(`note of ${server}`);
      expect(await read(`${server}://rows/5`)).toBe('row 5');
      expect(await read(`unlisted://${server}`)).toBe(`behind a link of ${server}`);
      expect(await read(`note://${server}/locked`)).toBe('Ada');
      const code = version === NEW ? -32602 : -32002;
      await expect(read('note://none')).rejects.toMatchObject({ code, data: { uri: 'note://none' } });
      await expect(read(`${server}://rows/gone`)).rejects.toMatchObject({ code, message: 'That row was deleted' });
    });

    test("a resource's updates reach its subscriber", async () => {
      const uri = `note://${server}`;
      await host.listen([uri]);
      await call('touch', { uri });
      await eventually(() => host.heard('resources/updated')).toContainEqual(expect.objectContaining({ uri }));
    });
  });
});

describe.each(['stdio', 'HTTP'])('on %s', (transport) => {
  test('a result that nests too deep to be written says that its call ran', async () => {
    const host = await connect(transport, 'static');
    expect(textOf(await host.call('new__deep'))).toContain('new.deep ran. Its result nests deeper than 1000 levels');
    expect(textOf(await host.call('new__echo'))).toBe('{}');
  });

  test("64-bit integers keep their digits, in arguments and in a request's id", async () => {
    const host = await connect(transport, 'static', { version: NEW });
    const _meta = { 'io.modelcontextprotocol/protocolVersion': NEW, 'io.modelcontextprotocol/clientCapabilities': {} };
    const params = { name: 'old__echo', arguments: { id: exact('7123456789012345671') }, _meta };
    host.send({ id: exact('8123456789012345679'), method: 'tools/call', params });
    await eventually(() => host.lines.join()).toContain('"id":8123456789012345679');
    await eventually(() => world.read('calls.jsonl')).toContain('"id":7123456789012345671');
  });
});

describe('what an old host has no place for', () => {
  const types = ({ content }) => content.map(({ type }) => type);

  test('audio becomes an embedded resource, and a link becomes text, for 2024-11-05', async () => {
    const host = await connect('HTTP', 'static', { version: '2024-11-05' });
    const result = await host.call('new__media');
    expect(host.hello.protocolVersion).toBe('2024-11-05');
    expect(types(result)).toEqual(['text', 'image', 'resource', 'resource', 'text']);
    expect(result.content[2].resource).toMatchObject({ blob: 'YXVkaW8=', mimeType: 'audio/wav' });
    expect(textOf(result)).toContain('unlisted://new');
  });

  test('text that is JSON but no object is not taken for structure by Gemini CLI, and no other host is affected', async () => {
    const structure = async (name) => {
      const host = await connect('HTTP', 'code', { name });
      return (await host.call('run_code', { code: 'return [1]' })).structuredContent;
    };
    expect([await structure('gemini-cli-mcp-client'), await structure('claude-code')]).toEqual([{}, undefined]);
  });

  test('audio stays for 2025-03-26', async () => {
    const host = await connect('HTTP', 'static', { version: '2025-03-26' });
    expect(types(await host.call('new__media'))).toEqual(['text', 'image', 'audio', 'resource', 'text']);
  });

  test('structured content that is no object becomes text before 2026-07-28', async () => {
    const [old, current] = await Promise.all([OLD, NEW].map((version) => connect('HTTP', 'static', { version })));
    expect(await old.call('new__numbers')).toEqual({ content: [{ type: 'text', text: '[1,2]' }] });
    expect((await current.call('new__numbers')).structuredContent).toEqual([1, 2]);
  });
});

describe('a URI that two servers have', () => {
  test('stays with the first by name, and reaches the other under an alias', async () => {
    const host = await connect('HTTP', 'static', { version: NEW });
    const read = async (uri) => (await host.request('resources/read', { uri })).contents[0];
    const alias = 'tare://old/note://shared';
    const { resources } = await host.request('resources/list');
    expect(resources.map(({ uri }) => uri)).toEqual(expect.arrayContaining(['note://shared', alias]));
    expect((await read('note://shared')).text).toBe('shared by new');
    expect(await read(alias)).toMatchObject({ uri: alias, text: 'shared by old' });
    expect((await read('tare://old/any://rows/3')).text).toBe('row 3 of old');

    const linkFrom = async (server, uri) => (await host.call(`${server}__link`, { uri })).content[0].uri;
    expect(await linkFrom('old', 'note://shared')).toBe(alias);
    expect(await linkFrom('old', 'any://rows/3')).toBe('tare://old/any://rows/3');
    for (const uri of ['note://shared', 'any://rows/3', 'https://example.com/'])
      expect(await linkFrom('new', uri)).toBe(uri);
    for (const uri of ['old://rows/3', 'https://example.com/']) expect(await linkFrom('old', uri)).toBe(uri);

    const asked = {
      ref: { type: 'ref/resource', uri: 'tare://old/any://rows/{id}' },
      argument: { name: 'id', value: '' },
    };
    expect((await host.request('completion/complete', asked)).completion.values).toEqual(['old any://rows/{id} ']);

    await host.listen([alias]);
    await host.call('old__touch', { uri: 'note://shared' });
    await eventually(() => host.heard('resources/updated')).toMatchObject([{ uri: alias }]);
  });
});

// Last, since an old server's questions go to no other caller while a cancelled call may still be running.
test.each(pairings)(
  'a cancellation of $version on $transport with expose $mode reaches each server',
  async (pairing) => {
    const { version, transport, mode } = pairing;
    const host = await connect(transport, mode, { version });
    for (const server of ['old', 'new']) {
      const tag = `${version} ${transport} ${mode} ${server}`;
      callIn(mode, host, server, 'wait', { ms: 60_000, tag });
      await eventually(() => world.recorded('waits')).toContain(tag);
      host.cancel();
      await eventually(() => world.recorded('cancelled')).toContain(tag);
    }
    await host.close();
  },
);

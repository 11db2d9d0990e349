import { Client, SSEClientTransport, StreamableHTTPClientTransport } from '@modelcontextprotocol/client';
import { StdioClientTransport } from '@modelcontextprotocol/client/stdio';
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { NEW, OLD, serveHttp, textOf } from '../../support/client.js';
import { TARE } from '../../support/scratch.js';
import { answerAs, project } from './set-up.js';

const world = project({ expose: 'static', resultBudget: 'off' }, afterAll);
let url;
beforeAll(async () => {
  url = new URL((await serveHttp(world)).url);
});

const transports = {
  stdio: () =>
    new StdioClientTransport({
      command: process.execPath,
      args: [TARE, 'serve', '--trust'],
      cwd: world.dir,
      env: world.env,
    }),
  'Streamable HTTP': () => new StreamableHTTPClientTransport(url),
  'HTTP+SSE': () => new SSEClientTransport(url),
};

describe("the SDK's client", () => {
  test.each([
    ['stdio', OLD],
    ['stdio', NEW],
    ['Streamable HTTP', OLD],
    ['Streamable HTTP', NEW],
    ['HTTP+SSE', OLD],
  ])('works on %s in %s, before servers of both eras', async (transport, version) => {
    const capabilities = { elicitation: { form: {} }, sampling: {}, roots: {} };
    const client = new Client(
      { name: 'sdk', version: '1' },
      { capabilities, ...(version === NEW && { versionNegotiation: { mode: 'auto' } }) },
    );
    for (const method of ['elicitation/create', 'sampling/createMessage', 'roots/list']) {
      client.setRequestHandler(method, () => answerAs('Ada')(method));
    }
    await client.connect(transports[transport]());
    onTestFinished(() => client.close());
    expect(client.getNegotiatedProtocolVersion()).toBe(version);
    expect((await client.listTools()).tools.map(({ name }) => name)).toContain('new__numbers');
    expect((await client.listPrompts()).prompts).toHaveLength(4);
    expect((await client.listResourceTemplates()).resourceTemplates).toHaveLength(4);
    for (const server of ['old', 'new']) {
      const call = (tool, args = {}) => client.callTool({ name: `${server}__${tool}`, arguments: args });
      expect((await call('media')).content).toHaveLength(5);
      expect(textOf(await call('regional', { region: '東京' }))).toBe('{"region":"東京"}');
      expect(textOf(await call('interview'))).toBe('Hello Ada at file:///project');
      expect((await client.readResource({ uri: `note://${server}` })).contents[0].text).toBe(`note of ${server}`);
    }
  });
});

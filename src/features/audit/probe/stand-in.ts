import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import { text } from 'node:stream/consumers';
import { messageOf } from '../../../core/errors.ts';
import { isObject, type JsonObject, stringifyJson, tryParseJson } from '../../../core/json.ts';
import { anthropic } from '../../../hosts/model-apis/anthropic.ts';
import { gemini } from '../../../hosts/model-apis/gemini.ts';
import type { FullReply, ModelReply, ModelRequest } from '../../../hosts/model-apis/model-api.ts';
import { openaiChat } from '../../../hosts/model-apis/openai-chat.ts';
import { openaiResponses } from '../../../hosts/model-apis/openai-responses.ts';

const APIS = [anthropic, openaiResponses, openaiChat, gemini];

export type Script = (request: ModelRequest) => ModelReply | Promise<ModelReply>;

export interface StandIn {
  /** The base address, with no slash at its end. Its path is random, so that only the host that was told it is heard. */
  url: string;
  close(): Promise<void>;
}

function sendJson(response: ServerResponse, status: number, body: JsonObject): void {
  response.writeHead(status, { 'content-type': 'application/json' }).end(stringifyJson(body));
}

function serializeEvent(event: JsonObject | string): string {
  if (typeof event === 'string') return `data: ${event}\n\n`;
  return `${event.type ? `event: ${event.type}\n` : ''}data: ${stringifyJson(event)}\n\n`;
}

async function answer(incoming: IncomingMessage, response: ServerResponse, base: string, script: Script) {
  const [path = ''] = (incoming.url ?? '').split('?');
  const api = path.startsWith(base) ? APIS.find((candidate) => candidate.path.test(path)) : undefined;
  const body = tryParseJson(await text(incoming));
  if (!api || !isObject(body)) return sendJson(response, 404, { error: { message: 'The stand-in has no such API.' } });
  const request = api.read(body, path);
  const id = randomBytes(12).toString('hex');
  const { usage = { input: 0, output: 0 }, ...said } = await script(request);
  const reply: FullReply = { ...said, id, model: request.model, usage };
  if (body.stream !== true && !path.includes(':stream')) return sendJson(response, 200, api.whole(reply));
  response.writeHead(200, { 'content-type': 'text/event-stream' }).end(api.events(reply).map(serializeEvent).join(''));
}

/** A model on loopback that speaks the APIs of Anthropic, OpenAI and Google, and says what `script` gives. */
export async function startStandIn(script: Script): Promise<StandIn> {
  const base = `/${randomBytes(12).toString('hex')}`;
  const server = createServer((incoming, response) => {
    // Hosts retry a 500 for minutes, and give up at once on a 400.
    answer(incoming, response, base, script).catch((error) =>
      sendJson(response, 400, { error: { message: messageOf(error) } }),
    );
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const address = server.address();
  return {
    url: `http://127.0.0.1:${typeof address === 'object' ? address?.port : ''}${base}`,
    async close() {
      server.close().closeAllConnections();
      await once(server, 'close');
    },
  };
}

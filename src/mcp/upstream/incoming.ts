import { isObject, type Json, tryParseJson } from '../../core/json.ts';
import { LIMITS } from '../../core/limits.ts';
import { idAtEdges } from '../wire/lines.ts';
import { readMessage } from '../wire/messages.ts';
import { type LinkEvents, lost } from './link.ts';

export const OVERSIZED = `it sent a message past the limit of ${LIMITS.messageBytes / 2 ** 20} MB`;

const MESSAGE_START = /\{\s*"(?:jsonrpc|id|result|error|method)"/;
const QUOTED = 4096;

const isRpc = (value: Json | undefined): boolean => isObject(value) && value.jsonrpc === '2.0';

function deliverValue(value: Json | undefined, events: LinkEvents, cause: number | undefined): void {
  const message = readMessage(value);
  if (message.kind !== 'invalid') events.message(message, cause);
  else if (!message.answer || message.id === undefined) events.notice(`skipped a message: ${message.problem}`);
  else events.failed(message.id, lost(`its answer is malformed: ${message.problem}`));
}

/** A server that prints without a line end glues its noise to the front of its next message. */
function salvage(text: string, events: LinkEvents, cause: number | undefined): void {
  const start = text.search(MESSAGE_START);
  const glued = start > 0 ? tryParseJson(text.slice(start)) : undefined;
  const noise = isRpc(glued) ? text.slice(0, start) : text;
  events.notice(`skipped output that is not MCP: ${noise.length > QUOTED ? `${noise.length} characters` : noise}`);
  // A server that logs the requests that it gets must not be taken to be asking them.
  if (isObject(glued) && isRpc(glued) && glued.method === undefined) deliverValue(glued, events, cause);
  const id = start === 0 && text.includes('"jsonrpc"') && text.includes('"result"') ? idAtEdges(text) : undefined;
  if (id !== undefined) events.failed(id, lost('its answer is not valid JSON'));
}

/** Reads one line, body or event of a server: a message, a batch of them, or noise. */
export function deliverText(text: string, events: LinkEvents, cause?: number): void {
  const value = tryParseJson(text);
  if (isRpc(value)) deliverValue(value, events, cause);
  else if (Array.isArray(value) && value.some(isRpc)) for (const item of value) deliverValue(item, events, cause);
  else salvage(text, events, cause);
}

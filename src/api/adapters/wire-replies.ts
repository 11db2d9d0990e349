// Reads a reply as it came over the wire, whole or as the events of a stream, for each of the three APIs.
import * as z from 'zod';
import { asObject, isObject, type Json, type JsonObject, stringifyJson } from '../../core/json.ts';
import { objectsIn } from '../../hosts/model-apis/model-api.ts';
import { readAnthropicReply } from './anthropic.ts';
import { readChatReply, readResponse } from './openai.ts';
import type { AskedCall, Reply } from './replies.ts';

/** Takes a whole reply as one event. Throws where the events hold no reply. */
export type ReplyReader = (events: readonly JsonObject[]) => Reply<AskedCall>;

const text = z.string().optional().catch(undefined);
const about = { model: text, usage: z.unknown().optional() };
const withoutNulls = (value: Json | undefined) =>
  Object.fromEntries(Object.entries(asObject(value)).filter(([, each]) => each !== null));

const anthropicReply = z.object({
  content: z.array(z.object({ type: z.string(), name: text, input: z.unknown().optional() })),
  stop_reason: z.string().nullable(),
  ...about,
});

export const readAnthropicEvents: ReplyReader = (events) => {
  const start = events.find(({ type }) => type === 'message_start');
  if (!start) return readAnthropicReply(anthropicReply.parse(events[0]));
  const message = asObject(start.message);
  const end = events.findLast(({ type }) => type === 'message_delta');
  const inputAt = (index: Json | undefined) =>
    events.flatMap((event) => (event.index === index && asObject(event.delta).partial_json) || []).join('');
  const content = events.flatMap(({ index, content_block: block }) =>
    isObject(block) ? { ...block, input: inputAt(index) || block.input } : [],
  );
  const usage = { ...asObject(message.usage), ...withoutNulls(end?.usage) };
  const stop_reason = asObject(end?.delta).stop_reason ?? null;
  return readAnthropicReply(anthropicReply.parse({ model: message.model, content, usage, stop_reason }));
};

export const readChatEvents: ReplyReader = (events) => {
  const choices = events.flatMap(({ choices }) => objectsIn(choices)).filter(({ index }) => !index);
  const pieces = choices.map(({ delta, message }) => asObject(delta ?? message));
  const calls: { id: string; index: Json | undefined; function: { name: string; arguments: string } }[] = [];
  for (const { index, id, function: called } of pieces.flatMap(({ tool_calls }) => objectsIn(tool_calls))) {
    // Some servers give each call the index 0, or none. A new id begins a call too.
    const begun = calls.findLast((call) => call.index === index && (!id || call.id === id));
    const call = begun ?? { id: String(id), index, function: { name: '', arguments: '' } };
    const { name, arguments: args = '' } = withoutNulls(called);
    call.function.name ||= String(name ?? '');
    call.function.arguments += typeof args === 'string' ? args : stringifyJson(args);
    if (!begun) calls.push(call);
  }
  const message = { refusal: pieces.map(({ refusal }) => refusal ?? '').join(''), tool_calls: calls };
  const finish_reason = String(choices.findLast((choice) => choice.finish_reason)?.finish_reason ?? 'missing');
  const usage = events.findLast((event) => event.usage)?.usage;
  const model = text.parse(events.findLast((event) => event.model)?.model);
  return readChatReply({ choices: [{ message, finish_reason }], model, usage });
};

const response = z.object({
  output: z.array(z.looseObject({ type: z.string(), name: text, status: z.string().nullish() })),
  status: z.string().nullish(),
  incomplete_details: z.object({ reason: z.string().nullish() }).nullish(),
  error: z.unknown().optional(),
  ...about,
});

export const readResponsesEvents: ReplyReader = (events) => {
  const last = events.findLast((event) => event.response);
  const reply = readResponse(response.parse(last?.response ?? events[0]));
  // Some servers give no status. Then only the last event tells a stream that broke off.
  const hasEnded = !last || reply.saysEnding || last.type === 'response.completed';
  return hasEnded ? reply : { ...reply, unfinished: `its stream ends with ${last.type}` };
};

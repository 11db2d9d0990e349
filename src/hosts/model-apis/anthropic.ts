import { type JsonObject, stringifyJson } from '../../core/json.ts';
import { type FullReply, type ModelApi, objectsIn, stringOr, textsIn } from './model-api.ts';

function message({ id, model, text, call, usage }: FullReply) {
  const content: JsonObject[] = [];
  if (text !== undefined) content.push({ type: 'text', text });
  if (call) content.push({ type: 'tool_use', id: `toolu_${id}`, name: call.name, input: call.args });
  return {
    id: `msg_${id}`,
    type: 'message',
    role: 'assistant',
    model,
    content,
    stop_reason: call ? 'tool_use' : 'end_turn',
    stop_sequence: null,
    usage: {
      input_tokens: usage.input,
      output_tokens: usage.output,
      cache_read_input_tokens: usage.cacheRead,
      cache_creation_input_tokens: usage.cacheWrite,
    },
  };
}

function blockEvents(block: JsonObject, index: number): JsonObject[] {
  const [empty, delta] =
    block.type === 'text'
      ? [{ text: '' }, { type: 'text_delta', text: block.text }]
      : [{ input: {} }, { type: 'input_json_delta', partial_json: stringifyJson(block.input) }];
  return [
    { type: 'content_block_start', index, content_block: { ...block, ...empty } },
    { type: 'content_block_delta', index, delta },
    { type: 'content_block_stop', index },
  ];
}

/** Anthropic's Messages API. */
export const anthropic: ModelApi = {
  path: /\/messages$/,

  read(body) {
    const contents = objectsIn(body.messages).map(({ content }) => content);
    return {
      model: stringOr(body.model),
      tools: objectsIn(body.tools).map(({ name, description, input_schema, defer_loading }) => ({
        name: stringOr(name),
        deferred: defer_loading === true,
        definition: { name, description, input_schema },
      })),
      texts: [body.system, ...contents].flatMap(textsIn),
      results: contents
        .flatMap(objectsIn)
        .filter(({ type }) => type === 'tool_result')
        .map(({ content }) => textsIn(content).join('\n')),
      body,
    };
  },

  events(reply) {
    const { content, stop_reason, ...head } = message(reply);
    return [
      { type: 'message_start', message: { ...head, content: [], stop_reason: null } },
      ...content.flatMap(blockEvents),
      { type: 'message_delta', delta: { stop_reason, stop_sequence: null }, usage: head.usage },
      { type: 'message_stop' },
    ];
  },

  whole: message,
};

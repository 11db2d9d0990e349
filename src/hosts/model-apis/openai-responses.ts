import { type JsonObject, stringifyJson } from '../../core/json.ts';
import { type FullReply, type ModelApi, objectsIn, type SentTool, stringOr, textsIn } from './model-api.ts';

function callItem(id: string, { name, namespace, args }: NonNullable<FullReply['call']>): JsonObject {
  const call = { id: `fc_${id}`, call_id: `call_${id}`, status: 'completed' };
  if (name === 'tool_search') return { ...call, type: 'tool_search_call', execution: 'client', arguments: args };
  if (typeof args === 'string') return { ...call, type: 'custom_tool_call', name, namespace, input: args };
  return { ...call, type: 'function_call', name, namespace, arguments: stringifyJson(args) };
}

function response({ id, model, text, call, usage: { input, output } }: FullReply) {
  const items: JsonObject[] = [];
  if (text !== undefined) {
    items.push({ type: 'message', id: `msg_${id}`, role: 'assistant', content: [{ type: 'output_text', text }] });
  }
  if (call) items.push(callItem(id, call));
  return {
    id: `resp_${id}`,
    object: 'response',
    status: 'completed',
    model,
    output: items,
    usage: { input_tokens: input, output_tokens: output, total_tokens: input + output },
  };
}

/** A namespace gives one entry for itself, then one for each of its tools. */
function sentTools(tool: JsonObject, namespace?: string): SentTool[] {
  const { type, tools, defer_loading, strict: _, ...definition } = tool;
  const name = stringOr(tool.name ?? type);
  const members = objectsIn(tools).flatMap((member) => sentTools(member, name));
  return [{ name, namespace, deferred: defer_loading === true, definition }, ...members];
}

/** OpenAI's Responses API. */
export const openaiResponses: ModelApi = {
  path: /\/responses$/,

  read(body) {
    const items = objectsIn(body.input);
    const added = items.filter(({ type }) => type === 'additional_tools').map(({ tools }) => tools);
    return {
      model: stringOr(body.model),
      tools: [body.tools, ...added].flatMap(objectsIn).flatMap((tool) => sentTools(tool)),
      texts: [body.instructions, ...items.map(({ content }) => content)].flatMap(textsIn),
      results: items
        .filter(({ type }) => stringOr(type).endsWith('_output'))
        .map(({ output, tools }) => (tools ? stringifyJson(tools) : textsIn(output).join('\n'))),
      body,
    };
  },

  events(reply) {
    const whole = response(reply);
    return [
      { type: 'response.created', response: { id: whole.id } },
      ...whole.output.map((item, index) => ({ type: 'response.output_item.done', output_index: index, item })),
      { type: 'response.completed', response: whole },
    ];
  },

  whole: response,
};

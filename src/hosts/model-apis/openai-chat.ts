import { stringifyJson } from '../../core/json.ts';
import { type FullReply, type ModelApi, objectsIn, stringOr, textsIn } from './model-api.ts';

function completion({ id, model, text, call, usage: { input, output } }: FullReply, key: 'message' | 'delta') {
  const calls = call && [
    {
      index: 0,
      id: `call_${id}`,
      type: 'function',
      function: { name: call.name, arguments: stringifyJson(call.args) },
    },
  ];
  const message = { role: 'assistant', content: text ?? null, tool_calls: calls };
  return {
    id: `chatcmpl-${id}`,
    object: key === 'delta' ? 'chat.completion.chunk' : 'chat.completion',
    model,
    choices: [{ index: 0, [key]: message, finish_reason: call ? 'tool_calls' : 'stop' }],
    usage: { prompt_tokens: input, completion_tokens: output, total_tokens: input + output },
  };
}

/** OpenAI's Chat Completions API, which most local models are served through. */
export const openaiChat: ModelApi = {
  path: /\/chat\/completions$/,

  read(body) {
    const messages = objectsIn(body.messages);
    return {
      model: stringOr(body.model),
      tools: objectsIn(body.tools)
        .flatMap((tool) => objectsIn(tool.function))
        .map(({ name, description, parameters }) => ({
          name: stringOr(name),
          deferred: false,
          definition: { name, description, parameters },
        })),
      texts: messages.filter(({ role }) => role !== 'tool').flatMap(({ content }) => textsIn(content)),
      results: messages.filter(({ role }) => role === 'tool').map(({ content }) => textsIn(content).join('\n')),
      body,
    };
  },

  events: (reply) => [completion(reply, 'delta'), '[DONE]'],
  whole: (reply) => completion(reply, 'message'),
};

import { type JsonObject, stringifyJson } from '../../core/json.ts';
import { type FullReply, type ModelApi, objectsIn, stringOr, textsIn } from './model-api.ts';

const PATH = /\/models\/([^/:]+):(?:streamG|g)enerateContent$/;

function candidate({ id, model, text, call, usage: { input, output } }: FullReply): JsonObject {
  const parts: JsonObject[] = [];
  if (text !== undefined) parts.push({ text });
  if (call) parts.push({ functionCall: { name: call.name, args: call.args } });
  return {
    responseId: id,
    modelVersion: model,
    candidates: [{ index: 0, content: { role: 'model', parts }, finishReason: 'STOP' }],
    usageMetadata: { promptTokenCount: input, candidatesTokenCount: output, totalTokenCount: input + output },
  };
}

/** Google's Gemini API. */
export const gemini: ModelApi = {
  path: PATH,

  read(body, path) {
    const parts = [body.systemInstruction, body.contents].flatMap(objectsIn).flatMap((turn) => objectsIn(turn.parts));
    return {
      model: PATH.exec(path)?.[1] ?? '',
      tools: objectsIn(body.tools)
        .flatMap(({ functionDeclarations }) => objectsIn(functionDeclarations))
        .map((definition) => ({ name: stringOr(definition.name), deferred: false, definition })),
      texts: textsIn(parts),
      results: parts
        .flatMap(({ functionResponse }) => objectsIn(functionResponse))
        .flatMap(({ response }) => objectsIn(response))
        .map((response) => stringOr(response.output ?? response.error, stringifyJson(response))),
      body,
    };
  },

  events: (reply) => [candidate(reply)],
  whole: candidate,
};

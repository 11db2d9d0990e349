// Edits of a prompt in the form that the AI SDK's middleware sees, in its versions 6 and 7.
import { isObject, type JsonObject, stringifyJson } from '../../core/json.ts';
import type { StoredImage } from '../../runtime/results/result-store.ts';
import { withAdded } from './history-edits.ts';
import { notTaken } from './result-parts.ts';
import { type ResultMapper, readParts, type TrimSettings } from './trim.ts';

export interface PromptMessage {
  role: string;
  content?: unknown;
  providerOptions?: Record<string, object | undefined>;
}

export interface CallOptions {
  prompt: readonly PromptMessage[];
  tools?: readonly { name: string }[];
  providerOptions?: Record<string, Record<string, unknown> | undefined>;
}

/** A message with the `output` of each of its results passed through `change`. */
function mapOutputs(message: PromptMessage, change: (output: JsonObject, id: string) => object): PromptMessage {
  if (message.role !== 'tool' || !Array.isArray(message.content)) return message;
  const content = message.content.map((part: unknown) =>
    isObject(part) && isObject(part.output) ? { ...part, output: change(part.output, String(part.toolCallId)) } : part,
  );
  return { ...message, content };
}

function partsIn({ type, value, reason }: JsonObject): unknown[] {
  if (type === 'content' && Array.isArray(value)) return value;
  const said = value ?? reason;
  return [{ type: 'text', text: typeof said === 'string' ? said : stringifyJson(said) }];
}

/** An output with other parts: one text where they are all text, and still an error where it was one. */
function withParts(output: JsonObject, parts: readonly unknown[]): object {
  const { text, others } = readParts(parts);
  if (others.length > 0) return { ...output, type: 'content', value: parts };
  return {
    ...output,
    type: ['text', 'json', 'content'].includes(String(output.type)) ? 'text' : 'error-text',
    value: text,
  };
}

function imageIn(part: unknown): StoredImage | undefined {
  if (!isObject(part) || !String(part.mediaType).startsWith('image')) return undefined;
  const data: unknown = isObject(part.data) && part.data.type === 'data' ? part.data.data : part.data;
  const base64 = data instanceof Uint8Array ? Buffer.from(data).toString('base64') : data;
  return typeof base64 === 'string' ? { mimeType: String(part.mediaType), data: base64 } : undefined;
}

export const mapResults: ResultMapper<PromptMessage> = (message, stubFor) =>
  mapOutputs(message, (output, id) => {
    const { others, ...content } = readParts(partsIn(output), imageIn);
    const stub = stubFor(id, content);
    return stub === undefined ? output : withParts(output, [{ type: 'text', text: stub }, ...others]);
  });

/** A provider for Chat Completions writes a result's parts as JSON, so the model would get an image as base64 text. */
export const withoutImages = (message: PromptMessage): PromptMessage =>
  mapOutputs(message, (output) => {
    if (output.type !== 'content') return output;
    const parts = partsIn(output).map((part) => {
      const image = imageIn(part);
      return image ? { type: 'text', text: notTaken(image.mimeType) } : part;
    });
    return withParts(output, parts);
  });

/** The step at the end of a user's message or of the last result. */
export function joinStep(message: PromptMessage, text: string): PromptMessage | undefined {
  if (!Array.isArray(message.content)) return undefined;
  if (message.role === 'user') return { ...message, content: [...message.content, { type: 'text', text }] };
  const last: unknown = message.content.at(-1);
  if (message.role !== 'tool' || !isObject(last) || !isObject(last.output)) return undefined;
  const output = withParts(last.output, [...partsIn(last.output), { type: 'text', text: `\n${text}` }]);
  return { ...message, content: message.content.with(-1, { ...last, output }) };
}

const withAnthropic = <Holder extends Pick<PromptMessage, 'providerOptions'>>(
  holder: Holder,
  more: object,
): Holder => ({
  ...holder,
  providerOptions: { ...holder.providerOptions, anthropic: { ...holder.providerOptions?.anthropic, ...more } },
});

export function withClearing<Params extends CallOptions>(params: Params, trim: TrimSettings): Params {
  const given = params.providerOptions?.anthropic?.contextManagement;
  const edit = {
    type: 'clear_tool_uses_20250919',
    trigger: { type: 'input_tokens', value: trim.trigger },
    keep: { type: 'tool_uses', value: trim.keep },
    clearAtLeast: { type: 'input_tokens', value: trim.atLeast },
    excludeTools: ['read_skill'],
  };
  return withAnthropic(params, {
    contextManagement: { edits: [...[(isObject(given) && given.edits) || []].flat(), edit] },
  });
}

/** Automatic caching would mark the last step, which the next request no longer shows. So the mark goes before it. */
export function withStepsCleared<Params extends CallOptions>(
  params: Params,
  steps: ReadonlyMap<number, string>,
  end: number,
): Params {
  const cacheControl = params.providerOptions?.anthropic?.cacheControl;
  const marked = params.prompt.map((message, i) =>
    cacheControl && i === end ? withAnthropic(message, { cacheControl }) : message,
  );
  const providerOptions = { anthropic: { clearAt: 'next_user_message' } };
  const prompt = withAdded(marked, steps, (content) => ({ role: 'system', content, providerOptions }));
  return withAnthropic({ ...params, prompt }, { cacheControl: undefined });
}

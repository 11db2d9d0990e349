// Cuts old results out of a history, rarely and in bulk. Each leaves a handle for `read_result`.

import * as z from 'zod';
import { sumBy } from '../../core/amounts.ts';
import { sha256 } from '../../core/crypto.ts';
import { TareError } from '../../core/errors.ts';
import { isObject } from '../../core/json.ts';
import { openResultStore, type StoredImage } from '../../runtime/results/result-store.ts';
import { option } from '../options.ts';
import { type Conversation, internalsOfConversation } from './conversation.ts';
import type { HistoryEdits } from './history-edits.ts';

/** When old results go. Sizes are tokens, taken as four bytes each. */
export interface TrimOptions {
  /** The latest results, which always stay, as do all that the model has not seen yet. The default is 10. */
  keep?: number;
  /** Nothing is cut until this much can go, since each cut voids the cache. The default is 20,000. */
  atLeast?: number;
  /** Where the provider does it: the size of a prompt from which it does. The default is 100,000. */
  trigger?: number;
}

export type TrimSettings = Required<TrimOptions>;

const count = z.number().nonnegative('expected zero or more').optional();

export const TRIM_OPTION = z
  .union([z.boolean(), z.strictObject({ keep: count, atLeast: count, trigger: option.amount })])
  .optional();

export function trimSettings(trim: boolean | TrimOptions | undefined): TrimSettings | undefined {
  if (!trim) return undefined;
  const { keep = 10, atLeast = 20_000, trigger = 100_000 } = trim === true ? {} : trim;
  return { keep, atLeast, trigger };
}

/** Bedrock's names for a customer's own profile or capacity, which do not say what model is behind them. */
const UNNAMED_ON_BEDROCK = /\barn:aws[\w-]*:bedrock:.*:(?:application-inference-profile|provisioned-model)\//;

/** The newest Claude models refuse an edited history, whichever provider or API they are reached through. */
const mayBeClaude = (model: unknown): boolean =>
  typeof model === 'string' &&
  (/claude|anthropic|\b(?:opus|sonnet|haiku|fable)\b/i.test(model) || UNNAMED_ON_BEDROCK.test(model));

/** Whether a request under these names goes to Claude. A proxy may name the model only in its replies. */
export const goesToClaude = (conversation: Conversation, ...names: unknown[]): boolean =>
  [...names, internalsOfConversation(conversation).latestReply.model].some(mayBeClaude);

export const CLAUDE_NOT_TRIMMED =
  "`trim` cuts nothing here: Claude refuses an edited history, and only Anthropic's own API clears old results itself";

/** What can be cut of one result. */
export interface ResultContent {
  text: string;
  images: StoredImage[];
}

/** Gives a message with each of its results replaced by the text that `stubFor` gives, if any. */
export type ResultMapper<Message> = (
  message: Message,
  stubFor: (id: string, content: ResultContent) => string | undefined,
) => Message;

/** Reads a result that is a list of parts. `others` are those that the store cannot hold, and so must stay. */
export function readParts(
  parts: readonly unknown[],
  imageIn: (part: unknown) => StoredImage | undefined = () => undefined,
): ResultContent & { others: unknown[] } {
  const texts: string[] = [];
  const images: StoredImage[] = [];
  const others: unknown[] = [];
  for (const part of parts) {
    const image = imageIn(part);
    if (image) images.push(image);
    else if (isObject(part) && typeof part.text === 'string') texts.push(part.text);
    else others.push(part);
  }
  return { text: texts.join('\n'), images, others };
}

const BYTES_PER_TOKEN = 4;
const SMALLEST_CUT_BYTES = 400;
/** About what a screenshot costs. Its bytes say little of that. */
const IMAGE_TOKENS = 1000;

const bytesOf = ({ text, images }: ResultContent) =>
  Buffer.byteLength(text) + images.length * IMAGE_TOKENS * BYTES_PER_TOKEN;

/** The ids of a tool's calls, in any API's messages. */
function callsTo(tool: string, messages: readonly unknown[]): Set<unknown> {
  const parts = messages
    .filter(isObject)
    .flatMap((each) => [each, each.content, each.tool_calls].flat().filter(isObject));
  const calls = parts.filter(
    ({ name, toolName, function: called }) => (name ?? toolName ?? (isObject(called) && called.name)) === tool,
  );
  return new Set(calls.map(({ call_id, toolCallId, id }) => call_id ?? toolCallId ?? id));
}

const isByModel = (message: unknown) =>
  isObject(message) && (message.role === 'assistant' || message.type === 'function_call');

interface Result {
  /** What its cut is kept under. */
  name: string;
  content: ResultContent;
  /** Its place among all the results of the history. */
  index: number;
}

/** The results that may go: those that the model has answered, but for the latest and for skills, which hold rules. */
function oldResults<Message>(messages: readonly Message[], map: ResultMapper<Message>, keep: number): Result[] {
  const skills = callsTo('read_skill', messages);
  const lastReply = messages.findLastIndex(isByModel);
  const results: (Omit<Result, 'name'> & { id: string; isSeen: boolean })[] = [];
  let index = 0;
  for (const [at, message] of messages.entries()) {
    map(message, (id, content) => {
      if (!skills.has(id)) results.push({ id, content, index, isSeen: at < lastReply });
      index++;
      return undefined;
    });
  }
  // Some models give each call the same id, and a repeated call may get the same answer.
  const repeats = new Map<string, number>();
  return results
    .slice(0, Math.max(0, results.length - keep))
    .filter(({ isSeen, content }) => isSeen && bytesOf(content) > SMALLEST_CUT_BYTES)
    .map(({ id, content, index }) => {
      const name = `cut ${id} ${sha256(content.text + content.images.map(({ data }) => data).join())}`;
      const earlier = repeats.get(name) ?? 0;
      repeats.set(name, earlier + 1);
      return { name: earlier > 0 ? `${name} ${earlier}` : name, content, index };
    });
}

/**
 * The messages with every cut so far, and a new batch where enough can go. The caller's history still has each result,
 * so one that the store has dropped is stored again, under the handle that its stub names.
 */
export async function trimmed<Message>(
  conversation: Conversation,
  edits: HistoryEdits,
  messages: readonly Message[],
  map: ResultMapper<Message>,
  { keep, atLeast }: TrimSettings,
): Promise<Message[]> {
  if (!conversation.tools().some(({ name }) => name === 'read_result'))
    throw new TareError('usage', '`trim` needs read_result, so `resultBudget` must not be off');
  const { gateway, caller, restorers } = internalsOfConversation(conversation);
  const store = openResultStore(gateway.store, gateway.config.retention);
  const stubs = new Map<number, string>();

  function cut({ index, content }: Result, stub: string): () => Promise<void> {
    const [handle = ''] = /\br_[\da-f]+/.exec(stub) ?? [];
    const restore = async () => void (await store.put(caller, content, handle));
    stubs.set(index, stub);
    restorers.set(handle, restore);
    return restore;
  }

  const due: Result[] = [];
  for (const result of oldResults(messages, map, keep)) {
    const edit = await edits.recall(result.name);
    if (!edit) due.push(result);
    const restore = edit && cut(result, edit.text);
    if (edit?.isRenewed) await restore?.();
  }
  if (sumBy(due, ({ content }) => bytesOf(content)) >= atLeast * BYTES_PER_TOKEN) {
    for (const result of due) {
      const stub = `[Trimmed. To read it again, call read_result with handle ${await store.put(caller, result.content)}.]`;
      await edits.remember(result.name, stub);
      cut(result, stub);
    }
  }
  let index = 0;
  return messages.map((message) => map(message, () => stubs.get(index++)));
}

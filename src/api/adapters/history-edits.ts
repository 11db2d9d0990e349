// What an adapter changes in a history, it must change alike in each later request: a request that is not the last one
// plus new messages voids the prompt cache, and the newest Claude models refuse it.
import { sha256 } from '../../core/crypto.ts';
import { TareError } from '../../core/errors.ts';
import { isObject, type Json } from '../../core/json.ts';
import { type Conversation, loopPartsOf } from './conversation.ts';

/** When old results go. Sizes are tokens, taken as four bytes each. */
export interface TrimOptions {
  /** The latest results, which always stay. The default is 10. */
  keep?: number;
  /** Nothing is cut until this much can go, since each cut voids the cache. The default is 20,000. */
  atLeast?: number;
  /** Where the provider does it: the size of a prompt from which it does. The default is 100,000. */
  trigger?: number;
}

export const trimSettings = (trim: boolean | TrimOptions | undefined): Required<TrimOptions> | undefined =>
  trim ? { keep: 10, atLeast: 20_000, trigger: 100_000, ...(trim === true ? {} : trim) } : undefined;

/** Gives a message with each of its tool results' texts passed through `change`. */
export type ResultMapper<Message> = (message: Message, change: (id: string, text: string) => string) => Message;

export interface HistoryEdits {
  /**
   * The texts to add after each message, by its index; -1 is the start. Earlier ones stand where they stood. `step` goes
   * after the message at `end`, unless it is the latest text already and not `everyTurn`.
   */
  steps(messages: readonly unknown[], end: number, step: string, everyTurn?: boolean): Promise<Map<number, string>>;
  /** The messages with every cut so far, and a new batch where enough can go. */
  trimmed<Message>(
    messages: readonly Message[],
    map: ResultMapper<Message>,
    trim: Required<TrimOptions>,
  ): Promise<Message[]>;
}

const SPACE = 'history-edit';
const VERSION = 1;
const BYTES_PER_TOKEN = 4;
const SMALLEST_CUT_BYTES = 400;
/** A caller moves its cache marks from turn to turn, which changes no message. */
const MOVES = new Set(['cache_control', 'providerOptions']);

/** A lone text is the same message as one block of it, into which a caller turns it to mark it. */
function steady(key: string, value: unknown): unknown {
  if (MOVES.has(key)) return undefined;
  if (key === 'content' && typeof value === 'string') return [{ text: value, type: 'text' }];
  if (value instanceof Uint8Array || typeof value === 'bigint') return String(value);
  return isObject(value) ? Object.fromEntries(Object.entries(value).sort(([a], [b]) => (a < b ? -1 : 1))) : value;
}

/** For each place, from before the first message on, a name for all that precedes it. */
function placesIn(messages: readonly unknown[]): string[] {
  const places = [''];
  for (const message of messages) places.push(sha256(places.at(-1) + JSON.stringify(message, steady)).slice(0, 32));
  return places;
}

/** The ids of a tool's calls, in any API's messages. A skill's text holds rules, so it is never trimmed. */
function callsTo(tool: string, messages: readonly unknown[]): Set<unknown> {
  const parts = messages
    .filter(isObject)
    .flatMap((each) => [each, each.content, each.tool_calls].flat().filter(isObject));
  const calls = parts.filter(
    ({ name, toolName, function: called }) => (name ?? toolName ?? (isObject(called) && called.name)) === tool,
  );
  return new Set(calls.map(({ call_id, toolCallId, id }) => call_id ?? toolCallId ?? id));
}

/** Edits are kept in the store, so that another process that takes the conversation up makes the same. */
export function historyEdits(conversation: Conversation): HistoryEdits {
  const parts = loopPartsOf(conversation);
  const known = new Map<string, string | undefined>();
  const keyOf = (name: string) => sha256(JSON.stringify([parts?.caller.id, conversation.run, name])).slice(0, 32);

  async function recall(name: string): Promise<string | undefined> {
    if (known.has(name)) return known.get(name);
    const value: Json | undefined = (await parts?.gateway.store.get(SPACE, keyOf(name)))?.value;
    if (isObject(value) && value.version !== VERSION)
      throw new TareError('refused', 'a newer tare has edited this history');
    known.set(name, isObject(value) ? String(value.text) : undefined);
    return known.get(name);
  }

  async function remember(name: string, text: string): Promise<void> {
    known.set(name, text);
    const expiresAt = Date.now() + (parts?.gateway.config.retention.results ?? 0);
    await parts?.gateway.store.commit([
      { space: SPACE, key: keyOf(name), value: { version: VERSION, text }, expiresAt },
    ]);
  }

  return {
    async steps(messages, end, step, everyTurn = false) {
      const places = placesIn(messages.slice(0, end + 1));
      const texts = new Map<number, string>();
      for (const [i, place] of places.entries()) {
        const text = await recall(`step ${place}`);
        if (text !== undefined) texts.set(i - 1, text);
      }
      // The skeleton leads each step's text, and is needed once.
      const skeleton = everyTurn ? '' : (parts?.skeleton() ?? '');
      const hasSkeleton = [...texts].some(([i, text]) => i < end && text.startsWith(skeleton));
      const news = hasSkeleton && step.startsWith(skeleton) ? step.slice(skeleton.length).trimStart() : step;
      const latest = everyTurn ? texts.get(end) : [...texts.values()].at(-1);
      if (latest === step || latest === news) return texts;
      await remember(`step ${places.at(-1)}`, news);
      return texts.set(end, news);
    },

    async trimmed(messages, map, { keep, atLeast }) {
      if (!parts || !conversation.tools().some(({ name }) => name === 'read_result'))
        throw new TareError('usage', '`trim` needs read_result, so `resultBudget` must not be off');
      const nameOf = (id: string, text: string) => `cut ${id} ${sha256(text)}`;
      const results: [id: string, text: string][] = [];
      const skills = callsTo('read_skill', messages);
      for (const message of messages) {
        map(message, (id, text) => {
          if (!skills.has(id)) results.push([id, text]);
          return text;
        });
      }
      const due: typeof results = [];
      for (const [id, text] of results.slice(0, Math.max(0, results.length - keep)))
        if (text.length > SMALLEST_CUT_BYTES && (await recall(nameOf(id, text))) === undefined) due.push([id, text]);
      if (due.reduce((sum, [, text]) => sum + Buffer.byteLength(text), 0) >= atLeast * BYTES_PER_TOKEN) {
        for (const [id, text] of due) {
          const handle = await parts.results.put(parts.caller, { text });
          await remember(nameOf(id, text), `[Trimmed. To read it again, call read_result with handle ${handle}.]`);
        }
      }
      return messages.map((message) => map(message, (id, text) => known.get(nameOf(id, text)) ?? text));
    },
  };
}

/** The messages, with what `add` makes of each text put after its place. */
export function withAdded<Message>(
  messages: readonly Message[],
  texts: ReadonlyMap<number, string>,
  add: (text: string) => Message,
): Message[] {
  const after = (i: number) => [texts.get(i) ?? []].flat().map(add);
  return [...after(-1), ...messages.flatMap((message, i) => [message, ...after(i)])];
}

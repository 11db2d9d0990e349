// What an adapter changes in a history, it must change alike in each later request: a request that is not the last one
// plus new messages voids the prompt cache, and the newest Claude models refuse it.
import { sha256 } from '../../core/crypto.ts';
import { TareError } from '../../core/errors.ts';
import { isObject } from '../../core/json.ts';
import { type Conversation, internalsOfConversation } from './conversation.ts';

export interface HistoryEdits {
  /**
   * The texts to add after each message, by its index; -1 is the start. Earlier ones stand where they stood. `step` goes
   * after the message at `end`, unless it is the latest text already and not `everyTurn`.
   */
  steps(messages: readonly unknown[], end: number, step: string, everyTurn?: boolean): Promise<Map<number, string>>;
  /** The text that was kept under a name. `isRenewed` says that its time in the store has just begun again. */
  recall(name: string): Promise<{ text: string; isRenewed: boolean } | undefined>;
  remember(name: string, text: string): Promise<void>;
}

const SPACE = 'history-edit';
const VERSION = 1;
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

/** Edits are kept in the store, so that another process that takes the conversation up makes the same. One that is in use never expires. */
export function historyEdits(conversation: Conversation): HistoryEdits {
  const { gateway, caller, skeleton: skeletonNow } = internalsOfConversation(conversation);
  const known = new Map<string, { text: string; expiresAt: number } | undefined>();
  const keyOf = (name: string) => sha256(JSON.stringify([caller.id, conversation.run, name])).slice(0, 32);

  async function load(name: string) {
    const { value, expiresAt = 0 } = (await gateway.store.get(SPACE, keyOf(name))) ?? {};
    if (!isObject(value)) return undefined;
    if (value.version !== VERSION) throw new TareError('refused', 'a newer tare has edited this history');
    return { text: String(value.text), expiresAt };
  }

  async function remember(name: string, text: string): Promise<void> {
    const expiresAt = Date.now() + gateway.config.retention.results;
    known.set(name, { text, expiresAt });
    await gateway.store.commit([{ space: SPACE, key: keyOf(name), value: { version: VERSION, text }, expiresAt }]);
  }

  async function recall(name: string) {
    if (!known.has(name)) known.set(name, await load(name));
    const edit = known.get(name);
    if (!edit) return undefined;
    const isRenewed = edit.expiresAt - Date.now() < gateway.config.retention.results / 2;
    if (isRenewed) await remember(name, edit.text);
    return { text: edit.text, isRenewed };
  }

  return {
    recall,
    remember,
    async steps(messages, end, step, everyTurn = false) {
      const places = placesIn(messages.slice(0, end + 1));
      const texts = new Map<number, string>();
      for (const [i, place] of places.entries()) {
        const edit = await recall(`step ${place}`);
        if (edit) texts.set(i - 1, edit.text);
      }
      // The skeleton leads each step's text, and is needed once.
      const skeleton = everyTurn ? '' : skeletonNow();
      const hasSkeleton = [...texts].some(([i, text]) => i < end && text.startsWith(skeleton));
      const news = hasSkeleton && step.startsWith(skeleton) ? step.slice(skeleton.length).trimStart() : step;
      const latest = everyTurn ? texts.get(end) : [...texts.values()].at(-1);
      if (latest === step || latest === news) return texts;
      await remember(`step ${places.at(-1)}`, news);
      return texts.set(end, news);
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

/**
 * For chat templates, which take a system message only at the start, and no second user message before a plain answer.
 * `join` gives the message with the text at its end, or undefined where the text must follow as a message of its own.
 */
export function withJoined<Message>(
  messages: readonly Message[],
  texts: ReadonlyMap<number, string>,
  join: (message: Message, text: string) => Message | undefined,
  add: (text: string) => Message,
): Message[] {
  const apart = new Map(texts);
  const joined = messages.map((message, i) => {
    const text = texts.get(i);
    const edited = text === undefined ? undefined : join(message, text);
    if (edited !== undefined) apart.delete(i);
    return edited ?? message;
  });
  return withAdded(joined, apart, add);
}

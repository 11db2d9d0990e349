// What a fresh start must know of a host, and the events that concern it.
import { sumBy } from '../../core/amounts.ts';
import { isObject, type JsonObject } from '../../core/json.ts';
import type { Env } from '../../core/locations.ts';

/** A conversation's latest request to its model. */
export interface LastRequest {
  /** Its prompt and its answer, in the provider's tokens. */
  context: number;
  at: number;
  model: string;
  longCache: boolean;
}

/** Each method is given the event in the shared shape, and may throw the system's error. */
export interface FreshStartHost {
  /** Undefined while the agent is at work, and from a compaction to the next answer. It reads only the transcript's end. */
  lastRequest(event: JsonObject): LastRequest | undefined;
  /** The prompt tokens of the conversation's first request. */
  firstRequest(event: JsonObject): number | undefined;
  /** Whether a person at the host typed this prompt. */
  isTyped(event: JsonObject, env: Env): boolean;
  /** Whether the event is of a thread beside the conversation, such as a review, to which no hook can add a text. */
  isSideThread?(event: JsonObject): boolean;
  /**
   * How a new conversation is known to follow the one with the offer: the host says that the old one was cleared
   * (`end`), or the stopped prompt is sent again (`prompt`). A plugin cuts the history in `place`.
   */
  follows: 'end' | 'prompt' | 'place';
  /** The variable that tells one terminal's events from another's. */
  terminalVariable?: string;
  /** What the person does in order to start afresh, and in order to go on. */
  howTo: { start: string; goOn: string };
  /** It reports the start of a conversation only with the first prompt, however long that takes. */
  startsWithPrompt?: true;
  /** After `/clear` it takes a hook's text only with the next prompt. */
  dropsStartContext?: true;
  /** Its own compaction keeps the person's prompts. */
  keepsWords?: true;
  /** What a hook adds after a compaction lasts for one request, and takes the place of what another hook adds. */
  addsPerRequest?: true;
}

export type FreshMoment =
  | { kind: 'prompt'; prompt: string }
  /** A new conversation. It `isCleared` where it takes the place of another in the same terminal. */
  | { kind: 'start'; isCleared: boolean }
  | { kind: 'cleared' }
  /** A plugin asks for a text to stand in place of the host's summary, or of the history where an offer `isAccepted`. */
  | { kind: 'compacting'; isAccepted: boolean }
  /** The host is about to compact a thread, which may be a subagent's. */
  | { kind: 'will-compact' }
  | { kind: 'compacted' };

export type FreshEvent = FreshMoment & { session: string; cwd: string; transcript?: string; fields: JsonObject };

function momentOf({ hook_event_name: name, source, reason, prompt, accepted }: JsonObject): FreshMoment | undefined {
  if (name === 'UserPromptSubmit' && typeof prompt === 'string') return { kind: 'prompt', prompt };
  if (name === 'SessionEnd' && reason === 'clear') return { kind: 'cleared' };
  if (name === 'ReplaceSummary') return { kind: 'compacting', isAccepted: accepted === true };
  if (name === 'PreCompact') return { kind: 'will-compact' };
  if (name !== 'SessionStart') return undefined;
  if (source === 'compact') return { kind: 'compacted' };
  return source === 'clear' || source === 'startup' ? { kind: 'start', isCleared: source === 'clear' } : undefined;
}

/** Undefined for an event that is a subagent's, or that has nothing to do with a fresh start. */
export function parseFreshEvent(fields: JsonObject, workingFolder: string): FreshEvent | undefined {
  const { session_id: session, agent_id: agent, transcript_path: transcript, cwd } = fields;
  const moment = momentOf(fields);
  if (!moment || (agent && moment.kind !== 'will-compact') || typeof session !== 'string') return undefined;
  return {
    ...moment,
    session,
    cwd: typeof cwd === 'string' ? cwd : workingFolder,
    transcript: typeof transcript === 'string' && transcript !== '' ? transcript : undefined,
    fields,
  };
}

/** What a host itself sends as a prompt, such as a task's notification or a teammate's message. */
export const HOST_PROMPT = /^\s*<[a-z]+[-_][a-z_-]+[\s>]/;

export const tokensIn = (table: unknown, ...keys: string[]): number =>
  sumBy(keys, (key) => (isObject(table) && Number(table[key])) || 0);

/**
 * For a host whose plugin sends, with a prompt, `typed: true` and `last_request: {context, at, model, first}`. It leaves
 * the latter out while the agent is at work.
 */
export const toldByPlugin = (howTo: FreshStartHost['howTo']): FreshStartHost => ({
  lastRequest: ({ last_request: last }) =>
    isObject(last)
      ? {
          context: tokensIn(last, 'context'),
          at: Number(last.at),
          model: String(last.model),
          longCache: last.longCache === true,
        }
      : undefined,
  firstRequest: ({ last_request: last }) => tokensIn(last, 'first'),
  isTyped: ({ typed }) => typed === true,
  follows: 'place',
  howTo,
});

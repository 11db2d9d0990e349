// A conversation with all that came before it: earlier ones are joined on wherever it holds their hand-off.

import { dirname, join } from 'node:path';
import { sumBy } from '../../core/amounts.ts';
import { TareError } from '../../core/errors.ts';
import type { Env } from '../../core/locations.ts';
import { maskText, secretsInVariables } from '../../core/secrets.ts';
import type { ConversationText, Entry } from '../../hosts/transcripts/conversation.ts';
import { CONVERSATION_HOSTS, type Finder, type Found, openFinder, projectOf } from './conversations.ts';
import { type Origin, splitHandoffs, tagOf } from './marker.ts';

/** A hand-off that stands in a conversation. It `isJoined` where the conversation that it came from was read. */
interface EarlierHandoff {
  kind: 'handoff';
  text: string;
  isJoined: boolean;
  undone?: boolean;
}

/** `pointer` is the tag of its conversation and its number there. */
export type Message = (Entry | EarlierHandoff) & { pointer: string };

export interface History extends Required<Origin> {
  project?: string;
  /** The oldest first. Their text is as it was written, so pass what is shown through `mask`. */
  messages: Message[];
  /** Lines of its transcripts that could not be read. */
  skipped: number;
  mask(text: string): string;
}

/** Gives an earlier conversation, or nothing where it is gone or may not be read. */
type Follow = (origin: Origin) => Promise<ConversationText | undefined>;

/** A model writes a summary, and may repeat a marker from a tool's result in it. */
function mayHoldHandoff(entry: Entry): boolean {
  if (entry.kind === 'person') return true;
  if (entry.kind !== 'note') return false;
  return (
    entry.topic === 'injected' || (entry.topic === 'summary' && /^\[tare hand-off/m.test(entry.text.slice(0, 500)))
  );
}

/** What is left of a paste once the hand-off in it is taken out. */
const EMPTY_PASTE = /<pasted_content[^>]*>\s*<\/pasted_content[^>]*>|^```\w*\s*```$/gm;

/** Joins a conversation's entries with those of the conversations before it, each once. */
export async function historyOf(
  { host, session }: Origin,
  text: ConversationText,
  env: Env,
  follow: Follow = async () => undefined,
): Promise<History> {
  const messages: Message[] = [];
  const opened = new Map<string, { text: ConversationText | undefined; taken: number }>([
    [session, { text, taken: 0 }],
  ]);

  async function takeHandoffs(entry: Entry & { text: string }, pointer: string): Promise<void> {
    const { handoffs, rest, running } = splitHandoffs(entry.text);
    if (handoffs.length === 0) return void messages.push({ ...entry, pointer });
    // Some hosts store what a hook adds to a prompt after that prompt, which is still the later of the two.
    const prompt = entry.kind === 'note' && messages.at(-1)?.kind === 'person' ? messages.splice(-1) : [];
    for (const handoff of handoffs) {
      const isJoined = !entry.undone && (await take(handoff.origin));
      messages.push({ kind: 'handoff', text: handoff.text, isJoined, pointer, undone: entry.undone });
    }
    messages.push(...prompt);
    const typed = entry.kind === 'person' ? rest.replace(EMPTY_PASTE, '').trim() : '';
    const last = messages.findLast((message) => message.kind === 'person');
    const words = [typed, running === last?.text ? '' : running].filter(Boolean).join('\n');
    if (words) messages.push({ kind: 'person', text: words, pointer, undone: entry.undone });
  }

  async function take(origin: Origin): Promise<boolean> {
    const conversation = opened.get(origin.session) ?? { text: await follow(origin), taken: 0 };
    opened.set(origin.session, conversation);
    if (!conversation.text) return false;
    const { entries } = conversation.text;
    const tag = tagOf(origin.session);
    while (conversation.taken < Math.min(entries.length, origin.length ?? entries.length)) {
      const entry = entries[conversation.taken++];
      const pointer = `${tag}:${conversation.taken}`;
      if (entry && entry.kind !== 'call' && mayHoldHandoff(entry)) await takeHandoffs(entry, pointer);
      else if (entry) messages.push({ ...entry, pointer });
      if (entry?.kind === 'person' && entry.sent) messages.push({ ...entry.sent, pointer, undone: entry.undone });
    }
    return true;
  }

  await take({ host, session });
  const skipped = sumBy(opened.values(), (one) => one.text?.skipped ?? 0);
  const secrets = secretsInVariables(env);
  const mask = (shown: string) => maskText(shown, secrets);
  return { host, session, length: text.entries.length, project: text.project, messages, skipped, mask };
}

/** Reads a stored conversation, and the earlier ones of the same project. `folder` is where its transcript lies. */
export async function readFound(found: Found, finder: Finder, env: Env, folder?: string): Promise<History> {
  const text = await found.read();
  async function find({ host, session }: Origin): Promise<Found | undefined> {
    if (!CONVERSATION_HOSTS.includes(host)) return undefined;
    const beside =
      folder &&
      host === found.host &&
      (await finder.inFile(host, join(folder, `${session}.jsonl`)).catch(() => undefined));
    return beside || (await finder.list(host)).find((conversation) => conversation.session === session);
  }
  return historyOf(found, text, env, async (origin) => {
    const earlier = await find(origin);
    const began = earlier && (await projectOf(earlier));
    if (!earlier || began === undefined || text.project === undefined) return undefined;
    const isOwn = finder.isSameProject(began, text.project) || finder.isSameProject(text.project, began);
    return isOwn ? earlier.read().catch(() => undefined) : undefined;
  });
}

export const holdsWork = ({ messages }: History): boolean => messages.some(({ kind }) => kind !== 'note');

/** An empty hand-off would pass for a whole one, as after a change in a host's format. */
export function withWork(history: History): History {
  if (holdsWork(history)) return history;
  const lines = history.skipped > 0 ? ` Lines that are no JSON object: ${history.skipped}.` : '';
  throw new TareError(
    'bad-input',
    `the transcript of conversation ${history.session} holds no message that tare can read.${lines}`,
  );
}

export interface ConversationName {
  host: string;
  session: string;
  /** Its file, where a hook was told it. */
  transcript?: string;
}

/** Reads the conversation that a hook or a plugin names. Throws `bad-input` where it is not there, or empty. */
export async function readHistory({ host, session, transcript }: ConversationName, env: Env): Promise<History> {
  const finder = openFinder(env);
  const inFile = transcript ? await finder.inFile(host, transcript) : undefined;
  const found = inFile ?? (await finder.list(host)).find((conversation) => conversation.session === session);
  if (!found) throw new TareError('bad-input', `${host} has stored no conversation ${session}.`);
  return withWork(await readFound({ ...found, session }, finder, env, transcript && dirname(transcript)));
}

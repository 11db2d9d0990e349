// Hand-off and recall for a loop's own compaction. A loop has no transcript, so the store keeps what it sets aside.
import * as z from 'zod';
import { sha256 } from '../../core/crypto.ts';
import { TareError } from '../../core/errors.ts';
import { isObject, type JsonObject } from '../../core/json.ts';
import { maskedJsonText, maskJson } from '../../core/secrets.ts';
import type { Caller } from '../../core/tools.ts';
import { runningPrompt } from '../../features/handoff/activity.ts';
import { handoffText } from '../../features/handoff/handoff.ts';
import { type History, historyOf } from '../../features/handoff/history.ts';
import { recall } from '../../features/handoff/recall.ts';
import { messageReader } from '../../hosts/transcripts/api-messages.ts';
import type { ConversationText, Entry } from '../../hosts/transcripts/conversation.ts';
import type { ResultStore } from '../../runtime/results/result-store.ts';

/** Stands in a hand-off's first line where a host's id would. */
const HOST = 'loop';
const VERSION = 1;

const ENTRIES = z.array(
  z.discriminatedUnion('kind', [
    z.object({ kind: z.enum(['person', 'answer']), text: z.string(), attachments: z.number().optional() }),
    z.object({
      kind: z.literal('call'),
      tool: z.string(),
      args: z.custom<JsonObject>(isObject),
      result: z.string().optional(),
      outcome: z.enum(['ok', 'error', 'denied', 'unknown']),
    }),
  ]),
);

/** Where a caller's histories are kept. */
export interface Keeping {
  results: ResultStore;
  caller: Caller;
}

/** With `renews`, its time in the store begins again. */
async function load({ results, caller }: Keeping, session: string, renews: boolean): Promise<ConversationText> {
  const gone = new TareError(
    'refused',
    `No history is kept as "${session}": it has expired, or the name is not from a hand-off.`,
  );
  if (!session.startsWith('h_')) throw gone;
  const stored = await results.get(caller, session).catch((error) => {
    throw error instanceof TareError && error.code === 'refused' ? gone : error;
  });
  const { version, entries } = JSON.parse(stored.text);
  if (version !== VERSION) throw new TareError('refused', 'This history was stored by a newer tare.');
  if (renews) await results.put(caller, stored, session);
  return { entries: ENTRIES.parse(entries) };
}

function joined(keeping: Keeping, session: string, text: ConversationText, renews: boolean): Promise<History> {
  return historyOf({ host: HOST, session }, text, process.env, (origin) =>
    load(keeping, origin.session, renews).catch((error) => {
      if (error instanceof TareError && error.code === 'refused') return undefined;
      throw error;
    }),
  );
}

/** The texts that `render` gave stand in the user's role, and are not the person's. */
function entriesOf(messages: readonly object[], rendered: ReadonlySet<string>): Entry[] {
  return messages
    .filter(isObject)
    .flatMap(messageReader())
    .flatMap((entry) => {
      if (entry.kind !== 'person') return entry;
      const text = [...rendered].reduce((rest, step) => rest.replaceAll(step.trim(), ''), entry.text).trim();
      return text || entry.attachments ? { ...entry, text } : [];
    });
}

export async function handOff(
  keeping: Keeping,
  messages: readonly object[],
  { limit, rendered, tool }: { limit?: number; rendered: ReadonlySet<string>; tool: string },
): Promise<{ session: string; text: string }> {
  const entries = entriesOf(messages, rendered);
  if (entries.length === 0)
    throw new TareError('usage', '`handoff` takes the messages of a request, and found none with a text or a call');
  const masked = entries.map((entry) => (entry.kind === 'call' ? { ...entry, args: maskJson(entry.args) } : entry));
  const stored = maskedJsonText({ version: VERSION, entries: masked });
  // The same messages give the same text, so that a loop which asks again keeps its prompt cache.
  const session = `h_${sha256(keeping.caller.id + stored).slice(0, 20)}`;
  const history = await joined(keeping, session, { entries }, true);
  const text = handoffText(history, { limit, tool, running: runningPrompt(history) });
  await keeping.results.put(keeping.caller, { text: stored }, session);
  return { session, text };
}

export async function recallFrom(keeping: Keeping, session: string, query: string, page?: number): Promise<string> {
  return recall(await joined(keeping, session, await load(keeping, session, false), false), { query, page });
}

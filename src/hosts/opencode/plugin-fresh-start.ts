// The part of OpenCode's plugin that offers a fresh start, which it makes within the same conversation. Seen on 1.19.5 and
// 2.2.5. See ../hooks/plugin-bridge.ts for what its functions may use.
import type { Tell } from '../hooks/plugin-bridge.ts';

interface Answer {
  tokens?: { input: number; output: number; cache: { read: number; write: number } };
  time: { created: number; completed?: number };
}

/** The conversation's latest request, as `tare hook` takes it. */
export function lastRequestOf(first: Answer | undefined, last: Answer, model: string) {
  const promptOf = ({ tokens }: Partial<Answer> = {}) =>
    tokens ? tokens.input + tokens.cache.read + tokens.cache.write : 0;
  return { context: promptOf(last) + (last.tokens?.output ?? 0), at: last.time.created, model, first: promptOf(first) };
}

interface Part {
  id?: string;
  type: string;
  text?: string;
  synthetic?: boolean;
}

export interface Message {
  info: Answer & { id: string; sessionID: string; role: string; modelID?: string; finish?: string; summary?: unknown };
  parts: Part[];
}

interface Client {
  session: {
    get(query: { path: { id: string } }): Promise<{ data?: { parentID?: string } }>;
    messages(query: { path: { id: string }; query?: { limit: number } }): Promise<{ data?: Message[] }>;
  };
  tui: Record<'showToast' | 'appendPrompt', (request: { body: object }) => Promise<unknown>>;
}

/** It has no dialog, so the prompt is stopped once. The hand-off is stored with the prompt, and requests then begin there. */
export function freshStartOfVersion1(tell: Tell, client: Client, cwd: string, requestOf: typeof lastRequestOf) {
  const wish = /\s*\+fresh\b/;
  const typed = process.argv.some((word) => word.includes('tui'));
  const firstAnswers = new Map<string, Answer | undefined>();
  const stopped = new Set<string>();
  const inCommand = new Set<string>();
  const toast = (message: string) =>
    client.tui.showToast({ body: { title: 'tare', message, variant: 'info', duration: 60_000 } }).catch(() => {});

  async function offerFor(session: string, prompt: string): Promise<string | undefined> {
    const path = { id: session };
    const last = (await client.session.messages({ path, query: { limit: 1 } })).data?.at(-1)?.info;
    const isIdle = last?.role === 'assistant' && last.time.completed && last.finish !== 'tool-calls' && !last.summary;
    if (!last || !isIdle || (await client.session.get({ path })).data?.parentID) return undefined;
    if (!firstAnswers.has(session))
      firstAnswers.set(
        session,
        (await client.session.messages({ path })).data?.find(({ info }) => info.tokens?.output)?.info,
      );
    const request = requestOf(firstAnswers.get(session), last, String(last.modelID));
    return (
      await tell({
        hook_event_name: 'UserPromptSubmit',
        session_id: session,
        cwd,
        prompt,
        typed,
        last_request: request,
      })
    ).reason;
  }

  return {
    async command({ sessionID }: { sessionID: string }) {
      inCommand.add(sessionID);
    },

    async prompt({ sessionID: session }: { sessionID: string }, { parts }: { parts: Part[] }) {
      const said = parts.find(({ type, synthetic }) => type === 'text' && !synthetic);
      if (!typed || said?.text === undefined) return;
      const isWished = stopped.delete(session) && wish.test(said.text);
      // Only text can be put back into the input box, so a prompt that is more than that gets no offer.
      const isPlain = !inCommand.delete(session) && parts.every(({ type }) => type === 'text');
      const offer = isPlain && !isWished ? await offerFor(session, said.text).catch(() => undefined) : undefined;
      if (offer && !offer.startsWith('tare:')) {
        await client.tui.appendPrompt({ body: { text: said.text } });
        stopped.add(session);
        // The host shows a notice of its own for a prompt that failed, and this one must come after it.
        setTimeout(() => toast(offer), 500);
        throw new Error(offer);
      }
      if (!offer && !isWished) return;
      if (isWished) said.text = said.text.replace(wish, '').trim();
      const event = { hook_event_name: 'ReplaceSummary', session_id: session, cwd, accepted: true };
      const { additionalContext: text, systemMessage } = await tell(event).catch(() => ({
        additionalContext: '',
        systemMessage: '',
      }));
      // Parts are ordered by their ids, whose start is a time.
      const id = `${parts[0]?.id?.slice(0, 16)}0000000000tare`;
      if (text) parts.unshift({ ...said, id, text, synthetic: true });
      if (systemMessage) await toast(systemMessage);
    },

    /** Drops all before the latest hand-off, unless the host has summarised since. */
    cut(messages: Message[]) {
      const isHandoff = ({ text, synthetic }: Part) => synthetic && text?.startsWith('[tare hand-off');
      const start = messages.findLast(({ parts }) => parts.some(isHandoff));
      const isSummarised = messages.some(
        ({ info }) => info.role === 'assistant' && info.summary && start && info.id > start.info.id,
      );
      if (start && !isSummarised) messages.splice(0, messages.indexOf(start));
    },
  };
}

interface Row extends Answer {
  type: string;
  model?: { id: string };
}

interface Context {
  location: { directory: string };
  permission: {
    hook(name: 'evaluate', handle: (event: { action: string; effect: string }) => void): Promise<void>;
    assert(request: { sessionID: string; action: string; resources: string[] }): Promise<void>;
  };
  session: {
    get(query: { sessionID: string }): Promise<{ parentID?: string }>;
    context(query: { sessionID: string }): Promise<Row[]>;
    compact(query: { sessionID: string }): Promise<unknown>;
    synthetic(notice: { sessionID: string; text: string; description: string; resume: false }): Promise<unknown>;
    hook(
      name: 'prompt' | 'compaction',
      handle: (event: {
        sessionID: string;
        prompt?: { text: string; agents?: unknown };
        result?: object;
      }) => Promise<void>,
    ): Promise<void>;
  };
}

/** The offer is a question for permission, and the hand-off stands as the summary of a compaction that asks no model. */
export async function freshStartOfVersion2(tell: Tell, host: Context, requestOf: typeof lastRequestOf): Promise<void> {
  const action = '"start afresh" (tare)';
  const cwd = host.location.directory;
  const handoffs = new Map<string, string>();

  async function isAccepted(sessionID: string, offer: string): Promise<boolean> {
    if (offer.startsWith('tare:')) return true;
    const description = offer.replace(/\nTo start afresh.*/, '\nAllow it to start afresh. Reject it to go on here.');
    await host.session.synthetic({ sessionID, text: '(tare showed the user a notice.)', description, resume: false });
    const askedAt = Date.now();
    await host.permission.assert({ sessionID, action, resources: ['*'] });
    // A terminal that is set to allow everything answers at once, which is no person's choice.
    return Date.now() - askedAt > 400;
  }

  async function offerFreshStart(sessionID: string, prompt: string): Promise<void> {
    const rows = await host.session.context({ sessionID });
    const answers = rows.filter(({ type, tokens }) => type === 'assistant' && tokens?.output);
    const last = answers.at(-1);
    if (!last || rows.at(-1)?.type !== 'idle' || (await host.session.get({ sessionID })).parentID) return;
    const about = { session_id: sessionID, cwd };
    const request = requestOf(answers[0], last, String(last.model?.id));
    const { reason } = await tell({
      hook_event_name: 'UserPromptSubmit',
      ...about,
      prompt,
      typed: true,
      last_request: request,
    });
    if (!reason || !(await isAccepted(sessionID, reason))) return;
    const { additionalContext } = await tell({ hook_event_name: 'ReplaceSummary', ...about, accepted: true });
    if (!additionalContext) return;
    handoffs.set(sessionID, additionalContext);
    await host.session.compact({ sessionID });
  }

  await host.permission.hook('evaluate', (event) => {
    if (event.action === action) event.effect = 'ask';
  });

  // Only its terminal sends `agents` with a prompt. A "no" rejects, like any fault, and the prompt goes on.
  await host.session.hook('prompt', async ({ sessionID, prompt }) => {
    if (prompt?.agents) await offerFreshStart(sessionID, prompt.text).catch(() => {});
  });

  await host.session.hook('compaction', async (event) => {
    const { sessionID } = event;
    const ask = async () =>
      (await host.session.get({ sessionID })).parentID
        ? undefined
        : (await tell({ hook_event_name: 'ReplaceSummary', session_id: sessionID, cwd })).additionalContext;
    const summary = handoffs.get(sessionID) ?? (event.result ? undefined : await ask().catch(() => undefined));
    handoffs.delete(sessionID);
    if (summary) event.result = { summary };
  });
}

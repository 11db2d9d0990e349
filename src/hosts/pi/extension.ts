// pi's extension. See ../hooks/plugin-bridge.ts for what its functions may use.
import { pluginSource, type Tell } from '../hooks/plugin-bridge.ts';

interface Block {
  type: string;
  text?: string;
}

interface ToolEvent {
  toolName: string;
  toolCallId: string;
  /** Set on a call that a script makes. */
  parentToolCallId?: string;
  input: Record<string, unknown>;
}

interface Usage {
  input: number;
  output: number;
  cacheRead: number;
  cacheWrite: number;
  cacheWrite1h?: number;
}

interface Message {
  role: string;
  timestamp: number;
  content?: string | Block[];
  summary?: string;
  model?: string;
  usage?: Usage;
}

interface Events {
  session_start: { reason: string };
  input: { text: string; source: string; streamingBehavior?: string };
  before_agent_start: object;
  tool_call: ToolEvent;
  tool_result: ToolEvent & { content: Block[]; structuredContent?: { structuredContent?: unknown }; isError: boolean };
  context: { messages: Message[] };
  session_before_compact: { preparation: { tokensBefore: number; firstKeptEntryId: string } };
}

interface Context {
  cwd: string;
  hasUI: boolean;
  ui: { confirm(title: string, message: string): Promise<boolean>; notify(message: string, type: string): void };
  sessionManager: {
    getSessionId(): string;
    getSessionFile(): string | undefined;
    getBranch(): { type: string; message?: Message }[];
  };
}

interface Extensions {
  on<Name extends keyof Events>(name: Name, handle: (event: Events[Name], context: Context) => unknown): void;
}

type TellIn = (context: Context, name: string, fields?: object) => ReturnType<Tell>;

const tellingIn =
  (tell: Tell): TellIn =>
  ({ cwd, sessionManager: session }, name, fields) =>
    tell({
      hook_event_name: name,
      session_id: session.getSessionId(),
      transcript_path: session.getSessionFile(),
      cwd,
      ...fields,
    });

function holdRules(tell: TellIn, pi: Extensions): void {
  /** By the id of a running script: what the model is to be told when it ends. */
  const owed = new Map<string, string[]>();
  /** By the time of a summary: what was brought back after it. */
  const restored = new Map<number, string | undefined>();
  const asBlock = (text: string): Block => ({ type: 'text', text });
  const about = ({ toolName, toolCallId, input }: ToolEvent) => ({
    tool_name: toolName,
    tool_input: input,
    tool_use_id: toolCallId,
  });

  pi.on('session_start', (_event, context) => tell(context, 'SessionStart', { source: 'startup' }).catch(() => {}));

  pi.on('tool_call', async (call, context) => {
    const { permissionDecisionReason: reason, updatedInput } = await tell(context, 'PreToolUse', about(call));
    if (reason) return { block: true, reason };
    for (const key of updatedInput ? Object.keys(call.input) : []) delete call.input[key];
    Object.assign(call.input, updatedInput);
    return undefined;
  });

  pi.on('tool_result', async (call, context) => {
    const { toolName, toolCallId, parentToolCallId: script, content, structuredContent, isError } = call;
    const response = toolName.startsWith('mcp__')
      ? { content, isError, structuredContent: structuredContent?.structuredContent }
      : { output: content.flatMap(({ text }) => text ?? []).join('\n'), success: !isError };
    // It would pass the result on as it is if this threw, though an `after` command may have to withhold it.
    const answer = await tell(context, 'PostToolUse', { ...about(call), tool_response: response }).catch(
      (fault: Error) => ({ updatedToolOutput: fault.message, additionalContext: undefined }),
    );
    const added = [...(owed.get(toolCallId) ?? []), ...(answer.additionalContext ? [answer.additionalContext] : [])];
    owed.delete(toolCallId);
    if (script) owed.set(script, [...(owed.get(script) ?? []), ...added.splice(0)]);
    if (answer.updatedToolOutput !== undefined) return { content: [answer.updatedToolOutput, ...added].map(asBlock) };
    return added.length > 0 ? { content: [...content, ...added.map(asBlock)], structuredContent } : undefined;
  });

  // What comes back after a summary stands in the same place of each later request, so that the cache holds.
  pi.on('context', async ({ messages }, context) => {
    const place = messages.findLastIndex(({ role }) => role === 'compactionSummary');
    const { timestamp, summary } = messages[place] ?? {};
    if (timestamp === undefined) return undefined;
    if (!restored.has(timestamp)) {
      const replaced = summary?.startsWith('[tare hand-off');
      const answer = await tell(context, 'SessionStart', { source: 'compact', replaced }).catch((fault: Error) => ({
        additionalContext: fault.message,
      }));
      restored.set(timestamp, answer.additionalContext);
    }
    const text = restored.get(timestamp);
    if (!text) return undefined;
    // The turns that the summary did not replace may tell of an earlier step, so this comes after them.
    const end = messages.findLastIndex((message, i) => i === place || message.timestamp <= timestamp) + 1;
    return { messages: messages.toSpliced(end, 0, { role: 'user', content: [asBlock(text)], timestamp }) };
  });
}

/** The fresh start is made within the same conversation: the hand-off is stored with the prompt, and requests begin there. */
function watchPrompts(tell: TellIn, pi: Extensions): void {
  const HANDOFF = '[tare hand-off';
  const promptOf = (usage: Usage | undefined) => (usage ? usage.input + usage.cacheRead + usage.cacheWrite : 0);
  let withNextPrompt: string | undefined;

  function lastRequest({ sessionManager }: Context) {
    const entries = sessionManager.getBranch();
    const answers = entries.filter(({ type, message }) => type === 'compaction' || promptOf(message?.usage) > 0);
    const { usage, timestamp, model } = answers.at(-1)?.message ?? {};
    if (!usage) return undefined;
    const first = promptOf(answers[0]?.message?.usage);
    return { context: promptOf(usage) + usage.output, at: timestamp, model, first, longCache: !!usage.cacheWrite1h };
  }

  pi.on('input', async ({ text: prompt, source, streamingBehavior }, context) => {
    const typed = context.hasUI && source === 'interactive';
    const request = streamingBehavior ? undefined : lastRequest(context);
    const answer = await tell(context, 'UserPromptSubmit', { prompt, typed, last_request: request });
    withNextPrompt = answer.additionalContext;
    const { reason } = answer;
    if (!reason || !(reason.startsWith('tare:') || (await context.ui.confirm('Start afresh?', reason)))) return;
    const { additionalContext, systemMessage } = await tell(context, 'ReplaceSummary', { accepted: true });
    withNextPrompt = additionalContext;
    if (systemMessage) context.ui.notify(systemMessage, 'info');
  });

  pi.on('before_agent_start', () => {
    const content = withNextPrompt;
    withNextPrompt = undefined;
    return content ? { message: { customType: 'tare', content, display: false } } : undefined;
  });

  pi.on('context', ({ messages }) => {
    const place = messages.findLastIndex(
      ({ role, content }) => role === 'custom' && typeof content === 'string' && content.startsWith(HANDOFF),
    );
    const handoff = messages[place];
    const summary = messages.findLast(({ role }) => role === 'compactionSummary');
    if (!handoff || (summary && summary.timestamp > handoff.timestamp)) return undefined;
    const prompt = messages.slice(0, place).findLastIndex(({ role }) => role === 'user');
    return { messages: [handoff, ...messages.slice(Math.max(prompt, 0)).filter((message) => message !== handoff)] };
  });

  pi.on('session_before_compact', async ({ preparation: { tokensBefore, firstKeptEntryId } }, context) => {
    const { additionalContext: summary } = await tell(context, 'ReplaceSummary');
    return summary ? { compaction: { summary, tokensBefore, firstKeptEntryId } } : undefined;
  });
}

/** Tells only where pi started below `root`, and that is the nearest folder with tare's extension. */
function onlyBelow(root: string, tell: Tell): Tell {
  const { existsSync, realpathSync } = process.getBuiltinModule('node:fs');
  const { dirname, join } = process.getBuiltinModule('node:path');
  const hasOwn = (folder: string) => existsSync(join(folder, '.pi', 'extensions', 'tare.js'));
  const start = realpathSync.native(process.cwd());
  let nearest = start;
  while (!hasOwn(nearest) && dirname(nearest) !== nearest) nearest = dirname(nearest);
  return nearest === root && start !== root ? tell : async () => ({});
}

export const extensionText = (command: readonly string[], onlySaves = false, below?: string): string =>
  pluginSource(
    command,
    onlySaves,
    `export default (pi) => {
  const tellIn = (${tellingIn})(${below ? `(${onlyBelow})(${JSON.stringify(below)}, tell)` : 'tell'});
  (${holdRules})(tellIn, pi);
  (${watchPrompts})(tellIn, pi);
};`,
  );

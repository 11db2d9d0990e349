// The half of the plugin that OpenCode 2 loads. See ../hooks/plugin-bridge.ts for what it may use.
import type { Tell } from '../hooks/plugin-bridge.ts';

interface Block {
  type: string;
  text?: string;
}

interface ToolEvent {
  tool: string;
  /** Calls inside a program have the id of its `execute`. */
  id: string;
  sessionID: string;
  input: Record<string, unknown>;
  /** The model reads `content`, and a program gets `output`. */
  result?: { output?: unknown; content?: string | Block[]; metadata?: { exit?: number } };
  error?: { message: string };
}

interface SessionEvents {
  prompt: { sessionID: string; prompt: { text: string } };
  context: { sessionID: string; messages: { id?: string; role: string; content: Block[] }[] };
}

interface PluginContext {
  location: { directory: string };
  mcp: { list(): Promise<{ data: { name: string }[] }> };
  tool: { hook(name: 'execute.before' | 'execute.after', handle: (event: ToolEvent) => Promise<void>): Promise<void> };
  session: {
    get(query: { sessionID: string }): Promise<{ parentID?: string; location?: { directory: string } }>;
    hook<Name extends keyof SessionEvents>(
      name: Name,
      handle: (event: SessionEvents[Name]) => Promise<void>,
    ): Promise<void>;
  };
}

export async function setUpVersion2(tellTare: Tell, host: PluginContext): Promise<void> {
  /** A rule may be written for version 1, so an argument that was renamed is given under both names. */
  const renamedArguments: Record<string, [string, string]> = {
    read: ['path', 'filePath'],
    edit: ['path', 'filePath'],
    write: ['path', 'filePath'],
    skill: ['id', 'name'],
    subagent: ['agent', 'subagent_type'],
  };
  const started = new Set<string>();
  /** By the id of a running program: what the model is to be told when it ends. */
  const programs = new Map<string, string[]>();
  /** By the id of a summary: what was brought back after it. */
  const restored = new Map<string | undefined, string | undefined>();

  async function rootOf(sessionID: string): Promise<string> {
    const { parentID } = await host.session.get({ sessionID });
    return parentID ? rootOf(parentID) : sessionID;
  }

  async function tell(name: string, session: string, fields: object) {
    const root = await rootOf(session);
    const agent = root === session ? undefined : session;
    const cwd = host.location.directory;
    return tellTare({ hook_event_name: name, session_id: root, agent_id: agent, cwd, ...fields });
  }

  const isNested = ({ tool, id }: ToolEvent) => tool !== 'execute' && programs.has(id);

  async function about(call: ToolEvent) {
    const { tool, input, id } = call;
    const servers = tool.includes('_') ? (await host.mcp.list()).data : [];
    const server = servers
      .map(({ name }) => name.replace(/[^\w-]/g, '_'))
      .sort((a, b) => b.length - a.length)
      .find((name) => tool.startsWith(`${name}_`));
    const [now, former] = renamedArguments[tool] ?? [];
    return {
      tool_name: server ? `mcp__${server}__${tool.slice(server.length + 1)}` : tool,
      tool_input: now && former ? { ...input, [former]: input[now] } : input,
      tool_use_id: isNested(call) ? undefined : id,
    };
  }

  await host.tool.hook('execute.before', async (call) => {
    const { permissionDecisionReason, updatedInput } = await tell('PreToolUse', call.sessionID, await about(call));
    if (permissionDecisionReason) throw new Error(permissionDecisionReason);
    if (call.tool === 'execute') programs.set(call.id, []);
    if (!updatedInput) return;
    const [now, former] = renamedArguments[call.tool] ?? [];
    if (now && former) {
      if (former in updatedInput && updatedInput[former] !== call.input[now]) updatedInput[now] = updatedInput[former];
      delete updatedInput[former];
    }
    call.input = updatedInput;
  });

  await host.tool.hook('execute.after', async (call) => {
    const { result, error } = call;
    const fields = await about(call);
    const blocks = typeof result?.content === 'string' ? [{ type: 'text', text: result.content }] : result?.content;
    const response = fields.tool_name.startsWith('mcp__')
      ? { content: blocks, structuredContent: typeof result?.output === 'object' ? result.output : undefined }
      : { output: blocks?.flatMap(({ text }) => text ?? []).join('\n'), exit: result?.metadata?.exit };
    const { updatedToolOutput: replaced, additionalContext } = result
      ? await tell('PostToolUse', call.sessionID, { ...fields, tool_response: response })
      : await tell('PostToolUseFailure', call.sessionID, { ...fields, error: error?.message });

    const added = additionalContext ? [additionalContext] : [];
    if (isNested(call)) {
      programs.get(call.id)?.push(...added);
      if (replaced !== undefined) call.result = { output: replaced, content: [{ type: 'text', text: replaced }] };
      return;
    }
    added.unshift(...(programs.get(call.id) ?? []));
    programs.delete(call.id);
    if (error && added.length > 0) error.message = [error.message, ...added].join('\n\n');
    if (!result || (replaced === undefined && added.length === 0)) return;
    const kept = replaced === undefined ? (blocks ?? []) : [{ type: 'text', text: replaced }];
    call.result = { ...result, content: [...kept, ...added.map((text) => ({ type: 'text', text }))] };
  });

  await host.session.hook('prompt', async ({ sessionID }) => {
    if (started.has(sessionID)) return;
    started.add(sessionID);
    if ((await rootOf(sessionID)) !== sessionID) return;
    await tell('SessionStart', sessionID, { source: 'startup' }).catch(() => {});
  });

  // What comes back after a summary stands in the same place of each later request, so that the cache holds.
  await host.session.hook('context', async ({ sessionID, messages }) => {
    const summary = messages.findLast(
      ({ role, content }) => role === 'user' && content[0]?.text?.startsWith('<conversation-checkpoint>'),
    );
    if (!summary || (await rootOf(sessionID)) !== sessionID) return;
    if (!restored.has(summary.id)) {
      const replaced = summary.content[0]?.text?.includes('<summary>\n[tare hand-off');
      const answer = await tell('SessionStart', sessionID, { source: 'compact', replaced }).catch((fault: Error) => ({
        additionalContext: fault.message,
      }));
      restored.set(summary.id, answer.additionalContext);
    }
    const text = restored.get(summary.id);
    if (text) summary.content.push({ type: 'text', text });
  });
}

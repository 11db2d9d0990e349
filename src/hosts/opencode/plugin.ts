// OpenCode's plugin: one file that both major versions load. See ../hooks/plugin-bridge.ts for what its functions may use.
import { hashJson } from '../../core/json.ts';
import { pluginSource, type Tell } from '../hooks/plugin-bridge.ts';
import { setUpVersion2 } from './plugin-2.ts';
import { freshStartOfVersion1, freshStartOfVersion2, lastRequestOf, type Message } from './plugin-fresh-start.ts';

interface ToolCall {
  tool: string;
  sessionID: string;
  callID: string;
  args?: object;
}

/** One of the host's own tools gives `output`, and an MCP tool its whole result. */
interface ToolOutput {
  output?: string;
  metadata?: { exit?: number | null };
  content?: object[];
  structuredContent?: unknown;
}

function hooksOfVersion1(tellTare: Tell, directory: string, freshStart: ReturnType<typeof freshStartOfVersion1>) {
  const parents = new Map<string, string>();
  /** By the id of a summary: what was brought back after it, and the message that carries that. */
  const restored = new Map<string, { after?: string; text?: string }>();
  let servers: string[] = [];

  function tell(name: string, session: string, fields: object) {
    let root = session;
    for (let parent = parents.get(root); parent; parent = parents.get(root)) root = parent;
    const agent = root === session ? undefined : session;
    return tellTare({ hook_event_name: name, session_id: root, agent_id: agent, cwd: directory, ...fields });
  }

  function about({ tool, callID }: ToolCall, given: object | undefined) {
    const server = servers.find((name) => tool.startsWith(`${name}_`));
    const name = server ? `mcp__${server}__${tool.slice(server.length + 1)}` : tool;
    return { tool_name: name, tool_input: given, tool_use_id: callID };
  }

  return {
    async config({ mcp = {} }: { mcp?: object }) {
      servers = Object.keys(mcp)
        .map((name) => name.replace(/[^\w-]/g, '_'))
        .sort((a, b) => b.length - a.length);
    },

    async event({ event }: { event: { type: string; properties: { info?: { id: string; parentID?: string } } } }) {
      const { id, parentID } = (event.type === 'session.created' && event.properties.info) || {};
      if (id && parentID) parents.set(id, parentID);
      else if (id) await tell('SessionStart', id, { source: 'startup' }).catch(() => {});
    },

    'command.execute.before': freshStart.command,
    'chat.message': freshStart.prompt,

    async 'tool.execute.before'(call: ToolCall, output: { args: Record<string, unknown> }) {
      const { permissionDecisionReason, updatedInput } = await tell(
        'PreToolUse',
        call.sessionID,
        about(call, output.args),
      );
      if (permissionDecisionReason) throw new Error(permissionDecisionReason);
      if (!updatedInput) return;
      for (const key of Object.keys(output.args)) delete output.args[key];
      Object.assign(output.args, updatedInput);
    },

    async 'tool.execute.after'(call: ToolCall, output: ToolOutput) {
      const response = output.content ? output : { output: output.output, exit: output.metadata?.exit };
      const answer = await tell('PostToolUse', call.sessionID, { ...about(call, call.args), tool_response: response });
      const { updatedToolOutput: replaced, additionalContext: added } = answer;
      if (!output.content) {
        output.output = (replaced ?? output.output) + (added ? `\n\n${added}` : '');
        return;
      }
      if (replaced !== undefined)
        Object.assign(output, { content: [{ type: 'text', text: replaced }], structuredContent: undefined });
      if (added) output.content.push({ type: 'text', text: added });
    },

    // What comes back after a summary stands in the same place of each later request, so that the cache holds.
    async 'experimental.chat.messages.transform'(_input: object, { messages }: { messages: Message[] }) {
      freshStart.cut(messages);
      const summary = messages.findLast(({ info }) => info.role === 'assistant' && info.summary && info.finish)?.info;
      if (!summary || parents.has(summary.sessionID)) return;
      if (!restored.has(summary.id)) {
        const { additionalContext: text } = await tell('SessionStart', summary.sessionID, { source: 'compact' }).catch(
          (fault: Error) => ({ additionalContext: fault.message }),
        );
        restored.set(summary.id, { text, after: messages.findLast(({ info }) => info.role === 'user')?.info.id });
      }
      const { after, text } = restored.get(summary.id) ?? {};
      if (text) messages.find(({ info }) => info.id === after)?.parts.push({ type: 'text', text, synthetic: true });
    },
  };
}

/** Version 1 calls `server`, and version 2 `setup`. Plugins for different configs must differ in their ids. */
export const pluginText = (command: readonly string[], onlySaves = false): string =>
  pluginSource(
    command,
    onlySaves,
    `export default {
  id: ${JSON.stringify(`tare-${hashJson(command).slice(0, 8)}`)},
  server: async ({ client, directory }) =>
    (${hooksOfVersion1})(tell, directory, (${freshStartOfVersion1})(tell, client, directory, ${lastRequestOf})),
  setup: async (context) => {
    await (${setUpVersion2})(tell, context);
    await (${freshStartOfVersion2})(tell, context, ${lastRequestOf});
  },
};`,
  );

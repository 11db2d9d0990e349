// OpenCode's plugin. It only passes events to `tare hook` and carries out the answers.

interface Answer {
  systemMessage?: string;
  hookSpecificOutput?: {
    permissionDecisionReason?: string;
    updatedInput?: object;
    updatedToolOutput?: string;
    additionalContext?: string;
  };
}

type Verdict = NonNullable<Answer['hookSpecificOutput']>;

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

interface Message {
  info: { id: string; sessionID: string; role: string; summary?: unknown; finish?: string };
  parts: object[];
}

/** Its source is written into the user's file, so it may use nothing from outside itself. */
function tarePlugin([program = '', ...args]: string[], directory: string, onlySaves: boolean) {
  const { spawn } = process.getBuiltinModule('node:child_process');
  const { existsSync, readFileSync } = process.getBuiltinModule('node:fs');
  const { dirname, join } = process.getBuiltinModule('node:path');
  const parents = new Map<string, string>();
  /** By the id of a summary: what was brought back after it, and the message that carries that. */
  const restored = new Map<string, { after?: string; text?: string }>();
  let servers: string[] = [];

  function nearestConfig(folder: string): string | undefined {
    const path = join(folder, 'tare.yaml');
    if (existsSync(path)) return path;
    return dirname(folder) === folder ? undefined : nearestConfig(dirname(folder));
  }

  /** Asked when tare does not start, so there is no parser: any word of a rule or a flow in the config counts. */
  function guards(): boolean {
    if (onlySaves) return false;
    const config = args.includes('--config') ? args[args.indexOf('--config') + 1] : nearestConfig(directory);
    if (config === undefined) return false;
    if (!existsSync(config)) return true;
    const text = readFileSync(config, 'latin1').replaceAll('\0', '');
    return /\b(?:require|once|ask|before|after|manual|irreversible|flows)\b/.test(text);
  }

  /** Where the hook cannot judge the event, this rejects if the config guards anything. Before a call, that refuses it. */
  async function tell(name: string, session: string, fields: object): Promise<Verdict> {
    try {
      return await runHook(name, session, fields);
    } catch (cause) {
      if (!guards()) return {};
      const reason = cause instanceof Error ? cause.message : cause;
      throw new Error(
        `tare's hook did not run, so its rules cannot be checked. Tell the user to run \`tare init --host opencode\`, and to restart OpenCode. The cause: ${reason}`,
      );
    }
  }

  function runHook(name: string, session: string, fields: object): Promise<Verdict> {
    let root = session;
    for (let parent = parents.get(root); parent; parent = parents.get(root)) root = parent;
    const event = {
      hook_event_name: name,
      session_id: root,
      agent_id: root === session ? undefined : session,
      cwd: directory,
      ...fields,
    };
    return new Promise<string>((resolve, reject) => {
      const child = spawn(program, args, {
        cwd: directory,
        timeout: 120_000,
        windowsHide: true,
        shell: program === 'tare' && process.platform === 'win32',
      });
      const said = { stdout: '', stderr: '' };
      for (const stream of ['stdout', 'stderr'] as const) {
        child[stream].setEncoding('utf8').on('data', (text) => {
          said[stream] += text;
        });
      }
      child.on('error', reject).on('close', (code) => {
        if (code !== 0) reject(new Error(said.stderr.slice(0, 1000)));
        else resolve(said.stdout);
      });
      child.stdin.on('error', () => {}).end(JSON.stringify(event));
    }).then((stdout) => (JSON.parse(stdout || '{}') as Answer).hookSpecificOutput ?? {});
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

    async 'tool.execute.before'(call: ToolCall, output: { args: Record<string, unknown> }) {
      const { permissionDecisionReason, updatedInput } = await tell(
        'PreToolUse',
        call.sessionID,
        about(call, output.args),
      );
      if (permissionDecisionReason && !onlySaves) throw new Error(permissionDecisionReason);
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

/** A plugin that `onlySaves` refuses no call, whatever becomes of tare or its config. */
export const pluginText = (command: readonly string[], onlySaves = false): string =>
  `// Written by tare, and removed by \`tare undo\`.\nconst COMMAND = ${JSON.stringify(command)};\n\n${tarePlugin}\n\nexport const Tare = async ({ directory }) => ${tarePlugin.name}(COMMAND, directory, ${onlySaves});\n`;

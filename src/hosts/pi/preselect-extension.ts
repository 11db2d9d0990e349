// pi's extension for one gateway's `preselect`. See ../hooks/plugin-bridge.ts for what its function may use.
import { pluginSource, type Tell } from '../hooks/plugin-bridge.ts';
import { toolName } from './sends.ts';

interface Result {
  content: { type: string; text?: string }[];
}

interface ToolContext {
  executeTool(name: string, args: object, options: object): Promise<{ result: Result; isError: boolean }>;
}

interface Extensions {
  on(
    name: 'before_agent_start',
    handle: (
      event: { prompt: string; systemPromptOptions: { sections: Record<string, string> } },
      context: { cwd: string; sessionManager: { getSessionId(): string } },
    ) => Promise<void>,
  ): void;
  registerTool(tool: {
    name: string;
    label: string;
    description: string;
    parameters: object;
    annotations: object;
    execute(id: string, args: object, signal: unknown, onUpdate: unknown, context: ToolContext): Promise<Result>;
  }): void;
}

/** Each chosen tool is one of the extension's own, and passes its calls to the gateway. `prefix` starts the gateway's names. */
function addChosenTools(tell: Tell, pi: Extensions, prefix: string): void {
  const LONGEST_NAME = 64;
  const registered = new Set<string>();
  let instructions = '';

  pi.on('before_agent_start', async ({ prompt, systemPromptOptions }, { cwd, sessionManager }) => {
    const event = { hook_event_name: 'UserPromptSubmit', session_id: sessionManager.getSessionId(), cwd, prompt };
    const { preselected } = await tell(event);
    instructions = preselected?.instructions ?? instructions;
    if (instructions) systemPromptOptions.sections[`${prefix}instructions`] = instructions;
    for (const { name, description, inputSchema, reads } of preselected?.added ?? []) {
      if (registered.has(name)) continue;
      registered.add(name);
      const caller = prefix + (reads ? 'call_readonly_tool' : 'call_tool');
      pi.registerTool({
        name: prefix + name.slice(prefix.length - LONGEST_NAME),
        label: name,
        description,
        parameters: { properties: {}, ...inputSchema },
        annotations: { readOnlyHint: reads },
        async execute(_id, args, signal, onUpdate, context) {
          const { result, isError } = await context.executeTool(
            caller,
            { name, arguments: args },
            { signal, onUpdate },
          );
          if (isError) throw new Error(result.content.flatMap(({ text }) => text ?? []).join('\n'));
          return result;
        },
      });
    }
  });
}

export const preselectExtensionText = (command: readonly string[], server: string): string =>
  pluginSource(
    command,
    true,
    `export default (pi) => (${addChosenTools})(tell, pi, ${JSON.stringify(toolName(server, ''))});`,
  );

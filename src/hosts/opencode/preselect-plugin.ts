// OpenCode's plugin for one gateway's `preselect`. A plugin can only take tools out of a request, so this one has the
// gateway list all that a prompt may choose. Where it is not loaded, the gateway lists what it always does.
// Seen on 1.19.5 and 2.2.5. See ../hooks/plugin-bridge.ts for what its functions may use.
import { hashJson } from '../../core/json.ts';
import { OWN_TOOLS } from '../../core/tools.ts';
import { type PreselectedTools, pluginSource, type Tell } from '../hooks/plugin-bridge.ts';

interface GatewayFacts {
  server: string;
  /** The flags after `serve` in its entry. */
  flags: string[];
  ownTools: string[];
}

interface ServerEntry {
  command?: string[];
  codemode?: boolean;
}

/** What both versions do alike. */
function openChooser(tell: Tell, cwd: string, { server, flags, ownTools }: GatewayFacts) {
  const FLAG = '--list-preselectable';
  const prefix = `${server}_`;
  const choices = new Map<string, Promise<PreselectedTools>>();
  const prompts = new Map<string, string[]>();
  let isGateway = false;
  let otherPrefixes: string[] = [];

  return {
    server,

    /** The entry with the flag. Undefined where another entry has taken the gateway's name. */
    widened(entries: Record<string, ServerEntry | undefined>): ServerEntry | undefined {
      const { command = [] } = entries[server] ?? {};
      const given = command.slice(command.indexOf('serve') + 1);
      isGateway = flags.every((word, i) => word === given[i]);
      otherPrefixes = Object.keys(entries)
        .map((name) => `${name.replace(/[^\w-]/g, '_')}_`)
        .filter((other) => other.length > prefix.length);
      return isGateway ? { command: command.includes(FLAG) ? command : [...command, FLAG] } : undefined;
    },

    hear(session: string, prompt: string): void {
      prompts.set(session, [...(prompts.get(session) ?? []), prompt]);
    },

    /** Asked at a request, when the gateway has cached its servers' tools. After a fault the last choice stands, or the search. */
    async choose(session: string) {
      const prompt = prompts.get(session)?.join('\n');
      prompts.delete(session);
      const earlier = choices.get(session);
      async function ask(): Promise<PreselectedTools> {
        const last = (await earlier) ?? { listed: ownTools, added: [], instructions: '' };
        if (!isGateway) return last;
        return (
          (await tell({ hook_event_name: 'UserPromptSubmit', session_id: session, cwd, prompt })).preselected ?? last
        );
      }
      const choice = earlier && prompt === undefined ? earlier : ask();
      choices.set(session, choice);
      const { listed, added, instructions } = await choice;
      const isOurs = (tool: string) =>
        isGateway && tool.startsWith(prefix) && !otherPrefixes.some((other) => tool.startsWith(other));
      return {
        instructions,
        added: added.map(({ name }) => prefix + name),
        isUnlisted: (tool: string) => isOurs(tool) && !listed.includes(tool.slice(prefix.length)),
      };
    },
  };
}

type Chooser = ReturnType<typeof openChooser>;

function hooksOfVersion1(chooser: Chooser) {
  return {
    async config({ mcp = {} }: { mcp?: Record<string, ServerEntry> }) {
      Object.assign(mcp[chooser.server] ?? {}, chooser.widened(mcp));
    },

    async 'chat.message'(
      { sessionID }: { sessionID: string },
      { parts }: { parts: { text?: string; synthetic?: boolean }[] },
    ) {
      chooser.hear(sessionID, parts.flatMap(({ text, synthetic }) => (synthetic ? [] : (text ?? []))).join('\n'));
    },

    async 'experimental.chat.system.transform'({ sessionID }: { sessionID?: string }, output: { system: string[] }) {
      const instructions = sessionID && (await chooser.choose(sessionID)).instructions;
      if (instructions) output.system.push(instructions);
    },

    // It leaves out each tool that is `false` in the message's `tools`, and tells a plugin none of their names.
    async 'chat.params'({ sessionID, message }: { sessionID: string; message: { tools?: Record<string, boolean> } }) {
      const { added, isUnlisted } = await chooser.choose(sessionID);
      message.tools = new Proxy(
        { ...message.tools },
        {
          get: (given, tool) =>
            typeof tool === 'string' && isUnlisted(tool) && !added.includes(tool) ? false : Reflect.get(given, tool),
        },
      );
    },
  };
}

interface SessionEvents {
  prompt: { sessionID: string; prompt: { text: string } };
  context: { sessionID: string; system: object[]; tools: Record<string, object> };
  compaction: SessionEvents['context'];
  generate: SessionEvents['context'];
}

interface ServerEditor {
  list(): [string, ServerEntry][];
  update(name: string, change: (entry: ServerEntry) => void): void;
}

interface PluginContext {
  mcp: {
    list(): Promise<{ data: { name: string; status: { status: string } }[] }>;
    transform(edit: (servers: ServerEditor) => void): Promise<void>;
  };
  tool: { list(): Promise<{ id: string }[]> };
  session: {
    hook<Name extends keyof SessionEvents>(
      name: Name,
      handle: (event: SessionEvents[Name]) => Promise<void>,
    ): Promise<void>;
  };
}

async function setUpVersion2(chooser: Chooser, host: PluginContext): Promise<void> {
  const LONGEST_WAIT_MS = 10_000;
  let connecting: Promise<void> | undefined;

  /** It does not wait for its servers, and its first request would have none of the gateway's tools. */
  async function untilConnected(): Promise<void> {
    for (const end = Date.now() + LONGEST_WAIT_MS; Date.now() < end; await new Promise((go) => setTimeout(go, 50))) {
      const status = (await host.mcp.list()).data.find(({ name }) => name === chooser.server)?.status.status;
      if (status !== 'pending' && status !== 'connected') return;
      if ((await host.tool.list()).some(({ id }) => id.startsWith(`${chooser.server}_`))) return;
    }
  }

  await host.mcp.transform((servers) => {
    const widened = chooser.widened(Object.fromEntries(servers.list()));
    if (widened) servers.update(chooser.server, (entry) => Object.assign(entry, widened, { codemode: false }));
  });

  await host.session.hook('prompt', async ({ sessionID, prompt }) => {
    chooser.hear(sessionID, prompt.text);
    connecting ??= untilConnected().catch(() => {});
    await connecting;
  });

  for (const request of ['context', 'compaction', 'generate'] as const) {
    await host.session.hook(request, async ({ sessionID, system, tools }) => {
      const { added, isUnlisted, instructions } = await chooser.choose(sessionID);
      const all = { ...tools };
      for (const tool of Object.keys(all).filter(isUnlisted)) delete tools[tool];
      for (const tool of added) if (all[tool]) tools[tool] = all[tool];
      if (instructions) system.push({ type: 'text', text: instructions });
    });
  }
}

export function preselectPluginText(command: readonly string[], server: string): string {
  const flags = command.slice(command.indexOf('--host') + 2, command.indexOf('--preselect'));
  const facts: GatewayFacts = { server, flags, ownTools: [...OWN_TOOLS, 'read_skill'] };
  return pluginSource(
    command,
    true,
    `const chooserIn = (folder) => (${openChooser})(tell, folder, ${JSON.stringify(facts)});

export default {
  id: ${JSON.stringify(`tare-${hashJson(command).slice(0, 8)}`)},
  server: async ({ directory }) => (${hooksOfVersion1})(chooserIn(directory)),
  setup: (context) => (${setUpVersion2})(chooserIn(context.location.directory), context),
};`,
  );
}

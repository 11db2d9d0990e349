// The process of a `module:` server. It serves one module's tools to the gateway that started it.
import { Socket } from 'node:net';
import { pathToFileURL } from 'node:url';
import * as z from 'zod';
import { messageOf } from '../../core/errors.ts';
import {
  asObject,
  isObject,
  type Json,
  type JsonObject,
  stringifyJson,
  tryParseJson,
  valueAt,
} from '../../core/json.ts';
import { MODULE_META } from '../../core/module-server.ts';
import { type Caller, errorResult, type InProcessCatalog, type ToolResult } from '../../core/tools.ts';
import { lineReader } from '../../mcp/wire/lines.ts';
import { errorMessage, RPC_ERROR } from '../../mcp/wire/messages.ts';
import { ownCatalog } from './catalog.ts';
import { answerAsToolServer } from './tool-server.ts';

const [server = '', path = ''] = process.argv.splice(2);

// The module and its children share our stdin and stdout, so the protocol has pipes of its own.
const answers = new Socket({ fd: 4, readable: false });
const send = (message: JsonObject) => answers.write(`${stringifyJson(message)}\n`);

async function loadCatalog(): Promise<InProcessCatalog> {
  const { default: tools } = await import(pathToFileURL(path).href);
  if (tools === undefined) throw new Error('it has no default export. Export an object of tools, by name');
  return ownCatalog(server, tools, console.error);
}

const catalog = await loadCatalog().catch((error) => {
  console.error(`the module ${path} cannot be used: ${messageOf(error)}`);
  return process.exit(1);
});

const tools = catalog.tools.map((definition) => {
  const effect = catalog.inProcess.get(definition.name)?.effect;
  return { ...definition, annotations: { readOnlyHint: effect === 'read' }, _meta: { [MODULE_META]: { effect } } };
});

const moduleRequest = z.object({
  judge: z.enum(['faults', 'approval']).optional(),
  caller: z
    .object({ id: z.string(), role: z.string().optional(), scopes: z.array(z.string()).optional() })
    .default({ id: 'local' }),
  run: z.string().optional(),
});

async function callTool({ name, arguments: given, _meta }: JsonObject, signal: AbortSignal): Promise<ToolResult> {
  const tool = catalog.inProcess.get(String(name));
  if (!tool) return errorResult(`the module has no tool ${name}`);
  const args = asObject(given);
  const { judge, caller: named, run } = moduleRequest.parse((isObject(_meta) && _meta[MODULE_META]) || {});
  if (judge === 'faults') return { content: [], structuredContent: { faults: await tool.faultsOf(args) } };
  if (judge === 'approval')
    return { content: [], structuredContent: { needsApproval: await tool.needsApproval(args) } };
  const caller: Caller = { ...named, scopes: named.scopes ? new Set(named.scopes) : 'all' };
  return tool.run(args, { caller, run, signal });
}

const toolServer = { name: server, tools, call: callTool };
const underWay = new Map<Json | undefined, AbortController>();

async function receive(line: string): Promise<void> {
  const message = tryParseJson(line);
  if (!isObject(message)) return;
  if (message.method === 'notifications/cancelled') underWay.get(valueAt(message, ['params', 'requestId']))?.abort();
  const controller = new AbortController();
  underWay.set(message.id, controller);
  const answer = await answerAsToolServer(toolServer, message, controller.signal);
  underWay.delete(message.id);
  if (answer && !controller.signal.aborted) send(answer);
}

const reader = lineReader({
  onLine: receive,
  onOversized: (id) => send(errorMessage(id ?? null, { code: RPC_ERROR.invalidRequest, message: 'Too large.' })),
});
const requests = new Socket({ fd: 3, writable: false });
// The module may hold timers or connections open, which must not outlive the gateway.
requests.on('data', reader.push).on('close', () => process.exit());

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
import { openInProcessCalls } from '../../runtime/in-process.ts';
import { ownCatalog } from './catalog.ts';
import { answerAsToolServer } from './tool-server.ts';

const [server = '', path = ''] = process.argv.splice(2);

// The module and its children share our stdin and stdout, so the protocol has pipes of its own.
const answers = new Socket({ fd: 4, readable: false });
const send = (message: JsonObject) => answers.write(`${stringifyJson(message)}\n`);

async function loadCatalog(): Promise<InProcessCatalog> {
  const { default: exported } = await import(pathToFileURL(path).href);
  // A module that was compiled to CommonJS has its default export one level down.
  const tools = exported?.__esModule ? exported.default : exported;
  if (tools === undefined) throw new Error('it has no default export. Export an object of tools, by name');
  return ownCatalog(server, tools, console.error);
}

/** The reason comes last, after all that the module has printed and a full pipe still holds back. */
async function giveUp(reason: string): Promise<never> {
  await new Promise((done) => process.stdout.write('', done));
  await new Promise((done) => process.stderr.write(`the module ${path} cannot be used: ${reason}\n`, done));
  return process.exit(1);
}

// Once it is loaded, the pipe of requests keeps the process alive.
process.once('beforeExit', () => giveUp('it awaits something that never comes'));
const catalog = await loadCatalog().catch((error) => giveUp(messageOf(error)));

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

const calls = openInProcessCalls();

async function callTool({ name, arguments: given, _meta }: JsonObject, signal: AbortSignal): Promise<ToolResult> {
  const tool = catalog.inProcess.get(String(name));
  if (!tool) return errorResult(`the module has no tool ${name}`);
  const args = asObject(given);
  const { judge, caller: named, run } = moduleRequest.parse((isObject(_meta) && _meta[MODULE_META]) || {});
  if (judge === 'faults') return { content: [], structuredContent: { faults: await tool.faultsOf(args) } };
  if (judge === 'approval')
    return { content: [], structuredContent: { needsApproval: await tool.needsApproval(args) } };
  const caller: Caller = { ...named, scopes: named.scopes ? new Set(named.scopes) : 'all' };
  // Only a timer of this process is sure to end before that of the tool's framework.
  const delivery = await calls.send(tool, { args, caller, run }, { signal, timeoutMs: tool.timeoutMs });
  if (delivery.kind === 'answered') return delivery.result;
  const lost = 'reason' in delivery ? delivery.reason : 'it gave no answer';
  return errorResult(lost, { [MODULE_META]: { lost } });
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

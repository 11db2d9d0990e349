import { randomUUID } from 'node:crypto';
import { listedSchema } from '../../catalog/schema/listed.ts';
import { withPlainRoot } from '../../catalog/schema/plain-root.ts';
import { surfaceSettings } from '../../config/lookup.ts';
import { TareError } from '../../core/errors.ts';
import { isObject, type JsonObject, tryParseJson } from '../../core/json.ts';
import type { Channel } from '../../core/source.ts';
import { type Caller, errorResult, type ToolResult } from '../../core/tools.ts';
import type { Decision, GatewayTools, PlannedCall } from '../../runtime/contract.ts';
import { openResultStore, type ResultStore } from '../../runtime/results/result-store.ts';
import { checkOptions, TEXT } from '../options.ts';
import { ownCatalog } from '../own-tools/catalog.ts';
import type { OwnTools } from '../own-tools/types.ts';
import { callThrough, internalsOf, type Tare, type TareInternals } from '../tare.ts';
import { type FlowState, followFlow } from './flow-in-loop.ts';
import { inTurn, irreversibleServer } from './send-line.ts';
import { type TurnTaken, turnWriter } from './turn-writer.ts';

export interface ConversationOptions {
  /** The flow that it follows. Without one it only hands tools over. */
  flow?: string;
  /** The id of its run: one that exists is taken up where it stands, and any other begins. The default is a new id. */
  run?: string;
  /** Your own tools, by name. Roles, rules and flows know each as `host.NAME`. */
  tools?: OwnTools;
  /** A file to which the adapters add a turn record for each reply, for `tare usage --turns`. */
  turns?: string;
  /** The records' name for this conversation. The default is the run's id, or a new one. */
  session?: string;
  /** The records' name for what it was asked to do. */
  task?: string;
}

/** A tool as a model's API needs it. */
export interface OfferedTool {
  name: string;
  description: string;
  inputSchema: { type: 'object'; [keyword: string]: unknown };
  /** To be kept out of the window until the provider's own search finds it. */
  deferred: boolean;
}

/** One model's dialogue with a gateway's tools, in process. It holds no history and needs no closing. */
export interface Conversation {
  /** The id of its run, where it follows a flow. */
  readonly run: string | undefined;
  /** What the listed tools' servers say of themselves, for a system prompt. */
  readonly instructions: string | undefined;
  /** The same on every turn. With `deferLoading`, those that `search_tools` would find are among them, deferred. */
  tools(options?: { deferLoading?: boolean }): OfferedTool[];
  /** `args` is an object or its JSON text. A refusal or a failure is a result with `isError`. */
  call(name: string, args: unknown, signal?: AbortSignal): Promise<ToolResult>;
  state(): Promise<FlowState | undefined>;
  /** The skeleton and the current step. Add it after the last message whenever it has changed, and keep it there. */
  render(): Promise<string | undefined>;
  /** Rejects with `step-lost` unless a request, in any API's shape, holds the skeleton and the step byte for byte. */
  verify(request: unknown): Promise<void>;
}

/** What `openConversation` gives. */
export interface OpenedConversation extends Conversation {
  /** As `check` of a `Tare`, with this conversation's own tools. */
  check(calls: readonly PlannedCall[], options?: { now?: Date }): Promise<Decision[]>;
  /** Writes a turn record where `turns` names a file. The adapters call it themselves. */
  record(turn: TurnTaken): Promise<void>;
}

/** What the adapters need beyond a `Conversation`, which a program may also write itself. */
interface LoopParts extends Pick<OpenedConversation, 'record'> {
  gateway: GatewayTools;
  caller: Caller;
  results: ResultStore;
  /** As it was last rendered. */
  skeleton(): string;
}

const loopParts = new WeakMap<Conversation, LoopParts>();

export const loopPartsOf = (conversation: Conversation): LoopParts | undefined => loopParts.get(conversation);

/** Makes a reply's calls side by side, and records the turn. */
export async function makeCalls<Call extends { name: string; args: unknown }>(
  conversation: Conversation,
  { model, usage }: TurnTaken,
  asked: readonly Call[],
  signal?: AbortSignal,
): Promise<(Call & { result: ToolResult })[]> {
  const calls = await Promise.all(
    asked.map(async (call) => ({ ...call, result: await conversation.call(call.name, call.args, signal) })),
  );
  await loopPartsOf(conversation)?.record({ model, usage, calls });
  return calls;
}

function offered(name: string, description: string | undefined, schema: JsonObject, deferred = false): OfferedTool {
  return { name, description: description ?? '', inputSchema: { ...withPlainRoot(schema), type: 'object' }, deferred };
}

/** In a flow, the conversation names the run itself and needs no confirmation, so the model is spared both. */
function withoutRunFields(schema: JsonObject): JsonObject {
  const { run: _run, confirm: _confirm, ...properties } = isObject(schema.properties) ? schema.properties : {};
  return { ...schema, properties };
}

/** The gateway with a conversation's tools in its catalog. */
async function gatewayWith({ gateway, caller, warn }: TareInternals, tools: OwnTools): Promise<GatewayTools> {
  if (Object.keys(tools).length === 0) return gateway;
  const { own, listed, onDemand } = await gateway.surface(caller);
  const taken = [...own, ...[...listed, ...onDemand].map(({ wireName }) => wireName)];
  const clash = taken.find((name) => Object.hasOwn(tools, name));
  if (clash) throw new TareError('usage', `the gateway has a tool named ${clash} already`);
  return gateway.withTools(await ownCatalog('host', tools, { keepsName: true, warn }));
}

/** Rejects with `usage` for an unknown flow, and with `bad-input` where a flow's wording cannot be read. */
export async function openConversation(tare: Tare, options: ConversationOptions = {}): Promise<OpenedConversation> {
  const internals = internalsOf(tare);
  const { caller, warn } = internals;
  checkOptions(options, ['flow', 'run', 'tools', 'turns', 'session', 'task'], {
    warn,
    kinds: { turns: TEXT },
    callerGoesIn: 'tare.as()',
  });
  const { flow: flowName, run } = options;
  if (run !== undefined && flowName === undefined) throw new TareError('usage', '`run` needs `flow`');
  const ownTools = options.tools ?? {};
  const gateway = await gatewayWith(internals, ownTools);
  const surface = await gateway.surface(caller);
  const served = [...surface.listed, ...surface.onDemand];
  const flow = flowName === undefined ? undefined : await followFlow(gateway, caller, served, flowName, run);

  function tools({ deferLoading = false } = {}): OfferedTool[] {
    const { refs } = surfaceSettings(gateway.config, caller.role);
    // A gated tool that is called by its own name cannot name a run, unless the conversation does it.
    const deferred = deferLoading
      ? surface.onDemand.filter((tool) => flow || tool.inProcess?.keepsName || !gateway.pipeline.flows?.gates(tool))
      : [];
    const spared = [
      ...(flow && !flow.needsWord ? ['start_flow'] : []),
      ...(deferLoading && !surface.own.has('run_code') ? ['search_tools', 'call_readonly_tool'] : []),
      ...(deferLoading && gateway.config.flows.size === 0 ? ['call_tool'] : []),
    ];
    const listed = surface.definitions.filter(({ name }) => !(surface.own.has(name) && spared.includes(name)));
    const isSpared = (name: string) => flow && surface.own.has(name) && name !== 'start_flow';
    return [
      ...listed.map(({ name, description, inputSchema }) =>
        offered(name, description, isSpared(name) ? withoutRunFields(inputSchema) : inputSchema),
      ),
      ...deferred.map((tool) => offered(tool.wireName, tool.description, listedSchema(tool, refs), true)),
    ];
  }

  async function call(name: string, given: unknown, signal?: AbortSignal): Promise<ToolResult> {
    const read = typeof given === 'string' ? tryParseJson(given.trim() || '{}') : (given ?? {});
    if (!isObject(read)) return errorResult(`The arguments of ${name} are not a JSON object. Call it again.`);
    // The model may not leave its run for another.
    const args = flow && surface.own.has(name) ? { ...read, run: name === 'start_flow' ? flow.run : undefined } : read;
    const invocation = { caller, name: Object.hasOwn(ownTools, name) ? `host.${name}` : name, args, run: flow?.run };
    const send = (channel: Channel) => callThrough(gateway, invocation, { ...channel, signal });
    const server = flow && irreversibleServer(served, name === 'call_tool' ? read.name : invocation.name);
    return server === undefined ? send(internals.channel) : inTurn(internals, server, send, signal);
  }

  const { turns, session = flow?.run ?? randomUUID(), task } = options;
  const record = turns === undefined ? async () => {} : turnWriter({ turns, session, task }, served, warn);
  const conversation: OpenedConversation = {
    record,
    run: flow?.run,
    instructions: surface.instructions,
    tools,
    call,
    check: (calls, { now = new Date() } = {}) => gateway.screen(caller, calls, now),
    state: async () => flow?.state(),
    render: async () => flow?.render(),
    verify: async (request) => flow?.verify(request),
  };
  const results = openResultStore(gateway.store, gateway.config.retention);
  loopParts.set(conversation, { gateway, caller, results, record, skeleton: () => flow?.skeleton() ?? '' });
  return conversation;
}

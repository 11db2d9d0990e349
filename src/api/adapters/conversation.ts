import { listedSchema } from '../../catalog/schema/listed.ts';
import { surfaceSettings } from '../../config/lookup.ts';
import { TareError } from '../../core/errors.ts';
import { isObject, type JsonObject } from '../../core/json.ts';
import type { ToolResult } from '../../core/tools.ts';
import { internalsOf, type Tare } from '../tare.ts';
import { type FlowState, followFlow } from './flow-in-loop.ts';
import { argumentsOf, callOwnTool, type OwnTool } from './own-tools.ts';
import { inTurn, irreversibleServer } from './send-line.ts';

export interface ConversationOptions {
  /** The flow that it follows. Without one it only hands tools over. */
  flow?: string;
  /** The id of its run: one that exists is taken up where it stands, and any other begins. The default is a new id. */
  run?: string;
  /** Your own tools, by name. Rules and flows know each as `host.NAME`. */
  tools?: Readonly<Record<string, OwnTool>>;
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
  /** The skeleton and the current step, to add to a copy of the next request. Never keep it in history. */
  render(): Promise<string | undefined>;
  /** Rejects with `step-lost` unless a request, in any API's shape, holds the skeleton and the step byte for byte. */
  verify(request: unknown): Promise<void>;
}

function offered(name: string, description: string | undefined, schema: object, deferred = false): OfferedTool {
  return { name, description: description ?? '', inputSchema: { ...schema, type: 'object' }, deferred };
}

/** In a flow, the conversation names the run itself and needs no confirmation, so the model is spared both. */
function withoutRunFields(schema: JsonObject): JsonObject {
  const { run: _run, confirm: _confirm, ...properties } = isObject(schema.properties) ? schema.properties : {};
  return { ...schema, properties };
}

/** Rejects with `usage` for an unknown flow, and with `bad-input` where a flow's wording cannot be read. */
export async function openConversation(tare: Tare, options: ConversationOptions = {}): Promise<Conversation> {
  const { flow: flowName, run } = options;
  const internals = internalsOf(tare);
  const { gateway, caller } = internals;
  if (run !== undefined && flowName === undefined) throw new TareError('usage', '`run` needs `flow`');
  const surface = await gateway.surface(caller);
  const ownTools = new Map(Object.entries(options.tools ?? {}));
  const served = [...surface.listed, ...surface.onDemand];
  const names = [...surface.own, ...served.map(({ wireName }) => wireName)];
  const clash = names.find((name) => ownTools.has(name));
  if (clash) throw new TareError('usage', `the gateway has a tool named ${clash} already`);
  const flow = flowName === undefined ? undefined : await followFlow(gateway, caller, served, flowName, run);

  function tools({ deferLoading = false } = {}): OfferedTool[] {
    const { refs } = surfaceSettings(gateway.config, caller.role);
    // A gated tool that is called by its own name cannot name a run, unless the conversation does it.
    const deferred = deferLoading
      ? surface.onDemand.filter((tool) => flow || !gateway.pipeline.flows?.gates(tool))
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
      ...[...ownTools].map(([name, { description, inputSchema }]) => offered(name, description, inputSchema)),
      ...deferred.map((tool) => offered(tool.wireName, tool.description, listedSchema(tool, refs), true)),
    ];
  }

  async function call(name: string, given: unknown, signal?: AbortSignal): Promise<ToolResult> {
    const read = argumentsOf(name, given);
    if ('problem' in read) return read.problem;
    // A step names its tools by id, so a model may reach for one of yours through call_tool.
    const inner = name === 'call_tool' ? String(read.args.name).replace(/^host\./, '') : undefined;
    if (inner !== undefined && ownTools.has(inner)) return call(inner, read.args.arguments, signal);
    const own = ownTools.get(name);
    if (own)
      return callOwnTool(
        internals,
        { caller, tool: `host.${name}`, args: read.args, via: 'library', run: flow?.run },
        own,
        signal,
      );
    // The model may not leave its run for another.
    const args =
      flow && surface.own.has(name) ? { ...read.args, run: name === 'start_flow' ? flow.run : undefined } : read.args;
    const send = (sender: Tare) => sender.call(name, args, { run: flow?.run, signal });
    const server = flow && irreversibleServer(served, name === 'call_tool' ? read.args.name : name);
    return server === undefined ? send(tare) : inTurn(tare, server, send, signal);
  }

  return {
    run: flow?.run,
    instructions: surface.instructions,
    tools,
    call,
    state: async () => flow?.state(),
    render: async () => flow?.render(),
    verify: async (request) => flow?.verify(request),
  };
}

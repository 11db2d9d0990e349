import { randomUUID } from 'node:crypto';
import * as z from 'zod';
import { listedSchema } from '../../catalog/schema/listed.ts';
import { withPlainRoot } from '../../catalog/schema/plain-root.ts';
import { instructionsFor } from '../../catalog/shown-tools.ts';
import { listingSettings } from '../../config/lookup.ts';
import { TareError } from '../../core/errors.ts';
import { asObject, isObject, type JsonObject, stringifyJson, tryParseJson } from '../../core/json.ts';
import type { Channel } from '../../core/source.ts';
import { type Caller, errorResult, type Tool, type ToolResult } from '../../core/tools.ts';
import { isHostTool, roleHas } from '../../policy/access.ts';
import type { Decision, Gateway, PlannedCall } from '../../runtime/contract.ts';
import { option, optionsCheck, type Warn } from '../options.ts';
import { ownCatalog } from '../own-tools/catalog.ts';
import type { OwnTools } from '../own-tools/types.ts';
import { callThrough, checkCalls, internalsOf, type Tare, type TareInternals } from '../tare.ts';
import { type FlowState, followFlow } from './flow-in-loop.ts';
import { openPreselection, promptsIn } from './preselection.ts';
import { openRecall, RECALL_TOOL } from './recall-tool.ts';
import { inTurn, irreversibleServer } from './send-line.ts';
import { type TurnTaken, turnWriter } from './turn-writer.ts';

export interface ConversationOptions {
  /** The flow that it follows. Without one it only hands tools over. */
  flow?: string;
  /** The id of its run: one that exists is taken up where it stands, and any other begins. The default is a new id. */
  run?: string;
  /** Your own tools, by name. Roles, rules and flows know each as `host.NAME`, and a role must name it. */
  tools?: OwnTools;
  /** A file to which the adapters add a turn record for each reply, for `tare usage --turns`. */
  turns?: string;
  /** The records' name for this conversation. The default is the run's id, or a new one. */
  session?: string;
  /** The records' name for what it was asked to do. */
  task?: string;
  /** Lists the tool `recall` from the first turn on, which `handoff` needs. */
  recall?: boolean;
}

/** A tool as a model's API needs it. */
export interface OfferedTool {
  name: string;
  description: string;
  inputSchema: { type: 'object'; [keyword: string]: unknown };
  /** To be kept out of the window until the provider's own search finds it. */
  deferred: boolean;
}

/** One model's dialogue with a gateway's tools, in process. It needs no closing. */
export interface Conversation {
  /** The id of its run, where it follows a flow. */
  readonly run: string | undefined;
  /** What the listed tools' servers say of themselves, for a system prompt. It changes only with your own `preselect`. */
  readonly instructions: string | undefined;
  /** The same on every turn, but for what `preselect` adds at the end. With `deferLoading`, all others come too, deferred. */
  tools(options?: { deferLoading?: boolean }): OfferedTool[];
  /** Where the config has `preselect`, lists the tools that best match a person's prompt. The adapters call it themselves. */
  preselect(prompt: string): Promise<void>;
  /** `args` is an object or its JSON text. A refusal or a failure is a result with `isError`. */
  call(name: string, args: unknown, signal?: AbortSignal): Promise<ToolResult>;
  state(): Promise<FlowState | undefined>;
  /** The skeleton and the current step. Add it after the last message whenever it has changed, and keep it there. */
  render(): Promise<string | undefined>;
  /** Rejects with `step-lost` unless a request, in any API's shape, holds the skeleton and the step byte for byte. */
  verify(request: unknown): Promise<void>;
  /** As `check` of a `Tare`, with this conversation's own tools. */
  check(calls: readonly PlannedCall[], options?: { now?: Date }): Promise<Decision[]>;
  /** Writes a turn record where `turns` names a file. The adapters call it themselves. */
  record(turn: TurnTaken): Promise<void>;
  /**
   * The text of a user's message that takes the place of these messages, in any API's shape, with no model call. They are
   * stored for `recall`. A prompt that has no final answer yet stands last and whole. `limit` is 10,000 characters by default.
   */
  handoff(messages: readonly object[], options?: { limit?: number }): Promise<string>;
  /** As the tool: searches what the latest hand-off, or the one that `session` names, set aside, or gives a message by its pointer. */
  recall(query: string, options?: { page?: number; session?: string }): Promise<string>;
}

/** What the adapters need beyond the public face of a conversation. */
export interface ConversationInternals {
  gateway: Gateway;
  caller: Caller;
  warn: Warn;
  /** The tools that a prompt may add, by name. */
  preselectable: ReadonlyMap<string, Tool>;
  /** For a framework, which runs only the tools that it was given: those of `tools`, and all that a prompt may add. */
  callableTools(deferLoading?: boolean): OfferedTool[];
  /**
   * The tools for a request with these messages, and apart from them those that its prompts add. An API with deferred
   * loading adds tools without voiding the cache, so there only the first prompt chooses.
   */
  toolsFor(
    messages: string | readonly unknown[] | undefined,
    deferLoading?: boolean,
  ): Promise<{ fixed: OfferedTool[]; added: OfferedTool[] }>;
  /** As it was last rendered. */
  skeleton(): string;
  /** The model that the latest reply named. */
  latestReply: { model?: string };
  /** For each handle that a trimmed history names, what stores its result again if the store has dropped it. */
  restorers: Map<string, () => Promise<void>>;
}

const conversations = new WeakMap<Conversation, ConversationInternals>();

export function internalsOfConversation(conversation: Conversation): ConversationInternals {
  const found = conversations.get(conversation);
  if (!found) throw new TareError('usage', 'expected what openConversation gave');
  return found;
}

function offered(name: string, description: string | undefined, schema: JsonObject, deferred = false): OfferedTool {
  return { name, description: description ?? '', inputSchema: { ...withPlainRoot(schema), type: 'object' }, deferred };
}

/** In a flow, the conversation names the run itself and needs no confirmation, so the model is spared both. */
function withoutRunFields(schema: JsonObject): JsonObject {
  const { run: _run, confirm: _confirm, ...properties } = asObject(schema.properties);
  return { ...schema, properties };
}

/** The caller, with a conversation's tools beside those of its program. */
async function callerWith({ gateway, caller, warn }: TareInternals, tools: OwnTools = {}): Promise<Caller> {
  const catalog = await ownCatalog('host', tools, warn);
  if (catalog.tools.length === 0) return caller;
  const role = caller.role === undefined ? undefined : gateway.config.roles.get(caller.role);
  if (role && !catalog.tools.some(({ name }) => roleHas(role, `host.${name}`)))
    warn(`the role "${caller.role}" has none of the conversation's tools. Add host.NAME or host.* to it`);
  return { ...caller, ownTools: [...(caller.ownTools ?? []), catalog] };
}

const checkConversationOptions = optionsCheck<ConversationOptions>({
  flow: option.text,
  run: option.text,
  tools: z.union([option.object, z.array(z.unknown())], 'expected an object or a list'),
  turns: option.text,
  session: option.text,
  task: option.text,
  recall: option.flag,
});
const checkListingOptions = optionsCheck({ deferLoading: option.flag });
const checkTurn = optionsCheck<TurnTaken>({
  model: option.text,
  usage: option.object.nullable(),
  calls: z.array(z.looseObject({ name: z.string() })).optional(),
});

/** Rejects with `usage` for an unknown flow, and with `bad-input` where a flow's wording cannot be read. */
export async function openConversation(tare: Tare, options: ConversationOptions = {}): Promise<Conversation> {
  const internals = internalsOf(tare);
  const { gateway, warn } = internals;
  checkConversationOptions(options);
  const { flow: flowName, run } = options;
  if (run !== undefined && flowName === undefined) throw new TareError('usage', '`run` needs `flow`');
  const caller = await callerWith(internals, options.tools);
  const shownTools = await gateway.shownTools(caller);
  const served = [...shownTools.listed, ...shownTools.onDemand];
  const flow = flowName === undefined ? undefined : await followFlow(gateway, caller, served, flowName, run);

  if (options.recall && served.some(({ wireName }) => wireName === RECALL_TOOL.name))
    throw new TareError('usage', 'the option `recall` needs its name for a tool, and another tool has it');
  const rendered = new Set<string>();
  const recalling = openRecall(gateway, caller, rendered);
  const restorers: ConversationInternals['restorers'] = new Map();

  const preselectable = await gateway.preselectable(caller);
  const preselection = openPreselection(gateway, caller);
  const fixedLists = new Map<boolean, OfferedTool[]>();
  let { instructions } = shownTools;

  function fixedTools(deferLoading: boolean): OfferedTool[] {
    const { refs } = listingSettings(gateway.config, caller.role);
    // A gated tool that is called by its own name cannot name a run, unless the conversation does it.
    const deferred = deferLoading
      ? shownTools.onDemand.filter(
          (tool) => flow || isHostTool(gateway.config, tool.id) || !gateway.pipeline.flows?.gates(tool),
        )
      : [];
    const spared = [
      ...(flow && !flow.needsWord ? ['start_flow'] : []),
      ...(deferLoading && !shownTools.own.has('run_code') ? ['search_tools', 'call_readonly_tool'] : []),
      ...(deferLoading && gateway.config.flows.size === 0 ? ['call_tool'] : []),
    ];
    const listed = shownTools.definitions.filter(({ name }) => !(shownTools.own.has(name) && spared.includes(name)));
    const isSpared = (name: string) => flow && shownTools.own.has(name) && name !== 'start_flow';
    return [
      ...(options.recall ? [RECALL_TOOL] : []),
      ...listed.map(({ name, description, inputSchema }) =>
        offered(name, description, isSpared(name) ? withoutRunFields(inputSchema) : inputSchema),
      ),
      ...deferred.map((tool) => offered(tool.wireName, tool.description, listedSchema(tool, refs), true)),
    ];
  }

  function toolsNow(deferLoading = false) {
    const all = fixedLists.get(deferLoading) ?? fixedTools(deferLoading);
    fixedLists.set(deferLoading, all);
    const definitions = preselection.current()?.definitions ?? [];
    const added = definitions.map(({ name, description, inputSchema }) => offered(name, description, inputSchema));
    return { fixed: all.filter(({ name }) => !added.some((tool) => tool.name === name)), added };
  }

  function callableTools(deferLoading?: boolean): OfferedTool[] {
    const { fixed } = toolsNow(deferLoading);
    const names = new Set(fixed.map(({ name }) => name));
    const others = [...preselectable.values()].filter(({ wireName }) => !names.has(wireName));
    return [...fixed, ...others.map((tool) => offered(tool.wireName, tool.description, tool.definition.inputSchema))];
  }

  /** An adapter chooses once the system prompt is written, so a server's instructions come with the first of its tools. */
  function withInstructions(added: readonly OfferedTool[]): OfferedTool[] {
    let told = instructions ?? '';
    return added.map((tool) => {
      const text = instructionsFor([preselectable.get(tool.name) ?? []].flat(), gateway.servers.catalogs());
      if (told.includes(text)) return tool;
      told += text;
      return { ...tool, description: `${tool.description}\n\n${text}`.trim() };
    });
  }

  async function toolsFor(messages: string | readonly unknown[] | undefined, deferLoading?: boolean) {
    if (preselectable.size > 0) await preselection.take(promptsIn(messages), deferLoading);
    const { fixed, added } = toolsNow(deferLoading);
    return { fixed, added: withInstructions(added) };
  }

  async function call(name: string, given: unknown, signal?: AbortSignal): Promise<ToolResult> {
    const read = typeof given === 'string' ? tryParseJson(given.trim() || '{}') : (given ?? {});
    if (!isObject(read)) return errorResult(`The arguments of ${name} are not a JSON object. Call it again.`);
    if (options.recall && name === RECALL_TOOL.name) return recalling.asTool(read);
    // The model may not leave its run for another.
    const args =
      flow && shownTools.own.has(name) ? { ...read, run: name === 'start_flow' ? flow.run : undefined } : read;
    const spelt = restorers.size > 0 && shownTools.own.has(name) ? stringifyJson(args) : '';
    for (const [handle, restore] of restorers) if (spelt.includes(handle)) await restore();
    const invocation = { caller, name, args, run: flow?.run };
    const send = (channel: Channel) => callThrough(gateway, invocation, { ...channel, signal });
    const server = flow && irreversibleServer(served, name === 'call_tool' ? read.name : invocation.name);
    return server === undefined ? send(internals.channel) : inTurn(internals, server, send, signal);
  }

  const { turns, session = flow?.run ?? randomUUID(), task } = options;
  const writeTurn = turns === undefined ? undefined : turnWriter({ turns, session, task }, served, warn);
  const latestReply: ConversationInternals['latestReply'] = {};
  const conversation: Conversation = {
    async record(turn) {
      checkTurn(turn);
      latestReply.model = turn.model ?? latestReply.model;
      await writeTurn?.(turn);
    },
    run: flow?.run,
    get instructions() {
      return instructions;
    },
    tools(listing = {}) {
      checkListingOptions(listing);
      const { fixed, added } = toolsNow(listing.deferLoading);
      return [...fixed, ...added];
    },
    async preselect(prompt) {
      if (typeof prompt !== 'string') throw new TareError('usage', '`preselect` takes the text of a prompt');
      await toolsFor(prompt);
      instructions = preselection.current()?.instructions ?? instructions;
    },
    call,
    check: (calls, given) => checkCalls(gateway, caller, calls, given),
    state: async () => flow?.state(),
    async render() {
      const text = await flow?.render();
      if (text) rendered.add(text);
      return text;
    },
    async handoff(messages, given) {
      if (!options.recall)
        throw new TareError(
          'usage',
          '`handoff` needs the option `recall` of openConversation, so that the model has the tool from its first turn',
        );
      return recalling.handoff(messages, given);
    },
    recall: recalling.recall,
    verify: async (request) => flow?.verify(request),
  };
  conversations.set(conversation, {
    gateway,
    caller,
    warn,
    restorers,
    latestReply,
    preselectable,
    callableTools,
    toolsFor,
    skeleton: () => flow?.skeleton() ?? '',
  });
  return conversation;
}

import type { ShownTools } from '../catalog/shown-tools.ts';
import type { Config } from '../config/load.ts';
import type { Via } from '../core/calls.ts';
import type { Json, JsonObject } from '../core/json.ts';
import type { Channel, InputRequired, RpcError } from '../core/source.ts';
import { type Caller, errorResult, type Tool, type ToolDefinition, type ToolResult } from '../core/tools.ts';
import type { Store } from '../store/store.ts';
import type { Pipeline } from './pipeline/pipeline.ts';

export interface ToolListing {
  /** Equal hashes mean equal bytes. */
  hash: string;
  tools: readonly ToolDefinition[];
  instructions?: string;
}

/** The tools that a conversation's prompts add to the end of its list. */
export interface Preselection {
  definitions: readonly ToolDefinition[];
  /** Those of the list, with those of these tools' servers. */
  instructions?: string;
}

export interface Invocation {
  caller: Caller;
  /** A listed name (a wire name or one of the gateway's own tools), an id, or a bare name that is unique. */
  name: string;
  args?: Json;
  via: Via;
  run?: string;
  confirm?: string;
  /** Gives the result whole, whatever the result budget. */
  whole?: boolean;
}

export type Reply =
  /** Refusals and failures too, with `isError`. `server` is the one that was called. */
  | { kind: 'result'; result: ToolResult; server?: string }
  /** Only where the channel has `rounds`. */
  | { kind: 'input-required'; result: InputRequired }
  /** A protocol error: the server's own, or a `requestState` that is not this call's. `result` says it for a model. */
  | { kind: 'rejected'; error: RpcError; result: ToolResult };

/** What a caller that cannot answer a server's question makes of a reply to its call of `name`. */
export const finalResult = (reply: Reply, name: string): ToolResult =>
  reply.kind === 'input-required' ? errorResult(`${name} needs input that cannot be given here.`) : reply.result;

/** The tools of one config behind the call pipeline. It knows no transport. */
export interface Gateway {
  /** The config in force. */
  readonly config: Config;
  readonly store: Store;
  readonly pipeline: Pipeline;
  /** Waits for the source to be ready, the first time. The same object until the catalog or the config changes. */
  list(caller: Caller): Promise<ToolListing>;
  /** The same, with the tools that are listed and those that are found on demand. */
  shownTools(caller: Caller): Promise<ShownTools>;
  /** `earlier` are the names that the conversation's earlier prompts gave. They come first, in their order. */
  preselect(caller: Caller, prompt: string, earlier: readonly string[]): Promise<Preselection>;
  /** The tools that `preselect` chooses among, by wire name. */
  preselectable(caller: Caller): Promise<ReadonlyMap<string, Tool>>;
  /** Never rejects. */
  invoke(invocation: Invocation, channel?: Channel): Promise<Reply>;
  /** What would be said to each call of a batch. It runs, claims and logs nothing. */
  screen(caller: Caller, calls: readonly PlannedCall[], now: Date): Promise<Decision[]>;
  /** Whether a caller may use a server's prompts and resources. */
  reaches(caller: Caller, server: string): boolean;
  /** Calls the listener when listings may have changed. Gives the function that stops it. */
  onChange(listener: () => void): () => void;
  /** Puts an edited config in force. Rejects with `bad-config` and keeps the last good one. */
  reload(config: Config): Promise<void>;
  /** Waits for the calls under way to be logged. The source and the store are closed by whoever opened them. */
  close(): Promise<void>;
}

export interface PlannedCall {
  /** A tool's id. It need not be a server's: the rules of any id under `tools` apply. */
  tool: string;
  args?: JsonObject;
  /** What rules read as `run`. */
  run?: JsonObject;
}

export type Decision =
  { kind: 'allow' } | { kind: 'ask'; reason: string } | { kind: 'deny'; rule: string; reason: string };

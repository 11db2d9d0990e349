import type { Config } from '../config/load.ts';
import type { Call, Outcome, Refusal } from '../core/calls.ts';
import type { Json, JsonObject } from '../core/json.ts';
import type { Caller, Effect, Tool, ToolId, ToolResult } from '../core/tools.ts';
import type { Change, Store } from '../store/store.ts';
import type { Approval, Approvals } from './approvals.ts';

/** What the pipeline needs to know of a tool. A hook has no more than this of a host's own tool. */
export interface CalledTool {
  id: ToolId;
  effect: Effect;
  scope: string;
  checks?: Tool['checks'];
}

/**
 * Stops a call until a person has answered. The pipeline asks by elicitation where it can, and then makes its checks
 * again; elsewhere it refuses, with the id for `tare approve`.
 */
export interface Waiting {
  waiting: Approval;
}

/** A call that its step admits. */
export interface FlowPermit {
  /** What rules and commands read as `run`: its id, flow, step, and `steps.<id>.args` and `.result`. */
  run?: JsonObject;
  /**
   * Asked once the rules have held and before any approval, so that only a call that could run is confirmed. Gives the
   * refusal of an irreversible call's first try; else the changes to commit atomically with the call's `once` keys and
   * intent. When one of them does not hold, the pipeline checks the call again from `check`.
   */
  claim(): Promise<{ refusal: Refusal } | { changes: readonly Change[] }>;
  /** What to add to a rule's refusal of this call: the step's text, where nothing else would bring it back. */
  reminder(): string;
  /** Comes back to `settle`, perhaps in another process. */
  ticket: Json;
}

/** The flows of one config, as the pipeline uses them. Methods reject with `store-failed`, which refuses the call. */
export interface Flows {
  /** Whether a tool is refused outside its step, and so is not listed. */
  gates(target: CalledTool): boolean;
  /** `start_flow`, with its arguments as the model gave them. */
  start(caller: Caller, args: JsonObject): Promise<ToolResult | Waiting>;
  /** The step gate. Gives undefined, without touching the store, for a call that no flow concerns. */
  check(call: Call, target: CalledTool): Promise<{ refusal: Refusal } | Waiting | FlowPermit | undefined>;
  /**
   * Advances the run after a call that had a passage. `denied` here means that it was claimed but certainly not sent.
   * Gives texts for the model, such as the next step's, which no result budget cuts.
   */
  settle(call: Call, ticket: Json, outcome: Outcome, result: ToolResult | undefined): Promise<string[]>;
}

export interface FlowContext {
  config: Config;
  store: Store;
  approvals: Approvals;
  /** The tools that a caller may use, for a step's signatures. */
  toolsOf(caller: Caller): readonly Tool[];
}

/** `openFlows` in flows/open-flows.ts. It rejects with `bad-config` and the line of an expression that does not parse. */
export type OpenFlows = (context: FlowContext) => Promise<Flows>;

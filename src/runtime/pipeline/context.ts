import type { Config } from '../../config/load.ts';
import type { Call, Refusal } from '../../core/calls.ts';
import type { Json, JsonObject } from '../../core/json.ts';
import type { ToolId } from '../../core/tools.ts';
import { callerJson, type ToolRules } from '../../policy/rules.ts';
import type { Store } from '../../store/store.ts';
import type { Approvals } from '../approvals.ts';
import type { Flows } from '../flow-port.ts';
import type { Attempt } from '../log/entry.ts';
import type { Journal } from '../log/journal.ts';
import type { CommandContext } from './commands.ts';

/** All that both halves of the pipeline work with, for one config. */
export interface PipelineContext extends CommandContext {
  config: Config;
  store: Store;
  journal: Journal;
  approvals: Approvals;
  flows?: Flows;
  rulesOf(tool: ToolId): ToolRules;
}

/** What a call carries from `admit` to `settle`. It is plain JSON, since the two may run in different processes. */
export interface Admission extends Attempt {
  /** As rewritten and mended: what the tool is to get. */
  args: JsonObject;
  /** The `once` keys that it took. */
  once: string[];
  /** Whether its intent is in the store. */
  intended: boolean;
  flow?: { ticket: Json; run?: JsonObject };
}

export interface Refused {
  refusal: Refusal;
}

export const refused = (rule: string, reason: string): Refused => ({ refusal: { rule, reason } });

/** What a `before` or `after` command reads. */
export const commandInput = ({ tool, args, caller, run }: Call, runState?: JsonObject): JsonObject => ({
  tool,
  args,
  caller: callerJson(caller),
  run: runState ?? (run === undefined ? null : { id: run }),
});

import { randomUUID } from 'node:crypto';
import type { Config } from '../../config/load.ts';
import { secretsOf } from '../../config/variables.ts';
import type { Call, Outcome, Refusal } from '../../core/calls.ts';
import type { Env } from '../../core/locations.ts';
import { shellWord } from '../../core/text.ts';
import type { Caller, Tool, ToolId } from '../../core/tools.ts';
import { compileRules, type ToolRules } from '../../policy/rules.ts';
import type { Store } from '../../store/store.ts';
import { type Approval, type Approvals, openApprovals } from '../approvals.ts';
import type { CalledTool, Flows } from '../flow-port.ts';
import { type Attempt, type Details, logEntry } from '../log/entry.ts';
import type { Journal } from '../log/journal.ts';
import { type AdmitOptions, type Admitted, admit } from './admit.ts';
import type { Admission, PipelineContext } from './context.ts';
import { type Held, hold, take } from './held.ts';
import { type CallEnding, type Settled, type SettleOptions, settle } from './settle.ts';

/**
 * The checks and the log of every call, whatever path it came by. It is in two halves, so that a hook, which does not
 * run the tool itself, shares it. Each call ends in exactly one of `settle` and `log`.
 */
export interface Pipeline {
  readonly approvals: Approvals;
  readonly flows: Flows | undefined;
  /** The config's, for masking. */
  readonly secrets: readonly string[];
  rulesOf(tool: ToolId): ToolRules;
  admit(call: Call, target: CalledTool, attempt: Attempt, options?: AdmitOptions): Promise<Admitted>;
  settle(call: Call, admission: Admission, ending: CallEnding, options?: SettleOptions): Promise<Settled>;
  /** Logs a call that was refused, or one of the gateway's own tools. */
  log(call: Call, attempt: Attempt, outcome: Outcome, details?: Details): Promise<void> | undefined;
  hold(key: string, call: Call, held: Held, until: number): Promise<void>;
  take(key: string): Promise<Held | undefined>;
}

export interface PipelineOptions {
  config: Config;
  env: Env;
  store: Store;
  journal: Journal;
  toolsOf?(caller: Caller): readonly Tool[];
}

export const newAttempt = (): Attempt => ({ id: randomUUID(), startedAt: Date.now() });

/** The person's terminal may be in any folder. */
const configFlag = (path: string) => `--config ${shellWord(path)}`;

/** The refusal of a call that waits for a person who cannot be asked from here. */
export function awaitingApproval(
  { id, subject, why }: Approval,
  config: Config,
  retry = 'make the same call again',
): Refusal {
  const hasFile = config.placeOf([]).path !== undefined;
  const next = hasFile
    ? `Ask the user to run \`tare approve ${id} ${configFlag(config.path)}\` at a terminal, then ${retry}.`
    : `Tell the user that this application must ask for it: \`tare approve ${id}\` needs a config file with the same store.`;
  return {
    rule: 'ask',
    reason: `${subject} needs a person's approval (${why}). ${next}`,
    meta: { 'tare/approval': id },
  };
}

/** Rejects with `bad-config` where a rule or a flow does not compile. */
export async function openPipeline({
  config,
  env,
  store,
  journal,
  toolsOf = () => [],
}: PipelineOptions): Promise<Pipeline> {
  const secrets = secretsOf(config, env);
  const approvals = openApprovals(store, config.retention.approvals, secrets);
  const rules = await compileRules(config);
  const flowModule = config.flows.size > 0 ? await import('../flows/open-flows.ts') : undefined;
  const flows = await flowModule?.openFlows({ config, store, approvals, toolsOf });
  const known = new Map<ToolId, ToolRules>();
  function rulesOf(tool: ToolId): ToolRules {
    const found = known.get(tool) ?? rules(tool);
    known.set(tool, found);
    return found;
  }
  const context: PipelineContext = { config, cwd: config.dir, env, secrets, store, journal, approvals, flows, rulesOf };
  return {
    approvals,
    flows,
    secrets,
    rulesOf,
    admit: (call, target, attempt, options = {}) => admit(context, call, target, attempt, options),
    settle: (call, admission, ending, options) => settle(context, call, admission, ending, options),
    log: (call, attempt, outcome, details) =>
      journal.record(logEntry(call, attempt, outcome, secrets, details), { carrier: call.meta }),
    hold: (key, call, held, until) => hold(context, key, call, held, until),
    take: (key) => take(context, key),
  };
}

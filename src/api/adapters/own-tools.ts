import { inspect } from 'node:util';
import { conform } from '../../catalog/arguments/check.ts';
import type { Call } from '../../core/calls.ts';
import { messageOf } from '../../core/errors.ts';
import { isObject, type JsonObject, stringifyJson, tryParseJson } from '../../core/json.ts';
import { type Effect, errorResult, type ToolResult, textResult } from '../../core/tools.ts';
import { type Approval, wordApproval } from '../../runtime/approvals.ts';
import { callerOfTool, targetOutside } from '../../runtime/flows/host-tools.ts';
import { awaitingApproval, newAttempt } from '../../runtime/pipeline/pipeline.ts';
import type { CallEnding } from '../../runtime/pipeline/settle.ts';
import type { TareInternals } from '../tare.ts';

/** A tool of your own program. It passes the same scopes, rules, steps and log as a server's. */
export interface OwnTool {
  description: string;
  /** JSON Schema. Arguments are validated against it. */
  inputSchema: JsonObject;
  /** The default is `write`. The config's `effect` for `host.NAME` comes first. */
  effect?: Effect;
  /** Gives a text or any JSON value. To throw is to fail. */
  execute(args: JsonObject, options: { signal?: AbortSignal }): unknown;
}

/** Arguments as an SDK hands them over: an object, its JSON text, or nothing. */
export function argumentsOf(name: string, given: unknown): { args: JsonObject } | { problem: ToolResult } {
  const value = typeof given === 'string' ? tryParseJson(given.trim() || '{}') : (given ?? {});
  return isObject(value)
    ? { args: value }
    : { problem: errorResult(`The arguments of ${name} are not a JSON object. Call it again.`) };
}

/** The tool has had its effect, so a value that JSON cannot spell must not turn the call into a failure. */
function textFor(value: unknown): string {
  try {
    return typeof value === 'string' ? value : stringifyJson(value);
  } catch {
    return inspect(value, { depth: 8, maxArrayLength: null, maxStringLength: null });
  }
}

async function execute(tool: OwnTool, args: JsonObject, signal: AbortSignal | undefined): Promise<CallEnding> {
  try {
    return { outcome: 'ok', result: textResult(textFor(await tool.execute(args, { signal }))), answered: true };
  } catch (error) {
    return { outcome: signal?.aborted ? 'unknown' : 'error', result: errorResult(messageOf(error)), answered: true };
  }
}

export async function callOwnTool(
  { gateway: { config, pipeline }, channel }: TareInternals,
  call: Call,
  tool: OwnTool,
  signal?: AbortSignal,
): Promise<ToolResult> {
  const target = targetOutside(config, call.tool, tool.effect ?? 'write');
  const attempt = newAttempt();
  const validate = (args: JsonObject) => {
    const checked = conform(tool.inputSchema, args);
    return 'args' in checked ? checked : { problem: `${call.tool} did not run: ${checked.faults.join('; ')}.` };
  };
  async function consult(approval: Approval): Promise<boolean> {
    if (!channel.approve) return false;
    await pipeline.approvals.answer(approval.id, (await channel.approve(wordApproval(approval))) === true);
    return true;
  }
  const caller = callerOfTool(config, call.caller, call.tool);
  const admitted = await pipeline.admit({ ...call, caller }, target, attempt, { validate, consult });
  if (!('admission' in admitted)) {
    const { rule, reason, meta } =
      'waiting' in admitted ? awaitingApproval(admitted.waiting, config) : admitted.refusal;
    await pipeline.log(call, attempt, 'denied', { rule });
    return errorResult(reason, meta);
  }
  const { admission } = admitted;
  const { result, notices } = await pipeline.settle(call, admission, await execute(tool, admission.args, signal));
  return { ...result, content: [...result.content, ...notices.map((text) => ({ type: 'text', text }))] };
}

import type { Config } from '../config/load.ts';
import { toolFields } from '../config/lookup.ts';
import type { Call } from '../core/calls.ts';
import { nestsDeeperThan } from '../core/json.ts';
import { LIMITS } from '../core/limits.ts';
import type { Channel, Delivery } from '../core/source.ts';
import { errorResult, type Tool, type ToolResult, textOf, textResult } from '../core/tools.ts';
import { callModule } from './module-tools.ts';
import type { Admission } from './pipeline/context.ts';
import type { CallEnding } from './pipeline/settle.ts';
import type { ToolRequest } from './request.ts';

export type FinalDelivery = Exclude<Delivery, { kind: 'input-required' }>;

const limits = new WeakMap<Tool, { timeout?: number; resultBudget?: number }>();

export function limitsOf(config: Config, tool: Tool) {
  const found = limits.get(tool) ?? toolFields(config, tool.id);
  limits.set(tool, found);
  return found;
}

/** A store that fails costs the lesson, never the call's result. */
async function learnFrom(
  { parts, call: { caller } }: ToolRequest,
  { id }: Tool,
  delivery: Delivery,
): Promise<Delivery> {
  if (delivery.kind !== 'answered' || delivery.result.isError) return delivery;
  const { learn, takeQueriesFor } = await import('./learned-words.ts');
  await learn(parts.store, caller, id, takeQueriesFor(parts.memoryOf(caller).searches, id)).catch(() => {});
  return delivery;
}

/** Sends an admitted call to its server or to the program's own tool, once. */
export function send(
  request: ToolRequest,
  tool: Tool,
  call: Call,
  { args }: Admission,
  channel: Channel,
): Promise<Delivery> {
  const sending = sendNow(request, tool, { ...call, args }, channel);
  const wasFound = request.parts.memoryOf(call.caller).searches.some(({ found }) => found.includes(tool.id));
  return wasFound ? sending.then((delivery) => learnFrom(request, tool, delivery)) : sending;
}

function sendNow(
  { parts: { config, source, inProcessCalls }, attempt }: ToolRequest,
  tool: Tool,
  call: Call,
  channel: Channel,
): Promise<Delivery> {
  const { timeout } = limitsOf(config, tool);
  const own = tool.inProcess?.timeoutMs;
  const timeoutMs = own ? Math.min(own, timeout || own) : timeout;
  if (tool.effect !== 'read') attempt.sentWrite = true;
  if (tool.inProcess) return inProcessCalls.send(tool.inProcess, call, { signal: channel.signal, timeoutMs });
  const isModule = config.servers.get(tool.server)?.module !== undefined;
  const sent = { server: tool.server, tool: tool.definition.name, args: call.args, timeoutMs };
  return isModule ? callModule(source, sent, channel, call) : source.call(sent, channel);
}

const clause = (reason: string) => reason.replace(/[.\s]+$/, '');

/** A result that is too deep to be written again passes as its text. */
function withinDepth(result: ToolResult, id: string): ToolResult {
  if (!nestsDeeperThan(result, LIMITS.resultNesting)) return result;
  const notice = `[${id} ran. Its result nests deeper than ${LIMITS.resultNesting} levels, so only its text is given. Do not repeat the call for the rest.]`;
  return { ...textResult(`${textOf(result)}\n${notice}`.trim()), isError: result.isError };
}

/** What a delivery means for the call's outcome, in words for the model where no answer came. */
export function endingOf(delivery: FinalDelivery, { id, effect }: Tool): CallEnding {
  const without = (outcome: CallEnding['outcome'], text: string): CallEnding => ({
    outcome,
    result: errorResult(text),
    answered: false,
  });
  switch (delivery.kind) {
    case 'answered':
      return {
        outcome: delivery.result.isError ? 'error' : 'ok',
        result: withinDepth(delivery.result, id),
        answered: true,
      };
    case 'rejected':
      return { outcome: 'error', result: errorResult(`${id} failed: ${delivery.error.message}`), answered: true };
    case 'not-sent':
      return without('unsent', `${id} did not run: ${clause(delivery.reason)}. It is safe to try again.`);
    case 'lost':
      return effect === 'read'
        ? without(
            'error',
            `${id} gave no answer: ${clause(delivery.reason)}. It only reads, so it is safe to try again.`,
          )
        : without(
            'unknown',
            `The outcome of ${id} is unknown: ${clause(delivery.reason)}. It may have taken effect, and was not sent again. Check before you repeat it.`,
          );
  }
}

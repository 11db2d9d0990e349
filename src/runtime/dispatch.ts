import { toolFields } from '../config/lookup.ts';
import type { Call } from '../core/calls.ts';
import type { Channel, Delivery } from '../core/source.ts';
import { errorResult, type Tool } from '../core/tools.ts';
import type { CallEnding } from './pipeline/settle.ts';
import type { GatewayDeps } from './request.ts';

export type FinalDelivery = Exclude<Delivery, { kind: 'input-required' }>;

const timeouts = new WeakMap<Tool, { ms: number | undefined }>();

/** Sends an admitted call to its server, once. */
export function send(
  { config, source }: GatewayDeps,
  tool: Tool,
  args: Call['args'],
  channel: Channel,
): Promise<Delivery> {
  const timeout = timeouts.get(tool) ?? { ms: toolFields(config, tool.id).timeout };
  timeouts.set(tool, timeout);
  return source.call({ server: tool.server, tool: tool.definition.name, args, timeoutMs: timeout.ms }, channel);
}

const clause = (reason: string) => reason.replace(/[.\s]+$/, '');

/** What a delivery means for the call's outcome, in words for the model where no answer came. */
export function endingOf(delivery: FinalDelivery, { id, effect }: Tool): CallEnding {
  const without = (outcome: CallEnding['outcome'], text: string): CallEnding => ({
    outcome,
    result: errorResult(text),
    answered: false,
  });
  switch (delivery.kind) {
    case 'answered':
      return { outcome: delivery.result.isError ? 'error' : 'ok', result: delivery.result, answered: true };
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

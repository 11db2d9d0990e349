import { randomBytes } from 'node:crypto';
import { validateArguments } from '../../catalog/arguments/check.ts';
import { runsPrograms } from '../../config/lookup.ts';
import type { Call } from '../../core/calls.ts';
import { messageOf } from '../../core/errors.ts';
import { hashJson } from '../../core/json.ts';
import type { Channel, InputRequired } from '../../core/source.ts';
import { errorResult, resultValue, type Tool, type ToolResult } from '../../core/tools.ts';
import { mayUse } from '../../policy/access.ts';
import type { Reply } from '../contract.ts';
import { endingOf, type FinalDelivery, limitsOf, send } from '../dispatch.ts';
import type { Admission } from '../pipeline/context.ts';
import { shapeOf } from '../programs/shape.ts';
import { awaitPerson, fitted, refuse, type ToolRequest } from '../request.ts';
import { resolveTool } from '../resolve.ts';
import { withNotices } from '../results/budget.ts';

const FOREIGN_STATE = 'The requestState is not one of this call, or it was used or has expired. Make the call anew.';

/** A state is good for the very call that got it, by the same caller. */
const roundKey = ({ caller, tool, args }: Call, state: string) => hashJson(['round', caller.id, tool, args, state]);

async function finish(request: ToolRequest, tool: Tool, admission: Admission, delivery: FinalDelivery): Promise<Reply> {
  const ending = endingOf(delivery, tool);
  const { config, views, memoryOf } = request.parts;
  const { caller } = request.call;
  function shape(result: ToolResult) {
    if (runsPrograms(views.of(caller).settings) && !result.isError)
      memoryOf(caller).shapes.set(tool.id, shapeOf(resultValue(result)));
    return fitted(request, result, limitsOf(config, tool).resultBudget);
  }
  const { result, notices } = await request.parts.pipeline.settle(request.call, admission, ending, { shape });
  // Where an `after` command or the budget has changed the text, the server's own error must not go out beside it.
  if (delivery.kind === 'rejected' && result === ending.result)
    return { kind: 'rejected', error: delivery.error, result };
  return { kind: 'result', result: withNotices(result, notices), server: tool.server };
}

/** Passes a server's question on. The call stays admitted in the store, so that any replica can take the retry. */
async function passQuestionOn(
  request: ToolRequest,
  tool: Tool,
  admission: Admission,
  asked: InputRequired,
): Promise<Reply> {
  const { parts, call } = request;
  const requestState = `round:${randomBytes(16).toString('base64url')}`;
  const held = { admission, note: { requestState: asked.requestState } };
  try {
    await parts.pipeline.hold(roundKey(call, requestState), call, held, Date.now() + parts.config.retention.approvals);
    return { kind: 'input-required', result: { ...asked, requestState } };
  } catch (error) {
    return finish(request, tool, admission, {
      kind: 'lost',
      reason: `its server asked a question, and ${messageOf(error)}`,
    });
  }
}

async function deliver(request: ToolRequest, tool: Tool, admission: Admission, channel: Channel): Promise<Reply> {
  const delivery = await send(request, tool, request.call, admission, channel);
  return delivery.kind === 'input-required'
    ? passQuestionOn(request, tool, admission, delivery.result)
    : finish(request, tool, admission, delivery);
}

async function resume(request: ToolRequest, tool: Tool, state: string): Promise<Reply> {
  const { parts, call, channel } = request;
  const held = mayUse(parts.config, call.caller, tool) && (await parts.pipeline.take(roundKey(call, state)));
  if (!held) {
    await parts.pipeline.log(call, request.attempt, 'denied', { rule: 'request-state' });
    return { kind: 'rejected', error: { code: -32602, message: FOREIGN_STATE }, result: errorResult(FOREIGN_STATE) };
  }
  const { requestState } = held.note;
  const rounds = { ...channel.rounds, requestState: typeof requestState === 'string' ? requestState : undefined };
  return deliver(request, tool, held.admission, { ...channel, rounds });
}

/** A call to a server's tool, by any of its names. */
export async function callServerTool(asked: ToolRequest, { readsOnly = false, wrapped = false } = {}): Promise<Reply> {
  const { parts, channel } = asked;
  await parts.settled(asked.call);
  const tool = resolveTool(parts, asked.call, wrapped);
  if ('refusal' in tool) return refuse(asked, tool.refusal);
  const request = asked.call.tool === tool.id ? asked : { ...asked, call: { ...asked.call, tool: tool.id } };
  if (readsOnly && tool.effect !== 'read') {
    return refuse(request, {
      rule: 'read-only',
      reason: `${tool.id} may change something, so call it with call_tool.`,
    });
  }
  const state = channel.rounds?.requestState;
  if (state !== undefined) return resume(request, tool, state);

  const admitted = await parts.pipeline.admit(request.call, tool, request.attempt, {
    validate: (args) => validateArguments(tool, args),
    consult: request.consultation.ask,
    signal: channel.signal,
  });
  if ('refusal' in admitted) return refuse(request, admitted.refusal);
  if ('waiting' in admitted) return awaitPerson(request, admitted.waiting);
  return deliver(request, tool, admitted.admission, channel);
}

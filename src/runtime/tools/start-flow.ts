import type { ToolResult } from '../../core/tools.ts';
import type { Reply } from '../contract.ts';
import type { Waiting } from '../flow-port.ts';
import { answerOwn, awaitPerson, refuse, type ToolRequest } from '../request.ts';

const waits = (started: ToolResult | Waiting): started is Waiting => !('content' in started);

export async function startFlow(request: ToolRequest): Promise<Reply> {
  const { parts, call, consultation } = request;
  const { flows } = parts.pipeline;
  if (!flows)
    return refuse(request, { rule: 'unknown-tool', reason: 'This gateway has no flows. Call its tools as they are.' });
  await parts.settled();
  let started = await flows.start(call.caller, call.args);
  while (waits(started) && (await consultation.ask(started.waiting)))
    started = await flows.start(call.caller, call.args);
  return waits(started) ? awaitPerson(request, started.waiting) : answerOwn(request, started);
}

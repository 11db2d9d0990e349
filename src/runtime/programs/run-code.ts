import { toolFields } from '../../config/lookup.ts';
import type { Refusal } from '../../core/calls.ts';
import { messageOf } from '../../core/errors.ts';
import { errorResult, type ToolResult } from '../../core/tools.ts';
import type { ProgramEnd, Suspension } from '../../sandbox/program.ts';
import { runProgram } from '../../sandbox/run-program.ts';
import type { Reply } from '../contract.ts';
import { awaitingApproval, newAttempt } from '../pipeline/pipeline.ts';
import { answerOwn, fitted, refuse, replyWith, type ToolRequest } from '../request.ts';
import { withNotices } from '../results/budget.ts';
import { needs, optionalText } from '../tools/arguments.ts';
import { openBridge, type Progress } from './bridge.ts';
import { callsSoFar, programResult } from './report.ts';
import { setAside, takeUp } from './suspended.ts';

const APPROVALS_SHOWN = 3;
const SEND_AGAIN = 'send the same code again: it goes on from where it stopped, and repeats no call';

/** Runs a program, and goes on with it after each approval that a person gives or denies on the spot. */
async function runUntilBlocked(
  request: ToolRequest,
  code: string,
  progress: Progress,
  from?: Suspension,
): Promise<ProgramEnd> {
  const { parts, channel, consultation } = request;
  const { answer, drained } = openBridge(request, progress);
  const timeoutMs = parts.config.tools.has('run_code') ? toolFields(parts.config, 'run_code').timeout : undefined;
  const end = await runProgram({ code, timeoutMs, signal: channel.signal, resume: from, answer });
  await drained();
  if (end.status !== 'suspended') return end;
  let answered = false;
  for (const approval of progress.approvals.values()) answered = (await consultation.ask(approval)) || answered;
  if (!answered) return end;
  progress.approvals.clear();
  progress.confirmations.length = 0;
  return runUntilBlocked(request, code, progress, end.suspension);
}

async function answerWith(request: ToolRequest, result: ToolResult, { notices }: Progress): Promise<Reply> {
  const shaped = await fitted(request, result);
  return answerOwn(request, withNotices(shaped.result, notices), shaped.details);
}

/** Keeps a program that cannot go on in this request, and says what it waits for. */
async function suspend(request: ToolRequest, code: string, suspension: Suspension, progress: Progress): Promise<Reply> {
  const { parts, call, attempt, consultation } = request;
  const { config, store, pipeline } = parts;
  const { ran, notices, confirmations } = progress;
  const approvals = [...progress.approvals.values()];
  const question = approvals.map(consultation.defer).find(Boolean);
  try {
    await setAside(
      store,
      call,
      code,
      { suspension, ran, notices: question ? notices : [] },
      Date.now() + config.retention.approvals,
    );
  } catch (error) {
    const message = `The program could not be kept while it waits, because ${messageOf(error)}`;
    return answerWith(
      request,
      programResult({ status: 'failed', error: { message }, console: [] }, progress),
      progress,
    );
  }
  if (question) return { kind: 'input-required', result: question };

  for (const { subject, args } of approvals) {
    const waiting = { ...call, tool: subject, args, via: 'code' as const, parent: attempt.id };
    await pipeline.log(waiting, newAttempt(), 'denied', { rule: 'ask' });
  }
  const waits: Refusal[] = [
    ...approvals.slice(0, APPROVALS_SHOWN).map((approval) => awaitingApproval(approval, config, SEND_AGAIN)),
    ...confirmations
      .slice(0, 1)
      .map((refusal) => ({ ...refusal, reason: `${refusal.reason}\nWith that \`confirm\`, ${SEND_AGAIN}.` })),
  ];
  await pipeline.log(call, attempt, 'denied', { rule: waits[0]?.rule });
  const more = approvals.length - APPROVALS_SHOWN;
  const others = more > 0 ? [`${more} more calls wait for an approval; \`tare approve\` with no id lists them.`] : [];
  const text = ['The program is paused.', ...waits.map(({ reason }) => reason), ...others, ...callsSoFar(ran)].join(
    '\n',
  );
  const paused = errorResult(text, Object.assign({}, ...waits.toReversed().map(({ meta }) => meta)));
  return replyWith(withNotices(paused, notices));
}

export async function runCode(asked: ToolRequest): Promise<Reply> {
  const { parts, call } = asked;
  const { settings } = parts.views.of(call.caller);
  if (call.via === 'mcp' && !settings.code && settings.expose !== 'code') {
    return refuse(asked, {
      rule: 'unknown-tool',
      reason: 'run_code is not switched on here. Call the tools one by one.',
    });
  }
  const code = optionalText(call.args.code);
  if (code === undefined) return refuse(asked, needs('run_code', '`code`, the body of an async function'));
  const [run = call.run, confirm = call.confirm] = [call.args.run, call.args.confirm].map(optionalText);
  const request = { ...asked, call: { ...call, run, confirm } };

  const earlier = await takeUp(parts.store, request.call, code);
  if (earlier === 'taken')
    return refuse(request, {
      rule: 'busy',
      reason: 'Another request has just gone on with this program. Do not send it again.',
    });
  await parts.settled();
  const progress: Progress = {
    ran: earlier?.ran ?? [],
    notices: earlier?.notices ?? [],
    shapes: new Map(),
    approvals: new Map(),
    confirmations: [],
  };
  const end = await runUntilBlocked(request, code, progress, earlier?.suspension);
  return end.status === 'suspended'
    ? suspend(request, code, end.suspension, progress)
    : answerWith(
        request,
        programResult(
          end,
          progress,
          parts.views.catalog(request.call.caller).servers.map(({ server }) => server),
        ),
        progress,
      );
}

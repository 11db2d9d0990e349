import type { GatewayToolName } from '../catalog/gateway-tools.ts';
import { messageOf, TareError } from '../core/errors.ts';
import type { Channel } from '../core/source.ts';
import { errorResult } from '../core/tools.ts';
import { answersApproval, consult, takeAnswer } from './consultation.ts';
import type { Invocation, Reply } from './contract.ts';
import { newAttempt } from './pipeline/pipeline.ts';
import { answerOwn, type GatewayDeps, refuse, replyWith, type ToolRequest } from './request.ts';
import { argumentsIn } from './tools/arguments.ts';
import { callTool } from './tools/call-tool.ts';
import { callServerTool } from './tools/server-tool.ts';
import { startFlow } from './tools/start-flow.ts';

type Handler = (request: ToolRequest) => Promise<Reply>;

/** The name is not reserved: a server's tool or a program's own may have it. */
async function readSkillWhereListed(request: ToolRequest): Promise<Reply> {
  await request.parts.settled();
  const { shownTools } = await request.parts.views.of(request.call.caller).plan();
  return (shownTools.own.has('read_skill') ? (await import('./tools/read-skill.ts')).readSkill : callServerTool)(
    request,
  );
}

const OWN_HANDLERS = new Map<string, Handler>(
  Object.entries({
    call_tool: callTool,
    call_readonly_tool: callTool,
    search_tools: async (request) => (await import('./tools/search-tools.ts')).searchTools(request),
    start_flow: startFlow,
    read_result: async (request) => (await import('./tools/read-result.ts')).readResult(request),
    read_skill: readSkillWhereListed,
    run_code: async (request) => (await import('./programs/run-code.ts')).runCode(request),
  } satisfies Record<GatewayToolName, Handler>),
);

/** Hosts name it differently, such as `claudecode/toolUseId`. */
function toolUseIdIn({ meta }: Channel): string | undefined {
  const id = meta && Object.entries(meta).find(([key]) => /(^|\/)(toolUseId|callId)$/.test(key))?.[1];
  return typeof id === 'string' ? id : undefined;
}

/** A retry that brings a person's answer is the first call over again, with that answer at hand. */
async function afterAnswer(request: ToolRequest): Promise<ToolRequest> {
  const { approvals } = request.parts.pipeline;
  const answer = await takeAnswer(approvals, request.channel);
  const channel = { ...request.channel, rounds: {} };
  return { ...request, channel, consultation: consult(approvals, channel, answer) };
}

/** Answers one request by the name that it calls. It never rejects. */
export async function invoke(parts: GatewayDeps, invocation: Invocation, channel: Channel): Promise<Reply> {
  const { caller, name, via, run, confirm, whole = false } = invocation;
  const parsed = argumentsIn(invocation.args);
  const call = {
    caller,
    tool: name,
    args: 'args' in parsed ? parsed.args : {},
    via,
    run,
    confirm,
    toolUseId: toolUseIdIn(channel),
    meta: channel.meta,
  };
  const request = {
    parts,
    call,
    attempt: newAttempt(),
    channel,
    consultation: consult(parts.pipeline.approvals, channel),
    whole,
  };
  if ('refusal' in parsed) return refuse(request, parsed.refusal);
  try {
    return await (OWN_HANDLERS.get(name) ?? callServerTool)(
      answersApproval(channel) ? await afterAnswer(request) : request,
    );
  } catch (error) {
    if (request.attempt.sentWrite) {
      await parts.pipeline.log(call, request.attempt, 'unknown');
      const text = `${name} sent a call that may have taken effect, and then failed, because ${messageOf(error)}. Check before you repeat it.`;
      return replyWith(errorResult(text));
    }
    const isWorded = error instanceof TareError && error.code === 'refused';
    return answerOwn(
      request,
      errorResult(
        isWorded ? error.message : `${name} failed, because ${messageOf(error)}. Try again later, or tell the user.`,
      ),
    );
  }
}

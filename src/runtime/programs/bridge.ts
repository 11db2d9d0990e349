import { validateArguments } from '../../catalog/arguments/check.ts';
import { looseName } from '../../catalog/prose.ts';
import type { Call, Refusal } from '../../core/calls.ts';
import { messageOf } from '../../core/errors.ts';
import { stringifyJson, tryParseJson } from '../../core/json.ts';
import { maskJson } from '../../core/secrets.ts';
import type { Channel } from '../../core/source.ts';
import {
  OWN_TOOLS,
  resultValue,
  type Tool,
  type ToolId,
  type ToolResult,
  textOf,
  textResult,
} from '../../core/tools.ts';
import type { GuestAnswer, GuestRequest, Program } from '../../sandbox/program.ts';
import type { Approval } from '../approvals.ts';
import { endingOf, send } from '../dispatch.ts';
import { newAttempt } from '../pipeline/pipeline.ts';
import type { GatewayDeps, ToolRequest } from '../request.ts';
import { resolveTool } from '../resolve.ts';
import { jsonIn } from '../results/structure.ts';
import { argumentsIn } from '../tools/arguments.ts';
import { shapeOf } from './shape.ts';

const ARGUMENTS_SHOWN = 80;
const ERROR_LENGTH = 4000;

type Control = Parameters<Program['answer']>[1];

/** What a program has done so far, and what it waits for. */
export interface Progress {
  ran: string[];
  notices: string[];
  /** The form of each tool's last result, the latest last. */
  shapes: Map<ToolId, string>;
  approvals: Map<string, Approval>;
  confirmations: Refusal[];
}

/** A call as a failed program reports it. */
function describe({ tool, args }: Call, outcome: string): string {
  const json = stringifyJson(maskJson(args));
  return `${tool}(${json.length > ARGUMENTS_SHOWN ? `${json.slice(0, ARGUMENTS_SHOWN).toWellFormed()}…` : json}) ${outcome}`;
}

/** The program's request stays open, so its servers' questions are put live. Their progress would not add up to one. */
function channelFor({ ask, progress: _, rounds: __, ...channel }: Channel, { signal, pauseFor }: Control): Channel {
  return { ...channel, signal, ask: ask && ((...asked) => pauseFor(ask(...asked))) };
}

/** Models spell a name as an identifier, so `tools.my_files.listDirectory` finds my-files.list_directory. */
function resolveInProgram(parts: GatewayDeps, call: Call): Tool | { refusal: Refusal } {
  const exact = resolveTool(parts, call);
  if (!('refusal' in exact)) return exact;
  if (OWN_TOOLS.some((own) => own === call.tool)) {
    const reason = `${call.tool} is not for programs. Call it by itself, or use tools.SERVER.TOOL or readResult here.`;
    return { refusal: { rule: 'unknown-tool', reason } };
  }
  const spelling = (id: string) => id.split('.').map(looseName).join('.');
  const wanted = spelling(call.tool);
  const alike = parts.views
    .of(call.caller)
    .tools()
    .filter(({ id }) => spelling(id) === wanted);
  return alike.length === 1 && alike[0] ? alike[0] : exact;
}

/** Servers mostly repeat structured content as text. Where they do not, the text may be the very thing asked for. */
function hidesText(result: ToolResult): boolean {
  if (result.structuredContent === undefined) return false;
  const text = textOf(result).trim();
  const data = stringifyJson(result.structuredContent);
  return !data.includes(stringifyJson(text).slice(1, -1)) && !data.includes(stringifyJson(jsonIn(text) ?? text));
}

/** The value of a call that succeeded. What it leaves out is pointed to, once a tool. */
function unwrap(tool: ToolId, result: ToolResult, { shapes, notices }: Progress): GuestAnswer {
  const value = resultValue(result);
  shapes.delete(tool);
  shapes.set(tool, shapeOf(value));
  const hasOther = result.structuredContent === undefined && result.content.some(({ type }) => type !== 'text');
  if (hasOther || hidesText(result)) {
    const notice = `${tool} also gave ${hasOther ? 'content that is not text' : 'text that its value lacks'}. A call with { raw: true } after its arguments gives all of it.`;
    if (!notices.includes(notice)) notices.push(notice);
  }
  return { value };
}

async function callFromProgram(
  request: ToolRequest,
  asked: GuestRequest,
  control: Control,
  progress: Progress,
): Promise<GuestAnswer> {
  const { parts, channel } = request;
  const { caller, run, confirm, meta } = request.call;
  const attempt = newAttempt();
  const parsed = argumentsIn(asked.args);
  const args = 'args' in parsed ? parsed.args : {};
  let call: Call = { caller, tool: asked.target, args, via: 'code', run, confirm, meta, parent: request.attempt.id };
  const refuse = async (refusal: Refusal): Promise<GuestAnswer> => {
    await parts.pipeline.log(call, attempt, 'denied', { rule: refusal.rule });
    if (refusal.meta?.['tare/confirm'] === undefined) return { error: refusal.reason };
    progress.confirmations.push(refusal);
    return { suspend: true };
  };

  await parts.settled(call);
  const tool = resolveInProgram(parts, call);
  if ('refusal' in tool) return refuse(tool.refusal);
  call = { ...call, tool: tool.id };
  if ('refusal' in parsed) return refuse(parsed.refusal);
  const admitted = await parts.pipeline.admit(call, tool, attempt, {
    validate: (given) => validateArguments(tool, given, { code: true }),
    signal: control.signal,
  });
  if ('refusal' in admitted) return refuse(admitted.refusal);
  if ('waiting' in admitted) {
    progress.approvals.set(admitted.waiting.id, admitted.waiting);
    return { suspend: true };
  }

  const delivery = await send(request, tool, call, admitted.admission, channelFor(channel, control));
  const ending = endingOf(
    delivery.kind === 'input-required' ? { kind: 'lost', reason: 'its server asked a question' } : delivery,
    tool,
  );
  const shape = (result: typeof ending.result) => ({
    result,
    details: { resultBytes: Buffer.byteLength(textOf(result)), shownBytes: 0 },
  });
  const { result, notices } = await parts.pipeline.settle(call, admitted.admission, ending, { shape });
  if (ending.outcome !== 'unsent') progress.ran.push(describe(call, ending.outcome));
  progress.notices.push(...notices);
  if (!result.isError && asked.kind === 'raw') return { value: result };
  if (!result.isError) {
    const answer = unwrap(tool.id, result, progress);
    parts.memoryOf(caller).shapes.set(tool.id, progress.shapes.get(tool.id) ?? '');
    return answer;
  }
  return {
    error: (textOf(result) || `${tool.id} failed: ${stringifyJson(result.structuredContent)}`).slice(0, ERROR_LENGTH),
  };
}

async function readFromProgram({ parts, call }: ToolRequest, handle: string): Promise<GuestAnswer> {
  const { text, data } = await parts.resultStore.get(call.caller, handle);
  return {
    value: resultValue({ ...textResult(text), structuredContent: data === undefined ? undefined : tryParseJson(data) }),
  };
}

/** Answers a program's requests through the pipeline. `drained` waits for those that are still on their way. */
export function openBridge(
  request: ToolRequest,
  progress: Progress,
): Pick<Program, 'answer'> & { drained(): Promise<unknown> } {
  const underWay = new Set<Promise<GuestAnswer>>();
  return {
    drained: () => Promise.all(underWay),
    answer(asked, control) {
      const working =
        asked.kind === 'read'
          ? readFromProgram(request, asked.target)
          : callFromProgram(request, asked, control, progress);
      const answer = working.catch((error) => ({ error: messageOf(error) })).finally(() => underWay.delete(answer));
      underWay.add(answer);
      return answer;
    },
  };
}

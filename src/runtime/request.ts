import type { Config } from '../config/load.ts';
import type { Call, Refusal } from '../core/calls.ts';
import type { Channel, ToolSource } from '../core/source.ts';
import { type Caller, errorResult, type ToolResult, textResult } from '../core/tools.ts';
import type { Store } from '../store/store.ts';
import type { TokenCounter } from '../tokens/budget/budget-counter.ts';
import type { Approval } from './approvals.ts';
import type { CallerMemory } from './caller-memory.ts';
import type { Consultation } from './consultation.ts';
import type { Reply } from './contract.ts';
import type { InProcessCalls } from './in-process.ts';
import type { Attempt, Details } from './log/entry.ts';
import type { Meaning } from './meaning.ts';
import { awaitingApproval, type Pipeline } from './pipeline/pipeline.ts';
import type { Shaped } from './pipeline/settle.ts';
import { fitResult } from './results/budget.ts';
import { pageOf } from './results/pages.ts';
import type { ResultStore } from './results/result-store.ts';
import type { CallerViews } from './views.ts';

/** The gateway's parts under one config. A request keeps those that it began with, through a reload. */
export interface GatewayDeps {
  config: Config;
  source: ToolSource;
  inProcessCalls: InProcessCalls;
  store: Store;
  tokenCounter: TokenCounter;
  pipeline: Pipeline;
  resultStore: ResultStore;
  views: CallerViews;
  memoryOf(caller: Caller): CallerMemory;
  /** Set where the config names a model. It is loaded on first use. */
  meaning?(): Promise<Meaning>;
  /** Waits until each server is known or has had its time, or sooner where the tool of this call turns up. */
  settled(call?: Pick<Call, 'caller' | 'tool'>): Promise<void> | undefined;
}

/** One request to the gateway. `call.tool` is the name as it was given. */
export interface ToolRequest {
  parts: GatewayDeps;
  call: Call;
  attempt: Attempt;
  channel: Channel;
  consultation: Consultation;
  /** Whether the result is to pass whole. */
  whole: boolean;
}

export const replyWith = (result: ToolResult): Reply => ({ kind: 'result', result });

export function fitted(
  { parts: { resultStore, tokenCounter, views }, call: { caller }, whole }: ToolRequest,
  result: ToolResult,
  ownBudget?: number,
): Shaped | Promise<Shaped> {
  const { resultBudget } = views.of(caller).settings;
  return fitResult(result, {
    resultStore,
    tokenCounter,
    caller,
    budget: whole || resultBudget === 'off' ? 'off' : (ownBudget ?? resultBudget),
  });
}

/** A text of tare's own, whole or as its first page. */
export async function firstPage(
  { parts: { resultStore, tokenCounter, views }, call: { caller }, whole }: ToolRequest,
  text: string,
): Promise<ToolResult> {
  const budget = views.of(caller).settings.resultBudget;
  if (whole || budget === 'off' || (await tokenCounter.fits(text, budget))) return textResult(text);
  return pageOf(text, { handle: await resultStore.put(caller, { text }), budget, tokenCounter });
}

/** Logs a refused call, and words its answer. */
export async function refuse({ parts, call, attempt }: ToolRequest, { rule, reason, meta }: Refusal): Promise<Reply> {
  await parts.pipeline.log(call, attempt, 'denied', { rule });
  return replyWith(errorResult(reason, meta));
}

/** The answer of a call that waits for a person who could not be asked on the spot. */
export function awaitPerson(request: ToolRequest, approval: Approval): Reply | Promise<Reply> {
  const result = request.consultation.defer(approval);
  return result
    ? { kind: 'input-required', result }
    : refuse(request, awaitingApproval(approval, request.parts.config));
}

/** Logs a call to one of the gateway's own tools, and gives its answer. */
export async function answerOwn(
  { parts, call, attempt }: ToolRequest,
  result: ToolResult,
  details?: Details,
): Promise<Reply> {
  await parts.pipeline.log(call, attempt, result.isError ? 'error' : 'ok', details);
  return replyWith(result);
}

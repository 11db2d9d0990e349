import { randomUUID } from 'node:crypto';
import { isObject, type JsonObject } from '../../core/json.ts';
import type { Channel, InputRequest } from '../../core/source.ts';
import { RPC_ERROR } from '../wire/messages.ts';
import { type Audience, audienceOf, channelOf } from './channel.ts';
import { type Exchange, failure, type MethodResult } from './exchange.ts';
import { ANSWER_WITHIN_MS, lacking, notOffered, unanswered } from './questions.ts';

/** Questions that a server sends together should cost the host one round. */
const GATHER_MS = 20;

interface PendingQuestion {
  request: InputRequest;
  resolve(response: JsonObject): void;
  reject(error: Error): void;
}

/** How a round ends: with the call's answer, or with its questions and the id that it is held under. */
export type Round = MethodResult | { held: string; inputRequests: JsonObject };

interface LiveCall {
  first: Exchange;
  /** These two belong to the request that now waits on the call, and are unset between rounds. */
  audience?: Audience;
  reply?: (round: Round) => void;
  questions?: Map<string, PendingQuestion>;
  asked: number;
  /** What it asked for that the host has not declared. */
  missing?: JsonObject;
  outcome?: MethodResult;
}

/**
 * Bridges a server that asks in mid-call to a host of 2026-07-28, which cannot be asked so. The call stays live here,
 * the host gets `input_required`, and its retry carries the call on.
 */
export interface HeldCalls {
  run(exchange: Exchange, work: (channel: Channel) => Promise<MethodResult>): Promise<Round>;
  /** Undefined where no call is held under this id, which holds for one retry. */
  resume(exchange: Exchange, id: string, responses: JsonObject): Promise<Round> | undefined;
  /** How many calls wait for a retry. */
  waiting(): number;
  /** Cancels the calls that wait for a retry. */
  abandon(): void;
}

/** A call that failed after its question was refused failed for want of that capability, which has its own error. */
function verdict({ missing }: LiveCall, outcome: MethodResult): MethodResult {
  if (!missing || !('error' in outcome || outcome.result.isError)) return outcome;
  const blocks = 'error' in outcome ? [{ text: outcome.error.message }] : [outcome.result.content].flat();
  const said = blocks.flatMap((block) => (isObject(block) && block.text) || []).join('\n');
  const message = `The call needs a client capability that this request lacks: ${Object.keys(missing).join(', ')}. ${said}`;
  return failure(RPC_ERROR.missingCapability, message, { requiredCapabilities: missing });
}

function dropQuestions({ questions }: LiveCall, reason: string): void {
  for (const { reject } of questions?.values() ?? []) reject(unanswered(reason));
  questions?.clear();
}

function answer(call: LiveCall, given: Round): void {
  const { reply } = call;
  call.reply = call.audience = undefined;
  reply?.(given);
}

function cancel(call: LiveCall): void {
  call.first.controller.abort();
  dropQuestions(call, 'The host did not answer.');
  if (call.outcome) answer(call, call.outcome);
}

export function holdCalls(): HeldCalls {
  const parked = new Map<string, { call: LiveCall; timer: NodeJS.Timeout }>();

  function unpark(id: string): LiveCall | undefined {
    const { call, timer } = parked.get(id) ?? {};
    parked.delete(id);
    clearTimeout(timer);
    return call;
  }

  function giveUp(id: string): void {
    const call = unpark(id);
    if (call) cancel(call);
  }

  function park(call: LiveCall): void {
    if (call.first.controller.signal.aborted) cancel(call);
    if (!call.reply || !call.questions?.size) return;
    const held = randomUUID();
    parked.set(held, { call, timer: setTimeout(giveUp, ANSWER_WITHIN_MS, held).unref() });
    const inputRequests = Object.fromEntries([...call.questions].map(([key, { request }]) => [key, request]));
    answer(call, { held, inputRequests });
  }

  function carryOn(call: LiveCall, responses: JsonObject): void {
    for (const [key, { resolve }] of call.questions ?? []) {
      const response = responses[key];
      if (!isObject(response)) continue;
      call.questions?.delete(key);
      resolve(response);
    }
    if (call.outcome) cancel(call);
    else park(call);
  }

  function ask(call: LiveCall, { method, params = {} }: InputRequest): Promise<JsonObject> {
    const request = { method, params };
    const missing = lacking(request, call.first.terms.capabilities);
    if (missing) {
      call.missing = { ...call.missing, ...missing };
      return Promise.reject(notOffered(missing));
    }
    if (call.outcome || call.first.controller.signal.aborted) return Promise.reject(unanswered('The call has ended.'));
    return new Promise((resolve, reject) => {
      call.questions ??= new Map();
      call.questions.set(`question-${++call.asked}`, { request, resolve, reject });
      if (call.questions.size === 1) setTimeout(park, GATHER_MS, call);
    });
  }

  return {
    run: (exchange, work) =>
      new Promise((reply, reject) => {
        const call: LiveCall = { first: exchange, audience: audienceOf(exchange), reply, asked: 0 };
        work(channelOf(exchange, call, (request) => ask(call, request))).then((outcome) => {
          call.outcome = verdict(call, outcome);
          // An open question may be that of another call of this host, which still needs its answer.
          if (!call.questions?.size) answer(call, call.outcome);
        }, reject);
      }),

    resume(exchange, id, responses) {
      const call = unpark(id);
      if (!call) return undefined;
      const { signal } = exchange.controller;
      signal.addEventListener('abort', () => cancel(call));
      return new Promise((reply) => {
        Object.assign(call, { audience: audienceOf(exchange), reply });
        if (signal.aborted) cancel(call);
        else carryOn(call, responses);
      });
    },

    waiting: () => parked.size,

    abandon() {
      for (const id of parked.keys()) giveUp(id);
    },
  };
}

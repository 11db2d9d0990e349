import type { Call, LogRecord, Outcome } from '../../core/calls.ts';
import { isObject, type Json } from '../../core/json.ts';
import { maskJson, maskText } from '../../core/secrets.ts';
import type { LogEntry } from './call-log.ts';

/** A longer text in a call's arguments is cut in the log, so that a file's content does not fill it. */
const LONGEST_TEXT = 4000;
const LONGEST_NAME = 300;

/** What tells one call from another in the log. */
export interface Attempt {
  id: string;
  startedAt: number;
  /** Set once it, or a call of its program, has sent a write. */
  sentWrite?: true;
}

export type Details = Pick<LogRecord, 'rule' | 'resultBytes' | 'shownBytes' | 'handle' | 'found'>;

function shorten(value: Json, secrets: readonly string[]): Json {
  if (Array.isArray(value)) return value.map((item) => shorten(item, secrets));
  if (isObject(value))
    return Object.fromEntries(Object.entries(value).map(([key, item = null]) => [key, shorten(item, secrets)]));
  if (typeof value !== 'string' || value.length <= LONGEST_TEXT) return value;
  // Masked before the cut, which might otherwise leave the first half of a secret.
  const head = maskText(value.slice(0, 2 * LONGEST_TEXT), secrets).slice(0, LONGEST_TEXT);
  return `${head.toWellFormed()}… (${value.length} characters)`;
}

export function logEntry(
  call: Call,
  attempt: Attempt,
  outcome: Outcome,
  secrets: readonly string[],
  details?: Details,
): LogEntry {
  return {
    ts: new Date(attempt.startedAt).toISOString(),
    tool: call.tool.slice(0, LONGEST_NAME),
    outcome,
    caller: call.caller.id,
    role: call.caller.role ?? null,
    via: call.via,
    args: maskJson(shorten(call.args, secrets), secrets),
    ms: Date.now() - attempt.startedAt,
    parent: call.parent,
    run: call.run?.slice(0, LONGEST_NAME),
    toolUseId: call.toolUseId?.slice(0, LONGEST_NAME),
    ...details,
    // Last, so that a line that holds its id is whole.
    id: attempt.id,
  };
}

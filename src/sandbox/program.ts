import type { Signal } from '../core/cancellation.ts';
import type { Json, JsonObject } from '../core/json.ts';
import type { Clock } from './clock.ts';
import type { WorkerReply } from './messages.ts';

const MB = 1024 * 1024;

export const SANDBOX_LIMITS = {
  timeMs: 30_000,
  memoryBytes: 128 * MB,
  calls: 5000,
  programs: 4,
  /** One result that a program takes in. */
  valueBytes: 48 * MB,
  /** The arguments of all calls that are under way, and apart from that all answers that are kept for a suspension. */
  heldBytes: 128 * MB,
};

export interface GuestRequest {
  /** `call` names a tool, `raw` does so for its whole MCP result, and `read` names a stored result by its handle. */
  kind: 'call' | 'raw' | 'read';
  target: string;
  args: Json;
}

/** An error is thrown in the program. `suspend` sets it aside; when it is resumed, this request is made again. */
export type GuestAnswer = { value: Json } | { error: string } | { suspend: true };

/** A program that was set aside, as plain JSON. Resuming replays it on these answers, and asks for none of them again. */
export interface Suspension extends JsonObject {
  startedAt: number;
  /** Each with a hash of its request, so that a replay that goes another way is stopped. */
  answers: (WorkerReply & { request: string })[];
}

export interface Program {
  code: string;
  timeoutMs?: number;
  signal?: Signal;
  resume?: Suspension;
  /** Must not reject. `signal` aborts when the program is stopped. */
  answer(request: GuestRequest, control: { signal: AbortSignal; pauseFor: Clock['pauseFor'] }): Promise<GuestAnswer>;
}

export interface ProgramError {
  message: string;
  line?: number;
}

export type ProgramOutcome =
  | { status: 'done'; value: Json | undefined }
  | { status: 'failed'; error: ProgramError }
  | { status: 'suspended'; suspension: Suspension };

export type ProgramEnd = ProgramOutcome & { console: string[] };

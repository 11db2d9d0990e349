import type { JsonObject } from '../core/json.ts';

/** One answer, as it was given to the guest. Given again in the same order, they take a program to the same place. */
export interface WorkerReply extends JsonObject {
  /** Which of the program's requests it answers, counted from 0. */
  index: number;
  /** The guest's clock from here on. */
  at: number;
  /** The value as JSON, or the message of the error to throw. */
  text: string;
  failed: boolean;
}

export interface WorkerInput {
  prelude: string;
  program: string;
  startedAt: number;
  memoryBytes: number;
}

export type FromWorker =
  | { type: 'request'; index: number; kind: string; target: string; args: string }
  /** A timer was cleared. */
  | { type: 'cancel'; index: number }
  | { type: 'console'; line: string }
  /** Nothing more can happen until another answer comes. One follows the start, and one each answer. */
  | { type: 'idle' }
  | { type: 'returned'; json: string | undefined }
  | { type: 'threw'; message: string; stack: string };

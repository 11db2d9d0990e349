import type { LogRecord } from '../../core/calls.ts';
import { stringifyJson } from '../../core/json.ts';
import type { Store } from '../../store/store.ts';

/** A log line as the runtime writes it: always with its id. */
export type LogEntry = LogRecord & { id: string };

/** Where log lines go. Methods throw, or reject, with `log-failed` or `store-failed`. */
export interface CallLog {
  append(entry: LogEntry): void | Promise<void>;
  /** Throws where a line could not be written now. */
  check(): void;
  /** Appends the line of a call whose process is gone, unless that process had written it. */
  restore(id: string, line: string): void | Promise<void>;
  /** Drops lines from before a time. */
  trim(before: number): void | Promise<void>;
  close(): void;
}

/** When a line's call began, from the start of the line alone; NaN where it does not say. */
export const timeOfLine = (line: string): number => Date.parse(/"ts":"([^"]+)"/.exec(line)?.[1] ?? '');

/** The log in a shared store. It needs no check of its own, since a write's intent goes to the same database. */
export function storeLog(store: Store): CallLog {
  return {
    append: (entry) => store.appendLog({ id: entry.id, at: Date.parse(entry.ts), line: stringifyJson(entry) }),
    restore: (id, line) => store.appendLog({ id, at: timeOfLine(line), line }),
    trim: (before) => store.sweep(before),
    check() {},
    close() {},
  };
}

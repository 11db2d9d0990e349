import type { Json } from '../core/json.ts';

/** Entries are named by a space, such as `run` or `once`, and a key within it. Times are milliseconds since 1970. */
export interface Address {
  space: string;
  key: string;
}

export interface StoreEntry {
  key: string;
  value: Json;
  /** Names this very write: no later write of the key has the same one. */
  version: string;
  expiresAt?: number;
}

/**
 * One write. Without a value it removes the entry. It holds only if the entry is as `expect` says: `absent` (an
 * expired entry is absent), or at that version. Without `expect` it always holds.
 */
export interface Change extends Address {
  value?: Json;
  expiresAt?: number;
  expect?: 'absent' | { version: string };
}

/** A large text, such as a whole result. */
export interface Document {
  id: string;
  owner: string;
  text: string;
  expiresAt: number;
}

export interface LogLine {
  id: string;
  at: number;
  line: string;
}

/** State that outlives a process and is shared between processes. Each method rejects with `store-failed`. */
export interface Store {
  /** Whether processes on other machines use it too. */
  readonly shared: boolean;
  /** False while nothing was ever stored, where that is known without opening the database. */
  exists(): boolean;
  get(space: string, key: string): Promise<StoreEntry | undefined>;
  /** The live entries of a space, in the order of their keys. */
  list(space: string): Promise<StoreEntry[]>;
  /** Makes all the changes or none. Gives one whose `expect` did not hold, or undefined when they were made. */
  commit(changes: readonly Change[]): Promise<Change | undefined>;
  /** Adds one to a counter and gives the sum. A counter starts again once it has expired. */
  increment(key: string, expiresAt: number): Promise<number>;
  /** Stores a document, or renews the one with its id, then drops the oldest others until all take at most `totalBytes`. */
  putDocument(document: Document, totalBytes: number): Promise<void>;
  getDocument(id: string): Promise<Document | undefined>;
  /** Appending an id again changes nothing. */
  appendLog(line: LogLine): Promise<void>;
  /** The lines from a time on, oldest first. */
  readLog(since?: number): AsyncIterable<string>;
  /** Removes what has expired, and log lines from before `logBefore`. */
  sweep(logBefore?: number): Promise<void>;
  close(): Promise<void>;
}

/** Where in a file a fault lies. Lines count from 1. */
export interface Place {
  path?: string;
  line?: number;
}

export type ErrorCode =
  /** A wrong flag or argument. */
  | 'usage'
  /** A file that is missing, malformed or past a limit. */
  | 'bad-input'
  | 'bad-config'
  /** Something that needs consent. */
  | 'untrusted'
  /** A file changed under us, or an edit would lose something. */
  | 'conflict'
  /** This and the next two: that part cannot be reached or written. */
  | 'server-failed'
  | 'store-failed'
  | 'log-failed'
  /** A step's text is missing from a request that must hold it. */
  | 'step-lost'
  /** A model's reply with calls was cut off, refused or filtered. */
  | 'reply-unfinished'
  /** Something that is not this caller's to do. */
  | 'refused';

/** The one class of fault. Its message names the place, the cause and, where there is one, the next move. */
export class TareError extends Error {
  override readonly name = 'TareError';
  readonly code: ErrorCode;
  /** The message without its place. */
  readonly reason: string;
  readonly path: string | undefined;
  readonly line: number | undefined;

  constructor(code: ErrorCode, reason: string, { path, line, cause }: Place & { cause?: unknown } = {}) {
    super(path === undefined ? reason : `${path}${line === undefined ? '' : `:${line}`}: ${reason}`, { cause });
    this.code = code;
    this.reason = reason;
    this.path = path;
    this.line = line;
  }
}

/** Undefined where the work fails with a `TareError`, as on a file that is gone or broken. Any other fault is thrown. */
export function unlessFaulty<Result>(work: () => Result): Result | undefined {
  try {
    return work();
  } catch (error) {
    if (error instanceof TareError) return undefined;
    throw error;
  }
}

export const messageOf = (error: unknown): string => (error instanceof Error ? error.message : String(error));

/** `fetch` says only that it failed. Why is in the error's cause. */
export const causeMessageOf = (error: unknown): string =>
  messageOf(error instanceof Error ? (error.cause ?? error) : error);

/** The `code` of a system or driver error, such as `ENOENT`. */
export const systemCode = (error: unknown): string | undefined =>
  error instanceof Error && 'code' in error && typeof error.code === 'string' ? error.code : undefined;

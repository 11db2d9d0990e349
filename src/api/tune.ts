import type { Env } from '../core/locations.ts';
import type { HostTune, TuneResult } from '../features/tune/tune.ts';
import { option, optionsCheck } from './options.ts';

export interface TuneOptions {
  /** The project's folder. The default is the working folder. */
  dir?: string;
  /** The default is each host that the user's files show. */
  hosts?: readonly string[];
  /** Trade-offs to make too, and changes to leave out. An id may hold `*`. */
  apply?: readonly string[];
  skip?: readonly string[];
  /** Is shown each host's plan, and decides whether it is carried out. Without it no file of a host is written. */
  agree?(plan: HostTune): boolean | Promise<boolean>;
  /** Starts the servers that the project's own files name. */
  trust?: boolean;
  /** The context window in tokens. The default is the model's. */
  window?: number;
  /** How long each server has to list its tools. */
  timeoutMs?: number;
  signal?: AbortSignal;
  warn?: (message: string) => void;
  /** Its `HOME` says whose files are read, and its `PATH` which host is asked for its version. The default is the process's. */
  env?: Env;
}

const checkTuneOptions = optionsCheck<TuneOptions>({
  dir: option.text,
  hosts: option.texts,
  apply: option.texts,
  skip: option.texts,
  agree: option.callback,
  trust: option.flag,
  window: option.amount,
  timeoutMs: option.amount,
  signal: option.signal,
  warn: option.callback,
  env: option.object,
});

/** The plan of `tare tune` for each host. It starts servers as `audit` does, and `undo` takes back what it changes. */
export async function tune(options: TuneOptions = {}): Promise<TuneResult> {
  checkTuneOptions(options);
  return (await import('../features/tune/tune.ts')).tune({ ...options, env: options.env ?? process.env });
}

import type { Env } from '../core/locations.ts';
import type { UndoResult } from '../features/setup/undo.ts';
import { option, optionsCheck } from './options.ts';

export interface UndoOptions {
  /** The project's folder. The default is the working folder. */
  dir?: string;
  /** Only these of tune's changes, which are then not made again unasked. An id may hold `*`. */
  ids?: readonly string[];
  /** Only what was done to this host. */
  host?: string;
  /** Only the latest init or tune. */
  last?: boolean;
  /** Takes back what tare wrote even where it has been edited since. */
  force?: boolean;
  /** Is shown the plan, and decides whether it is carried out. Without it nothing is written. */
  agree?(plan: UndoResult): boolean | Promise<boolean>;
  /** Says where the backups are. The default is the process's. */
  env?: Env;
}

const checkUndoOptions = optionsCheck<UndoOptions>({
  dir: option.text,
  ids: option.texts,
  host: option.text,
  last: option.flag,
  force: option.flag,
  agree: option.callback,
  env: option.object,
});

/** Takes back what `init` and `tune` changed. Rejects with `conflict`, and changes nothing, where that would lose a later edit. */
export async function undo(options: UndoOptions = {}): Promise<UndoResult> {
  checkUndoOptions(options);
  return (await import('../features/setup/undo.ts')).undo({ ...options, env: options.env ?? process.env });
}

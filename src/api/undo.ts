import type { UndoOptions, UndoResult } from '../features/setup/undo.ts';
import { option, optionsCheck } from './options.ts';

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
  return (await import('../features/setup/undo.ts')).undo(options);
}

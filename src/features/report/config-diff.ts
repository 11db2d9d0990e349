import { join, relative, sep } from 'node:path';
import { createTwoFilesPatch, FILE_HEADERS_ONLY } from 'diff';
import { applyEdits, type ConfigText } from '../../config/edit/edit.ts';
import type { Config } from '../../config/load.ts';
import { secretsOf } from '../../config/variables.ts';
import { TareError } from '../../core/errors.ts';
import { readTextFile } from '../../core/files.ts';
import { maskText } from '../../core/secrets.ts';
import { editsOf } from '../tune/role/suggest.ts';
import type { SuggestedChange, Suggestion } from '../usage/usage.ts';

/** Marks each change that cannot be written alone, as where a YAML anchor shares its value with another key. */
function edited(
  source: ConfigText,
  changes: readonly SuggestedChange[],
): { after: string; changes: SuggestedChange[] } {
  try {
    return { after: applyEdits(source, editsOf(changes)), changes: [...changes] };
  } catch (error) {
    if (!(error instanceof TareError)) throw error;
    if (changes.length === 1)
      return { after: source.text, changes: changes.map((change) => ({ ...change, byHand: true })) };
    const first = edited(source, changes.slice(0, changes.length / 2));
    const second = edited({ ...source, text: first.after }, changes.slice(changes.length / 2));
    return { after: second.after, changes: [...first.changes, ...second.changes] };
  }
}

/** The changes as a diff of the config, or of a new tare.yaml in `dir`. Comments and layout stay as they are. */
export function configDiff(
  proposed: readonly SuggestedChange[],
  config: Config | undefined,
  dir: string,
): Pick<Suggestion, 'path' | 'diff' | 'changes'> {
  const path = config?.path ?? join(dir, 'tare.yaml');
  const { text, bom } = config ? readTextFile(path) : { text: '', bom: false };
  const { after, changes } = edited({ path, format: 'yaml', text }, proposed);
  if (after === text) return { path, diff: '', changes };

  const [name, mark] = [relative(dir, path).replaceAll(sep, '/'), bom ? '\uFEFF' : ''];
  const diffWith = (context: number) =>
    createTwoFilesPatch(config ? name : '/dev/null', name, mark + text, mark + after, undefined, undefined, {
      context,
      headerOptions: FILE_HEADERS_ONLY,
    });
  const masked = (diff: string) => maskText(diff, config ? secretsOf(config, {}) : []);
  // Unchanged lines are left out where one holds a secret, since a masked line would keep the diff from applying.
  const diff = diffWith(3);
  return { path, diff: masked(diff) === diff ? diff : masked(diffWith(0)), changes };
}

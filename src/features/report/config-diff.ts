import { join, relative, sep } from 'node:path';
import { createTwoFilesPatch, FILE_HEADERS_ONLY } from 'diff';
import { applyEdit, type ConfigText, parseSource } from '../../config/edit/edit.ts';
import type { Config } from '../../config/load.ts';
import { secretsOf } from '../../config/variables.ts';
import { TareError } from '../../core/errors.ts';
import { readTextFile } from '../../core/files.ts';
import type { Json } from '../../core/json.ts';
import { valueAt } from '../../core/json.ts';
import { maskText } from '../../core/secrets.ts';
import type { SuggestedChange, Suggestion } from '../usage/usage.ts';

const withSets = (source: ConfigText, sets: SuggestedChange['sets']): string =>
  sets.reduce((text, set) => applyEdit({ ...source, text }, { op: 'set', ...set }), source.text);

/** Marks each change that cannot be written alone, as where a YAML anchor shares its value with another key. */
function edited(
  source: ConfigText,
  changes: readonly SuggestedChange[],
): { after: string; changes: SuggestedChange[] } {
  // Each edit reads the whole file again, so a table that the file does not have yet is written in one.
  const table = valueAt(parseSource(source), ['tools']) ? [] : changes.filter(({ kind }) => kind !== 'role');
  let after = source.text;
  const marked = changes.map((change) => {
    try {
      if (!table.includes(change)) after = withSets({ ...source, text: after }, change.sets);
      return change;
    } catch (error) {
      if (!(error instanceof TareError)) throw error;
      return { ...change, byHand: true };
    }
  });
  const entries = table
    .flatMap(({ sets }) => sets)
    .map(({ keys: [, id = '', field = ''], value }): [string, Json] => [id, { [field]: value }]);
  const sets = entries.length > 0 ? [{ keys: ['tools'], value: Object.fromEntries(entries) }] : [];
  return { after: withSets({ ...source, text: after }, sets), changes: marked };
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

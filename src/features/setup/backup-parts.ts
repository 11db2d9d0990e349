// A backup holds all that one run wrote. These cut it in two: what an undo takes back, and what stays in force.
import type { Edit, Replacement } from '../../config/edit/edit.ts';
import { TareError } from '../../core/errors.ts';
import { canonicalJson } from '../../core/json.ts';
import { isInside, pathIdentity } from '../../hosts/reading/places.ts';
import type { Backup, SavedFile, TunedChange } from './backups.ts';

export interface BackupParts {
  taken: Backup;
  /** Absent where all is taken back. */
  rest?: Backup;
}

type Step = Edit | Replacement;
type FileSteps = NonNullable<TunedChange['files']>[number];

const stepsOf = ({ edits, replacements = [] }: FileSteps): Step[] => [...edits, ...replacements];

const withSteps = <File extends FileSteps>(file: File, keep: (step: Step) => boolean): File => ({
  ...file,
  edits: file.edits.filter(keep),
  replacements: file.replacements?.filter(keep),
});

/** Whether `later` sets the value that `earlier` set, or a key inside it. */
export const buildsOn = (later: Edit, earlier: Edit): boolean =>
  earlier.op === 'set' && earlier.keys.every((key, i) => later.keys[i] === key);

/** Tells whether one of some changes made a step in a file, or depends on it. */
function neededBy(changes: readonly TunedChange[], path: string): (step: Step) => boolean {
  const identity = pathIdentity(path);
  const files = changes.flatMap((change) => change.files ?? []).filter((file) => pathIdentity(file.path) === identity);
  const made = new Set(files.flatMap(stepsOf).map(canonicalJson));
  const edits = files.flatMap((file) => file.edits);
  return (step) => made.has(canonicalJson(step)) || ('op' in step && edits.some((edit) => buildsOn(edit, step)));
}

/** What one change wrote. The gateway lists nothing: it has all that no other change of its run made. */
export function filesOfChange({ tuned = [], files }: Backup, change: TunedChange): readonly FileSteps[] {
  if (change.files) return change.files;
  return files.map((file) => {
    const isOthers = neededBy(tuned, file.path);
    return withSteps(file, (step) => !isOthers(step));
  });
}

/** Version 2 did not record which change made which edit. */
export const tellsChangesApart = ({ tuned = [] }: Backup): boolean => tuned.filter(({ files }) => !files).length <= 1;

/** Parts the changes with these ids from the others. `later` are newer changes, which keep what they need of this run. */
export function partByChanges(backup: Backup, ids: readonly string[], later: readonly TunedChange[]): BackupParts {
  const { tuned = [], gateways } = backup;
  const going = tuned.filter(({ id }) => ids.includes(id));
  const staying = tuned.filter(({ id }) => !ids.includes(id));
  if (staying.length > 0 && !tellsChangesApart(backup)) {
    const reason = `an older tare made ${going.map(({ id }) => id).join(', ')} in one step with other changes. \`tare undo\` takes them all back, and \`tare tune --skip ID\` makes the others again.`;
    throw new TareError('conflict', reason);
  }
  const needs = [
    ...staying.map((change) => ({ ...change, files: [...filesOfChange(backup, change)] })),
    ...later.filter(({ id }) => !ids.includes(id)),
  ];
  const takenFiles: SavedFile[] = [];
  const restFiles: SavedFile[] = [];
  for (const file of backup.files) {
    const stays = neededBy(needs, file.path);
    const rest = withSteps(file, stays);
    const taken = withSteps(file, (step) => !stays(step));
    if (stepsOf(rest).length === 0) {
      takenFiles.push(file);
      continue;
    }
    restFiles.push(rest);
    // With no hash, undo reverses the edits and does not put the old bytes back.
    if (stepsOf(taken).length > 0) takenFiles.push({ ...taken, after: 'part' });
  }
  const keepsGateway = staying.some(({ files }) => !files);
  const taken = { ...backup, tuned: going, files: takenFiles, gateways: keepsGateway ? [] : gateways };
  const rest = { ...backup, tuned: staying, files: restFiles, gateways: keepsGateway ? gateways : [] };
  return staying.length > 0 || restFiles.length > 0 ? { taken, rest } : { taken };
}

/** Parts what a run wrote outside its project, which is gone, from the rest. That is kept, since the project may have moved. */
export function partOutsideProject(backup: Backup): BackupParts {
  const part = (isProjects: boolean): Backup => ({
    ...backup,
    files: backup.files.filter(({ path }) => isInside(backup.dir, path) === isProjects),
    tuned: backup.tuned?.filter(({ scope }) => (scope === 'project') === isProjects),
    gateways: backup.gateways.filter(({ scope }) => (scope === 'project') === isProjects),
  });
  const rest = part(true);
  return rest.files.length > 0 ? { taken: part(false), rest } : { taken: backup };
}

import { existsSync, readdirSync, rmdirSync, rmSync, statSync } from 'node:fs';
import { applyReplacement, type Edit, isHollow, parseSource, sameJson } from '../../config/edit/edit.ts';
import { decodeText, encodeText } from '../../core/encoding.ts';
import { TareError } from '../../core/errors.ts';
import { clearTemporaryFiles } from '../../core/files.ts';
import type { Finding } from '../../core/findings.ts';
import type { Json } from '../../core/json.ts';
import { valueAt } from '../../core/json.ts';
import { type Env, foldersUpward } from '../../core/locations.ts';
import { type Backup, hashBytes, readBackups } from './backups.ts';
import { editBytes, type FileChange, linkTarget, readBytes, sameBytes, sourceOf, writeChanges } from './changes.ts';
import { note } from './context.ts';
import { followMoves } from './moved-project.ts';
import { type MovedEntry, movedEntries, userOf } from './still-needed.ts';

type SavedFile = Backup['files'][number];

export interface UndoChoices {
  /** The project's folder, absolute. */
  dir: string;
  env: Env;
  /** Only what was done to this host. */
  host?: string;
  /** Only the latest init or tune. */
  last?: boolean;
  /** Take back what was written even where it has been edited since. */
  force?: boolean;
}

export interface UndoPlan {
  /** Newest first. Empty where there is nothing to take back. */
  backups: readonly Backup[];
  changes: readonly FileChange[];
  findings: readonly Finding[];
}

/** What init and tune did in this project. Where neither ran here, what they did to the user's own files from anywhere. */
function chooseBackups(all: readonly Backup[], { dir, host, last }: UndoChoices): Backup[] {
  const ofHost = all.filter((backup) => host === undefined || backup.host === host);
  const project = foldersUpward(dir).find((folder) => ofHost.some((backup) => backup.dir === folder));
  const isUsers = ({ gateways, tuned }: Backup) => {
    const made = tuned ?? gateways;
    return made.length > 0 && made.every(({ scope }) => scope === 'user');
  };
  const chosen = ofHost.filter((backup) => (project === undefined ? isUsers(backup) : backup.dir === project));
  return last ? chosen.slice(0, 1) : chosen;
}

function reverse(edit: Edit, original: Json, current: Json, path: string, force = false): Edit[] {
  const { keys } = edit;
  if (edit.op === 'append') return [{ ...edit, op: 'drop' }];
  if (edit.op === 'drop') return [{ ...edit, op: 'append' }];
  const [was, is, left] = [valueAt(original, keys), valueAt(current, keys), edit.op === 'set' ? edit.value : undefined];
  if (sameJson(is, was) || (edit.op === 'set' && is === undefined)) return [];
  if (!sameJson(is, left) && !force) {
    const reason = `${keys.join('.')} has been edited since tare wrote it, and undo would lose that edit. --force takes it back all the same.`;
    throw new TareError('conflict', reason, { path });
  }
  return [was === undefined ? { op: 'remove', keys } : { op: 'set', keys, value: was }];
}

/** The tables and lists that were made to hold our keys, and now hold nothing. */
function emptied(edits: readonly Edit[], original: Json, current: Json): Edit[] {
  return edits
    .flatMap(({ keys }) => keys.map((_, i) => keys.slice(0, i + 1)))
    .filter((keys) => valueAt(original, keys) === undefined && isHollow(valueAt(current, keys)))
    .map((keys) => ({ op: 'remove', keys }));
}

/** A file of prose that was edited since, with each passage back in its place. A file that tare made is gone. */
function takeBackPassages(file: SavedFile, bytes: Uint8Array, force = false): Uint8Array | undefined {
  const { path, format, before, replacements = [] } = file;
  const refusal = (lost: string) =>
    new TareError('conflict', `has been edited since tare wrote it, and ${lost}. --force takes it back all the same.`, {
      path,
    });
  if (before === null && !force) throw refusal('undo would delete it with that edit');
  if (before === null) return undefined;
  const content = decodeText(bytes);
  let { text } = content;
  for (const { from, to } of replacements.toReversed()) {
    if (text.includes(from)) continue;
    if (text.includes(to)) text = applyReplacement({ path, format, text }, { from: to, to: from });
    else if (force) text = `${text}\n${from}`;
    else throw refusal('the place of a moved section is gone');
  }
  return encodeText({ ...content, text });
}

/** The bytes that a file had, if nobody has touched it since. Else its bytes less our part. */
function takeBack(
  file: SavedFile,
  bytes: Uint8Array | undefined,
  moved: readonly MovedEntry[],
  force?: boolean,
): Uint8Array | undefined {
  const saved = file.before === null ? undefined : Buffer.from(file.before, 'base64');
  if (hashBytes(bytes) === file.after) return saved;
  // A memory file that is gone comes back, since the skill that goes may hold the last copy of its section.
  if (file.format === 'text') return bytes ? takeBackPassages(file, bytes, force) : saved;
  if (!bytes) return undefined;
  const read = (content: Uint8Array | undefined) => parseSource(sourceOf(file, content));
  const [original, current] = [read(saved), read(bytes)];
  const edits = file.edits.toReversed().flatMap((edit) => reverse(edit, original, current, file.path, force));
  // An entry that init switched off may have been deleted since, which left tare.yaml with the server's only copy.
  const restored = moved
    .filter(({ keys }) => valueAt(current, keys) === undefined)
    .map(({ keys, value }): Edit => ({ op: 'set', keys, value }));
  const reversed = editBytes({ ...file, edits: [...edits, ...restored] }, bytes);
  const rest = editBytes({ ...file, edits: emptied(file.edits, original, read(reversed)) }, reversed);
  return !saved && /^\s*(?:\{\s*\}\s*)?$/.test(sourceOf(file, rest).text) ? undefined : rest;
}

const kept = (path: string, why: string) => note('config-kept', `This tare.yaml stays as it is: ${why}`, path);

/** Whether an init gave a host a gateway or a hook that names this config. */
const runsWith = ({ gateways, files }: Backup, config: string): boolean =>
  JSON.stringify([gateways, files.map(({ edits }) => edits)]).includes(JSON.stringify(config).slice(1, -1));

/** A later init may have put more servers behind the same gateway, and they would be left with none. */
function refuseIfBuiltOn({ host, gateways }: Backup, later: readonly Backup[]): void {
  const shares = ({ config }: Backup['gateways'][number]) => gateways.some((own) => own.config === config);
  const other = later.find((each) => each.host === host && each.gateways.some(shares));
  if (other) {
    throw new TareError(
      'conflict',
      `a later init added servers to the same gateway. Run \`tare undo\` in ${other.dir} first.`,
    );
  }
}

/** Works out what `tare undo` would do. Throws `conflict` where that would lose an edit to a host's file. */
export function planUndo(options: UndoChoices): UndoPlan {
  const all = followMoves(readBackups(options.env), options.dir);
  const backups = chooseBackups(all, options);
  const changes = new Map<string, FileChange>();
  const findings = new Map<string, Finding>();
  for (const backup of backups) {
    const later = all.slice(0, all.indexOf(backup)).filter((other) => !backups.includes(other));
    refuseIfBuiltOn(backup, later);
    for (const file of backup.files.toReversed()) {
      const { path, format } = file;
      const user = format === 'yaml' && later.find((other) => runsWith(other, path));
      if (user) findings.set(path, kept(path, `${user.host} still starts tare with it.`));
      if (findings.has(path)) continue;
      const before = readBytes(path);
      const change = changes.get(path) ?? { path, format, before, after: before };
      const moved = movedEntries(backup, file);
      for (const { keys, config } of before ? [] : moved) {
        findings.set(config, kept(config, `it has the last copy of the server ${keys.at(-1)}, as ${path} is gone.`));
      }
      try {
        changes.set(path, { ...change, after: takeBack(file, change.after, moved, options.force) });
      } catch (error) {
        // Once no host starts it, a tare.yaml does no harm, so its edits need not stop the rest.
        if (format !== 'yaml' || !(error instanceof TareError)) throw error;
        findings.set(path, kept(path, 'what init wrote there has been edited since.'));
      }
    }
  }
  const dirs = [...new Set([options.dir, ...backups.map(({ dir }) => dir)])];
  for (const change of [...changes.values()].filter(({ format }) => format === 'yaml')) {
    const user = userOf(change, changes, dirs, options.env);
    if (!user) continue;
    findings.set(change.path, kept(change.path, `${user} still starts tare with it.`));
    changes.delete(change.path);
  }
  const changed = [...changes.values()].filter(({ before, after }) => !sameBytes(before, after));
  const elsewhere = new Set(
    backups.length === 0 ? all.map(({ dir }) => dir).filter((dir) => dir !== options.dir && existsSync(dir)) : [],
  );
  const hints = [...elsewhere].map((dir) =>
    note('init-elsewhere', `An init or tune that ran in ${dir} can be undone there.`),
  );
  return { backups, changes: changed, findings: [...findings.values(), ...hints] };
}

export function applyUndo({ backups, changes }: UndoPlan): void {
  writeChanges(changes);
  for (const { path, files } of backups) {
    rmSync(path, { force: true });
    for (const file of [path, ...files.map((each) => each.path)]) clearTemporaryFiles(linkTarget(file));
    for (const folder of files.flatMap(({ folders }) => folders)) {
      if (statSync(folder, { throwIfNoEntry: false }) && readdirSync(folder).length === 0) rmdirSync(folder);
    }
  }
}

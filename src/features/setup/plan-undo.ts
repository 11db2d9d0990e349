import { existsSync, rmSync } from 'node:fs';
import { sameJson } from '../../config/edit/edit.ts';
import { TareError, unlessFaulty } from '../../core/errors.ts';
import { clearTemporaryFiles, linkTarget } from '../../core/files.ts';
import type { Finding } from '../../core/findings.ts';
import { matchesGlob } from '../../core/globs.ts';
import { type Env, foldersUpward } from '../../core/locations.ts';
import { nearestNames } from '../../core/nearest.ts';
import { type BackupParts, partByChanges, partOutsideProject } from './backup-parts.ts';
import { type Backup, hashBytes, readBackups, type SavedFile, saveBackup } from './backups.ts';
import { type MadeChange, madeChanges, rememberTakenBack, type Where } from './change-status.ts';
import { type FileChange, readBytes, removeEmptyFolders, sameBytes, writeChanges } from './changes.ts';
import { note } from './context.ts';
import { removeExclusion } from './git-exclude.ts';
import { followMoves } from './moved-project.ts';
import { movedEntries, userOf } from './still-needed.ts';
import { takeBack } from './take-back-file.ts';

export interface UndoChoices {
  /** Only these of tune's changes, which are then not made again unasked. An id may hold `*`. */
  ids?: readonly string[];
  /** Only what was done to this host. */
  host?: string;
  /** Only the latest init or tune. */
  last?: boolean;
  /** Takes back what tare wrote even where it has been edited since. */
  force?: boolean;
}

interface UndoPlan {
  /** Newest first. Empty where there is nothing to take back. */
  parts: readonly BackupParts[];
  /** What a person named, or took back by hand before. It stays back. */
  unwanted: readonly MadeChange[];
  changes: readonly FileChange[];
  findings: readonly Finding[];
}

/**
 * What init and tune did in this project. Where neither ran here: what they did to the user's own files alone, and what
 * they left behind of projects that are gone.
 */
function chooseRuns(backups: readonly Backup[], { dir, last }: UndoChoices & Where): BackupParts[] {
  const project = foldersUpward(dir).find((folder) => backups.some((backup) => backup.dir === folder));
  const chosen = backups.flatMap((backup): BackupParts | [] => {
    if (project !== undefined && backup.dir !== project) return [];
    if (!existsSync(backup.dir)) {
      const parts = partOutsideProject(backup);
      return parts.taken.files.length > 0 ? parts : [];
    }
    if (backup.dir === project) return { taken: backup };
    const made = backup.tuned ?? backup.gateways;
    return made.length > 0 && made.every(({ scope }) => scope === 'user') ? { taken: backup } : [];
  });
  return last ? chosen.slice(0, 1) : chosen;
}

/** The changes in force that some ids name. */
function namedChanges(made: readonly MadeChange[], named: readonly string[]): MadeChange[] {
  // The fresh start's `auto` is written over the offer, which would come back from beneath it.
  const isBeneathAuto = ({ backup, change }: MadeChange) =>
    change.id === 'fresh-start' &&
    made.some((each) => each.isInForce && each.change.id === 'fresh-start-auto' && each.backup.host === backup.host);
  const ids = named.map((id) => (id === 'fresh-start' ? 'fresh-start*' : id));
  const inForce = made.filter((each) => each.isInForce || isBeneathAuto(each));
  const known = inForce.map(({ change }) => change.id);
  const unknown = named[ids.findIndex((pattern) => !known.some((id) => matchesGlob(pattern, id)))];
  if (unknown !== undefined) {
    const [nearest] = nearestNames(unknown, known);
    const next = nearest ? `Did you mean ${nearest}?` : '`tare tune --dry-run` lists those that are.';
    throw new TareError('usage', `no change "${unknown}" is in force here. ${next}`);
  }
  return inForce.filter(({ change }) => ids.some((pattern) => matchesGlob(pattern, change.id)));
}

/** `all` are newest first. */
function laterThan({ path }: Backup, all: readonly Backup[]): Backup[] {
  const place = all.findIndex((each) => each.path === path);
  return all.slice(0, Math.max(0, place));
}

/** Cuts some changes out of the backups that hold them. */
export function partsOfChanges(
  backups: readonly Backup[],
  idsIn: (backup: Backup) => readonly string[],
): BackupParts[] {
  return backups.flatMap((backup) => {
    const ids = idsIn(backup);
    if (!backup.tuned?.some(({ id }) => ids.includes(id))) return [];
    const later = laterThan(backup, backups).flatMap(({ tuned = [] }) => tuned);
    return partByChanges(backup, ids, later);
  });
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

/** What taking back some parts of `all` the backups does to the files. */
export function planFiles(
  parts: readonly BackupParts[],
  all: readonly Backup[],
  options: UndoChoices & Where,
): Pick<UndoPlan, 'changes' | 'findings'> {
  const backups = parts.map(({ taken }) => taken);
  const changes = new Map<string, FileChange>();
  const findings = new Map<string, Finding>();
  for (const backup of backups) {
    const later = laterThan(backup, all).flatMap((other) => {
      const chosen = parts.find(({ taken }) => taken.path === other.path);
      return chosen ? (chosen.rest ?? []) : other;
    });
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
  const dirs = [...new Set([options.dir, ...backups.map(({ dir }) => dir)])].filter((dir) => existsSync(dir));
  for (const change of [...changes.values()].filter(({ format }) => format === 'yaml')) {
    const user = userOf(change, changes, dirs, options.env);
    if (!user) continue;
    findings.set(change.path, kept(change.path, `${user} still starts tare with it.`));
    changes.delete(change.path);
  }
  const changed = [...changes.values()].filter(({ before, after }) => !sameBytes(before, after));
  return { changes: changed, findings: [...findings.values()] };
}

/** Works out what `tare undo` would do. Throws `conflict` where that would lose an edit to a host's file. */
export function planUndo(options: UndoChoices & Where): UndoPlan {
  const { dir, host, ids = [] } = options;
  if (ids.length > 0 && options.last) throw new TareError('usage', 'name changes or pass --last, not both');
  const all = followMoves(readBackups(options.env), dir);
  const backups = all.filter((backup) => host === undefined || backup.host === host);
  const made = madeChanges(backups, options);
  if (ids.length > 0) {
    const unwanted = namedChanges(made, ids);
    const parts = partsOfChanges(backups, (backup) =>
      unwanted.flatMap((each) => (each.backup === backup ? each.change.id : [])),
    );
    return { parts, unwanted, ...planFiles(parts, all, options) };
  }
  const parts = chooseRuns(backups, options);
  if (parts.length > 0) {
    const unwanted = made.filter(
      ({ isTakenBack, change }) => isTakenBack && parts.some(({ taken }) => taken.tuned?.includes(change)),
    );
    return { parts, unwanted, ...planFiles(parts, all, options) };
  }
  const elsewhere = new Set(all.map((backup) => backup.dir).filter((other) => other !== dir && existsSync(other)));
  const findings = [...elsewhere].map((other) =>
    note('init-elsewhere', `An init or tune that ran in ${other} can be undone there.`),
  );
  return { parts, unwanted: [], changes: [], findings };
}

/** What stays of a backup. A file that only tare has touched can still get its old bytes back. */
function afterChanges(rest: Backup, changes: readonly FileChange[]): Backup {
  const files = rest.files.map((file) => {
    const change = changes.find(({ path, before }) => path === file.path && hashBytes(before) === file.after);
    return change ? { ...file, after: hashBytes(change.after) } : file;
  });
  return { ...rest, files };
}

/** A later run saved a file with these edits in it. Its undo must not keep the file, or the tables, that they made. */
function withoutEarlier(later: SavedFile, earlier: SavedFile): SavedFile {
  const { path, format, before: saved } = later;
  if (path !== earlier.path || saved === null || !['json', 'toml'].includes(format)) return later;
  const without = unlessFaulty(() => {
    const before = takeBack(earlier, Buffer.from(saved, 'base64'), []);
    if (before) return { ...later, before: Buffer.from(before).toString('base64') };
    return { ...later, before: null, folders: earlier.folders, exclusion: earlier.exclusion };
  });
  return without ?? later;
}

function updateLaterBackups(taken: Backup, env: Env): void {
  for (const later of laterThan(taken, readBackups(env))) {
    const files = later.files.map((file) => taken.files.reduce(withoutEarlier, file));
    if (files.some((file, i) => file !== later.files[i])) saveBackup({ ...later, files });
  }
}

export function applyUndo({ parts, unwanted, changes }: Omit<UndoPlan, 'findings'>, env: Env): void {
  writeChanges(changes);
  rememberTakenBack(unwanted, env);
  for (const { taken, rest } of parts) {
    updateLaterBackups(taken, env);
    if (rest) saveBackup(afterChanges(rest, changes));
    else rmSync(taken.path, { force: true });
    for (const { path } of [taken, ...taken.files]) clearTemporaryFiles(linkTarget(path));
  }
  const files = parts.flatMap(({ taken }) => taken.files);
  removeEmptyFolders(files.flatMap(({ folders }) => folders));
  // Worktrees share their list of what git leaves out.
  const stillExcluded = readBackups(env).flatMap((backup) => backup.files.flatMap(({ exclusion }) => exclusion ?? []));
  for (const { path, exclusion } of files) {
    if (exclusion && !existsSync(path) && !stillExcluded.some((other) => sameJson(other, exclusion)))
      removeExclusion(exclusion);
  }
}

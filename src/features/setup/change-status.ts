// Which of tune's changes are in force, and which a person took back: with `tare undo ID`, or by hand.
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import * as z from 'zod';
import { type Edit, sameJson } from '../../config/edit/edit.ts';
import { unlessFaulty } from '../../core/errors.ts';
import { writeFileAtomic } from '../../core/files.ts';
import { type Json, stringifyJson, valueAt } from '../../core/json.ts';
import { type Env, homeFolder, tareHome } from '../../core/locations.ts';
import { isInside, mainCheckout } from '../../hosts/reading/places.ts';
import { HOSTS } from '../../hosts/registry.ts';
import { buildsOn, filesOfChange, tellsChangesApart } from './backup-parts.ts';
import { type Backup, isUnfinished, readBackups, readStored, type SavedFile, type TunedChange } from './backups.ts';
import { dataOf, readBytes, sourceOf } from './changes.ts';
import { followMoves } from './moved-project.ts';

export interface Where {
  /** The project's folder, absolute. */
  dir: string;
  env: Env;
}

/** A change that tune made, and what has become of it. */
export interface MadeChange {
  backup: Backup;
  change: TunedChange;
  /** It was written whole, and some of that is still there. */
  isInForce: boolean;
  /** A person has removed or altered some of what it wrote. */
  isTakenBack: boolean;
}

/** A project's change holds in its folders too. The home folder is no project of what lies in it. */
const holdsIn = (scope: TunedChange['scope'], madeIn: string, { dir, env }: Where): boolean =>
  scope === 'user' || madeIn === dir || (isInside(madeIn, dir) && madeIn !== homeFolder(env));

const siteOf = ({ dir, env }: Where) => ({ dir, env, platform: process.platform });

/** The files that a host reads for this project alone. Those of a subfolder or a worktree may lie in the main checkout. */
function projectFiles(host: string, where: Where): Set<string> {
  const locations = HOSTS.find(({ id }) => id === host)?.locations(siteOf(where)) ?? [];
  return new Set(locations.flatMap(({ path, scope }) => (scope === 'project' || scope === 'local' ? path : [])));
}

export function isSo(edit: Edit, data: Json): boolean {
  const value = valueAt(data, edit.keys);
  if (edit.op === 'remove') return value === undefined;
  if (edit.op === 'set') return sameJson(value, edit.value);
  const isListed = Array.isArray(value) && value.some((item) => sameJson(item, edit.value));
  return isListed === (edit.op === 'append');
}

/** A file as it is now. Undefined where it cannot be read, which says nothing about what a person wants. */
const contentOf = (file: SavedFile) =>
  unlessFaulty(() => {
    const bytes = readBytes(file.path);
    return { exists: bytes !== undefined, text: sourceOf(file, bytes).text, data: dataOf(file, bytes) };
  });

/** The newest change of each id and host that holds in a folder. `backups` are newest first. */
export function madeChanges(backups: readonly Backup[], where: Where): MadeChange[] {
  const contents = new Map<string, ReturnType<typeof contentOf>>();
  const newerEdits = new Map<string, Edit[]>();
  const made = new Map<string, MadeChange>();

  /** For each step of a change, whether it still stands. One that tare itself has overwritten since does not count. */
  function standing(backup: Backup, change: TunedChange): boolean[] {
    return filesOfChange(backup, change).flatMap(({ path, edits, replacements = [] }) => {
      const file = backup.files.find((each) => each.path === path);
      if (!file) return [];
      if (!contents.has(path)) contents.set(path, contentOf(file));
      const content = contents.get(path);
      if (!content) return true;
      const newer = newerEdits.get(path) ?? [];
      const isOverwritten = (edit: Edit) =>
        !isSo(edit, content.data) &&
        (newer.some((other) => buildsOn(other, edit)) ||
          file.edits.some((other) => other.keys.length > edit.keys.length && buildsOn(other, edit)));
      return [
        ...edits.filter((edit) => !isOverwritten(edit)).map((edit) => isSo(edit, content.data)),
        ...replacements.map(({ from, to }) =>
          from === '' ? content.exists : content.text.includes(to) || !content.text.includes(from),
        ),
      ];
    });
  }

  for (const backup of backups) {
    const readHere = projectFiles(backup.host, where);
    for (const change of backup.tuned ?? []) {
      const key = `${backup.host} ${change.id}`;
      const holds = holdsIn(change.scope, backup.dir, where) || change.files?.some(({ path }) => readHere.has(path));
      if (made.has(key) || !holds) continue;
      const steps = standing(backup, change);
      const isHalfWritten = isUnfinished(backup) && steps.includes(false);
      const isInForce = steps.includes(true) && !isHalfWritten;
      // People edit the gateway's files, so only the loss of all that it wrote takes it back.
      const isMissed = steps.includes(false) && (change.files !== undefined || !isInForce);
      const isTakenBack = isMissed && !isUnfinished(backup) && tellsChangesApart(backup);
      made.set(key, { backup, change, isInForce, isTakenBack });
    }
    for (const { path, edits } of backup.files) newerEdits.set(path, [...(newerEdits.get(path) ?? []), ...edits]);
  }
  return [...made.values()];
}

const takenBackSchema = z.object({
  version: z.literal(1),
  changes: z.array(z.object({ host: z.string(), id: z.string(), scope: z.enum(['user', 'project']), dir: z.string() })),
});
type TakenBack = z.output<typeof takenBackSchema>['changes'];

const takenBackFile = (env: Env) => join(tareHome(env), 'taken-back.json');

function readTakenBack(env: Env): TakenBack {
  const path = takenBackFile(env);
  return existsSync(path) ? readStored(path, takenBackSchema, 1).changes : [];
}

function writeTakenBack(changes: TakenBack, env: Env): void {
  writeFileAtomic(takenBackFile(env), `${stringifyJson({ version: 1, changes }, 2)}\n`, 0o600);
}

/** A folder, and the main checkout that stands for its whole repository. What a person took back holds for both. */
const withRepository = (where: Where): string[] => [...new Set([where.dir, mainCheckout(siteOf(where)) ?? where.dir])];

/** Tells whether an entry is about this host in this place. */
function isAbout(host: string, where: Where): (entry: TakenBack[number]) => boolean {
  const places = withRepository(where).map((dir) => ({ ...where, dir }));
  return (entry) => entry.host === host && places.some((place) => holdsIn(entry.scope, entry.dir, place));
}

/** Keeps the fact that these were taken back, for when their backup no longer has them. */
export function rememberTakenBack(made: readonly MadeChange[], env: Env): void {
  const added = made.flatMap(({ backup: { host, dir }, change: { id, scope } }) => {
    const folders = scope === 'project' ? withRepository({ dir, env }) : [dir];
    return folders.map((folder) => ({ host, id, scope, dir: folder }));
  });
  if (added.length > 0) writeTakenBack([...readTakenBack(env), ...added], env);
}

/** For changes that a person has asked for again. */
export function forgetTakenBack(host: string, ids: readonly string[], where: Where): void {
  const all = readTakenBack(where.env);
  const isHere = isAbout(host, where);
  const kept = all.filter((each) => !ids.includes(each.id) || !isHere(each));
  if (kept.length < all.length) writeTakenBack(kept, where.env);
}

/** `at` is when it was made, as ISO 8601. */
export type ChangeInForce = TunedChange & { at: string };

/** One host's changes as they stand in a folder. An id in `takenBack` is made again only where a person names it. */
export function changeStatus(host: string, where: Where) {
  const backups = followMoves(readBackups(where.env), where.dir).filter((backup) => backup.host === host);
  const made = madeChanges(backups, where);
  const undone = readTakenBack(where.env).filter(isAbout(host, where));
  const byHand = made.filter(({ isTakenBack }) => isTakenBack).map(({ change }) => change);
  return {
    inForce: made.flatMap(({ isInForce, backup: { at }, change }): ChangeInForce | [] =>
      isInForce ? { ...change, at } : [],
    ),
    takenBack: [...new Set([...undone, ...byHand].map(({ id }) => id))],
  };
}

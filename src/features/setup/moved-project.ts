import { existsSync } from 'node:fs';
import { join, relative } from 'node:path';
import { decodeText } from '../../core/encoding.ts';
import { isInside } from '../../hosts/reading/places.ts';
import { type Backup, hashBytes, type SavedFile } from './backups.ts';
import { readBytes } from './changes.ts';

/** The same backup, had the project always been in `dir`. */
function movedTo(backup: Backup, dir: string): Backup {
  const moved = (path: string) => (isInside(backup.dir, path) ? join(dir, relative(backup.dir, path)) : path);
  const withPath = <Item extends { path: string }>(item: Item): Item => ({ ...item, path: moved(item.path) });
  const files = backup.files.map((file) => ({
    ...withPath(file),
    folders: file.folders.map(moved),
    exclusion: file.exclusion && withPath(file.exclusion),
  }));
  const tuned = backup.tuned?.map((change) => ({ ...change, files: change.files?.map(withPath) }));
  return { ...backup, dir, files, tuned };
}

/**
 * Takes the backups of a folder that is gone for those of `dir`, where a file in `dir` names a gateway's config in that
 * folder, or did until an init mended it, or is just as a tune wrote it there.
 */
export function followMoves(all: readonly Backup[], dir: string): Backup[] {
  const mendedHere = all
    .flatMap((backup) => (backup.dir === dir ? backup.files : []))
    .map(({ before }) => Buffer.from(before ?? '', 'base64'));
  function cameHere(backup: Backup): boolean {
    if (existsSync(backup.dir)) return false;
    const own = { ...backup, files: backup.files.filter(({ path }) => isInside(backup.dir, path)) };
    const { files } = movedTo(own, dir);
    const isOnlyRecord = (path: string) => !all.some((other) => other.files.some((file) => file.path === path));
    const isAsWritten = ({ path, after }: SavedFile) => isOnlyRecord(path) && hashBytes(readBytes(path)) === after;
    if (backup.tuned && files.some(isAsWritten)) return true;
    const present = files.flatMap(({ path }) => readBytes(path) ?? []);
    const texts = [...present, ...mendedHere].map((bytes) => decodeText(bytes).text);
    return backup.gateways.some(
      ({ scope, config }) => scope === 'project' && texts.some((text) => text.includes(JSON.stringify(config))),
    );
  }
  const former = new Set(all.filter(cameHere).map((backup) => backup.dir));
  return all.map((backup) => (former.has(backup.dir) ? movedTo(backup, dir) : backup));
}

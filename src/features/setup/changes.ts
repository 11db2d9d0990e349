import * as fs from 'node:fs';
import { dirname } from 'node:path';
import type { FileEdits, FileRef } from '../../config/edit/edit.ts';
import { applyEdits, applyReplacement, type ConfigText, parseSource } from '../../config/edit/edit.ts';
import { decodeText, encodeText } from '../../core/encoding.ts';
import { systemCode, TareError } from '../../core/errors.ts';
import { describeFileFault, linkTarget, refuseReadOnly, writeFileAtomic } from '../../core/files.ts';
import type { Json } from '../../core/json.ts';
import { foldersUpward } from '../../core/locations.ts';
import { pathIdentity } from '../../hosts/reading/places.ts';
import { readingsOf } from '../../hosts/reading/reader.ts';
import { discoverHost } from '../../hosts/registry.ts';
import type { HostSetup } from '../../hosts/setup.ts';

/** A file as it is and as it would be. Bytes are absent where the file is. */
export interface FileChange extends FileRef {
  before: Uint8Array | undefined;
  after: Uint8Array | undefined;
}

export function readBytes(path: string): Uint8Array | undefined {
  try {
    return fs.readFileSync(path);
  } catch (cause) {
    if (systemCode(cause) === 'ENOENT') return undefined;
    throw new TareError('bad-input', describeFileFault(cause), { path, cause });
  }
}

export const sameBytes = (a: Uint8Array | undefined, b: Uint8Array | undefined): boolean =>
  a && b ? Buffer.compare(a, b) === 0 : a === b;

export const sourceOf = ({ path, format }: FileRef, bytes: Uint8Array | undefined): ConfigText => ({
  path,
  format,
  text: bytes ? decodeText(bytes).text : '',
});

export const dataOf = (file: FileRef, bytes: Uint8Array | undefined): Json => parseSource(sourceOf(file, bytes));

/** The bytes after some edits, in the encoding that they had. */
export function editBytes(wanted: FileEdits, bytes: Uint8Array | undefined): Uint8Array {
  const { path, format, edits, replacements = [], heading = '' } = wanted;
  const file = decodeText(bytes ?? Buffer.from(heading));
  if (bytes && !sameBytes(encodeText(file), bytes)) {
    throw new TareError('conflict', `is not valid ${file.encoding}, so an edit would lose bytes`, { path });
  }
  let text = applyEdits({ path, format, text: file.text }, edits);
  for (const replacement of replacements) text = applyReplacement({ path, format, text }, replacement);
  return encodeText({ ...file, text });
}

/** A file as it is and as it would be, with the edits that lead there. */
export type EditedFile = FileChange & FileEdits;

/** The planned files after some more edits. Nothing is written, and a file that would not differ is left out. */
export function planEdits(all: readonly FileEdits[], planned: readonly EditedFile[] = []): EditedFile[] {
  const files = new Map(planned.map((file) => [pathIdentity(file.path), file]));
  for (const wanted of all) {
    const identity = pathIdentity(wanted.path);
    const earlier = files.get(identity);
    const before = earlier ? earlier.before : readBytes(wanted.path);
    const current = earlier ? earlier.after : before;
    const after = editBytes(wanted, current);
    // An edit that changes nothing must not be recorded: undo would take away what the user had written.
    if (sameBytes(current, after)) continue;
    const edits = [...(earlier?.edits ?? []), ...wanted.edits];
    const replacements = wanted.replacements && [...(earlier?.replacements ?? []), ...wanted.replacements];
    files.set(identity, { ...(earlier ?? wanted), edits, replacements, before, after });
  }
  return [...files.values()].filter(({ before, after }) => !sameBytes(before, after));
}

function write(path: string, bytes: Uint8Array | undefined, mode?: number): void {
  if (bytes) writeFileAtomic(path, bytes, mode);
  else fs.rmSync(linkTarget(path), { force: true });
}

/**
 * A kill may come between any two files, and must leave nothing that points at what is not there. Skills, plugins and
 * tare.yaml are what other files point at, so they are made first and removed last.
 */
export function inSafeOrder<Change extends FileChange>(changes: readonly Change[]): Change[] {
  function rank({ format, before, after }: FileChange): number {
    const mayBePointedAt = format === 'text' || format === 'yaml';
    if (!before) return mayBePointedAt ? -1 : 0;
    return !after && mayBePointedAt ? 1 : 0;
  }
  return changes.toSorted((a, b) => rank(a) - rank(b));
}

/** Makes all of the changes or none of them. */
export function writeChanges(changes: readonly (FileChange & { private?: boolean })[]): void {
  for (const { path, before } of changes) {
    if (!sameBytes(readBytes(path), before)) {
      throw new TareError('conflict', 'has changed since it was read. Nothing was written; try again.', { path });
    }
    refuseReadOnly(path);
  }
  const folders = changes.flatMap(({ path }) => missingFolders(path));
  const written: FileChange[] = [];
  try {
    for (const change of inSafeOrder(changes)) {
      write(change.path, change.after, change.private ? 0o600 : undefined);
      written.unshift(change);
    }
  } catch (error) {
    for (const { path, before } of written) write(path, before);
    removeEmptyFolders(folders);
    throw error;
  }
}

export function removeEmptyFolders(folders: readonly string[]): void {
  for (const folder of folders.toSorted((a, b) => b.length - a.length)) {
    const isFolder = fs.lstatSync(folder, { throwIfNoEntry: false })?.isDirectory();
    if (isFolder && fs.readdirSync(folder).length === 0) fs.rmdirSync(folder);
  }
}

/** The folders that writing a file would make, innermost first. */
export const missingFolders = (path: string): string[] =>
  foldersUpward(dirname(path)).filter((folder) => !fs.existsSync(folder));

/** The host as it would be read once these files are written. */
export function setupAfter(setup: HostSetup, files: readonly EditedFile[], model?: string): HostSetup {
  const planned = new Map(setup.site.planned);
  for (const file of files) planned.set(file.path, sourceOf(file, file.after).text);
  return discoverHost(setup.host, { ...setup.site, planned, readings: readingsOf(setup) }, model);
}

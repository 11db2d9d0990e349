import { existsSync, mkdirSync, readdirSync, renameSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import * as z from 'zod';
import { randomHex, sha256 } from '../../core/crypto.ts';
import { messageOf, TareError } from '../../core/errors.ts';
import { readTextFile, writeFileAtomic } from '../../core/files.ts';
import { isObject, type Json, stringifyJson } from '../../core/json.ts';
import { parseJsonFile } from '../../core/json-file.ts';
import { type Env, tareHome } from '../../core/locations.ts';
import { isRunning } from '../../core/processes.ts';
import { type EditedFile, inSafeOrder, missingFolders, readBytes, sameBytes, writeChanges } from './changes.ts';
import { addExclusion, exclusionOf } from './git-exclude.ts';

/** Version 2 adds `tuned` and files of prose, and version 3 each change's own `files`, and `exclusion`. */
const VERSION = 3;

const keys = z.array(z.string()).readonly();
const edit = z.union([
  z.object({ op: z.enum(['set', 'append', 'drop']), keys, value: z.custom<Json>((value) => value !== undefined) }),
  z.object({ op: z.literal('remove'), keys }),
]);

const fileEdits = z.object({
  path: z.string(),
  edits: z.array(edit).readonly(),
  replacements: z
    .array(z.object({ from: z.string(), to: z.string() }))
    .readonly()
    .optional(),
});

/** One change that tune made, with what it promised. */
const tunedChange = z.object({
  id: z.string(),
  message: z.string(),
  /** Tokens a turn. */
  saves: z.number(),
  /** `user` holds in every project. */
  scope: z.enum(['user', 'project']),
  /** US dollars a month. */
  dollars: z.number().optional(),
  /** Its own edits. Absent for the gateway, which has all that no other change made. */
  files: z.array(fileEdits).readonly().optional(),
});
export type TunedChange = z.output<typeof tunedChange>;

const backupSchema = z.object({
  version: z.literal([1, 2, VERSION]),
  /** When, as ISO 8601. */
  at: z.string(),
  host: z.string(),
  /** The folder that the command ran in. */
  dir: z.string(),
  /** The host's entries that start a gateway, by their names and scopes. */
  gateways: z.array(z.object({ name: z.string(), scope: z.string(), config: z.string() })).readonly(),
  /** Set by tune, and not by init. */
  tuned: z.array(tunedChange).readonly().optional(),
  files: z.array(
    fileEdits.extend({
      format: z.enum(['json', 'toml', 'yaml', 'text']),
      /** The bytes that it had, in base64; null for a new file. */
      before: z.base64().nullable(),
      /** SHA-256 of the bytes that were written. */
      after: z.string(),
      /** The folders made for it, innermost first. */
      folders: z.array(z.string()),
      /** What keeps it out of git. */
      exclusion: z.object({ path: z.string(), text: z.string() }).optional(),
    }),
  ),
});

/** What one init or tune did to one host, with all that it takes to undo it. `path` is the backup's own file. */
export type Backup = z.output<typeof backupSchema> & { path: string };

export type SavedFile = Backup['files'][number];

export const hashBytes = (bytes: Uint8Array | undefined): string => (bytes ? sha256(bytes) : '');

const folderOf = (env: Env) => join(tareHome(env), 'backups');

/** Reads a file of tare's own, whose newest version is `version`. */
export function readStored<Schema extends z.ZodType>(path: string, schema: Schema, version: number): z.output<Schema> {
  const value = parseJsonFile(readTextFile(path).text, path);
  if (isObject(value) && typeof value.version === 'number' && value.version > version) {
    throw new TareError('bad-input', 'was written by a newer tare. Update tare to use it.', { path });
  }
  const parsed = schema.safeParse(value);
  if (!parsed.success) throw new TareError('bad-input', 'is damaged. Move it away to go on without it.', { path });
  return parsed.data;
}

const readBackup = (path: string): Backup => ({ ...readStored(path, backupSchema, VERSION), path });

/** Newest first. */
export function readBackups(env: Env): Backup[] {
  const folder = folderOf(env);
  const names = existsSync(folder) ? readdirSync(folder).filter((name) => /^\d.*\.json$/.test(name)) : [];
  return names
    .sort((a, b) => Number.parseInt(b, 10) - Number.parseInt(a, 10))
    .map((name) => readBackup(join(folder, name)));
}

/** It holds whole files with their secrets, so only its owner can read it. */
export function saveBackup({ path, ...backup }: Backup): void {
  writeFileAtomic(path, `${stringifyJson({ ...backup, version: VERSION }, 2)}\n`, 0o600);
}

/** `NAME.PID.unfinished.json` */
const UNFINISHED = /(?:\.(\d+))?\.unfinished\.json$/;

/** Whether its run was killed, or failed, before all of its files were written. */
export const isUnfinished = ({ path }: Backup): boolean => UNFINISHED.test(path);

/** Whether it is unfinished, and no process is at work on it. */
export function isAbandoned({ path }: Backup): boolean {
  const [unfinished, pid] = UNFINISHED.exec(path) ?? [];
  return unfinished !== undefined && !(pid && isRunning(Number(pid)));
}

/** Gives its new path. */
export function markFinished(path: string): string {
  const finished = path.replace(UNFINISHED, '.json');
  renameSync(path, finished);
  return finished;
}

/** Saves a backup, then makes the changes. Gives the backup's path. */
export function writeWithBackup(
  about: Pick<Backup, 'host' | 'dir' | 'gateways' | 'tuned'>,
  changes: readonly EditedFile[],
  env: Env,
): string {
  const files = inSafeOrder(changes).map((change): SavedFile => {
    const { path, format, before, after, edits, replacements } = change;
    return {
      path,
      format,
      before: before ? Buffer.from(before).toString('base64') : null,
      after: hashBytes(after),
      edits,
      replacements,
      folders: missingFolders(path),
      exclusion: before ? undefined : exclusionOf(change),
    };
  });
  const tuned = about.tuned?.map((change) => tunedChange.parse(change));
  const folder = folderOf(env);
  mkdirSync(folder, { recursive: true, mode: 0o700 });
  // Numbered rather than dated: the order must hold whatever the clock does.
  const number = 1 + Math.max(0, ...readdirSync(folder).map((name) => Number.parseInt(name, 10) || 0));
  const path = join(folder, `${number}-${about.host}-${randomHex(4)}.${process.pid}.unfinished.json`);
  saveBackup({ version: VERSION, at: new Date().toISOString(), ...about, tuned, files, path });
  try {
    for (const { exclusion } of files) if (exclusion) addExclusion(exclusion);
    writeChanges(changes);
  } catch (error) {
    const isRefused = error instanceof TareError && error.code === 'conflict';
    if (!isRefused && changes.some((change) => !sameBytes(readBytes(change.path), change.before))) {
      const reason = `${messageOf(error)}. Some files were changed before that, and \`tare undo\` takes them back.`;
      throw new TareError('bad-input', reason, { cause: error });
    }
    rmSync(path);
    throw error;
  }
  return markFinished(path);
}

import { existsSync, mkdirSync, readdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import * as z from 'zod';
import { randomHex, sha256 } from '../../core/crypto.ts';
import { TareError } from '../../core/errors.ts';
import { readTextFile, writeFileAtomic } from '../../core/files.ts';
import { isObject, type Json, stringifyJson } from '../../core/json.ts';
import { parseJsonFile } from '../../core/json-file.ts';
import { type Env, tareHome } from '../../core/locations.ts';
import { type EditedFile, missingFolders, writeChanges } from './changes.ts';

/** Version 2 adds `tuned` and files of prose. A backup that needs neither stays at version 1. */
const VERSION = 2;

const keys = z.array(z.string()).readonly();
const edit = z.union([
  z.object({ op: z.enum(['set', 'append', 'drop']), keys, value: z.custom<Json>((value) => value !== undefined) }),
  z.object({ op: z.literal('remove'), keys }),
]);

/** One change that tune made, with what it promised. */
const tunedChange = z.object({
  id: z.string(),
  message: z.string(),
  /** Tokens a turn. */
  saves: z.number(),
  /** `user` holds in every project. */
  scope: z.enum(['user', 'project']),
});
export type TunedChange = z.output<typeof tunedChange>;

const backupSchema = z.object({
  version: z.literal([1, VERSION]),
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
    z.object({
      path: z.string(),
      format: z.enum(['json', 'toml', 'yaml', 'text']),
      /** The bytes that it had, in base64; null for a new file. */
      before: z.base64().nullable(),
      /** SHA-256 of the bytes that were written. */
      after: z.string(),
      edits: z.array(edit).readonly(),
      replacements: z
        .array(z.object({ from: z.string(), to: z.string() }))
        .readonly()
        .optional(),
      /** The folders made for it, innermost first. */
      folders: z.array(z.string()),
    }),
  ),
});

/** What one init or tune did to one host, with all that it takes to undo it. `path` is the backup's own file. */
export type Backup = z.output<typeof backupSchema> & { path: string };

export const hashBytes = (bytes: Uint8Array | undefined): string => (bytes ? sha256(bytes) : '');

const folderOf = (env: Env) => join(tareHome(env), 'backups');

function readBackup(path: string): Backup {
  const value = parseJsonFile(readTextFile(path).text, path);
  if (isObject(value) && typeof value.version === 'number' && value.version > VERSION) {
    throw new TareError('bad-input', 'was written by a newer tare. Update tare to use this backup.', { path });
  }
  const parsed = backupSchema.safeParse(value);
  if (!parsed.success) throw new TareError('bad-input', 'is damaged. Move it away to go on without it.', { path });
  return { ...parsed.data, path };
}

/** Newest first. */
export function readBackups(env: Env): Backup[] {
  const folder = folderOf(env);
  const names = existsSync(folder) ? readdirSync(folder).filter((name) => /^\d.*\.json$/.test(name)) : [];
  return names
    .sort((a, b) => Number.parseInt(b, 10) - Number.parseInt(a, 10))
    .map((name) => readBackup(join(folder, name)));
}

/** Saves a backup, then makes the changes. It holds whole files with their secrets, so only its owner can read it. */
export function writeWithBackup(
  about: Pick<Backup, 'host' | 'dir' | 'gateways' | 'tuned'>,
  changes: readonly EditedFile[],
  env: Env,
): string {
  const files = changes.map(({ path, format, before, after, edits, replacements }) => ({
    path,
    format,
    before: before ? Buffer.from(before).toString('base64') : null,
    after: hashBytes(after),
    edits,
    replacements,
    folders: missingFolders(path),
  }));
  const folder = folderOf(env);
  mkdirSync(folder, { recursive: true, mode: 0o700 });
  // Numbered rather than dated: the order must hold whatever the clock does.
  const number = 1 + Math.max(0, ...readdirSync(folder).map((name) => Number.parseInt(name, 10) || 0));
  const path = join(folder, `${number}-${about.host}-${randomHex(4)}.json`);
  const backup = {
    version: about.tuned || files.some(({ format }) => format === 'text') ? VERSION : 1,
    at: new Date().toISOString(),
    ...about,
    files,
  };
  writeFileAtomic(path, `${stringifyJson(backup, 2)}\n`, 0o600);
  try {
    writeChanges(changes);
  } catch (error) {
    rmSync(path);
    throw error;
  }
  return path;
}

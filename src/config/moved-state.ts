// State lies under a config's path. A config that is moved takes its store along, or `once` would let each call through again.
import { existsSync, mkdirSync, readFileSync, renameSync, statSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import * as z from 'zod';
import { sha256 } from '../core/crypto.ts';
import { writeFileAtomic } from '../core/files.ts';
import { tryParseJson } from '../core/json.ts';
import { type Env, stateFolder, tareHome } from '../core/locations.ts';
import type { Config } from './load.ts';

const lastSeen = z.object({ version: z.literal(1), path: z.string() });
/** The database goes last, so that nobody opens it without its journal. */
const STATE_FILES = ['calls.jsonl', 'state.db-wal', 'state.db-shm', 'state.db'];

/** What a move within one disk keeps: the file's own identity, and its folder's, which also outlasts an edit. */
function identitiesOf(configPath: string): string[] {
  const places = { [configPath]: '', [dirname(configPath)]: basename(configPath) };
  return Object.entries(places).flatMap(([path, name]) => {
    const stats = statSync(path, { bigint: true, throwIfNoEntry: false });
    // A deleted file's number is given out again, and only the time of birth tells the two apart.
    return stats?.birthtimeNs ? sha256(`${stats.ino} ${stats.birthtimeNs} ${name}`).slice(0, 16) : [];
  });
}

/** What a move to another disk keeps: the text, and the time of its last edit. */
function contentIdentity({ path, hash }: Pick<Config, 'path' | 'hash'>): string[] {
  const stats = statSync(path, { bigint: true, throwIfNoEntry: false });
  return stats ? [sha256(`${hash} ${stats.mtimeMs}`).slice(0, 16)] : [];
}

function moveState(from: string, to: string): void {
  if (existsSync(join(to, 'state.db'))) return;
  mkdirSync(to, { recursive: true, mode: 0o700 });
  for (const name of STATE_FILES) {
    try {
      renameSync(join(from, name), join(to, name));
    } catch (error) {
      // It never existed, or another process has just moved it.
      if (existsSync(join(from, name))) throw error;
    }
  }
}

/** Brings the state from where this config was last seen, and notes where it is now. */
export function followMove(config: Pick<Config, 'path' | 'hash'>, env: Env): void {
  const configPath = config.path;
  for (const identity of [...identitiesOf(configPath), ...contentIdentity(config)]) {
    const marker = join(tareHome(env), 'places', `${identity}.json`);
    const seen = existsSync(marker) ? lastSeen.safeParse(tryParseJson(readFileSync(marker, 'utf8'))).data : undefined;
    if (seen?.path === configPath) continue;
    if (seen) {
      // A config that was renamed to be a backup has a successor, whose state it is.
      const isStillThere = existsSync(seen.path) || identitiesOf(seen.path).includes(identity);
      if (!isStillThere) moveState(stateFolder(seen.path, env), stateFolder(configPath, env));
    }
    try {
      mkdirSync(dirname(marker), { recursive: true, mode: 0o700 });
      writeFileAtomic(marker, `${JSON.stringify({ version: 1, path: configPath })}\n`, 0o600);
    } catch {
      // Where nothing can be written, no key is claimed either, and the store says so.
    }
  }
}

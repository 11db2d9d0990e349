// What a person chose in the window of VS Code or of a fork of it. The editor keeps that in SQLite, in no documented form.
import { existsSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { asObject, type JsonObject, tryParseJson } from '../core/json.ts';
import { platformConfigFolder } from '../core/locations.ts';
import { readSqlite } from '../store/sqlite.ts';
import type { Site } from './setup.ts';

/** The values under the keys that are like `keyPattern`, of every profile and workspace. Throws for a damaged file. */
export async function editorState({ env, platform }: Site, editor: string, keyPattern: string): Promise<JsonObject[]> {
  const user = join(platformConfigFolder(env, platform), editor, 'User');
  const foldersIn = (name: string) =>
    existsSync(join(user, name)) ? readdirSync(join(user, name)).map((each) => join(user, name, each)) : [];
  const profiles = [user, ...foldersIn('profiles')].map((folder) => join(folder, 'globalStorage'));
  const files = [...profiles, ...foldersIn('workspaceStorage')].map((folder) => join(folder, 'state.vscdb'));
  const values: JsonObject[] = [];
  for (const file of files.filter((path) => existsSync(path))) {
    const database = await readSqlite(file);
    try {
      if ([...database.rows("SELECT 1 FROM sqlite_master WHERE name = 'ItemTable'")].length === 0) continue;
      const rows = database.rows('SELECT CAST(value AS TEXT) AS value FROM ItemTable WHERE key LIKE ?', keyPattern);
      for (const { value } of rows) values.push(asObject(tryParseJson(String(value))));
    } finally {
      database.close();
    }
  }
  return values;
}

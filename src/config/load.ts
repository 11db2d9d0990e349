import { realpathSync } from 'node:fs';
import { dirname, resolve } from 'node:path';
import { type Place, TareError } from '../core/errors.ts';
import { readTextFile } from '../core/files.ts';
import { hashJson } from '../core/json.ts';
import { LIMITS } from '../core/limits.ts';
import { nearestNames } from '../core/nearest.ts';
import { formatKeyPath, type KeyPath, keysAt, type Mistake, mistakesOf, wordIssue } from './issues.ts';
import { configJsonSchema, type Settings, type SettingsInput, settingsSchema } from './schema.ts';
import { parseYaml } from './yaml-source.ts';

/** A checked config. Its variables are still as written, and nothing has been started for it. */
export interface Config extends Settings {
  /** The file's real path, which its state is kept under. A config made in code has a name in its folder here. */
  path: string;
  /** What its paths are relative to. */
  dir: string;
  /** Changes whenever its text does. */
  hash: string;
  placeOf(keys: KeyPath): Place;
}

const MISTAKES_SHOWN = 10;

function unknownRoles({ callers, roles }: Settings): Mistake[] {
  return [...callers]
    .filter(([, { role }]) => role !== undefined && !roles.has(role))
    .map(([name]) => ({ path: ['callers', name, 'role'], message: 'names a role that is not under `roles`' }));
}

/** Keys of hosts' own configs, from which entries are pasted. */
const HOSTS_KEYS = new Map([
  ['mcpServers', 'servers'],
  ['mcp_servers', 'servers'],
  ['type', 'transport'],
  ['environment', 'env'],
  ['serverUrl', 'url'],
  ['httpUrl', 'url'],
]);

function explain({ path, message }: Mistake): string {
  if (message !== 'unknown key') return `${formatKeyPath(path) || 'the config'}: ${message}`;
  const key = String(path.at(-1));
  const allowed = keysAt(configJsonSchema(), path.slice(0, -1));
  const [nearest] = nearestNames(HOSTS_KEYS.get(key) ?? key, allowed);
  return `unknown key ${formatKeyPath(path)}. ${nearest ? `Did you mean ${nearest}?` : `Keys here: ${allowed.join(', ')}.`}`;
}

function check(value: unknown, placeOf: Config['placeOf']): Settings {
  // A config is checked once, so compiling the schema would not pay.
  const parsed = settingsSchema.safeParse(value, { jitless: true, error: wordIssue });
  const mistakes = parsed.success
    ? unknownRoles(parsed.data)
    : parsed.error.issues.flatMap((issue) => mistakesOf(issue));
  if (parsed.success && mistakes.length === 0) return parsed.data;
  const [first, ...others] = mistakes
    .slice(0, MISTAKES_SHOWN)
    .map((mistake) => new TareError('bad-config', explain(mistake), placeOf(mistake.path)))
    .sort((a, b) => (a.line ?? 0) - (b.line ?? 0));
  const place = { path: first?.path, line: first?.line };
  throw new TareError('bad-config', [first?.reason, ...others.map(({ message }) => message)].join('\n'), place);
}

/** Checks the text of a tare.yaml that lies, or would lie, at `path`. Throws `bad-config` with the line. */
export function parseConfig(text: string, path: string): Config {
  const { value, lineOf } = parseYaml(text, path);
  const placeOf = (keys: KeyPath) => ({ path, line: lineOf(keys) });
  const absolute = resolve(path);
  return { ...check(value, placeOf), path: absolute, dir: dirname(absolute), hash: hashJson(text), placeOf };
}

export function loadConfig(path: string): Config {
  return { ...parseConfig(readTextFile(path, LIMITS.configBytes).text, path), path: realpathSync(path) };
}

/** A config made in code. Its paths are relative to `dir`, and its state is kept apart for that folder. */
export function defineConfig(settings: SettingsInput = {}, dir = '.'): Config {
  const placeOf = () => ({});
  return {
    ...check(settings, placeOf),
    path: resolve(dir, '(code)'),
    dir: resolve(dir),
    hash: hashJson(settings),
    placeOf,
  };
}

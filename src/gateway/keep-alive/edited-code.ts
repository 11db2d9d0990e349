// A kept server outlives the command that started it, so an edit of its code must start it anew.
import { existsSync, readFileSync, statSync } from 'node:fs';
import { createRequire, isBuiltin } from 'node:module';
import { resolve } from 'node:path';
import type { Config } from '../../config/load.ts';
import { resolveLaunch } from '../../config/variables.ts';
import { builtEntry, type Env } from '../../core/locations.ts';

const SCRIPT = /\.(?:[cm]?[jt]s|py|rb|php|sh)$/;
const IMPORTED = /\b(?:from|import|require)[\s(]*["']([^"'\n]+)["']/g;
const INSTALLED = /[\\/]node_modules[\\/]/;

/** The files that a JavaScript or TypeScript file imports by a literal name, but for those of installed packages. */
function importsOf(path: string): string[] {
  if (!/\.[cm]?[jt]s$/.test(path) || INSTALLED.test(path) || !existsSync(path)) return [];
  const require = createRequire(path);
  const files = [...readFileSync(path, 'utf8').matchAll(IMPORTED)].flatMap(([, name = '']) => {
    try {
      return isBuiltin(name) ? [] : require.resolve(name);
    } catch {
      return [];
    }
  });
  return files.filter((file) => !INSTALLED.test(file));
}

/** The scripts on a server's command line, and all that they import. One that cannot be launched has none. */
function codeOf(config: Config, server: string, env: Env): string[] {
  try {
    const launch = resolveLaunch(config, server, env);
    if (launch.transport !== 'stdio') return [];
    const scripts = [launch.command, ...launch.args].filter((word) => SCRIPT.test(word));
    const files = new Set(scripts.map((script) => resolve(launch.cwd ?? config.dir, script)));
    files.delete(builtEntry('module-server'));
    for (const file of files) for (const imported of importsOf(file)) files.add(imported);
    return [...files];
  } catch {
    return [];
  }
}

const stampOf = (files: readonly string[]) => files.map((file) => existsSync(file) && statSync(file).mtimeMs).join();

/** Gives the function that names the servers whose code was edited since it was last asked. */
export function trackCode(env: Env): (config: Config) => string[] {
  const seen = new Map<string, { configHash: string; files: string[]; stamp: string }>();
  return function editedServers(config) {
    const edited: string[] = [];
    for (const server of config.servers.keys()) {
      const last = seen.get(server);
      const isEdited = last !== undefined && last.stamp !== stampOf(last.files);
      if (isEdited) edited.push(server);
      if (!isEdited && last?.configHash === config.hash) continue;
      const files = codeOf(config, server, env);
      seen.set(server, { configHash: config.hash, files, stamp: stampOf(files) });
    }
    return edited;
  };
}

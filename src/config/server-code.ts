// The files that make up a local program, so that an edit of any of them is noticed.
import { readFileSync } from 'node:fs';
import { createRequire, isBuiltin } from 'node:module';
import { dirname, join, resolve } from 'node:path';
import { isFile } from '../core/files.ts';
import { builtEntry, type Env } from '../core/locations.ts';
import type { Config } from './load.ts';
import { resolveLaunch } from './variables.ts';

const SCRIPT = /\.(?:[cm]?[jt]s|py|rb|php|sh)$/;
const INSTALLED = /[\\/]node_modules[\\/]/;

function javaScriptImports(path: string): string[] {
  const require = createRequire(path);
  const imports = readFileSync(path, 'utf8').matchAll(/\b(?:from|import|require)[\s(]*["']([^"'\n]+)["']/g);
  return [...imports].flatMap(([, name = '']) => {
    try {
      return isBuiltin(name) ? [] : require.resolve(name);
    } catch {
      return [];
    }
  });
}

/** `from a import b` may name a/b.py as well as a.py. Each is looked for beside the file, and beside the main script. */
function pythonImports(path: string, mainFolder: string): string[] {
  const imports = readFileSync(path, 'utf8').matchAll(/^[ \t]*(?:from ([\w.]+) )?import ([\w., ]*)/gm);
  const modules = [...imports].flatMap(([, from = '', names = '']) => [
    from,
    ...names.split(/[ ,]+/).map((name) => `${from}.${name}`),
  ]);
  return modules
    .flatMap((module) => [dirname(path), mainFolder].map((folder) => join(folder, ...module.split('.'))))
    .flatMap((stem) => [`${stem}.py`, join(stem, '__init__.py')])
    .filter(isFile);
}

function importsOf(path: string, mainFolder: string): string[] {
  if (INSTALLED.test(path) || !isFile(path)) return [];
  if (path.endsWith('.py')) return pythonImports(path, mainFolder);
  return /\.[cm]?[jt]s$/.test(path) ? javaScriptImports(path).filter((file) => !INSTALLED.test(file)) : [];
}

/** A script, and all that it imports by a literal name in JavaScript or Python, but for installed packages. */
export function withImports(script: string): string[] {
  const files = new Set([script]);
  for (const file of files) for (const imported of importsOf(file, dirname(script))) files.add(imported);
  return [...files];
}

/** A server's module or the scripts on its command line, with their imports. One that cannot be launched has none. */
export function codeOfServer(config: Config, server: string, env: Env): string[] {
  try {
    const launch = resolveLaunch(config, server, env);
    if (launch.transport !== 'stdio') return [];
    const scripts = [launch.command, ...launch.args].filter(
      (word) => SCRIPT.test(word) && word !== builtEntry('module-server'),
    );
    return scripts.flatMap((script) => withImports(resolve(launch.cwd ?? config.dir, script)));
  } catch {
    return [];
  }
}

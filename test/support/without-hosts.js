// tare asks a host that it finds on the PATH, and no test may find one by accident.
// `node without-hosts.js SCRIPT ARGS...` runs a script with such a PATH.
import { spawnSync } from 'node:child_process';
import * as fs from 'node:fs';
import { tmpdir } from 'node:os';
import { delimiter, join, resolve } from 'node:path';
import { fileURLToPath } from 'node:url';

const HOST_PROGRAM = /^(?:claude|codex|opencode\d?|gemini|copilot|pi|dsh)(?:\.\w+)?$/;
const pathFolders = (process.env.PATH ?? '')
  .split(delimiter)
  .filter((folder) => fs.statSync(folder, { throwIfNoEntry: false })?.isDirectory())
  .map((folder) => ({ folder, names: fs.readdirSync(folder) }));

/** A folder of the PATH that holds a host gives way to one under `root`, with links to its other programs. */
export function pathWithoutHosts(root) {
  const folders = pathFolders.map(({ folder, names }, index) => {
    if (!names.some((name) => HOST_PROGRAM.test(name))) return folder;
    const links = join(root, `path-${index}`);
    fs.mkdirSync(links);
    for (const name of names) if (!HOST_PROGRAM.test(name)) fs.symlinkSync(resolve(folder, name), join(links, name));
    return links;
  });
  return folders.join(delimiter);
}

if (process.argv[1] === fileURLToPath(import.meta.url)) {
  const root = fs.mkdtempSync(join(tmpdir(), 'tare-path-'));
  const env = { ...process.env, PATH: pathWithoutHosts(root) };
  process.exitCode = spawnSync(process.execPath, process.argv.slice(2), { env, stdio: 'inherit' }).status ?? 1;
  fs.rmSync(root, { recursive: true });
}

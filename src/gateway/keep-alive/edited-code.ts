// A kept server outlives the command that started it, so an edit of its code must start it anew.
import { existsSync, statSync } from 'node:fs';
import type { Config } from '../../config/load.ts';
import { codeOfServer } from '../../config/server-code.ts';
import type { Env } from '../../core/locations.ts';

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
      const files = codeOfServer(config, server, env);
      seen.set(server, { configHash: config.hash, files, stamp: stampOf(files) });
    }
    return edited;
  };
}

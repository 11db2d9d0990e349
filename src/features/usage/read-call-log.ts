import { existsSync } from 'node:fs';
import type { Config } from '../../config/load.ts';
import { logFile, storeLocation } from '../../config/state.ts';
import type { Env } from '../../core/locations.ts';
import { rotatedLogs } from '../../runtime/log/file-log.ts';
import { openStore } from '../../store/open.ts';

/** A trusted config's call log: its files, oldest first, or its lines from `since` on where the shared store holds it. */
export function readCallLog(
  config: Config,
  env: Env,
  since?: number,
): { files: string[] } | { lines: AsyncIterable<string> } {
  const file = logFile(config, env);
  if (file !== undefined) return { files: [...rotatedLogs(file), file].filter((path) => existsSync(path)) };
  async function* lines() {
    const store = openStore(storeLocation(config, env));
    try {
      yield* store.readLog(since);
    } finally {
      await store.close();
    }
  }
  return { lines: lines() };
}

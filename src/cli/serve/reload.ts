import { unwatchFile, watchFile } from 'node:fs';
import { resolve } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { type Config, loadConfig } from '../../config/load.ts';
import { messageOf } from '../../core/errors.ts';
import { hasConsent, localCaller, untrusted } from '../config-access.ts';
import type { CallerFlags, ConfigFlags } from '../flags.ts';
import { warn } from '../output.ts';

/** Polling follows a file through an editor's rename and a swapped link, which change events do not. */
const POLL_MS = 250;
/** Lets an editor finish writing. */
const SETTLE_MS = 100;

type Flags = ConfigFlags & CallerFlags & { watch?: boolean };

/** Puts the config in force again on SIGHUP and, under --watch, on each edit. Gives the function that stops it. */
export function reloadOnRequest(first: Config, flags: Flags, reload: (config: Config) => Promise<void>) {
  const path = resolve(flags.config ?? first.path);
  let reloading = Promise.resolve();
  let stopped = false;

  async function tryReload(): Promise<void> {
    await sleep(SETTLE_MS);
    if (stopped) return;
    try {
      // State is kept under the path, so it stays the same when a link comes to point elsewhere.
      const config = { ...loadConfig(path), path: first.path };
      if (!hasConsent(config, flags)) throw untrusted(config);
      localCaller(config, flags);
      await reload(config);
      warn(`reloaded ${path}`);
    } catch (error) {
      warn(`kept the last good config: ${messageOf(error)}`);
    }
  }

  const request = () => {
    reloading = reloading.then(tryReload);
  };
  process.on('SIGHUP', request);
  if (flags.watch) watchFile(path, { interval: POLL_MS, persistent: false }, request);

  return (): Promise<void> => {
    stopped = true;
    unwatchFile(path, request);
    return reloading;
  };
}

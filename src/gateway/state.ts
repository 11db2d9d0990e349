import type { Config } from '../config/load.ts';
import { logFile, storeLocation } from '../config/state.ts';
import type { Env } from '../core/locations.ts';
import { type Journal, openJournal } from '../runtime/log/journal.ts';
import { openStore } from '../store/open.ts';
import type { Store } from '../store/store.ts';

export interface State {
  store: Store;
  journal: Journal;
  close(): Promise<void>;
}

/** The store and the call log of a trusted config. Neither is touched until it is used. */
export async function openState(config: Config, env: Env, warn: (message: string) => void): Promise<State> {
  const store = openStore(storeLocation(config, env));
  const journal = await openJournal({ store, file: logFile(config, env), warn });
  return { store, journal, close: () => journal.close().finally(store.close) };
}

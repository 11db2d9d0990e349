import { join } from 'node:path';
import type { Config } from '../config/load.ts';
import { TareError } from '../core/errors.ts';
import { type Env, stateFolder } from '../core/locations.ts';
import type { ServerPool } from '../mcp/upstream/contract.ts';
import { openServers } from '../mcp/upstream/pool/pool.ts';
import type { Gateway } from '../runtime/contract.ts';
import { createGateway } from '../runtime/gateway.ts';
import { openTokenCounter } from '../tokens/budget/budget-counter.ts';
import { openState } from './state.ts';

const FIRST_TIDY_MS = 1500;
const TIDY_MS = 60_000;

export interface OpenGatewayOptions {
  /** It must be trusted: its servers are started and its variables filled in. */
  config: Config;
  env: Env;
  /** Lists every server anew instead of trusting the cache. */
  refresh?: boolean;
  /** It stays up, so a server that was late to start the last time may join later instead of being waited for. */
  lasting?: boolean;
  /** Takes one line for a person, with secrets masked. */
  warn?(message: string): void;
}

export interface OpenGateway extends Gateway {
  readonly servers: ServerPool;
  /** Ends the servers, logs the calls that this cuts short, and closes the store. */
  close(): Promise<void>;
}

/** A config's servers behind the call pipeline. */
export async function openGateway(options: OpenGatewayOptions): Promise<OpenGateway> {
  const { config, env, refresh, lasting, warn = () => {} } = options;
  const { store, journal, close: closeState } = await openState(config, env, warn);
  const tokenCounter = openTokenCounter(join(stateFolder(config.path, env), 'counts.json'));
  const servers = openServers({ config, env, refresh, lasting, warn });
  const gateway = await createGateway({ config, env, source: servers, store, journal, tokenCounter, warn }).catch(
    async (error) => {
      await servers.close();
      throw error;
    },
  );

  let tidying: Promise<void> | undefined;
  const tidy = () => {
    tidying = journal.tidy(gateway.config.retention.log);
  };
  const timers = [setTimeout(tidy, FIRST_TIDY_MS).unref(), setInterval(tidy, TIDY_MS).unref()];
  const { reload, close } = gateway;
  let closing: Promise<void> | undefined;

  async function closeAll(): Promise<void> {
    for (const timer of timers) clearTimeout(timer);
    await servers.close();
    await close();
    // A command that is soon done must also log what a killed process left.
    await (tidying ?? journal.tidy(gateway.config.retention.log));
    await closeState();
  }

  return Object.assign(gateway, {
    servers,
    async reload(edited: Config) {
      const moved = (['store', 'log'] as const).find((key) => edited[key] !== config[key]);
      if (moved) throw new TareError('bad-config', `a change of \`${moved}\` needs a restart`, edited.placeOf([moved]));
      await reload(edited);
    },
    close() {
      closing ??= closeAll();
      return closing;
    },
  });
}

import { realpathSync } from 'node:fs';
import type { Config } from '../config/load.ts';
import type { Env } from '../core/locations.ts';
import { type ConsentOptions, withheldServers } from './consent.ts';

const HELD = /(?<=\$\{)TARE_(?!CWD\b)\w+/g;

/**
 * An environment with the values that init left on the hosts' entries for a trusted config, so that its servers start
 * from a shell as they do from the host. A project's entry is read only with consent.
 */
export async function withHeldVariables(
  config: Config,
  env: Env,
  { dir = '.', ...consent }: ConsentOptions & { dir?: string },
): Promise<Env> {
  const unset = (JSON.stringify([...config.servers.values()]).match(HELD) ?? []).filter(
    (name) => env[name] === undefined,
  );
  if (unset.length === 0) return env;
  const [{ discoverHost, HOSTS }, { launchOf }, { gatewaysOf }] = await Promise.all([
    import('../hosts/registry.ts'),
    import('../hosts/launch.ts'),
    import('../hosts/slots.ts'),
  ]);
  const held = new Map<string, string>();
  for (const folder of new Set([realpathSync(dir), config.dir])) {
    for (const { id } of HOSTS) {
      if (unset.every((name) => held.has(name))) break;
      const setup = discoverHost(id, { dir: folder, env, platform: process.platform });
      const servers = gatewaysOf(setup, config.path);
      const { withheld } = await withheldServers({ ...setup, servers }, consent);
      for (const server of servers.filter((each) => !withheld.has(each))) {
        const { launch } = launchOf(setup, server);
        for (const [name, value] of Object.entries(launch.transport === 'stdio' ? launch.env : {})) {
          if (unset.includes(name) && !held.has(name)) held.set(name, value);
        }
      }
    }
  }
  return { ...env, ...Object.fromEntries(held) };
}

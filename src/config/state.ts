import { existsSync, realpathSync } from 'node:fs';
import { dirname, join, relative } from 'node:path';
import { checkoutsOf } from '../core/checkouts.ts';
import { TareError } from '../core/errors.ts';
import { type Env, stateFolder } from '../core/locations.ts';
import type { Config } from './load.ts';
import { followMove } from './moved-state.ts';
import { expandVariables, resolveConfigPath } from './variables.ts';

/** Each run of a trial has state of its own, so that it meets no `once` key, flow or learned word of another. */
const folderOf = ({ path }: Config, env: Env): string =>
  stateFolder(path, env.TARE_RUN_STATE ? { TARE_HOME: env.TARE_RUN_STATE } : env);

/** The path of a worktree's config in the main checkout. Any other config's own path. */
function inMainCheckout(path: string): string {
  const { root, main } = checkoutsOf(dirname(path)) ?? {};
  return root && main && existsSync(join(main, '.git')) ? join(realpathSync(main), relative(root, path)) : path;
}

function storeFile(config: Config, env: Env): string {
  const fileOf = (path: string) => join(stateFolder(path, env), 'state.db');
  const hasKeys = [...config.tools.values()].some(({ once }) => once !== undefined);
  if (hasKeys || config.flows.size > 0) followMove(config, env);
  // Hosts make worktrees unasked, and a call made once must not run again in each. One that has a store keeps it.
  const path = hasKeys && !existsSync(fileOf(config.path)) ? inMainCheckout(config.path) : config.path;
  if (path !== config.path) followMove({ path, hash: config.hash }, env);
  return fileOf(path);
}

/** Where a trusted config keeps its runs, claims, approvals and results. */
export function storeLocation(config: Config, env: Env): { file: string } | { url: string } {
  if (env.TARE_RUN_STATE) return { file: join(folderOf(config, env), 'state.db') };
  if (config.store === undefined) return { file: storeFile(config, env) };
  const place = () => config.placeOf(['store']);
  const url = expandVariables(config.store, env, place);
  if (!/^postgres(ql)?:\/\//i.test(url))
    throw new TareError('bad-config', 'store: expected a postgres:// URL', place());
  return { url };
}

/** The file of a trusted config's call log, or undefined where the shared store holds it. */
export function logFile(config: Config, env: Env): string | undefined {
  if (config.log !== undefined) return resolveConfigPath(config, config.log, env, () => config.placeOf(['log']));
  return config.store === undefined || env.TARE_RUN_STATE ? join(folderOf(config, env), 'calls.jsonl') : undefined;
}

import { join } from 'node:path';
import { TareError } from '../core/errors.ts';
import { type Env, stateFolder } from '../core/locations.ts';
import type { Config } from './load.ts';
import { followMove } from './moved-state.ts';
import { expandVariables, resolveConfigPath } from './variables.ts';

/** Where a trusted config keeps its runs, claims, approvals and results. */
export function storeLocation(config: Config, env: Env): { file: string } | { url: string } {
  if (config.store === undefined) {
    const hasKeys = [...config.tools.values()].some(({ once }) => once !== undefined);
    if (hasKeys || config.flows.size > 0) followMove(config, env);
    return { file: join(stateFolder(config.path, env), 'state.db') };
  }
  const place = () => config.placeOf(['store']);
  const url = expandVariables(config.store, env, place);
  if (!/^postgres(ql)?:\/\//i.test(url))
    throw new TareError('bad-config', 'store: expected a postgres:// URL', place());
  return { url };
}

/** The file of a trusted config's call log, or undefined where the shared store holds it. */
export function logFile(config: Config, env: Env): string | undefined {
  if (config.log !== undefined) return resolveConfigPath(config, config.log, env, () => config.placeOf(['log']));
  return config.store === undefined ? join(stateFolder(config.path, env), 'calls.jsonl') : undefined;
}

import { existsSync } from 'node:fs';
import type { Config } from '../config/load.ts';
import { expandVariables, resolveConfigPath } from '../config/variables.ts';
import type { Env } from '../core/locations.ts';
import type { ModelSource } from './embedder.ts';

/** docs/tools.md has the measurements behind this choice. */
const DEFAULT_MODEL = 'Xenova/all-MiniLM-L6-v2';
const HUB_ID = /^(\w[\w.-]*\/\w[\w.-]*)(?:@([\w-][\w.-]*))?$/;

/** Where the model of a trusted config is. */
export function modelSourceOf(config: Config, env: Env): ModelSource | undefined {
  const { embeddings: given } = config;
  if (given === undefined) return undefined;
  if (given === 'default') return { hub: DEFAULT_MODEL };
  if (typeof given === 'string') {
    const folder = resolveConfigPath(config, given, env);
    const [, hub, revision] = HUB_ID.exec(given) ?? [];
    return hub && !existsSync(folder) ? { hub, revision } : { folder };
  }
  const fill = (text: string) => expandVariables(text, env, () => config.placeOf(['embeddings']));
  const headers = Object.fromEntries(Object.entries(given.headers ?? {}).map(([name, text]) => [name, fill(text)]));
  return { url: fill(given.url), model: given.model, headers };
}

import { TareError } from '../core/errors.ts';
import { matchesGlob } from '../core/globs.ts';
import type { ToolId } from '../core/tools.ts';
import type { Config } from './load.ts';
import type { Role } from './sections/roles.ts';
import type { ToolSettings } from './sections/tools.ts';

/** An id beats any glob; among globs, the one that spells more of the id wins. */
const exactness = (pattern: string) =>
  pattern.includes('*') ? pattern.replaceAll('*', '').length : Number.MAX_SAFE_INTEGER;

/** The entries under `tools` that match an id, least exact first. */
export const toolEntries = (config: Config, id: ToolId): [key: string, settings: ToolSettings][] =>
  [...config.tools].filter(([key]) => matchesGlob(key, id)).sort(([a], [b]) => exactness(a) - exactness(b));

export type ToolFields = Omit<ToolSettings, 'require' | 'once' | 'ask' | 'before' | 'after'>;

/** A tool's fields, where the more exact key wins. Rules and commands add up instead: see `toolEntries`. */
export const toolFields = (config: Config, id: ToolId): ToolFields =>
  Object.assign({}, ...toolEntries(config, id).map(([, settings]) => settings));

/** Throws `usage` for a name that the config does not have. */
export function roleNamed(config: Config, name: string): Role {
  const role = config.roles.get(name);
  if (role) return role;
  const known = [...config.roles.keys()].join(', ');
  throw new TareError(
    'usage',
    `there is no role "${name}". ${known ? `Roles: ${known}.` : 'The config has no roles.'}`,
  );
}

export type ListingSettings = Pick<Config, 'expose' | 'budget' | 'preselect' | 'resultBudget' | 'code' | 'refs'>;

/** Whether `run_code` is listed under these settings. */
export const runsPrograms = ({ code, expose }: ListingSettings): boolean => code || expose === 'code';

/** The top-level settings, with a role's own over them. */
export function listingSettings(config: Config, roleName: string | undefined): ListingSettings {
  const role = roleName === undefined ? undefined : config.roles.get(roleName);
  return {
    expose: role?.expose ?? config.expose,
    budget: role?.budget ?? config.budget,
    preselect: role?.preselect ?? config.preselect,
    resultBudget: role?.resultBudget ?? config.resultBudget,
    code: role?.code ?? config.code,
    refs: role?.refs ?? config.refs,
  };
}

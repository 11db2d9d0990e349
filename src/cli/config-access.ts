import { findConfig } from '../config/access/find.ts';
import { isTrusted, rememberTrust } from '../config/access/trust.ts';
import { type Config, loadConfig } from '../config/load.ts';
import { roleNamed } from '../config/lookup.ts';
import { secretsOf } from '../config/variables.ts';
import { TareError } from '../core/errors.ts';
import { maskForConsent } from '../core/secrets.ts';
import type { Caller } from '../core/tools.ts';
import { printable } from '../render/terminal.ts';
import type { CallerFlags, ConfigFlags } from './flags.ts';
import { show } from './output.ts';
import { atTerminal, confirm } from './prompt.ts';

/** The named config, else the nearest one. It may be read freely; start nothing for it before `consentTo`. */
export function optionalConfig(flags: ConfigFlags, folder = '.'): Config | undefined {
  const path = flags.config ?? findConfig(folder);
  return path === undefined ? undefined : loadConfig(path);
}

const subjectOf = ({ path, hash }: Config) => ({ path, content: hash });

export const hasConsent = (config: Config, flags: ConfigFlags): boolean =>
  flags.config !== undefined || Boolean(flags.trust) || isTrusted(subjectOf(config), process.env);

export function whatItRuns(config: Config): string[] {
  const servers = [...config.servers].map(
    ([name, { url, module, command, args = [] }]) => `${name}: ${url ?? module ?? [command, ...args].join(' ')}`,
  );
  const commands = [...config.tools].flatMap(([key, { before, after }]) =>
    [before, after].flatMap((command) => (command ? `${key}: ${command.join(' ')}` : [])),
  );
  const { embeddings } = config;
  const model =
    embeddings === undefined ? [] : [`embeddings: ${typeof embeddings === 'string' ? embeddings : embeddings.url}`];
  return [...servers, ...commands, ...model].map(
    (line) => `  ${printable(maskForConsent(line, secretsOf(config, {})))}`,
  );
}

/** Whether a config may start programs and expand variables. At a terminal it asks, and remembers a yes. */
export async function consentTo(config: Config, flags: ConfigFlags): Promise<boolean> {
  if (hasConsent(config, flags)) return true;
  if (!atTerminal()) return false;
  show([`${printable(config.path)} may run these, and hand them your variables:`, ...whatItRuns(config)]);
  if (!(await confirm('Trust this file until it changes?'))) return false;
  rememberTrust(subjectOf(config), process.env);
  return true;
}

export const untrusted = ({ path }: Config): TareError =>
  new TareError(
    'untrusted',
    'is not trusted yet. Read it, then run `tare trust` in its folder. For one command, pass --trust, set TARE_TRUST=1, or name it with --config.',
    { path },
  );

/** For commands that cannot work without a trusted config. */
export async function trustedConfig(flags: ConfigFlags): Promise<Config> {
  const config = optionalConfig(flags);
  if (!config) {
    throw new TareError(
      'usage',
      'found no tare.yaml here or above. `tare init` writes one, and --config FILE names one.',
    );
  }
  if (!(await consentTo(config, flags))) throw untrusted(config);
  return config;
}

/** The caller on stdio and in a shell. All of them are one, so that a run, handle or approval carries over. */
export function localCaller(config: Config, { role, scopes }: CallerFlags = {}): Caller {
  if (role !== undefined) roleNamed(config, role);
  return { id: 'local', role, scopes: scopes ? new Set(scopes) : 'all' };
}

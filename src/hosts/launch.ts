import { existsSync } from 'node:fs';
import { dirname } from 'node:path';
import { parseEnv } from 'node:util';
import { readTextFile } from '../core/files.ts';
import type { Env } from '../core/locations.ts';
import { isSecretName, MASK, maskForConsent, secretsInWords, shownSecrets } from '../core/secrets.ts';
import type { ServerLaunch } from '../core/source.ts';
import { resolveFrom } from './reading/places.ts';
import { asWritten } from './reading/templates.ts';
import { hostNamed } from './registry.ts';
import type { HostServer, HostSetup, Placeholder, ServerSpec, Template } from './setup.ts';

export interface FilledLaunch {
  launch: ServerLaunch;
  /** What no message may show, longest first. */
  secrets: string[];
  /** The placeholders that had no value, as written. */
  unfilled: string[];
}

const mapValues = <From, To>(table: Readonly<Record<string, From>>, change: (value: From) => To) =>
  Object.fromEntries(Object.entries(table).map(([name, value]) => [name, change(value)]));

export const setVariables = (env: Env, keep: (name: string) => boolean = () => true): Record<string, string> =>
  Object.fromEntries(
    Object.entries(env).flatMap(([name, value]) => (value !== undefined && keep(name) ? [[name, value]] : [])),
  );

/** Some services put a user's key into the path of their address. */
const keysInAddresses = (words: readonly string[]): string[] =>
  words
    .flatMap((word) => /^https?:\/\/[^/]+([^?#]*)/.exec(word)?.[1]?.split('/') ?? [])
    .filter((step) => /^[\w=%-]{24,}$/.test(step) && /\d/.test(step));

/** The values that an entry itself spells out and that may be secrets. A path is none. */
export function literalSecrets(spec: ServerSpec): string[] {
  const values = Object.values(spec.transport === 'stdio' ? spec.env : spec.headers).map(asWritten);
  const words = (spec.transport === 'stdio' ? [spec.command, ...spec.args] : [spec.url]).map(asWritten);
  return [...values, ...secretsInWords([...values, ...words]), ...keysInAddresses(words)]
    .map((value) => value.replace(/^(?:Bearer|Basic) /, ''))
    .filter((value) => !existsSync(value));
}

/** An entry as written, for a person to judge: all that it would run or hand over, with secrets masked. */
export function describeSpec(spec: ServerSpec): string {
  const table = Object.entries(spec.transport === 'stdio' ? spec.env : spec.headers).map(([name, value]) => {
    const shown = isSecretName(name) ? value.map((piece) => (typeof piece === 'string' ? MASK : piece)) : value;
    return `${name}=${asWritten(shown)}`;
  });
  const words = (spec.transport === 'stdio' ? [spec.command, ...spec.args] : [spec.url]).map(asWritten);
  const secrets = [...shownSecrets([...table, ...words]), ...keysInAddresses(words)];
  if (spec.transport !== 'stdio') return maskForConsent([...words, ...table].join(' '), secrets);
  const folders = [spec.cwd && `(in ${asWritten(spec.cwd)})`, spec.envFile && `(with ${asWritten(spec.envFile)})`];
  return maskForConsent([...table, ...words, ...folders].filter(Boolean).join(' '), secrets);
}

/** Fills in a server's entry as its host would. Call it only with consent. Throws `bad-input` for a missing file. */
export function launchOf({ host: id, site }: HostSetup, { spec, path, variables }: HostServer): FilledLaunch {
  const host = hostNamed(id);
  const env = { ...site.env, ...variables };
  const filled: string[] = [];
  const unfilled = new Set<string>();

  function valueFor({ kind, name, fallback, written }: Placeholder): string {
    if (kind === 'folder') return name;
    const fromFile = () => readTextFile(resolveFrom(site, dirname(path), name)).text.trim();
    const value = kind === 'file' ? fromFile() : kind === 'variable' ? env[name] : undefined;
    if (value) filled.push(value);
    else if (fallback !== undefined) return fallback;
    else if (value === undefined) unfilled.add(written);
    return value ?? (host.unsetVariable === 'literal' ? written : '');
  }
  const fill = (template: Template) =>
    template.map((piece) => (typeof piece === 'string' ? piece : valueFor(piece))).join('');

  function fillSpec(): ServerLaunch {
    if (spec.transport !== 'stdio') {
      const headers = Object.entries(mapValues(spec.headers, fill)).filter(([, value]) => value !== '');
      return { transport: spec.transport, url: fill(spec.url), headers: Object.fromEntries(headers) };
    }
    const envFile = spec.envFile && readTextFile(resolveFrom(site, site.dir, fill(spec.envFile))).text;
    const fromEnvFile = setVariables({ ...parseEnv(envFile ?? '') });
    filled.push(...Object.values(fromEnvFile));
    const passed = setVariables(
      host.passesEnvironment === 'none' ? {} : site.env,
      (name) => host.passesEnvironment === 'all' || !isSecretName(name),
    );
    return {
      transport: 'stdio',
      command: fill(spec.command),
      args: spec.args.map(fill),
      env: { ...passed, ...fromEnvFile, ...mapValues(spec.env, fill) },
      cwd: resolveFrom(site, site.dir, fill(spec.cwd ?? [])),
    };
  }

  const launch = fillSpec();
  const hidden = [...filled, ...Object.values(setVariables(env, isSecretName))].filter((value) => !existsSync(value));
  const secrets = [...new Set([...literalSecrets(spec), ...hidden])].sort((a, b) => b.length - a.length);
  return { launch, secrets, unfilled: [...unfilled] };
}

import { type Place, TareError } from '../core/errors.ts';
import { builtEntry, type Env, resolveWithHome } from '../core/locations.ts';
import { isSecretName, shownSecrets } from '../core/secrets.ts';
import type { ServerLaunch } from '../core/source.ts';
import type { Config } from './load.ts';

const VARIABLE = /\$(\$)?\{([A-Za-z_]\w*)(?::-([^}]*))?\}/g;

/** Fills in `${NAME}` and `${NAME:-default}`; `$${NAME}` stays as `${NAME}`. An unset variable with no default throws. */
export function expandVariables(text: string, env: Env, place: () => Place = () => ({})): string {
  return text.replace(VARIABLE, (whole, escaped: string | undefined, name: string, fallback: string | undefined) => {
    if (escaped) return whole.slice(1);
    const value = fallback === undefined ? env[name] : env[name] || fallback;
    if (value === undefined) throw new TareError('bad-config', `the variable ${name} is not set`, place());
    return value;
  });
}

/** A path from the config, made absolute. */
export function resolveConfigPath(config: Config, path: string, env: Env, place?: () => Place): string {
  return resolveWithHome(config.dir, expandVariables(path, env, place), env);
}

/** Variables named `TARE_*` may hold the secrets of other servers, and a shell's own would be wrong in another folder. */
const inheritable = (env: Env): Record<string, string> =>
  Object.fromEntries(
    Object.entries(env).flatMap(([name, value]) =>
      value === undefined || /^(?:TARE_|(?:OLD)?PWD$)/i.test(name) ? [] : [[name, value]],
    ),
  );

/** How to reach one server of a trusted config. `${TARE_CWD}` is the folder that tare was started in. */
export function resolveLaunch(config: Config, server: string, ownEnv: Env): ServerLaunch {
  const env = { ...ownEnv, TARE_CWD: ownEnv.TARE_CWD || process.cwd() };
  const entry = config.servers.get(server);
  if (!entry) throw new TareError('usage', `no server is named ${server}`, { path: config.path });
  const place = (...keys: PropertyKey[]) => config.placeOf(['servers', server, ...keys]);
  const expand = (text: string, ...keys: PropertyKey[]) => expandVariables(text, env, () => place(...keys));
  const expandTable = (key: 'env' | 'headers') =>
    Object.fromEntries(Object.entries(entry[key] ?? {}).map(([name, text]) => [name, expand(text, key, name)]));
  if (entry.url === undefined) {
    const module = entry.module && resolveConfigPath(config, entry.module, env, () => place('module'));
    return {
      transport: 'stdio',
      command: module ? process.execPath : expand(entry.command ?? '', 'command'),
      args: module
        ? [builtEntry('module-server'), server, module]
        : (entry.args ?? []).map((text, i) => expand(text, 'args', i)),
      env: { ...(entry.inheritEnv && inheritable(env)), ...expandTable('env') },
      cwd: resolveConfigPath(config, entry.cwd ?? '.', env, () => place('cwd')),
      ...(module && { hasOwnPipes: true }),
    };
  }
  const { oauth } = entry;
  return {
    transport: entry.transport === 'sse' ? 'sse' : 'http',
    url: expand(entry.url, 'url'),
    headers: expandTable('headers'),
    oauth: oauth && {
      scopes: oauth.scopes,
      clientMetadataUrl: oauth.clientMetadataUrl,
      clientId: oauth.clientId && expand(oauth.clientId, 'oauth', 'clientId'),
      clientSecret: oauth.clientSecret && expand(oauth.clientSecret, 'oauth', 'clientSecret'),
    },
  };
}

/** `tare init` leaves a server's literal secrets with the host, under such names. */
const KEPT_FOR_A_SERVER = /^TARE_(?!(?:CWD|HOME)$)/;

/** The values that a trusted config treats as secrets, longest first, for `maskText` and `maskJson`. */
export function secretsOf(config: Config, env: Env): string[] {
  const servers = [...config.servers.values()];
  const secretTexts = [
    ...servers.flatMap(({ env: table, headers, oauth }) => [
      ...Object.entries({ ...table, ...headers }).flatMap(([name, text]) => (isSecretName(name) ? text : [])),
      oauth?.clientSecret ?? '',
    ]),
    ...[...config.callers.values()].map(({ token }) => token),
  ];
  const variablesIn = (text: string) => [...text.matchAll(VARIABLE)].map(([, , name = '']) => name);
  const variables = [
    ...variablesIn(JSON.stringify(servers)).filter((name) => isSecretName(name) || KEPT_FOR_A_SERVER.test(name)),
    ...variablesIn(JSON.stringify([secretTexts, config.store, servers.map(({ headers }) => headers)])),
  ];
  const literals = secretTexts
    .filter((text) => !text.includes('${'))
    .map((text) => text.replace(/^(Bearer|Basic) /, ''));
  const typed = servers.flatMap(({ command = '', args = [], url = '', env: table = {} }) =>
    shownSecrets([command, ...args, url, ...Object.values(table)]),
  );
  const values = new Set([...literals, ...typed, ...variables.map((name) => env[name] ?? '')]);
  return [...values].filter(Boolean).sort((a, b) => b.length - a.length);
}

import { dirname } from 'node:path';
import type { Finding } from '../../core/findings.ts';
import { asObject, isObject, type Json, type JsonObject, valueAt } from '../../core/json.ts';
import { isSecretName } from '../../core/secrets.ts';
import type { Slot } from '../../hosts/installer.ts';
import { isInside } from '../../hosts/reading/places.ts';
import { type Candidate, staysDirect } from './candidates.ts';
import type { InitContext } from './context.ts';
import { plainName, translateServer, variablesIn } from './server-entry.ts';
import { withPortablePaths } from './shared.ts';

/** A server on its way into tare.yaml, where it is known as `id`. `entry` is absent where it is there already. */
export interface Moved extends Candidate {
  id: string;
  entry?: JsonObject;
}

export interface Move {
  moved: Moved[];
  /** The values that go onto the gateway's entry. */
  held: Record<string, string>;
  findings: Finding[];
}

/** What makes two entries one server. Hosts differ in the rest, and in whether a variable was set when init ran. */
function launchKeys(entry: Json | undefined): string {
  const { command, args, env, cwd, url, headers } = asObject(entry);
  return JSON.stringify({
    command,
    args,
    cwd,
    url,
    tables: [env, headers].map((table) => Object.entries(asObject(table)).sort()),
  }).replaceAll(':-}', '}');
}

/** A host that hides secrets from its servers shows the gateway those that any of them names. They must go no further. */
function inheritsEnv({ host }: InitContext, candidates: readonly Candidate[]): boolean {
  if (host.passesEnvironment !== 'all-but-secrets') return host.passesEnvironment === 'all';
  const written = JSON.stringify(candidates.map(({ server }) => server.entry));
  return !(written.match(/(?<=\$\{?)\w+/g) ?? []).some(isSecretName);
}

/** Words each server for the tare.yaml at `config.path`, whose servers and variables so far are respected. */
export function moveServers(
  context: InitContext,
  candidates: readonly Candidate[],
  slot: Slot,
  config: { path: string; value: Json },
  heldAlready: readonly string[],
): Move {
  const { setup, installer, host } = context;
  const servers = new Map(Object.entries(asObject(valueAt(config.value, ['servers']))));
  const move: Move = { moved: [], held: {}, findings: [] };
  const inherits = inheritsEnv(context, candidates);
  for (const candidate of candidates) {
    const { server } = candidate;
    const folder = dirname(config.path);
    const isShared = context.shared === true && slot.scope === 'project';
    const { entry: translated, held } = translateServer(server, {
      setup,
      installer,
      inheritsEnv: inherits,
      besideConfig: isShared || (folder === setup.site.dir && isInside(folder, server.path)),
      taken: new Set([...heldAlready, ...Object.keys(move.held)]),
    });
    const entry = isShared ? withPortablePaths(translated, folder, setup.site) : translated;
    if (Object.keys(held).length > 0 && server.path !== slot.path) {
      move.findings.push(staysDirect(server, `a value that may be a secret would have to move to ${slot.path}`));
      continue;
    }
    const isFree = (id: string) =>
      !move.moved.some((other) => other.id === id) &&
      (!servers.has(id) || launchKeys(servers.get(id)) === launchKeys(entry));
    const name = plainName(server.name);
    let id = isFree(name) ? name : `${name}-${host.id}`;
    for (let n = 2; !isFree(id); n++) id = `${name}-${host.id}-${n}`;
    move.moved.push({ ...candidate, id, entry: servers.has(id) ? undefined : entry });
    Object.assign(move.held, held);
  }
  return move;
}

const NETWORK_VARIABLE = /^(?:(?:https?|no)_proxy|HF_ENDPOINT|NODE_EXTRA_CA_CERTS|SSL_CERT_(?:FILE|DIR))$/i;

/** The user's variables that the gateway needs to run this config with these servers. */
export function neededVariables({ setup }: InitContext, config: Json, ids: readonly string[]): string[] {
  const { servers, store, log, embeddings } = asObject(config);
  const used = [store, log, embeddings, ...ids.map((id) => (isObject(servers) ? servers[id] : undefined))];
  // The gateway must find the state that `tare approve` and the hooks find.
  const state = ['TARE_HOME', 'XDG_STATE_HOME'].filter((name) => setup.site.env[name]);
  const isRemote = embeddings !== undefined || used.some((entry) => asObject(entry).url !== undefined);
  const network = isRemote ? Object.keys(setup.site.env).filter((name) => NETWORK_VARIABLE.test(name)) : [];
  return [
    ...new Set([...variablesIn(JSON.stringify(used)).filter((name) => name !== 'TARE_CWD'), ...state, ...network]),
  ];
}

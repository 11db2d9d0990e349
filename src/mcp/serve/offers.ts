import { isObject, type Json, type JsonObject } from '../../core/json.ts';
import type { Caller } from '../../core/tools.ts';
import type { OfferKind } from '../upstream/contract.ts';
import type { ServedGateway } from './exchange.ts';

/** A server's prompt, resource or template. */
export interface Offer {
  server: string;
  /** Its name, URI or URI template at its server. */
  own: string;
  /** The same for a host. */
  shown: string;
  /** As it is listed. */
  item: JsonObject;
}

const KEY_OF = { prompts: 'name', resources: 'uri', resourceTemplates: 'uriTemplate' } as const;
const ALIAS = /^tare:\/\/([^/]+)\/(.+)$/s;

/** For a URI that an earlier server has too. It keeps a template's variables. */
const aliasOf = (server: string, uri: string) => `tare://${encodeURIComponent(server)}/${uri}`;

function readAlias(servers: readonly string[], shown: string): { server: string; own: string } | undefined {
  const [, written, own] = ALIAS.exec(shown) ?? [];
  const server = servers.find((name) => encodeURIComponent(name) === written);
  return server === undefined || own === undefined ? undefined : { server, own };
}

/** The servers that a caller may use and that declare a capability, or one of its features, in the order of their names. */
export function serversWith(gateway: ServedGateway, caller: Caller, capability: string, feature?: string): string[] {
  return gateway.servers
    .catalogs()
    .filter(({ server, capabilities }) => {
      const declared = capabilities?.[capability];
      return isObject(declared) && (!feature || declared[feature]) && gateway.reaches(caller, server);
    })
    .map(({ server }) => server);
}

function unusedName(gateway: ServedGateway, server: string, own: string, taken: ReadonlyMap<string, Offer>): string {
  if (gateway.config.servers.get(server)?.prefix === false && !taken.has(own)) return own;
  let shown = `${server}__${own}`;
  for (let count = 2; taken.has(shown); count++) shown = `${server}__${own}_${count}`;
  return shown;
}

/** One list from all of a caller's servers. Prompts get their server's prefix; a URI changes only where it clashes. */
export async function offersTo(
  gateway: ServedGateway,
  caller: Caller,
  kind: OfferKind,
  fresh = false,
): Promise<Offer[]> {
  // It waits for the servers just as long as their tools are waited for.
  await gateway.list(caller);
  const servers = serversWith(gateway, caller, kind === 'prompts' ? 'prompts' : 'resources');
  const lists = await Promise.all(
    servers.map(async (server) => ({ server, items: await gateway.servers.offers(server, kind, fresh) })),
  );
  const merged = new Map<string, Offer>();
  for (const { server, items } of lists) {
    for (const item of items) {
      const own = item[KEY_OF[kind]];
      if (typeof own !== 'string') continue;
      const clashes = merged.has(own) && merged.get(own)?.server !== server;
      const uri = clashes ? aliasOf(server, own) : own;
      const shown = kind === 'prompts' ? unusedName(gateway, server, own, merged) : uri;
      // A host fails the whole list over one resource without a name.
      merged.set(shown, { server, own, shown, item: { name: own, ...item, [KEY_OF[kind]]: shown } });
    }
  }
  return [...merged.values()];
}

/** Running servers are asked again before a name counts as unknown, as not every one announces its changes. */
export async function offerShownAs(gateway: ServedGateway, caller: Caller, kind: OfferKind, name: unknown) {
  const find = async (fresh: boolean) =>
    (await offersTo(gateway, caller, kind, fresh)).find(({ shown }) => shown === name);
  return (await find(false)) ?? find(true);
}

/** Whether a URI has a template's literal parts, in order. It only picks whom to ask, so it errs towards yes. */
export function fitsTemplate(template: string, uri: string): boolean {
  const [head = '', ...literals] = template.split(/\{[^{}]*\}/);
  const tail = literals.pop();
  if (tail === undefined) return uri === template;
  let at = uri.startsWith(head) ? head.length : -1;
  for (const literal of literals) {
    const found = at === -1 ? -1 : uri.indexOf(literal, at);
    at = found === -1 ? -1 : found + literal.length;
  }
  return at !== -1 && uri.length - tail.length >= at && uri.endsWith(tail);
}

/** The servers that may have a URI. One that no list or template accounts for, say from a tool's result, may be anyone's. */
export async function ownersOf(gateway: ServedGateway, caller: Caller, uri: string) {
  const listed = (await offersTo(gateway, caller, 'resources')).find(({ shown }) => shown === uri);
  const servers = serversWith(gateway, caller, 'resources');
  const exact = listed ?? readAlias(servers, uri);
  if (exact) return [{ server: exact.server, own: exact.own }];
  const templates = await offersTo(gateway, caller, 'resourceTemplates');
  const fitting = new Set(templates.filter(({ own }) => fitsTemplate(own, uri)).map(({ server }) => server));
  return [...(fitting.size > 0 ? fitting : servers)].map((server) => ({ server, own: uri }));
}

export const isLink = (block: Json | undefined): block is JsonObject & { uri: string } =>
  isObject(block) && block.type === 'resource_link' && typeof block.uri === 'string';

/**
 * Gives the function that fits one server's content blocks for a caller. A link whose URI would be read from another
 * server gets its alias, so that it leads back to this one.
 */
export async function linksOf(gateway: ServedGateway, caller: Caller, server: string) {
  const [resources, templates] = await Promise.all([
    offersTo(gateway, caller, 'resources'),
    offersTo(gateway, caller, 'resourceTemplates'),
  ]);
  const listers = new Map(resources.map(({ shown, server: lister }) => [shown, lister]));
  const serves = serversWith(gateway, caller, 'resources').includes(server);
  return (block: Json): Json => {
    if (!serves || !isLink(block)) return block;
    const first = listers.get(block.uri) ?? templates.find(({ own }) => fitsTemplate(own, block.uri))?.server ?? server;
    return first === server ? block : { ...block, uri: aliasOf(server, block.uri) };
  };
}

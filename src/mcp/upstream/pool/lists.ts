import { messageOf } from '../../../core/errors.ts';
import { isObject, type JsonObject } from '../../../core/json.ts';
import { TOOLS_CHANGED } from '../../wire/protocol.ts';
import type { Connection } from '../connection/connection.ts';
import { listOffers, listTools } from '../connection/listing.ts';
import type { OfferKind } from '../contract.ts';
import { backoff, pause, within } from '../waiting.ts';
import type { KnownCatalog } from './server-catalog.ts';
import { listen } from './subscriptions.ts';

export interface ListEvents {
  toolsChanged(): void;
  /** Takes the method of the notification that says so. */
  offersChanged(method: string): void;
  warn(text: string): void;
}

/** Keeps the known catalog in step with a running server. */
export interface Lists {
  /** The first listing. Throws where the tools cannot be listed. */
  begin(): Promise<void>;
  /** Takes the method of a server's notification. */
  announced(method: string): void;
  /** Resolves when the tools that the server has announced are listed; undefined when none are awaited. */
  toolsPending(): Promise<void> | undefined;
  offersPending(): Promise<unknown>;
  refreshOffers(kind: OfferKind): Promise<void>;
}

const CHANGE_OF: Record<OfferKind, string> = {
  prompts: 'notifications/prompts/list_changed',
  resources: 'notifications/resources/list_changed',
  resourceTemplates: 'notifications/resources/list_changed',
};
const KINDS: readonly OfferKind[] = ['prompts', 'resources', 'resourceTemplates'];
const ACKNOWLEDGE_MS = 1000;
/** Rereads in a row that find nothing new, before they are slowed down. */
const FREE_REREADS = 3;

/** Runs `read` once at a time, and once more if it was wanted again meanwhile. `read` says if it found a change. */
function rereader(read: () => Promise<boolean>, connection: Connection) {
  let running: Promise<void> | undefined;
  let wanted = false;
  async function loop(): Promise<void> {
    // A server that announces a change whenever it is listed must not keep both sides busy.
    for (let fruitless = 0; wanted && connection.usable; fruitless = (await read()) ? 0 : fruitless + 1) {
      if (fruitless > FREE_REREADS) await pause(backoff(fruitless - FREE_REREADS), connection.signal);
      wanted = false;
    }
  }
  return {
    running: () => running,
    run(): Promise<void> {
      wanted = true;
      running ??= loop().finally(() => {
        running = undefined;
      });
      return running;
    },
  };
}

function changeFilter(capabilities: JsonObject): JsonObject {
  const announces = ['tools', 'prompts', 'resources'].filter((kind) => {
    const capability = capabilities[kind];
    return isObject(capability) && capability.listChanged;
  });
  return Object.fromEntries(announces.map((kind) => [`${kind}ListChanged`, true]));
}

export function followLists(
  connection: Connection,
  knownCatalog: KnownCatalog,
  timeoutMs: number,
  events: ListEvents,
): Lists {
  let begun = false;
  let toolsAnnounced = false;

  async function readTools(limitMs?: number): Promise<boolean> {
    const { problems, ...catalog } = await listTools(connection, limitMs);
    const changed = connection.usable && knownCatalog.putCatalog(catalog, connection.greeting?.era);
    if (changed || !begun) for (const problem of problems) events.warn(problem);
    if (changed) events.toolsChanged();
    return changed;
  }

  async function readOffers(kind: OfferKind): Promise<boolean> {
    const { offers, problem } = await listOffers(connection, kind, timeoutMs);
    if (!connection.usable || !knownCatalog.putOffers(kind, offers)) return false;
    if (problem) events.warn(problem);
    events.offersChanged(CHANGE_OF[kind]);
    return true;
  }

  function keepOld(error: unknown): false {
    if (connection.usable) events.warn(connection.safe(messageOf(error)));
    return false;
  }

  const tools = rereader(() => readTools(timeoutMs).catch(keepOld), connection);
  const offers = new Map(KINDS.map((kind) => [kind, rereader(() => readOffers(kind).catch(keepOld), connection)]));

  function rereadAll(): void {
    for (const list of [tools, ...offers.values()]) list.run();
  }

  async function begin(): Promise<void> {
    const filter = connection.greeting?.era === 'modern' ? changeFilter(connection.greeting.capabilities) : {};
    if (Object.keys(filter).length > 0) {
      await within(ACKNOWLEDGE_MS, listen(connection, filter, connection.signal, rereadAll));
    }
    await readTools();
    begun = true;
    for (const list of offers.values()) list.run();
    if (toolsAnnounced) tools.run();
  }

  function announced(method: string): void {
    if (method === TOOLS_CHANGED) {
      toolsAnnounced = true;
      if (begun) tools.run();
    }
    for (const [kind, list] of offers) if (begun && method === CHANGE_OF[kind]) list.run();
  }

  return {
    begin,
    announced,
    toolsPending: tools.running,
    offersPending: () => Promise.all([...offers.values()].map((list) => list.running())),
    refreshOffers: async (kind) => offers.get(kind)?.run(),
  };
}

import { messageOf } from '../../../core/errors.ts';
import { canonicalJson, type JsonObject, stringifyJson } from '../../../core/json.ts';
import type { ServerCatalog } from '../../../core/tools.ts';
import type { Era } from '../../wire/protocol.ts';
import type { OfferKind } from '../contract.ts';
import type { CatalogCache } from './cache.ts';
import type { Listed } from './listed-lines.ts';

/** What is known of one server's lists, kept in step with its cache. */
export interface KnownCatalog {
  /** The same object until the server's tools, instructions or capabilities really change. */
  catalog(): ServerCatalog | undefined;
  offers(kind: OfferKind): readonly JsonObject[];
  era(): Era | undefined;
  /** Whether an earlier gateway gave it this long in vain. */
  missed(limitMs: number): boolean;
  putMissed(limitMs: number): void;
  /** Each gives whether anything changed. */
  putCatalog(fresh: Omit<ServerCatalog, 'server'>, era: Era | undefined): boolean;
  putOffers(kind: OfferKind, fresh: readonly JsonObject[]): boolean;
}

/** Servers that keep their tools in a hash table list them in a new order on each start. That is no change. */
function sameItems(old: readonly JsonObject[], fresh: readonly JsonObject[]): boolean {
  if (old.length !== fresh.length) return false;
  if (stringifyJson(old) === stringifyJson(fresh)) return true;
  const known = new Set(old.map(canonicalJson));
  return fresh.every((item) => known.has(canonicalJson(item)));
}

export function openKnownCatalog(server: string, cache: CatalogCache, warn: (text: string) => void): KnownCatalog {
  let { listed, era, missedMs = 0, seenAsWrite } = cache.read();
  const catalogOf = ({ tools, instructions, capabilities }: Listed): ServerCatalog => ({
    server,
    tools,
    instructions,
    capabilities,
    seenAsWrite,
  });
  let catalog = listed && catalogOf(listed);

  function save(): void {
    try {
      // Another gateway on the same config may have seen writes, or lists, that this one has not.
      const theirs = cache.read();
      if (!listed && theirs.listed) return;
      const writes = [...new Set([...seenAsWrite, ...theirs.seenAsWrite])];
      cache.write({ listed, era, missedMs: listed ? undefined : missedMs, seenAsWrite: writes });
    } catch (error) {
      warn(`its tools were not cached, so it will be started again next time: ${messageOf(error)}`);
    }
  }

  const putCatalog: KnownCatalog['putCatalog'] = ({ tools, instructions, capabilities }, freshEra) => {
    const keptTools = listed && sameItems(listed.tools, tools) ? listed.tools : tools;
    const changed =
      keptTools !== listed?.tools ||
      canonicalJson([instructions, capabilities]) !== canonicalJson([listed.instructions, listed.capabilities]);
    if (changed) {
      const writes = tools.filter(({ annotations }) => annotations?.readOnlyHint !== true).map(({ name }) => name);
      seenAsWrite = [...new Set([...seenAsWrite, ...writes])].sort();
      const empty = { prompts: [], resources: [], resourceTemplates: [] };
      listed = { ...empty, ...listed, tools: keptTools, instructions, capabilities };
      catalog = catalogOf(listed);
    }
    if (changed || era !== freshEra) {
      era = freshEra;
      save();
    }
    return changed;
  };

  return {
    catalog: () => catalog,
    offers: (kind) => listed?.[kind] ?? [],
    era: () => era,
    missed: (limitMs) => !listed && missedMs >= limitMs,
    putMissed(limitMs) {
      if (listed || missedMs >= limitMs) return;
      missedMs = limitMs;
      save();
    },
    putCatalog,
    putOffers(kind, fresh) {
      if (!listed || sameItems(listed[kind], fresh)) return false;
      listed = { ...listed, [kind]: fresh };
      save();
      return true;
    },
  };
}

import { definitionTokens } from '../../catalog/definitions.ts';
import { sumBy } from '../../core/amounts.ts';
import { type Json, stringifyJson } from '../../core/json.ts';
import type { ServerCatalog, ToolDefinition } from '../../core/tools.ts';
import type { OwnLoad, Wording } from '../../hosts/host.ts';
import { readOnce } from '../../hosts/reading/reader.ts';
import { hostNamed } from '../../hosts/registry.ts';
import { ruleFor } from '../../hosts/rules.ts';
import type { HostSetup } from '../../hosts/setup.ts';
import { versionOf } from '../../hosts/versions.ts';
import type { Counter } from '../../tokens/counter.ts';
import type { BillItem, Loading } from './bill.ts';

/** An item, with what is sent for it on each turn. The host's own parts have neither a text nor a tool. */
export interface Charge {
  item: BillItem;
  text?: string;
  tool?: ToolDefinition;
}

/** The item for what a host says around the tools that it holds back. */
export const TOOL_CATALOGUE = 'tool catalogue';

const bytesOf = (value: Json | undefined) => (value === undefined ? 0 : Buffer.byteLength(stringifyJson(value)));

const noted = (reason: string | undefined, cutBy: string | undefined): Pick<BillItem, 'cut' | 'note'> =>
  cutBy ? { cut: true, note: cutBy } : { note: reason };

/** `loaded` is the same load with no tool held back. */
function ownCharge({ name, everyTurn, parts }: OwnLoad, loaded: OwnLoad | undefined): Charge {
  const ifLoaded = Math.max(everyTurn, loaded?.everyTurn ?? 0);
  return {
    item: { kind: 'builtin', name, tokens: ifLoaded, everyTurn, ifLoaded, loading: 'sent', estimated: true, parts },
  };
}

function sizesOf(server: string, definition: ToolDefinition, wording: Wording, counter: Counter) {
  const worded = wording.tool(server, definition);
  const { name, description, inputSchema } = worded;
  const json = stringifyJson({ name, description, [wording.schemaKey]: inputSchema });
  return {
    worded,
    dropped: wording.drops?.(definition),
    sent: counter.count(json),
    tokens: definitionTokens(definition, counter),
    bytes: {
      description: bytesOf(definition.description),
      inputSchema: bytesOf(definition.inputSchema),
      outputSchema: bytesOf(definition.outputSchema),
    },
  };
}

/** A plan weighs a host once for each change, and no change alters how the host words a tool. */
const knownSizes = new WeakMap<ToolDefinition, Map<string, ReturnType<typeof sizesOf>>>();

/** Each tool of each server that is on, as the host would word it. */
function wordTools(setup: HostSetup, wording: Wording, catalogs: readonly ServerCatalog[], counter: Counter) {
  const host = hostNamed(setup.host);
  return catalogs.flatMap((catalog) => {
    const entry = setup.servers.find(({ name }) => name === catalog.server);
    if (entry?.off) return [];
    const key = [host.id, versionOf(setup), wording.model ?? setup.model, counter.name, catalog.server].join('\n');
    const tools = catalog.tools.map((definition) => {
      const rule = entry && ruleFor(host, entry, definition.name);
      const known = knownSizes.get(definition) ?? new Map<string, ReturnType<typeof sizesOf>>();
      knownSizes.set(definition, known);
      const sizes = readOnce(known, key, () => sizesOf(catalog.server, definition, wording, counter));
      const dropped = rule?.action === 'deny' ? { reason: `it is left out by ${rule.keys.join('.')}` } : sizes.dropped;
      const denial = dropped && noted(dropped.reason, dropped.faulty && dropped.reason);
      const whole = denial ? 0 : sizes.sent + (wording.addedToEachTool ?? 0);
      return { definition, sizes, denial, whole, pinned: Boolean(wording.alwaysLoads?.(definition, entry)) };
    });
    return { ...catalog, tools, plugin: entry?.plugin };
  });
}

function serverCharges(setup: HostSetup, wording: Wording, catalogs: readonly ServerCatalog[], counter: Counter) {
  const servers = wordTools(setup, wording, catalogs, counter);
  const { state, aboveShare = 0, aboveCount = -1 } = setup.toolSearch;
  const offered = servers.flatMap(({ server, tools }) =>
    tools.filter(({ denial }) => !denial).map((tool) => ({ server, ...tool })),
  );
  const deferrable = offered.filter(({ pinned }) => !pinned);
  const weight = sumBy(deferrable, ({ whole }) => whole);
  const defers = state === 'on' && offered.length > aboveCount && weight >= aboveShare * (wording.window ?? 0);
  const held = defers ? deferrable : [];
  const { texts = [], around = 0 } =
    wording.heldBack?.(held.map(({ server, definition }) => ({ server, tool: definition }))) ?? {};
  const standIns = new Map(held.map(({ sizes }, i) => [sizes.worded, texts[i]]));

  const charges = servers.flatMap(({ server, plugin, tools, instructions = '' }): Charge[] => {
    const toolCharges = tools.map(({ definition, sizes, denial, whole, pinned }): Charge => {
      const loading: Loading = denial ? 'off' : defers && !pinned ? 'deferred' : 'sent';
      const text = loading === 'deferred' ? (standIns.get(sizes.worded) ?? '') : undefined;
      const item: BillItem = {
        kind: 'tool',
        server,
        plugin,
        name: definition.name,
        tokens: sizes.tokens,
        everyTurn: text === undefined ? whole : counter.count(text),
        ifLoaded: whole,
        loading,
        deferrable: !pinned,
        bytes: sizes.bytes,
        ...denial,
      };
      return { item, text, tool: loading === 'sent' ? sizes.worded : undefined };
    });
    const allDenied = tools.length > 0 && tools.every(({ denial }) => denial);
    const [text = '', loaded = ''] = allDenied
      ? []
      : [defers, false].map((held) => wording.server(server, instructions, held));
    if (instructions === '' && text === '') return toolCharges;
    const [tokens = 0, everyTurn = 0, ifLoaded = 0] = [instructions, text, loaded].map((part) => counter.count(part));
    const loading = text === '' ? 'off' : text === loaded ? 'sent' : 'deferred';
    return [
      ...toolCharges,
      { item: { kind: 'instructions', server, plugin, name: server, tokens, everyTurn, ifLoaded, loading }, text },
    ];
  });
  const catalogue = held.length > 0 && around > 0 ? [{ name: TOOL_CATALOGUE, everyTurn: around }] : [];
  return { charges, defers, catalogue };
}

function listedCharges({ listed }: HostSetup, wording: Wording, counter: Counter): Charge[] {
  const shown = listed.filter(({ hidden }) => !hidden);
  const listings = new Map(wording.listings(shown).map((listing, i) => [shown[i], listing]));
  return listed.map((file) => {
    const { kind, name, path, plugin, hidden } = file;
    const { text = '', note } = listings.get(file) ?? {};
    const [tokens, everyTurn] = [counter.count(file.text), counter.count(text)];
    // A subagent's text goes to a window of its own, and the model cannot load what it is not told of.
    const ifLoaded = kind === 'agent' || hidden ? everyTurn : everyTurn + tokens;
    return {
      item: {
        kind,
        name,
        path,
        plugin,
        tokens,
        everyTurn,
        ifLoaded,
        loading: hidden ? 'off' : 'deferred',
        ...noted(hidden, note),
      },
      text,
    };
  });
}

function memoryCharges({ memory }: HostSetup, wording: Wording, counter: Counter): Charge[] {
  return memory.map((file) => {
    const { path, role, plugin, onDemand, sent = file.text } = file;
    const worded = sent.trim() === '' ? '' : wording.memory(file, sent);
    const ifLoaded = counter.count(worded);
    const item: BillItem = {
      kind: 'memory',
      name: path,
      path,
      role,
      plugin,
      tokens: counter.count(file.text),
      everyTurn: onDemand ? 0 : ifLoaded,
      ifLoaded,
      loading: worded === '' ? 'off' : onDemand ? 'deferred' : 'sent',
      ...noted(onDemand, file.note),
    };
    return { item, text: onDemand ? '' : worded };
  });
}

/** What a host puts around all things of a kind counts once, with the first of them. */
function addHeadings(charges: readonly Charge[], { headings = {} }: Wording): void {
  for (const [kind, tokens] of Object.entries(headings)) {
    const first = charges.find(({ item }) => item.kind === kind && item.everyTurn > 0 && !item.role)?.item;
    if (!first) continue;
    first.everyTurn += tokens;
    first.ifLoaded += tokens;
  }
}

/**
 * What a host would send, given what its servers offer. It reads no file. A catalog with no entry of its name in
 * `setup` counts as a server with no rules.
 */
export function chargesOf(setup: HostSetup, catalogs: readonly ServerCatalog[], counter: Counter): Charge[] {
  const wording = hostNamed(setup.host).wording(setup);
  const servers = serverCharges(setup, wording, catalogs, counter);
  const hasServers = servers.charges.some(({ item }) => item.loading !== 'off');
  const isOn = (name: string) => !setup.servers.find((server) => server.name === name)?.off;
  const hasResources = catalogs.some(({ server, capabilities }) => capabilities?.resources && isOn(server));
  const loaded = wording.own({ defers: false, hasServers, hasResources });
  const charges = [
    ...wording.own({ defers: servers.defers, hasServers, hasResources }).map((load, i) => ownCharge(load, loaded[i])),
    ...servers.catalogue.map((load) => ownCharge(load, undefined)),
    ...servers.charges,
    ...listedCharges(setup, wording, counter),
    ...memoryCharges(setup, wording, counter),
  ];
  addHeadings(charges, wording);
  return charges;
}

export const weighHost = (setup: HostSetup, catalogs: readonly ServerCatalog[], counter: Counter): BillItem[] =>
  chargesOf(setup, catalogs, counter).map(({ item }) => item);

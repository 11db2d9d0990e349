// Weighs a change as `audit` would weigh the host afterwards: by reading it again with the edited files.

import type { FileEdits } from '../../config/edit/edit.ts';
import { sum } from '../../core/amounts.ts';
import { groupBy } from '../../core/group-by.ts';
import type { ServerCatalog } from '../../core/tools.ts';
import type { HostSetup } from '../../hosts/setup.ts';
import { reachOf } from '../../hosts/tuning.ts';
import type { Counter } from '../../tokens/counter.ts';
import type { BillItem } from '../audit/bill.ts';
import { everyTurnOf } from '../audit/totals.ts';
import { weighHost } from '../audit/weigh-host.ts';
import { type EditedFile, planEdits, setupAfter } from '../setup/changes.ts';
import type { InitPlan } from '../setup/plan-init.ts';

/** A host with some changes made to its files in memory. */
export interface PlannedHost {
  setup: HostSetup;
  catalogs: readonly ServerCatalog[];
  files: EditedFile[];
  /** What the audit would say that it sends on each turn, and the sum. */
  items: readonly BillItem[];
  tokens: number;
  /** Those of the tokens that this project's own servers and files bring. */
  ofProject: number;
  /** Set once the gateway is among the changes. */
  init?: InitPlan;
}

/** By how much less the user's own host sends after a step. Undefined where it cannot be run with those files. */
export type Measure = (before: PlannedHost, after: PlannedHost) => Promise<number | undefined>;

export function weighed(host: Omit<PlannedHost, 'items' | 'tokens' | 'ofProject'>, counter: Counter): PlannedHost {
  const { servers, listed, memory } = host.setup;
  const items = weighHost(host.setup, host.catalogs, counter);
  const names = new Set(servers.flatMap((server) => (reachOf(server) === 'project' ? server.name : [])));
  const paths = new Set([...listed, ...memory].flatMap((file) => (reachOf(file) === 'project' ? file.path : [])));
  const own = items.filter(({ server = '', path = '' }) => names.has(server) || paths.has(path));
  return { ...host, items, tokens: everyTurnOf(items), ofProject: everyTurnOf(own) };
}

const serverNames = ({ servers }: HostSetup) => new Set(servers.map(({ name }) => name));

/** The many edits of a batch to one file are made in one go. */
const joined = (all: readonly FileEdits[]): FileEdits[] =>
  [...groupBy(all, ({ path }) => path).values()].flatMap((own) =>
    own[0] && own.every(({ replacements }) => !replacements)
      ? { ...own[0], edits: own.flatMap(({ edits }) => edits) }
      : own,
  );

/** `first` is the host before any change, whose readings are used again. Undefined where the edits change no file. */
export function withEdits(
  host: PlannedHost,
  edits: readonly FileEdits[],
  { counter, options, setup: first }: { counter: Counter; options: { model?: string }; setup: HostSetup },
): PlannedHost | undefined {
  const files = planEdits(joined(edits), host.files);
  const unchanged = new Set(host.files);
  if (files.every((file) => unchanged.has(file))) return undefined;
  const setup = setupAfter(first, files, options.model);
  const had = serverNames(host.setup);
  const has = serverNames(setup);
  // A plugin that is off takes its servers with it.
  const catalogs = host.catalogs.filter(({ server }) => has.has(server) || !had.has(server));
  return weighed({ ...host, setup, catalogs, files }, counter);
}

/** The items that were within the model's reach, and are no longer. */
export function switchedOff(before: PlannedHost, after: PlannedHost): BillItem[] {
  const keyOf = ({ kind, server, name }: BillItem) => `${kind} ${server} ${name}`;
  const on = new Set(after.items.filter(({ loading }) => loading !== 'off').map(keyOf));
  return before.items.filter((item) => item.loading !== 'off' && !on.has(keyOf(item)));
}

/** Tokens a turn by what brings them: `plugin ID`, `server NAME`, or an item's own kind and name. */
function tokensByOwner({ items }: PlannedHost): Map<string, number> {
  const sums = new Map<string, number>();
  for (const { kind, name, server, plugin, everyTurn } of items) {
    const owners = [server === undefined ? `${kind} ${name}` : `server ${server}`];
    if (plugin !== undefined) owners.push(`plugin ${plugin}`);
    for (const owner of owners) sums.set(owner, (sums.get(owner) ?? 0) + everyTurn);
  }
  return sums;
}

/** Divides a saving among its owners in proportion to what each lost, in whole numbers that add up to it. */
export function divided(total: number, owners: readonly string[], before: PlannedHost, after: PlannedHost): number[] {
  if (owners.length === 1) return [total];
  const had = tokensByOwner(before);
  const has = tokensByOwner(after);
  const losses = owners.map((owner) => Math.max(0, (had.get(owner) ?? 0) - (has.get(owner) ?? 0)));
  const whole = sum(losses) || 1;
  let counted = 0;
  let given = 0;
  return losses.map((loss) => {
    counted += loss;
    const part = Math.round((total * counted) / whole) - given;
    given += part;
    return part;
  });
}

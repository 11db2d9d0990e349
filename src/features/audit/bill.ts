import type { Place } from '../../core/errors.ts';
import type { HostFinding } from '../../core/findings.ts';
import type { Expose } from '../../core/tools.ts';
import type { OwnPart } from '../../hosts/host.ts';

export type ItemKind = 'builtin' | 'tool' | 'instructions' | 'skill' | 'command' | 'agent' | 'memory';

/**
 * How a host treats an item. `sent`: whole, on every turn. `deferred`: a name or a summary at most, and the rest when
 * it is asked for. `off`: never, because of a rule, a switch or a limit.
 */
export type Loading = 'sent' | 'deferred' | 'off';

/** One thing in a host's context. */
export interface BillItem {
  kind: ItemKind;
  name: string;
  /** For a tool or a server's instructions. */
  server?: string;
  /** For a skill, command, subagent or memory file. */
  path?: string;
  /** For memory that is no memory file of the user's: `output style`, `auto memory` and the like. */
  role?: string;
  /** The id of the plugin or extension that brings it. */
  plugin?: string;
  /** For the host's own prompt and tools: what they are made of. The parts' `everyTurn` add up to the item's. */
  parts?: OwnPart[];
  /** The item itself, whatever the host: a whole file, or a tool's name, description and input schema as JSON. */
  tokens: number;
  /** What this host sends for it on each turn. */
  everyTurn: number;
  /** What this host sends for it once it is loaded. */
  ifLoaded: number;
  loading: Loading;
  /** For a tool: whether a search could stand in for its definition. */
  deferrable?: boolean;
  /** For a tool: UTF-8 lengths of the compact JSON on the wire, 0 where absent. */
  bytes?: WireBytes;
  /** Set where the figure was not counted here: it was measured once, on the host's version in `seenOn`. */
  estimated?: true;
  /** Set where a limit of the host keeps some of it from the model. */
  cut?: true;
  /** Why it is off, cut or held back. */
  note?: string;
}

export interface WireBytes {
  description: number;
  inputSchema: number;
  outputSchema: number;
}

/** The sum of some items. */
export interface Subtotal {
  name: string;
  count: number;
  tokens: number;
  everyTurn: number;
  ifLoaded: number;
}

/** A line of the answer: the host's own prompt and tools, one server, the skills, the memory files. */
export interface Part extends Subtotal {
  kind: Exclude<ItemKind, 'tool' | 'instructions'> | 'server';
}

/** The tools of one server whose names start alike, such as `browser_*`. */
export interface Family extends Subtotal {
  server: string;
}

/** One way to set a host up, and the host's whole `everyTurn` under it. */
export interface Choice {
  name: 'current' | 'static' | 'search' | 'code';
  everyTurn: number;
  /** Tools whose whole definitions are sent. */
  listed: number;
  /** Turns spent on finding a tool before its first use. */
  extraRoundTrips: number;
  /** For `static`: the role from tare.yaml. Without one, a role of `listed` tools of average size is assumed. */
  role?: string;
}

/** What tare's gateway lists for one role, or for a caller with none. */
export interface RoleBill {
  role?: string;
  expose: Expose;
  listed: number;
  onDemand: number;
  /** The listed definitions and instructions, before a host words them. */
  tokens: number;
  /** The tokens that `preselect` adds to those, for tools of average size. */
  preselected?: number;
  budget: number;
}

/** A tare.yaml: what stands behind the gateway, and what it lists. */
export interface GatewayBill {
  path: string;
  /** The ids of the audited hosts that start it. Their own bills hold what it lists. */
  usedBy: string[];
  roles: RoleBill[];
  /** Its servers' tools and instructions, as a host that sent them all would have them. */
  items: BillItem[];
}

/** `everyTurn` under a model's own tokenizer, where the bill's tokenizer is another. */
export type ModelCount =
  | { basis: 'estimated'; tokens: number; low: number; high: number }
  /** The provider counted what tare can see; `estimated` more tokens stand for the host's own prompt and tools. */
  | { basis: 'reported'; tokens: number; estimated: number };

/** US dollars for one turn's fixed load. */
export interface TurnCost {
  uncached: number;
  cacheWrite: number;
  cacheRead: number;
}

/** A server that a host's files name and that it does not start, with the place of the switch. */
export interface ServerOff extends Place {
  name: string;
  reason: string;
}

/** What one host sends. Hosts are never added together. */
export interface HostBill {
  id: string;
  name: string;
  /** The version whose requests this model was held against. Absent for a host known from its documentation only. */
  seenOn?: string;
  /** Set where the host was run and its first request was billed, with the model that it asked for. */
  probed?: { model: string };
  /** Whether the user's own files show it, and not just a project's. */
  installed: boolean;
  /** The model that its settings name, or its default. */
  model?: string;
  everyTurn: number;
  ifAllLoaded: number;
  window?: number;
  fits?: boolean;
  /** What the window leaves for the task; negative where the load does not fit. */
  left?: number;
  modelCount?: ModelCount;
  cost?: TurnCost;
  /** Largest `everyTurn` first. */
  parts: Part[];
  /** What each plugin brings, across `parts`. Largest `everyTurn` first. */
  plugins: Subtotal[];
  /** Largest `tokens` first. */
  families: Family[];
  /** Empty for a host with no tools. */
  choices: Choice[];
  serversOff: ServerOff[];
  items: BillItem[];
}

/** A finding with `saves` is advice. One with no `host` holds for all. */
export type BillFinding = HostFinding;

export interface BillModel {
  id: string;
  window?: number;
  /** US dollars for a million tokens. Absent for a model with no known price. */
  prices?: TurnCost & {
    /** The price list, or the config that overrides it. */
    source: string;
    /** The list's date; for the config's prices, the day that they were in force. */
    asOf: string;
  };
}

/** The answer of `tare audit`; its JSON is this with a `version`. */
export interface Bill {
  tokenizer: string;
  model?: BillModel;
  budget?: number;
  hosts: HostBill[];
  gateways: GatewayBill[];
  /** Errors first, then by saving, largest first. */
  findings: BillFinding[];
}

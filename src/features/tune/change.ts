// What a kind of change is given, and what it gives. Each file of changes/ is one kind: `(facts) => Change[]`.
import { realpathSync } from 'node:fs';
import type { FileEdits } from '../../config/edit/edit.ts';
import type { Config } from '../../config/load.ts';
import type { Place } from '../../core/errors.ts';
import { builtEntry } from '../../core/locations.ts';
import type { HostSetup } from '../../hosts/setup.ts';
import type { HostTuning, Reach } from '../../hosts/tuning.ts';
import type { Counter } from '../../tokens/counter.ts';
import type { BillItem } from '../audit/bill.ts';
import type { OtherPrice, Policy, RecordedThread } from '../usage/what-if.ts';
import type { HostHistory } from './history.ts';
import type { PlannedHost } from './planned-host.ts';

/** All that is known of one host before anything is changed. */
export interface TuneFacts {
  setup: HostSetup;
  tuning: HostTuning;
  /** Its bill. */
  items: readonly BillItem[];
  history: HostHistory;
  /** Its requests, for a kind that must search for its best form. */
  threads: readonly RecordedThread[];
  counter: Counter;
  config?: Config;
  now: number;
  window?: number;
}

/**
 * `safe`: all stays within the agent's reach. `unused`: enough history shows no use of it. `tradeoff`: the agent will
 * behave differently, so only a person picks it.
 */
export type ChangeKind = 'safe' | 'unused' | 'tradeoff';

interface Described extends Place {
  id: string;
  kind: ChangeKind;
  message: string;
  evidence?: string;
  givesUp?: string;
  /** The server that it is about. */
  server?: string;
  /** `user` holds in every project. */
  scope: Reach;
}

/**
 * A change that may be worth making. It says what it does, and the plan prices it: by weighing the host with its edits,
 * and by replaying the history under its policy.
 */
export interface Change extends Described {
  /** The edits and new files, for the host as it is after the changes before this one. */
  edits?(setup: HostSetup): readonly FileEdits[];
  /** In place of `edits`, for a change to the gateway, which also alters what the host's servers list. */
  onGateway?(host: PlannedHost): Promise<GatewayStep | undefined>;
  /** Set where its gain is in the fixed load: the fewest tokens a turn that are worth it. */
  leastSaving?: number;
  /** Set where the model must then search for a tool. Those turns count against it. */
  addsSearch?: boolean;
  /** Set where its gain is in the history: what the host does once it is made. */
  policy?: Policy;
  /**
   * Set where only a trial can say whether the work still gets done, or the gain depends on when a person uses it. Its
   * figure stands apart, and in no total: what it `saves` a turn or would cut `asSettings` for every conversation, or the history at another
   * `price`, or none.
   */
  apart?: { saves?: number; asSettings?(setup: HostSetup): readonly FileEdits[]; price?: OtherPrice };
  /** Changes with the same name here exclude each other. The plan takes the best of those that are chosen. */
  alternatives?: string;
  /** Many changes of one `group` are weighed at once. `owner` is what it cuts: `plugin ID`, `server NAME`, `skill NAME`. */
  batch?: { group: string; owner: string };
  /** The id of the change that would remove this thing and more. Where a person took one back, the other stays back too. */
  partOf?: string;
  /** Offered only where `--apply` names it. */
  onRequest?: boolean;
}

interface GatewayStep {
  edits: readonly FileEdits[];
  host: Pick<PlannedHost, 'catalogs' | 'init'>;
  described?: Pick<Change, 'message' | 'scope' | 'addsSearch'>;
}

/** A saving, which is negative for a loss. Both are absent with no history, and `dollars` where it has no prices. */
export interface Price {
  /** US dollars a month, at the pace and the prices of the user's history. */
  dollars?: number;
  /** Of the host's whole bill, from 0 to 1. */
  share?: number;
}

/** A change with its price: one line of the checklist. */
export interface TuneChange extends Described, Price {
  /** Tokens of o200k_base a turn, after the chosen changes before it. */
  saves: number;
  /** The id of the chosen change whose place it would take. Its figures are then in place of that one's. */
  insteadOf?: string;
  /** Set where it counts in no total, with what it would save if the work still gets done. */
  apart?: Price & { saves?: number };
  /** `measured` on the user's own host, `estimated` from the pinned one, or `simulated` on the user's history. */
  basis: 'estimated' | 'measured' | 'simulated';
  chosen: boolean;
  applied: boolean;
}

/** The least that any change to the fixed load must save, in tokens a turn. */
export const LEAST_SAVING = 10;
/** The same for a change that takes a feature of the host away. */
export const LEAST_SAVING_FOR_A_FEATURE = 50;

/** The command that starts this install of tare. */
export const thisTare = (): string[] => [process.execPath, realpathSync(builtEntry('tare'))];

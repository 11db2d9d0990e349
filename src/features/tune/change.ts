// What a kind of change is given, and what it gives. Each kind in changes/ is `(facts) => Change[]`.
import type { FileEdits } from '../../config/edit/edit.ts';
import type { Config } from '../../config/load.ts';
import type { Place } from '../../core/errors.ts';
import type { HostSetup } from '../../hosts/setup.ts';
import type { HostTuning, Reach, SwitchFor } from '../../hosts/tuning.ts';
import type { BillItem } from '../audit/bill.ts';
import type { Counters } from '../audit/gateway-bill.ts';
import type { Survey, SurveyedHost } from '../audit/survey.ts';
import type { ChangeInForce } from '../setup/change-status.ts';
import type { InitOptions } from '../setup/plan-init.ts';
import type { Observed } from '../usage/observed.ts';
import type { OtherPrice, Policy } from '../usage/what-if.ts';
import type { HostHistory } from './history.ts';
import type { PlannedHost } from './planned-host.ts';

export interface PlanOptions extends InitOptions {
  /** The model that the user asked about. */
  model?: string;
  /** Set where the host's servers cannot be moved, as saved tools cannot. The gateway is then only weighed. */
  supposesGateway?: boolean;
  warn?(message: string): void;
}

/** All that is known of one host before anything is changed. */
export interface TuneFacts extends SurveyedHost, Counters {
  surveyed: Survey;
  options: PlanOptions;
  tuning: HostTuning;
  /** Its bill. */
  items: readonly BillItem[];
  observed: Observed;
  history: HostHistory;
  inForce: ChangeInForce[];
  config?: Config;
  /** The context window that the user or the host's settings state. */
  window?: number;
}

interface Described extends Place {
  id: string;
  /**
   * `safe`: all stays within the agent's reach. `unused`: enough history shows no use of it. `tradeoff`: the agent will
   * behave differently, so only a person picks it.
   */
  kind: 'safe' | 'unused' | 'tradeoff';
  message: string;
  evidence?: string;
  givesUp?: string;
  /** The server that it is about. */
  server?: string;
  /** `user` holds in every project. */
  scope: Reach;
}

/** It says what it does, and the plan prices it: by weighing the host with its edits, and replaying history under its policy. */
export interface Change extends Described {
  /** The edits and new files, for the host as it is after the changes before this one. */
  edits?(setup: HostSetup): readonly FileEdits[];
  /** For a change to the gateway, which alters what the host's servers list. It gives the rest of the change. */
  onGateway?(host: PlannedHost): Promise<(Partial<Change> & Pick<PlannedHost, 'catalogs' | 'init'>) | undefined>;
  /** Set where its gain is in the fixed load: the fewest tokens a turn that are worth it. Otherwise it is in the history. */
  leastSaving?: number;
  /** What the host does differently in a conversation once it is made. */
  policy?: Policy;
  /**
   * Set where only a trial can say whether the work still gets done, so that its figure stands in no total. That is what it
   * `saves` a turn, or would cut `asSettings` for every conversation, or the history at another `price`. `args` start it in a trial.
   */
  apart?: { saves?: number; asSettings?: Change['edits']; args?: readonly string[]; price?: OtherPrice };
  /** Changes with the same name here exclude each other. The plan takes the best of those that are chosen. */
  alternatives?: string;
  /** Many changes of one `group` are weighed at once. `owner` is what it cuts: `plugin ID`, `server NAME`, `skill NAME`. */
  batch?: { group: string; owner: string };
  /** The id of the change that would remove this thing and more. Where a person took one back, the other stays back too. */
  partOf?: string;
  /** It is for getting the work done, and is made even where it costs tokens. */
  mayCost?: boolean;
  /** Offered only where `--apply` names it. */
  onRequest?: boolean;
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

/** The least that a change to the fixed load must save, in tokens a turn: any, and one that takes a feature away. */
export const LEAST_SAVING = { any: 10, feature: 50 };

export type About = Omit<Change, 'kind' | 'scope'> & Partial<Pick<Change, 'kind'>>;

/** The change that a host's switch makes, or none where it has no such switch. It is a trade-off unless both say otherwise. */
export function bySwitch(setup: HostSetup, set: SwitchFor | undefined, about: About): Change[] {
  const made = set?.(setup);
  if (!set || !made) return [];
  const kind = made.givesUp ? 'tradeoff' : (about.kind ?? 'tradeoff');
  const givesUp = [about.givesUp, made.givesUp].filter(Boolean).join(', and ');
  return [{ edits: (changed) => [set(changed) ?? []].flat(), ...about, kind, givesUp, scope: made.reach }];
}

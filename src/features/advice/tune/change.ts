import type { FileEdits } from '../../../config/edit/edit.ts';
import type { Place } from '../../../core/errors.ts';
import type { HostSetup } from '../../../hosts/setup.ts';
import type { Reach } from '../../../hosts/tuning.ts';

/**
 * `safe`: all stays within the agent's reach. `unused`: enough history shows no use of it. `tradeoff`: the agent will
 * behave differently, so only a person picks it.
 */
export type ChangeKind = 'safe' | 'unused' | 'tradeoff';

/** One line of the checklist. */
export interface TuneChange extends Place {
  id: string;
  kind: ChangeKind;
  /** The rule of the audit's finding that gives the same advice. */
  rule: string;
  message: string;
  evidence?: string;
  givesUp?: string;
  /** The server that it is about. */
  server?: string;
  /** `user` holds in every project. */
  scope: Reach;
  /** Tokens of o200k_base a turn, after the chosen changes before it. */
  saves: number;
  /** US dollars a month, at the pace and the prices of the user's history. */
  dollars?: number;
  /** `measured` on the user's own host, `estimated` from the pinned one, or `simulated` on the user's history. */
  basis: 'estimated' | 'measured' | 'simulated';
  chosen: boolean;
  applied: boolean;
}

/** A change that may be worth making, before it is priced. */
export interface Candidate extends Omit<TuneChange, 'saves' | 'basis' | 'chosen' | 'applied'> {
  /** The edits for the host as it is after the changes before this one. Absent for the gateway, which init plans. */
  edits?(setup: HostSetup): readonly FileEdits[];
  /** The fewest tokens a turn that are worth it. Absent where its gain is not in the fixed load. */
  leastSaving?: number;
  /** Many small changes of one `group` are weighed at once, and share the saving by `weight`. */
  batch?: { group: string; weight: number };
  /** Offered only where `--apply` names it. */
  onRequest?: boolean;
}

import type { ToolId } from '../../core/tools.ts';
import type { BreakdownSums } from './breakdown.ts';
import type { ThreadEvidence } from './evidence.ts';
import type { Rows } from './group-rows.ts';
import type { PricedTurn } from './pricing.ts';
import type { FreshStarts, GatewaySaving, Shown, Usage } from './usage.ts';
import type { RecordedThread } from './what-if.ts';
import type { Simulated } from './what-if-rows.ts';
import type { TurnWindow } from './window.ts';

/** A caller of the gateway in one role, or a host that calls servers directly. */
export interface CallerUse {
  caller: string;
  role?: string;
  direct: boolean;
  /** Calls that reached a tool, or would have with valid arguments. */
  calls: Map<ToolId, number>;
  /** The days that it called on, counted from 1970. */
  days: Set<number>;
}

/** The turns of one host's conversations that used the gateway in one role. */
export interface GatewayTurns {
  host: string;
  role?: string;
  turns: number;
  /** What one more token of fixed load would have cost over all of them, in US dollars. */
  costOfToken: number;
}

/** One context window that was read, as far as it counts. Times are milliseconds since 1970. */
export interface Conversation {
  host: string;
  subagent: boolean;
  project?: string;
  version?: string;
  /** Of its first turn. */
  model: string;
  first: number;
  last: number;
  turns: number;
  cost: number;
  /** All its turns as a weight, and their fixed load alone: see `Share`. */
  weighted: number;
  fixedWeight: number;
  /** The fixed load in the provider's tokens; absent where it began with earlier history. */
  fixed?: number;
  /** What one more token of fixed load would have cost over all its turns, in US dollars. */
  costOfFixedToken: number;
  /** What each lifetime of the cache would have saved, in US dollars. It comes with `simulated`. */
  savedByLifetime?: Record<'5m' | '1h', number>;
}

/** One request, for `tare explain`. */
export interface TurnDetail {
  /** `host/session`. */
  session: string;
  task: number;
  title: string;
  subagent: boolean;
  /** It did nothing but poll. */
  polls: boolean;
  at: number;
  model: string;
  priced: PricedTurn;
  window?: TurnWindow;
  calls: { id: ToolId; subject?: string; tokens: number }[];
}

/** All that accounting saw: the figures, and the evidence that advice rests on. */
export interface Observed extends Pick<Usage, 'span' | 'totals' | 'tools' | 'by' | 'concentration' | 'limits'> {
  groups: Rows;
  breakdown: BreakdownSums;
  /** Of a loop of one's own, only enough to show on which days they began. */
  conversations: Conversation[];
  /** One for each thread, also for one that had no turn. Not with `onlySums`. */
  evidence: ThreadEvidence[];
  /** Why some of the history could not be read at all, such as a folder or a database. Anything may have been used there. */
  unread?: string[];
  /** Each thread's requests, where a what-if was asked for without `onlySums`. */
  recorded: RecordedThread[];
  /** What they come to under each policy, where a what-if was asked for with `onlySums`. */
  simulated: Simulated;
  /** What each offer that was taken has saved. */
  freshStarts: Map<string, Pick<FreshStarts, 'saved' | 'readAgain'>>;
  /** Loads, by name. */
  skills: ReadonlyMap<string, number>;
  callers: CallerUse[];
  /** By loose name. */
  shown: ReadonlyMap<string, Shown>;
  /** The latest searches that were not followed by a call to anything that they found. */
  fruitless: { query: string; found: readonly ToolId[] }[];
  gateway: Omit<GatewaySaving, 'definitions' | 'net' | 'complete'>;
  gatewayTurns: GatewayTurns[];
}

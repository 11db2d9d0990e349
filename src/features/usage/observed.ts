import type { ToolId } from '../../core/tools.ts';
import type { GatewaySaving, Shown, Usage } from './usage.ts';

/** A caller of the gateway in one role, or a host that calls servers directly. */
export interface CallerUse {
  caller: string;
  role?: string;
  direct: boolean;
  /** Calls that reached a tool, or would have with valid arguments. */
  calls: Map<ToolId, number>;
}

/** The turns of one host's conversations that used the gateway in one role. */
export interface GatewayTurns {
  host: string;
  role?: string;
  turns: number;
  /** What one more token of fixed load would have cost over all of them, in US dollars. */
  costOfToken: number;
}

/** All that the ledger saw: the figures, and the evidence that advice rests on. */
export interface Observed extends Pick<Usage, 'span' | 'totals' | 'tools' | 'by' | 'groups' | 'concentration'> {
  /** Loads, by name. */
  skills: ReadonlyMap<string, number>;
  callers: CallerUse[];
  /** By loose name. */
  shown: ReadonlyMap<string, Shown>;
  /** The latest searches that were not followed by a call to anything that they found. */
  fruitless: { query: string; found: readonly ToolId[] }[];
  gateway: Omit<GatewaySaving, 'definitions' | 'net'>;
  gatewayTurns: GatewayTurns[];
}

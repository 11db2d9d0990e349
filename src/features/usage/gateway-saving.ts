import type { GatewayTurns, Observed } from './observed.ts';
import { newTally, spend, type Tally, tokensSpent } from './tally.ts';
import type { GatewaySaving } from './usage.ts';
import type { Use } from './uses.ts';

/** The gateway's side of the ledger. Each account holds tokens withheld, which are negative for its own answers. */
export interface GatewayTotals {
  calls: number;
  logOnlyCalls: number;
  unloggedCalls: number;
  results: Tally;
  searches: Tally;
  rereads: Tally;
  extraTurns: Tally;
  turns: Map<string, GatewayTurns>;
}

export const newGatewayTotals = (): GatewayTotals => ({
  calls: 0,
  logOnlyCalls: 0,
  unloggedCalls: 0,
  results: newTally(),
  searches: newTally(),
  rereads: newTally(),
  extraTurns: newTally(),
  turns: new Map(),
});

/** A call that there would be no need for without the gateway. */
export const isDetour = ({ id }: Use): boolean => id === 'search_tools' || id === 'read_result';

/** Counts a call that the gateway served, and gives the account that it went to. */
export function addGatewayUse(totals: GatewayTotals, use: Use): Tally {
  const detours = use.id === 'search_tools' ? totals.searches : totals.rereads;
  const account = isDetour(use) ? detours : totals.results;
  totals.calls++;
  if (use.source === 'log') totals.logOnlyCalls++;
  if (use.source === 'transcript') totals.unloggedCalls++;
  account.resultTokens += use.withheld;
  return account;
}

export function closeGatewayTotals(totals: GatewayTotals): Pick<Observed, 'gateway' | 'gatewayTurns'> {
  const sent = ({ resultTokens, resentTokens, resultCost }: Tally) => spend(resultTokens + resentTokens, resultCost);
  return {
    gatewayTurns: [...totals.turns.values()],
    gateway: {
      calls: totals.calls,
      logOnlyCalls: totals.logOnlyCalls,
      unloggedCalls: totals.unloggedCalls,
      results: sent(totals.results),
      searches: sent(totals.searches),
      rereads: sent(totals.rereads),
      extraTurns: spend(-tokensSpent(totals.extraTurns), -totals.extraTurns.cost),
    },
  };
}

/**
 * The net saving, where the gateway was used. `savedEachTurn` holds, for each of `gatewayTurns`, the tokens that the
 * host would send for the servers themselves, less those that it sends for the gateway's list.
 */
export function gatewaySaving(
  { gateway, gatewayTurns }: Observed,
  savedEachTurn?: readonly number[],
): GatewaySaving | undefined {
  if (gateway.calls === 0) return undefined;
  const over = (field: 'turns' | 'costOfToken') =>
    gatewayTurns.reduce((sum, turns, i) => sum + turns[field] * (savedEachTurn?.[i] ?? 0), 0);
  const definitions = savedEachTurn?.length ? spend(over('turns'), over('costOfToken')) : undefined;
  const parts = [definitions ?? spend(0, 0), gateway.results, gateway.searches, gateway.rereads, gateway.extraTurns];
  const net = parts.reduce((sum, { tokens, cost }) => spend(sum.tokens + tokens, sum.cost + cost));
  return { ...gateway, definitions, net, complete: definitions !== undefined && gateway.unloggedCalls === 0 };
}

// `init` makes one change of the plan, the gateway. It gets the plan's price, and is left out where the plan leaves it out.

import { TareError } from '../../core/errors.ts';
import type { Finding } from '../../core/findings.ts';
import type { InitOptions } from '../setup/init.ts';
import { reachAndSearch } from '../tune/changes/gateway.ts';
import { choosePlan, effectOf, type Plan } from '../tune/choose.ts';
import { observeHost, offersFor, type PlanOptions } from '../tune/plan.ts';

const FORCE = '--force puts the gateway in all the same.';

/** Why the plan has no gateway, where it has none. */
function objectionOf({ lines, findings }: Plan, loses: boolean): Omit<Finding, 'severity'> | undefined {
  if (loses) {
    const message = 'On your history, the turns that it takes to find tools cost more than a gateway saves.';
    return { rule: 'change-loses', message, fix: FORCE };
  }
  const chosen = lines.flatMap(({ shown }) => (shown.chosen ? shown : []));
  const own = chosen.filter(({ id, server }) => id === 'tool-search' || id.startsWith('plugin:') || server);
  const isUnjudged = findings.some(({ rule }) => rule === 'change-left-out');
  if (own.length === 0 || isUnjudged || chosen.some(({ id }) => id === 'gateway')) return undefined;
  const message = `The host's own settings leave too little for a gateway to save: ${own.map(({ id }) => id).join(', ')}.`;
  return { rule: 'own-switch-first', message, fix: `Run \`tare tune\`. ${FORCE}` };
}

export const reviewByPlan =
  ({ force, ...options }: PlanOptions): NonNullable<InitOptions['review']> =>
  async ({ host, surveyed, counters }, init) => {
    try {
      const observed = await observeHost(host, surveyed, options);
      const offers = await offersFor(host, { surveyed, counters, observed }, options);
      const { pricing, size } = offers;
      const effect = effectOf(reachAndSearch(init, host.setup), init.before - init.after);
      const price = pricing.priceOf(pricing.shareOf([effect]));
      // To run init is to ask for the gateway again.
      const takenBack = offers.takenBack.filter((id) => id !== 'gateway');
      const objection = objectionOf(await choosePlan({ ...offers, takenBack }, {}), (price.share ?? 0) < 0);
      if (!objection) return { ...price, findings: [] };
      // With no history nothing has a price, and the person has asked for a gateway.
      if (!force && size.turns > 0) return { declined: true, findings: [{ ...objection, severity: 'info' }] };
      const fix = objection.rule === 'own-switch-first' ? 'Run `tare tune` instead.' : undefined;
      return { ...price, findings: [{ ...objection, severity: 'warn', fix }] };
    } catch (error) {
      // The gateway can go in without its price.
      if (error instanceof TareError) return { findings: [] };
      throw error;
    }
  };

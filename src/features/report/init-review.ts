// `init` makes one change of the plan, the gateway. This gives it the plan's price, and says where the plan does better.
import { formatCount } from '../../core/amounts.ts';
import { TareError } from '../../core/errors.ts';
import type { Finding } from '../../core/findings.ts';
import type { InitOptions } from '../setup/init.ts';
import { choosePlan, effectOf } from '../tune/choose.ts';
import { observeHost, offersFor, type PlanOptions } from '../tune/plan.ts';

export const reviewByPlan =
  (options: PlanOptions): NonNullable<InitOptions['review']> =>
  async ({ host, surveyed, counters }, { before, after, gateways }) => {
    try {
      const observed = await observeHost(host, surveyed, options);
      const offers = await offersFor(host, { surveyed, counters, observed }, options);
      const { planned } = await choosePlan(offers, { skip: ['gateway'] });
      const message = `The host's own settings bring it to ${formatCount(planned.tokens)} tokens a turn, with no gateway.`;
      const better: Finding = { rule: 'own-switch-first', severity: 'warn', message, fix: 'Run `tare tune` instead.' };
      const scope = gateways.every((gateway) => gateway.scope === 'user') ? 'user' : 'project';
      const { pricing } = offers;
      const price = pricing.priceOf(
        pricing.shareOf([effectOf({ scope, addsSearch: host.setup.toolSearch.state !== 'on' }, before - after)]),
      );
      const loss = 'On your history, the turns that it takes to find tools cost more than the gateway saves.';
      const findings: Finding[] = planned.tokens < before && planned.tokens <= after ? [better] : [];
      if (price.share !== undefined && price.share < 0)
        findings.push({ rule: 'change-loses', severity: 'warn', message: loss });
      return { ...price, findings };
    } catch (error) {
      // The gateway can go in without its price.
      if (error instanceof TareError) return { findings: [] };
      throw error;
    }
  };

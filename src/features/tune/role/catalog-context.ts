import type { Config } from '../../../config/load.ts';
import type { ServerCatalog } from '../../../core/tools.ts';
import type { Counter } from '../../../tokens/counter.ts';
import { surfaceOf } from '../../audit/gateway-bill.ts';
import type { CatalogContext } from './offers.ts';

export const catalogContextOf = (
  config: Config,
  catalogs: readonly ServerCatalog[],
  counters: { counter: Counter; budgets: Counter },
): CatalogContext => ({
  config,
  catalogs,
  counter: counters.counter,
  surfaceFor(under, { caller = '', role }) {
    // A role that the log names may be gone from the config by now.
    const access = { role: under.roles.has(role ?? '') ? role : undefined, scopes: under.callers.get(caller)?.scopes };
    return surfaceOf({ config: under, catalogs: [...catalogs] }, access, counters);
  },
});

// What the calls through a gateway suggest for its config. `usage --suggest` shows the same edits as a diff.
import { parseConfig } from '../../../config/load.ts';
import { isSharedGateway } from '../../../hosts/slots.ts';
import { reachOf } from '../../../hosts/tuning.ts';
import { plural } from '../../../render/terminal.ts';
import { asCatalog, type Counters, shownToolsOf } from '../../audit/gateway-bill.ts';
import type { SurveyedHost } from '../../audit/survey.ts';
import { editBytes, readBytes, sourceOf } from '../../setup/changes.ts';
import type { Observed } from '../../usage/observed.ts';
import { type Change, LEAST_SAVING_FOR_A_FEATURE } from '../change.ts';
import { catalogContextOf, offersOfCatalog } from '../role/offers.ts';
import { suggestChanges } from '../role/suggest.ts';
import { verdictsFor } from '../role/verdicts.ts';

/** A log does not show since when a tool was offered, so this is a trade-off. A team's config is left to the team. */
export function roleChanges({ setup, gateways }: SurveyedHost, observed: Observed, counters: Counters): Change[] {
  const callers = observed.callers.filter(({ direct }) => !direct);
  return gateways.flatMap((entry): Change | [] => {
    const { name, role, gateway } = entry;
    const { config, catalogs } = gateway;
    const server = setup.servers.find((each) => each.name === name);
    if (!server || isSharedGateway(server) || callers.length === 0) return [];
    const scope = reachOf(server);
    return {
      id: `role:${name}`,
      kind: 'tradeoff',
      server: name,
      message: `Narrow the gateway ${name} to the tools that you use`,
      evidence: '`tare usage --suggest` gives the reason for each tool',
      givesUp: 'the tools with no calls, and the long wording of the rarely called',
      scope,
      leastSaving: LEAST_SAVING_FOR_A_FEATURE,
      async onGateway(host) {
        const context = catalogContextOf(config, catalogs, counters);
        const verdicts = verdictsFor(await offersOfCatalog(context, callers), observed, config);
        const suggested = await suggestChanges(verdicts, callers, context);
        const own = suggested.filter(({ kind, subject }) => kind !== 'role' || subject === role);
        const sets = own.flatMap((change) => change.sets).map((set) => ({ op: 'set' as const, ...set }));
        const file = { path: config.path, format: 'yaml' as const, edits: sets };
        const changed = parseConfig(sourceOf(file, editBytes(file, readBytes(config.path))).text, config.path);
        const listed = asCatalog(name, await shownToolsOf({ config: changed, catalogs }, entry, counters), catalogs);
        const dropped = own.filter(({ kind }) => kind === 'drop').length;
        const message = `Narrow the gateway ${name} to the tools that you use, and drop ${plural(dropped, 'tool')}`;
        return {
          edits: [file],
          host: { catalogs: host.catalogs.map((catalog) => (catalog.server === name ? listed : catalog)) },
          described: dropped > 0 ? { message, scope } : undefined,
        };
      },
    };
  });
}

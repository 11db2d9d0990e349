import type { HostSetup } from '../../../hosts/setup.ts';
import type { SurveyedHost } from '../../audit/survey.ts';
import type { InitPlan } from '../../setup/plan-init.ts';
import type { Change } from '../change.ts';

export const reachAndSearch = (
  { gateways }: InitPlan,
  { toolSearch }: HostSetup,
): Pick<Change, 'scope' | 'addsSearch'> => ({
  scope: gateways.every(({ scope }) => scope === 'user') ? 'user' : 'project',
  addsSearch: toolSearch.state !== 'on',
});

/** What `init` would do to the servers that the changes before it leave on. */
export function gatewayChange(surveyed: SurveyedHost, planInit: (host: SurveyedHost) => Promise<InitPlan>): Change {
  return {
    id: 'gateway',
    kind: 'safe',
    message: "Put the servers behind tare's gateway",
    givesUp: 'one more turn to find a tool',
    scope: 'user',
    leastSaving: 1,
    async onGateway({ setup }) {
      const on = new Set(setup.servers.flatMap(({ name, off }) => (off ? [] : name)));
      const catalogs = surveyed.catalogs.filter(({ server }) => on.has(server));
      const init = catalogs.length > 0 ? await planInit({ ...surveyed, setup, catalogs }) : undefined;
      if (!init?.gateways.length) return undefined;
      const message = `Put ${init.gateways.flatMap(({ servers }) => servers).join(', ')} behind tare's gateway`;
      return {
        edits: init.changes,
        host: { init, catalogs: init.catalogs },
        described: { message, ...reachAndSearch(init, setup) },
      };
    },
  };
}

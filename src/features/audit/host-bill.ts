import { definitionTokens } from '../../catalog/definitions.ts';
import type { ShownTools } from '../../catalog/shown-tools.ts';
import type { Config } from '../../config/load.ts';
import { sumBy } from '../../core/amounts.ts';
import type { ServerCatalog, Tool } from '../../core/tools.ts';
import { hostNamed, isInstalled } from '../../hosts/registry.ts';
import type { HostSetup } from '../../hosts/setup.ts';
import { seenVersion } from '../../hosts/versions.ts';
import type { Counter } from '../../tokens/counter.ts';
import type { BillFinding, BillItem, Choice, HostBill } from './bill.ts';
import { brokenInstalls } from './broken-installs.ts';
import { type Counters, gatewayCatalogs, gatewayChoices, shownToHost } from './gateway-bill.ts';
import { type ProbeOptions, probe } from './probe/probe.ts';
import type { SurveyedHost } from './survey.ts';
import { everyTurnOf, familiesOf, partsOf, pluginsOf, subtotal, toolsOf } from './totals.ts';
import { losses } from './verdicts.ts';
import { type Charge, chargesOf, weighHost } from './weigh-host.ts';

/** What keeps a host's own search from holding tools back, with what the search would save. */
function searchFindings(
  setup: HostSetup,
  catalogs: readonly ServerCatalog[],
  items: readonly BillItem[],
  counter: Counter,
): BillFinding[] {
  const { state, setBy } = setup.toolSearch;
  if (!setBy) return [];
  const saves =
    everyTurnOf(items) - everyTurnOf(weighHost({ ...setup, toolSearch: { state: 'on' } }, catalogs, counter));
  const { path, line, reason, fix } = setBy;
  const message = `Tool search is ${state === 'on' ? 'waiting for more tools' : 'off'}, so every definition is sent: ${reason}.`;
  const finding: BillFinding = { rule: 'tool-search-off', severity: 'warn', path, line, message, fix };
  // Where the host has no switch, the advice to use the gateway carries the saving.
  if (state === 'absent') return toolsOf(items).length > 0 ? [{ ...finding, severity: 'info' }] : [];
  return saves > 0 ? [{ ...finding, saves }] : [];
}

function limitFindings(setup: HostSetup, { name, items }: HostBill): BillFinding[] {
  const { toolLimit } = hostNamed(setup.host).wording(setup);
  const { length } = toolsOf(items);
  if (toolLimit === undefined || length <= toolLimit) return [];
  const message = `${name} takes at most ${toolLimit} tools, and its servers offer ${length}. The bill counts them all.`;
  return [
    { rule: 'too-many-tools', severity: 'warn', message, fix: 'Narrow the servers, or put the gateway before them.' },
  ];
}

/** A hook's output is known only once it has run. */
const hookFindings = ({ textHooks = [] }: HostSetup): BillFinding[] =>
  textHooks.map(({ path, line, keys }) => ({
    rule: 'hook-unweighed',
    severity: 'info',
    path,
    line,
    message: `What the ${keys.at(-1)} hook prints is paid on every turn, and is not in this bill.`,
    fix: '--probe runs the host and weighs it.',
  }));

const isPreselected = ({ definitions }: ShownTools, { wireName }: Tool) =>
  definitions.some(({ name }) => name === wireName);

function preselectionFindings(count: number): BillFinding[] {
  const message = `Each conversation's prompt chooses its own tools. This bill counts ${count} of average size in their place.`;
  return count > 0 ? [{ rule: 'preselection-estimated', severity: 'info', message }] : [];
}

function guessFindings({ host: id, site }: HostSetup): BillFinding[] {
  const host = hostNamed(id);
  const { seenOn, unknown } = seenVersion(host, site);
  if (unknown === undefined) return [];
  const message = `tare does not know ${host.name} ${unknown}, so this bill is a guess from ${seenOn}.`;
  const fix = host.loadProbing && `\`tare audit --host ${id} --probe\` measures what it sends.`;
  return [{ rule: 'unknown-version', severity: 'warn', message, fix }];
}

export interface WeighedHost {
  /** The window that the host's settings state. */
  statedWindow?: number;
  bill: HostBill;
  chargesIn(counter: Counter): Charge[];
  findings: BillFinding[];
}

const besideServers = (items: readonly BillItem[]) => everyTurnOf(items.filter(({ server }) => server === undefined));

/** The bill as it is, then the gateway's. `shift` is what a probe added to the estimate of all but the servers. */
function allChoices(
  items: readonly BillItem[],
  behindSearch: boolean,
  others: readonly Choice[],
  shift: number,
): Choice[] {
  if (others.length === 0) return [];
  const tools = toolsOf(items);
  const listed = tools.filter(({ loading }) => loading === 'sent').length;
  const holdsBack = listed < tools.length || behindSearch;
  return [
    { name: 'current', everyTurn: everyTurnOf(items), listed, extraRoundTrips: Number(holdsBack) },
    ...others.map((choice) => ({ ...choice, everyTurn: choice.everyTurn + shift })),
  ];
}

/** One host's bill, with the choices that it has and what is worth doing. */
export async function weighSurveyed(
  host: SurveyedHost,
  config: Config | undefined,
  counters: Counters,
  options: ProbeOptions,
): Promise<WeighedHost> {
  const { setup, gateways } = host;
  const { counter } = counters;
  const shownToEach = await Promise.all(gateways.map((entry) => shownToHost(setup, entry, counters)));
  const catalogs = [...host.catalogs, ...(await gatewayCatalogs(host, counters))];
  const estimate = weighHost(setup, catalogs, counter);
  const { probed, findings: ofProbe = [] } = options.probe
    ? await probe(setup, catalogs, estimate, counter, options)
    : {};
  const items = probed?.items ?? estimate;
  const { everyTurn, ifLoaded } = subtotal(setup.host, items);
  const onDemand = shownToEach.flatMap((shown) => shown.onDemand.filter((tool) => !isPreselected(shown, tool)));
  const preselected = sumBy(shownToEach, (shown) => shown.onDemand.length) - onDemand.length;
  const others = await gatewayChoices(host, config, counters);

  const { id, name, wording } = hostNamed(setup.host);
  const { seenOn } = seenVersion(hostNamed(id), setup.site);
  const assumed = wording(setup);
  const bill: HostBill = {
    id,
    name,
    seenOn,
    probed: probed && { model: probed.model },
    installed: isInstalled(hostNamed(id), setup.site),
    model: probed?.model ?? assumed.model ?? setup.model,
    window: assumed.window,
    everyTurn,
    ifAllLoaded: ifLoaded + sumBy(onDemand, ({ definition }) => definitionTokens(definition, counter)),
    parts: partsOf(items),
    plugins: pluginsOf(items),
    families: familiesOf(items),
    choices: allChoices(items, onDemand.length > 0, others, besideServers(items) - besideServers(estimate)),
    serversOff: setup.servers.flatMap(({ name, off }) =>
      off ? { name, reason: off.reason, path: off.path, line: off.line } : [],
    ),
    items,
  };
  const findings = [
    ...ofProbe,
    ...(probed ? [] : guessFindings(setup)),
    ...(await brokenInstalls(setup)),
    ...searchFindings(setup, catalogs, estimate, counter),
    ...(probed ? [] : hookFindings(setup)),
    ...(probed ? [] : preselectionFindings(preselected)),
    ...losses(bill),
    ...limitFindings(setup, bill),
  ];
  const measured = probed?.items.filter(({ kind }) => kind === 'builtin').map((item): Charge => ({ item }));
  const chargesIn = (other: Counter) => {
    const charges = chargesOf(setup, catalogs, other);
    return measured ? [...measured, ...charges.filter(({ item }) => item.kind !== 'builtin')] : charges;
  };
  return { bill, statedWindow: setup.window, findings, chargesIn };
}

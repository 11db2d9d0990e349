import { formatCount, sumBy } from '../../../core/amounts.ts';
import { TareError } from '../../../core/errors.ts';
import type { JsonObject } from '../../../core/json.ts';
import type { ServerCatalog } from '../../../core/tools.ts';
import { INTERACTIVE_LOAD } from '../../../hosts/own-load.ts';
import { hostNamed } from '../../../hosts/registry.ts';
import type { HostSetup } from '../../../hosts/setup.ts';
import type { Counter } from '../../../tokens/counter.ts';
import type { BillFinding, BillItem } from '../bill.ts';
import type { SurveyOptions } from '../survey.ts';
import { partsOf } from '../totals.ts';
import type { Probed } from './probe-host.ts';

export interface ProbeOptions extends SurveyOptions {
  /** Runs each installed host once against a stand-in model, and bills the request that it sends. It needs consent. */
  probe?: boolean;
  /** Takes a host's name before it is run. */
  onProbe?: (name: string) => void;
  /** Takes a probed request, which holds the user's memory files. Nothing else keeps it. */
  onRequest?: (host: string, request: JsonObject) => void;
}

export interface ProbeOutcome {
  probed?: Probed;
  findings?: BillFinding[];
}

const failure = (finding: BillFinding): ProbeOutcome => ({ findings: [finding] });

/** A host does not wait long for a server, so the first request may lack one that later requests have. */
function missedServers(estimate: readonly BillItem[], measured: readonly BillItem[]): BillFinding[] {
  const sent = partsOf(measured).filter(({ kind, everyTurn }) => kind === 'server' && everyTurn > 0);
  return partsOf(estimate)
    .filter(
      ({ kind, name, everyTurn }) => kind === 'server' && everyTurn > 0 && !sent.some((part) => part.name === name),
    )
    .map(({ name, everyTurn }) => ({
      rule: 'server-missed',
      severity: 'warn',
      server: name,
      message: `${name} was not in the first request: it started late, or the host has not approved it. It would add about ${formatCount(everyTurn)} tokens.`,
    }));
}

/** A probe has no terminal, so what an interactive session adds stays an estimate. */
export const terminalExtras = (estimate: readonly BillItem[]): BillItem[] =>
  estimate.filter(({ kind, name }) => kind === 'builtin' && name === INTERACTIVE_LOAD);

/** A request lacks the host's own tools that its search holds back, so their size stays an estimate. */
function withHeldBackTools(item: BillItem, estimate: readonly BillItem[]): BillItem {
  const estimated = estimate.find(({ kind, name }) => kind === item.kind && name === item.name);
  if (!item.parts || !estimated?.parts) return item;
  const sent = new Set(item.parts.map(({ name }) => name));
  const expectedUnsent = estimated.parts.filter(({ tool, everyTurn }) => tool && everyTurn === 0);
  const unsent = expectedUnsent.filter(({ name }) => !sent.has(name));
  const sentAfterAll = sumBy(expectedUnsent, ({ name, tokens }) => (sent.has(name) ? tokens : 0));
  const heldBack = estimated.ifLoaded - estimated.everyTurn - sentAfterAll;
  if (unsent.length === 0 || heldBack <= 0) return item;
  const ifLoaded = item.everyTurn + heldBack;
  return { ...item, tokens: ifLoaded, ifLoaded, parts: [...item.parts, ...unsent] };
}

/** Runs a host against a stand-in model, with consent. Whatever goes wrong is a finding. */
export async function probe(
  setup: HostSetup,
  catalogs: readonly ServerCatalog[],
  estimated: readonly BillItem[],
  counter: Counter,
  options: ProbeOptions,
): Promise<ProbeOutcome> {
  const { probeHost } = await import('./probe-host.ts');
  const { name, loadProbing } = hostNamed(setup.host);
  const estimate = 'so its bill is an estimate';
  if (!loadProbing) {
    const message = `${name} cannot be run against a stand-in model, ${estimate}.`;
    return failure({ rule: 'probe-failed', severity: options.hosts?.length ? 'error' : 'info', message });
  }
  const { env, dir } = setup.site;
  if (!options.trust && env.TARE_TRUST !== '1' && !(await options.consent?.probe?.(name, dir))) {
    const message = `${name} was not run, ${estimate}. It would start this project's servers and hooks.`;
    return failure({
      rule: 'server-untrusted',
      severity: 'error',
      message,
      fix: 'Pass --trust, or run tare at a terminal to be asked.',
    });
  }
  try {
    options.onProbe?.(name);
    const probed = await probeHost(setup, catalogs, { counter, signal: options.signal });
    options.onRequest?.(setup.host, probed.request);
    const items = [...probed.items.map((item) => withHeldBackTools(item, estimated)), ...terminalExtras(estimated)];
    return { probed: { ...probed, items }, findings: missedServers(estimated, probed.items) };
  } catch (error) {
    options.signal?.throwIfAborted();
    if (!(error instanceof TareError)) throw error;
    const { path, line, reason } = error;
    return failure({
      rule: 'probe-failed',
      severity: 'error',
      path,
      line,
      message: `${name} was not measured, ${estimate}: ${reason}`,
    });
  }
}

// Prices a change as `audit` would weigh the host afterwards: by reading it again with the edited files.
import type { FileEdits } from '../../config/edit/edit.ts';
import { TareError } from '../../core/errors.ts';
import type { Finding } from '../../core/findings.ts';
import type { ServerCatalog } from '../../core/tools.ts';
import { discoverHost } from '../../hosts/registry.ts';
import type { HostSetup } from '../../hosts/setup.ts';
import type { Counter } from '../../tokens/counter.ts';
import { everyTurnOf } from '../audit/totals.ts';
import { weighHost } from '../audit/weigh-host.ts';
import { type EditedFile, planEdits, sourceOf } from '../setup/changes.ts';
import type { InitPlan } from '../setup/plan-init.ts';
import type { Change, TuneChange } from './change.ts';
import type { HostHistory } from './history.ts';

/** A host with some changes made to its files in memory. */
export interface PlannedHost {
  setup: HostSetup;
  catalogs: readonly ServerCatalog[];
  files: EditedFile[];
  /** What the audit would say that it sends on each turn. */
  tokens: number;
  /** Set once the gateway is among the changes. */
  init?: InitPlan;
}

export interface Pricing {
  counter: Counter;
  /** The model that the user asked about. */
  model?: string;
  history: HostHistory;
  /** Undefined where the gateway cannot be put in. */
  planGateway(host: PlannedHost): Promise<InitPlan | undefined>;
  /** What the user's own host sends with these files. Undefined where it cannot be run with them. */
  measure?(host: PlannedHost): Promise<number | undefined>;
}

export interface PricedPlan {
  changes: TuneChange[];
  /** With the chosen changes. */
  planned: PlannedHost;
  findings: Finding[];
}

function withEdits(host: PlannedHost, edits: readonly FileEdits[], pricing: Pricing, init?: InitPlan): PlannedHost {
  const files = planEdits(edits, host.files);
  const planned = new Map(files.map((file) => [file.path, sourceOf(file, file.after).text]));
  const setup = discoverHost(host.setup.host, { ...host.setup.site, planned }, pricing.model);
  const has = ({ servers }: HostSetup, name: string) => servers.some((server) => server.name === name);
  // A plugin that is off takes its servers with it.
  const catalogs = (init?.catalogs ?? host.catalogs).filter(
    ({ server }) => has(setup, server) || !has(host.setup, server),
  );
  const tokens = everyTurnOf(weighHost(setup, catalogs, pricing.counter));
  return { setup, catalogs, files, tokens, init: init ?? host.init };
}

async function withStep(host: PlannedHost, step: readonly Change[], pricing: Pricing): Promise<PlannedHost> {
  if (step.every(({ edits }) => edits)) {
    const edits = step.flatMap((candidate) => candidate.edits?.(host.setup) ?? []);
    return withEdits(host, edits, pricing);
  }
  const init = await pricing.planGateway(host);
  return init?.gateways.length ? withEdits(host, init.changes, pricing, init) : host;
}

/** Neighbours of one batch make one step. */
function stepsOf(candidates: readonly Change[]): Change[][] {
  const steps: Change[][] = [];
  for (const candidate of candidates) {
    const last = steps.at(-1);
    if (candidate.batch && last?.[0]?.batch?.group === candidate.batch.group) last.push(candidate);
    else steps.push([candidate]);
  }
  return steps;
}

/** Whole numbers in the ratio of the weights, that add up to the total. */
function shares(total: number, weights: readonly number[]): number[] {
  const whole = weights.reduce((sum, weight) => sum + weight, 0) || 1;
  let [weighed, given] = [0, 0];
  return weights.map((weight) => {
    weighed += weight;
    const share = Math.round((total * weighed) / whole) - given;
    given += share;
    return share;
  });
}

function describe(candidate: Change, next: PlannedHost): Change {
  const gateways = candidate.edits ? undefined : next.init?.gateways;
  if (!gateways) return candidate;
  const servers = gateways.flatMap((gateway) => gateway.servers).join(', ');
  const scope = gateways.every((gateway) => gateway.scope === 'user') ? 'user' : 'project';
  return { ...candidate, scope, message: `Put ${servers} behind tare's gateway` };
}

/** Tries one step on a host. It gives no changes where the step does not pay. */
async function priceStep(host: PlannedHost, step: readonly Change[], pricing: Pricing) {
  const next = await withStep(host, step, pricing);
  const least = step[0]?.leastSaving;
  const estimate = host.tokens - next.tokens;
  const changesFiles = next.files.some((file) => !host.files.includes(file));
  if (!changesFiles || (least !== undefined && estimate < least)) return { changes: [] };
  const withIt = least === undefined ? undefined : await pricing.measure?.(next);
  const without = withIt === undefined ? undefined : await pricing.measure?.(host);
  const measured = without === undefined || withIt === undefined ? undefined : without - withIt;
  if (measured !== undefined && measured < (least ?? 0)) return { changes: [], failed: measured };

  const weights = step.map(({ batch }) => batch?.weight ?? 1);
  const savings = shares(measured ?? estimate, weights);
  const changes = step.map((candidate, i): TuneChange => {
    const { edits, leastSaving, batch, onRequest, policy, apart, alternatives, ...shown } = describe(candidate, next);
    const saves = savings[i] ?? 0;
    const perToken = pricing.history[shown.scope].dollarsPerToken;
    const simulated = pricing.history.whatIf.find(({ id }) => id === shown.id)?.dollars;
    const dollars = leastSaving === undefined ? simulated : perToken && saves * perToken;
    const basis = shown.rule === 'history-setting' ? 'simulated' : measured === undefined ? 'estimated' : 'measured';
    return { ...shown, saves, dollars: dollars && Number(dollars.toFixed(4)), basis, chosen: false, applied: false };
  });
  return { changes, next };
}

/** Prices the chosen changes one after another, so that their savings add up, then each of the others on top of them. */
export async function pricePlan(
  start: PlannedHost,
  candidates: readonly Change[],
  isChosen: (candidate: Change) => boolean,
  pricing: Pricing,
): Promise<PricedPlan> {
  const plan: PricedPlan = { changes: [], planned: start, findings: [] };
  const others = candidates.filter((candidate) => !isChosen(candidate) && !candidate.onRequest);
  for (const [chosen, some] of [
    [true, candidates.filter(isChosen)],
    [false, others],
  ] as const) {
    for (const step of stepsOf(some)) {
      const ids = step.map(({ id }) => id).join(', ');
      try {
        const { changes, next, failed } = await priceStep(plan.planned, step, pricing);
        plan.changes.push(...changes.map((change) => ({ ...change, chosen })));
        if (chosen && next) plan.planned = next;
        if (failed === undefined) continue;
        const effect = failed < 0 ? `adds ${-failed}` : `saves only ${failed}`;
        const message = `Left out: ${ids}. On your host it ${effect} tokens a turn.`;
        plan.findings.push({ rule: 'change-does-not-pay', severity: 'info', message });
      } catch (error) {
        // A file that one change cannot edit must not hide the other changes.
        if (!(error instanceof TareError) || !['conflict', 'bad-input', 'untrusted'].includes(error.code)) throw error;
        const { path, line, reason } = error;
        plan.findings.push({
          rule: 'change-left-out',
          severity: 'warn',
          path,
          line,
          message: `Left out: ${ids}: ${reason}`,
        });
      }
    }
  }
  plan.changes.sort((a, b) => (b.dollars ?? 0) - (a.dollars ?? 0) || b.saves - a.saves);
  return plan;
}

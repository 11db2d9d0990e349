// Chooses among a host's changes, and prices each on top of those chosen before it, so that the lines add up to the total.

import { setImmediate } from 'node:timers/promises';
import type { FileEdits } from '../../config/edit/edit.ts';
import { sumBy } from '../../core/amounts.ts';
import { TareError } from '../../core/errors.ts';
import type { Finding } from '../../core/findings.ts';
import { matchesGlob } from '../../core/globs.ts';
import { groupBy } from '../../core/group-by.ts';
import type { Readings } from '../../hosts/setup.ts';
import { formatShare } from '../../render/terminal.ts';
import type { Counter } from '../../tokens/counter.ts';
import type { BillItem } from '../audit/bill.ts';
import { ENOUGH, type HistorySize, sizeInWords } from '../usage/enough-history.ts';
import { type Change, LEAST_SAVING, type TuneChange } from './change.ts';
import { divided, type Measure, type PlannedHost, switchedOff, withEdits } from './planned-host.ts';
import type { Effect, Pricing } from './pricing.ts';

/** Ids of changes, or globs of them. */
export interface ChangeChoice {
  apply?: readonly string[];
  skip?: readonly string[];
}

/** All that may be done to one host. */
export interface Offers {
  start: PlannedHost;
  changes: readonly Change[];
  /** The ids of the changes that the person took back. */
  takenBack: readonly string[];
  active: readonly { id: string }[];
  pricing: Pricing;
  size: HistorySize;
  counter: Counter;
  readings: Readings;
  /** The model that the user asked about. */
  model?: string;
  signal?: AbortSignal;
}

/** A change with what it does. */
export interface PlanLine extends Effect {
  change: Change;
  shown: TuneChange;
  edits: readonly FileEdits[];
}

export interface Plan {
  /** Largest saving first. */
  lines: PlanLine[];
  /** With the chosen changes. */
  planned: PlannedHost;
  /** What the chosen changes switch off as unused. */
  unused: BillItem[];
  findings: Finding[];
}

/** How much a change is wanted: not, by its kind, by a pattern of `--apply`, or by its very id. */
const WISH = { none: 0, byKind: 1, byPattern: 2, byId: 3 };
/** Shares of the whole bill. A simulation is an upper bound, so a smaller saving may be none. */
const LEAST_SHARE = { simulated: 0.03, tradeoff: 0.001 };
/** Tokens a turn. Skills or plugins that are each too small to offer are worth it from this sum on. */
const LEAST_SAVING_OF_MANY = 500;

const matchesAny = (patterns: readonly string[], id: string) => patterns.some((pattern) => matchesGlob(pattern, id));
const setOf = ({ alternatives, id }: Change) => alternatives ?? id;

export const effectOf = (
  { scope, policy, addsSearch }: Pick<Change, 'scope' | 'policy' | 'addsSearch'>,
  saves = 0,
): Effect => ({
  scope,
  saves,
  policy: addsSearch ? { searchesFirst: true } : policy,
});

export function onlyThese({ changes }: Offers, apply: readonly string[]): ChangeChoice {
  const wanted = new Set(apply);
  return { apply, skip: changes.flatMap(({ id }) => (wanted.has(id) ? [] : id)) };
}

/** What was taken back must not return as its whole, as its parts, or at another size. */
function takenBackTest({ changes, takenBack }: Offers): (change: Change) => boolean {
  const ids = new Set(takenBack);
  const own = changes.filter(({ id }) => ids.has(id));
  const wholes = new Set(own.map(({ partOf }) => partOf));
  const sets = new Set(own.map((change) => `${change.kind} ${setOf(change)}`));
  return (change) =>
    sets.has(`${change.kind} ${setOf(change)}`) || wholes.has(change.id) || ids.has(change.partOf ?? '');
}

/** The effects of the lines that stay once `change` is made. */
const beside = (lines: readonly PlanLine[], change: Change) =>
  lines.filter((line) => setOf(line.change) !== setOf(change));

/** The part of the bill that some lines save together. Of alternatives, the best counts. */
export function shareOfLines(lines: readonly PlanLine[], pricing: Pricing): number {
  const sets = [...groupBy(lines, ({ change }) => setOf(change)).values()];
  return pricing.shareOf(
    sets.flatMap((set) => set.toSorted((a, b) => (b.shown.share ?? 0) - (a.shown.share ?? 0)).slice(0, 1)),
  );
}

export async function choosePlan(
  offers: Offers,
  { apply = [], skip = [] }: ChangeChoice,
  measure?: Measure,
): Promise<Plan> {
  const { start, changes, pricing, size, signal } = offers;
  const isTakenBack = takenBackTest(offers);
  const named = new Set(apply);
  const skipped = new Set(skip);
  const applyPatterns = apply.filter((id) => id.includes('*'));
  const skipPatterns = skip.filter((id) => id.includes('*'));
  const findings: Finding[] = [];
  const chosen: PlanLine[] = [];
  const unused: BillItem[] = [];
  let planned = start;

  function wishFor(change: Change): number {
    if (skipped.has(change.id) || matchesAny(skipPatterns, change.id)) return WISH.none;
    if (named.has(change.id)) return WISH.byId;
    if (isTakenBack(change)) return WISH.none;
    if (matchesAny(applyPatterns, change.id)) return WISH.byPattern;
    return change.kind === 'tradeoff' || change.onRequest ? WISH.none : WISH.byKind;
  }

  function gainOf(change: Change, saves = 0): number {
    const effect = effectOf(change, saves);
    // A cut in the fixed load is worth the same whatever else is cut.
    const others = effect.policy ? beside(chosen, change) : chosen.filter((line) => line.policy);
    return pricing.shareOf([...others, effect]) - pricing.shareOf(others);
  }

  /** Whether a policy is worth what it takes. What a person names is made even where it loses. */
  function policyPays(change: Change): boolean {
    const { policy } = change;
    const wish = wishFor(change);
    if (!policy || wish === WISH.byId) return true;
    const others = beside(chosen, change);
    const interruptsMore =
      pricing.interruptsTooOften([...others, effectOf(change)]) && !pricing.interruptsTooOften(others);
    if (interruptsMore && !policy.freshStart) return false;
    if (wish === WISH.byPattern) return gainOf(change) > 0;
    return gainOf(change) >= LEAST_SHARE.simulated && size.turns >= ENOUGH.turns;
  }

  /** A person who ticks a trade-off beside its safe form, which was ticked for them, means the trade-off. */
  const isNamedTradeoff = (change: Change) => Number(change.kind === 'tradeoff' && named.has(change.id));

  /** A batch is one step, and so is the best of some alternatives. It is lazy, since the best depends on the steps before. */
  function* stepsOf(some: readonly Change[], groupOf: (change: Change) => string): Generator<Change[]> {
    const stepOf = (change: Change) => (change.batch ? `${change.kind} ${change.batch.group}` : groupOf(change));
    const bestFirst = (a: Change, b: Change) =>
      wishFor(b) - wishFor(a) || gainOf(b) - gainOf(a) || isNamedTradeoff(b) - isNamedTradeoff(a);
    for (const step of groupBy(some, stepOf).values()) {
      yield step[0]?.batch ? step : step.filter(policyPays).sort(bestFirst).slice(0, 1);
    }
  }

  /** The figure of a change that counts in no total. A profile is weighed after the chosen changes. */
  function apartOf({ apart, scope }: Change): TuneChange['apart'] {
    if (apart?.price) {
      const share = pricing.shareAtPrice(apart.price);
      // The fast tier costs more even where history cannot say how much.
      const isUnknown = share === 0 && (apart.price.standardTier || pricing.monthly === undefined);
      return isUnknown ? {} : pricing.priceOf(share);
    }
    if (apart?.saves === undefined && !apart?.asSettings) return apart && {};
    const withIt = apart.asSettings && withEdits(planned, apart.asSettings(planned.setup), offers);
    const saves = apart.saves ?? planned.tokens - (withIt ?? planned).tokens;
    return { saves, ...pricing.priceOf(pricing.shareOf([{ scope, saves }])) };
  }

  function lineOf(change: Change, edits: readonly FileEdits[], saves: number, isMeasured: boolean): PlanLine {
    const { id, kind, path, line, message, givesUp, server, scope, policy } = change;
    const apart = apartOf(change);
    const isPriced = policy !== undefined || saves !== 0;
    const evidence = [
      isTakenBack(change) && 'you took it back',
      change.evidence,
      policy && size.turns > 0 && `simulated on ${sizeInWords(size)}`,
    ]
      .filter(Boolean)
      .join('; ');
    const shown: TuneChange = {
      ...{ id, kind, path, line, message, evidence: evidence || undefined, givesUp, server, scope, saves },
      ...(isPriced && pricing.priceOf(gainOf(change, saves))),
      insteadOf: chosen.find((other) => setOf(other.change) === setOf(change))?.change.id,
      apart,
      basis: policy || change.apart?.price ? 'simulated' : isMeasured ? 'measured' : 'estimated',
      chosen: false,
      applied: false,
    };
    return { change, shown, edits, ...effectOf(change, saves) };
  }

  function isWorthIt({ change, shown, saves }: PlanLine): boolean {
    const { leastSaving = Number.NEGATIVE_INFINITY, apart, kind } = change;
    const wish = wishFor(change);
    if (wish === WISH.byId) return saves >= Math.min(1, leastSaving);
    const { share = 1 } = shown.apart ?? shown;
    // A project may have little history of its own, so a cut is judged by what it would be worth in any conversation.
    const worth = apart || size.turns === 0 ? share : gainOf({ ...change, scope: 'user' }, saves);
    const isNextToNothing =
      kind === 'tradeoff' && wish === WISH.none && (apart || saves > 0) && worth < LEAST_SHARE.tradeoff;
    return saves >= leastSaving && !isNextToNothing && share >= 0;
  }

  /** Makes the changes of one step in memory. Those that do not pay are left out, and the rest are tried again. */
  async function tryStep(
    host: PlannedHost,
    step: readonly Change[],
  ): Promise<{ lines: PlanLine[]; next: PlannedHost }> {
    const nothing = { lines: [], next: host };
    const gateway = await step[0]?.onGateway?.(host);
    const edits = step.map((change) => gateway?.edits ?? change.edits?.(host.setup) ?? []);
    const next = withEdits({ ...host, ...gateway?.host }, edits.flat(), offers);
    if (!next) return nothing;
    const isInFixedLoad = step[0]?.leastSaving !== undefined;
    const withIt = isInFixedLoad && next.tokens < host.tokens ? await measure?.(next) : undefined;
    const without = withIt === undefined ? undefined : await measure?.(host);
    const measured = without === undefined || withIt === undefined ? undefined : without - withIt;
    const owners = step.map(({ batch }) => batch?.owner ?? '');
    const savings = divided(measured ?? host.tokens - next.tokens, owners, host, next);
    const lines = step.map((change, i) =>
      lineOf({ ...change, ...gateway?.described }, edits[i] ?? [], savings[i] ?? 0, measured !== undefined),
    );
    const small = lines.filter(
      (line) => !isWorthIt(line) && line.saves > 0 && line.change.leastSaving === LEAST_SAVING,
    );
    const addsUp = sumBy(small, ({ saves }) => saves) >= LEAST_SAVING_OF_MANY;
    const kept = new Set(step.length > 1 && addsUp ? small : []);
    const paying = lines.filter((line) => kept.has(line) || isWorthIt(line)).map(({ change }) => change);
    if (paying.length === lines.length) return { lines, next };
    if (paying.length > 0) return tryStep(host, paying);
    if (measured !== undefined) {
      const effect = measured < 0 ? `adds ${-measured}` : `saves only ${measured}`;
      const message = `Left out: ${step.map(({ id }) => id).join(', ')}. On your host it ${effect} tokens a turn.`;
      findings.push({ rule: 'change-does-not-pay', severity: 'info', message });
    }
    return nothing;
  }

  /** A file that one change cannot edit must not hide the other changes. */
  async function tried(host: PlannedHost, step: readonly Change[]) {
    // Weighing is synchronous, so Ctrl-C is heard between steps.
    await setImmediate();
    signal?.throwIfAborted();
    return tryStep(host, step).catch((error: unknown) => {
      if (!(error instanceof TareError) || !['conflict', 'bad-input', 'untrusted'].includes(error.code)) throw error;
      const message = `Left out: ${step.map(({ id }) => id).join(', ')}: ${error.reason}`;
      findings.push({ rule: 'change-left-out', severity: 'warn', path: error.path, line: error.line, message });
      return { lines: [], next: host };
    });
  }

  for (const step of stepsOf(changes.filter(wishFor), setOf)) {
    const { lines, next } = await tried(planned, step);
    if (lines[0]?.change.kind === 'unused') unused.push(...switchedOff(planned, next));
    planned = next;
    for (const line of lines) chosen.push({ ...line, shown: { ...line.shown, chosen: true } });
  }
  const taken = new Map(chosen.map(({ change }) => [setOf(change), change]));
  const open = changes.filter(
    (change) => !wishFor(change) && !change.onRequest && taken.get(setOf(change))?.kind !== change.kind,
  );
  const lines = [...chosen];
  for (const step of stepsOf(open, (change) => `${change.kind} ${setOf(change)}`)) {
    const replacesAnother = step.some((change) => taken.has(setOf(change)));
    lines.push(...(await tried(replacesAnother ? start : planned, step)).lines);
  }

  for (const { id, share = 0 } of chosen.map(({ shown }) => shown)) {
    const message = `On your history, ${id} costs ${formatShare(-share, 1)} more.`;
    if (share <= -LEAST_SHARE.tradeoff) findings.push({ rule: 'change-loses', severity: 'warn', message });
  }
  for (const change of changes.filter((each) => wishFor(each) === WISH.byId)) {
    const other = taken.get(setOf(change))?.id;
    const why = other ? `since ${other} saves as much or more` : 'which would save nothing here';
    const isActive = offers.active.some(({ id }) => id === change.id);
    const message = isActive ? `${change.id} is in force already.` : `Left out: ${change.id}, ${why}.`;
    if (other !== change.id) findings.push({ rule: 'change-does-not-pay', severity: 'info', message });
  }
  lines.sort((a, b) => (b.shown.share ?? 0) - (a.shown.share ?? 0) || b.saves - a.saves);
  return { lines, planned, unused, findings };
}

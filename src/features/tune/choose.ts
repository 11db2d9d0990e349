// Chooses among a host's changes, and prices each on top of those chosen before it, so that the lines add up to the total.

import { setImmediate } from 'node:timers/promises';
import type { FileEdits } from '../../config/edit/edit.ts';
import { sumBy } from '../../core/amounts.ts';
import { TareError } from '../../core/errors.ts';
import type { Finding } from '../../core/findings.ts';
import { matchesGlob } from '../../core/globs.ts';
import { groupBy } from '../../core/group-by.ts';
import { formatShare } from '../../render/terminal.ts';
import type { BillItem } from '../audit/bill.ts';
import { note, warning } from '../setup/context.ts';
import { dayOf } from '../usage/accounts.ts';
import { ENOUGH, sizeInWords } from '../usage/enough-history.ts';
import { type Change, LEAST_SAVING, type Price, type TuneChange } from './change.ts';
import type { Offers } from './plan.ts';
import { divided, type Measure, type PlannedHost, switchedOff, weighed, withEdits } from './planned-host.ts';
import type { Effect } from './pricing.ts';

/** Ids of changes, or globs of them. An id beats a glob, and otherwise `skip` beats `apply`. */
export interface ChangeChoice {
  apply?: readonly string[];
  skip?: readonly string[];
}

/** A change with what it does. */
interface PlanLine extends Change {
  saves: number;
  ofProject: number;
  files: readonly FileEdits[];
  shown: TuneChange;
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

/** One host's plan in figures. `dollars` and `share` are for the chosen changes together. */
export interface PlanSummary extends Price {
  /** The whole bill under today's settings: US dollars a month, at the pace of a history of so many days and turns, which ends on that day. */
  bill?: { dollars?: number; days: number; turns: number; until: string };
  /** Largest saving first. */
  changes: TuneChange[];
  /** The changes of earlier tunes that still hold: when each was made, as ISO 8601, and the dollars a month that it promised. */
  active: { id: string; message: string; at: string; dollars?: number }[];
}

/** How much a change is wanted: not, by its kind, by a pattern of `--apply`, or by its very id. */
const WISH = { none: 0, byKind: 1, byPattern: 2, byId: 3 };
/** Shares of the whole bill. A simulation is an upper bound, so a smaller saving may be none. */
const LEAST_SHARE = { simulated: 0.03, tradeoff: 0.001 };
/** Tokens a turn. Skills or plugins that are each too small to offer are worth it from this sum on. */
const LEAST_SAVING_OF_MANY = 500;

const setOf = ({ alternatives, id }: Change) => alternatives ?? id;
const setAndKindOf = (change: Change) => `${change.kind} ${setOf(change)}`;
const isSimulated = ({ policy, leastSaving }: Change) => policy !== undefined && leastSaving === undefined;
const idsOf = (changes: readonly Change[]) => changes.map(({ id }) => id).join(', ');
const largestFirst = (a: PlanLine, b: PlanLine) => (b.shown.share ?? 0) - (a.shown.share ?? 0) || b.saves - a.saves;

/** For a change that was named and is not made. `chosen` is the alternative that the plan takes in its place. */
function whyLeftOut(change: Change, chosen: string | undefined, { changes, inForce }: Offers): string {
  const alternatives = changes.filter((each) => setOf(each) === setOf(change)).map(({ id }) => id);
  // The latest comes first, and it overrides those before it.
  const active = inForce.find(({ id }) => alternatives.includes(id))?.id;
  if (active === change.id) return `${change.id} is in force already.`;
  if (chosen) return `Left out: ${change.id}, since ${chosen} saves as much or more.`;
  if (active)
    return `Left out: ${change.id}, since ${active} is in force in its place. Run \`tare undo ${active}\` first.`;
  return `Left out: ${change.id}, which would save nothing here.`;
}

function wishesFor({ changes, takenBack }: Offers, { apply = [], skip = [] }: ChangeChoice) {
  const [named, skipped, back] = [new Set(apply), new Set(skip), new Set(takenBack)];
  const [applyGlobs = [], skipGlobs = []] = [apply, skip].map((ids) => ids.filter((id) => id.includes('*')));
  // What was taken back must not return as its whole, as its parts, or at another size.
  const own = changes.filter(({ id }) => back.has(id));
  const wholes = new Set(own.map(({ partOf }) => partOf));
  const sets = new Set(own.map(setAndKindOf));
  const isTakenBack = (change: Change) =>
    sets.has(setAndKindOf(change)) || wholes.has(change.id) || back.has(change.partOf ?? '');
  function wishFor(change: Change): number {
    const matches = (glob: string) => matchesGlob(glob, change.id);
    if (skipped.has(change.id)) return WISH.none;
    if (named.has(change.id)) return WISH.byId;
    if (isTakenBack(change) || skipGlobs.some(matches)) return WISH.none;
    if (applyGlobs.some(matches)) return WISH.byPattern;
    return change.kind === 'tradeoff' || change.onRequest ? WISH.none : WISH.byKind;
  }
  return { wishFor, isTakenBack };
}

export async function choosePlan(offers: Offers, choice: ChangeChoice = {}, measure?: Measure): Promise<Plan> {
  const { start, changes, pricing, history } = offers;
  const { wishFor, isTakenBack } = wishesFor(offers, choice);
  const findings: Finding[] = [];
  const chosen: PlanLine[] = [];
  /** The chosen change of each set of alternatives. */
  const taken = new Map<string, Change>();
  const unused: BillItem[] = [];
  let planned = start;

  /** The chosen changes that stay once this one is made. */
  const beside = (change: Change) => chosen.filter((line) => setOf(line) !== setOf(change));

  function gainOf(change: Change & Effect): number {
    // A cut in the fixed load is worth the same whatever else is cut.
    const others = change.policy ? beside(change) : chosen.filter(({ policy }) => policy);
    return pricing.shareOf([...others, change]) - pricing.shareOf(others);
  }

  /** Whether a policy is worth what it takes. What a person names is made even where it loses. */
  function policyPays(change: Change): boolean {
    const wish = wishFor(change);
    if (!isSimulated(change) || wish === WISH.byId) return true;
    const others = beside(change);
    const interruptsMore = pricing.interruptsTooOften([...others, change]) && !pricing.interruptsTooOften(others);
    if (interruptsMore && !change.policy?.freshStart) return false;
    if (wish === WISH.byPattern) return gainOf(change) > 0;
    return gainOf(change) >= LEAST_SHARE.simulated && history.turns >= ENOUGH.turns;
  }

  /** A batch is one step, and so is the best of some alternatives. It is lazy, since the best depends on the steps before. */
  function* stepsOf(some: readonly Change[], groupOf: (change: Change) => string): Generator<Change[]> {
    const stepOf = (change: Change) => (change.batch ? `${change.kind} ${change.batch.group}` : groupOf(change));
    // A person who ticks a trade-off beside its safe form, which was ticked for them, means the trade-off.
    const isMeant = (change: Change) => Number(change.kind === 'tradeoff' && wishFor(change) === WISH.byId);
    const bestFirst = (a: Change, b: Change) =>
      wishFor(b) - wishFor(a) || gainOf(b) - gainOf(a) || isMeant(b) - isMeant(a);
    for (const step of groupBy(some, stepOf).values()) {
      yield step[0]?.batch ? step : step.filter(policyPays).sort(bestFirst).slice(0, 1);
    }
  }

  /** The figure of a change that counts in no total. A profile is weighed after the chosen changes. */
  function apartOf({ apart, scope }: Change): TuneChange['apart'] {
    if (apart?.price) return pricing.atPrice(apart.price);
    if (apart?.saves === undefined && !apart?.asSettings) return apart && {};
    const withIt = apart.asSettings && withEdits(planned, apart.asSettings(planned.setup), offers);
    const saves = apart.saves ?? planned.tokens - (withIt ?? planned).tokens;
    return { saves, ...pricing.priceOf(pricing.shareOf([{ scope, saves }])) };
  }

  function shownOf(change: Omit<PlanLine, 'shown'>, isMeasured: boolean): TuneChange {
    const { id, kind, path, line, message, givesUp, server, scope, policy, apart, saves } = change;
    const evidence = [
      isTakenBack(change) && 'you took it back',
      change.evidence,
      isSimulated(change) && history.turns > 0 && `simulated on ${sizeInWords(history)}`,
    ];
    return {
      ...{ id, kind, path, line, message, evidence: evidence.filter(Boolean).join('; ') || undefined, givesUp },
      ...{ server, scope, saves, insteadOf: taken.get(setOf(change))?.id, apart: apartOf(change) },
      ...((policy || saves !== 0) && pricing.priceOf(gainOf(change))),
      basis: isSimulated(change) || apart?.price ? 'simulated' : isMeasured ? 'measured' : 'estimated',
      chosen: wishFor(change) !== WISH.none,
      applied: false,
    };
  }

  function isWorthIt(line: PlanLine): boolean {
    const { leastSaving = Number.NEGATIVE_INFINITY, apart, kind, shown, saves } = line;
    if (line.mayCost) return true;
    if (wishFor(line) === WISH.byId) return saves >= Math.min(1, leastSaving);
    const { share = 1 } = shown.apart ?? shown;
    // A project may have little history of its own, so a cut is judged by what it would be worth in any conversation.
    const worth = apart || history.turns === 0 ? share : gainOf({ ...line, scope: 'user', ofProject: 0 });
    const isNextToNothing =
      kind === 'tradeoff' && !shown.chosen && (apart || saves > 0) && worth < LEAST_SHARE.tradeoff;
    return saves >= leastSaving && !isNextToNothing && share >= 0;
  }

  /** Makes the changes of one step in memory. Those that do not pay are left out, and the rest are tried again. */
  async function tryStep(host: PlannedHost, step: Change[]): Promise<{ lines: PlanLine[]; next: PlannedHost }> {
    const gateway = await step[0]?.onGateway?.(host);
    const files = step.map((change) => (gateway ?? change).edits?.(host.setup) ?? []);
    const relisted = { ...host, catalogs: gateway?.catalogs ?? host.catalogs, init: gateway?.init ?? host.init };
    const next = withEdits(relisted, files.flat(), offers) ?? (gateway && weighed(relisted, offers.counter));
    if (!next) return { lines: [], next: host };
    const isCut = step[0]?.leastSaving !== undefined && next.tokens < host.tokens;
    const measured = isCut ? await measure?.(host, next) : undefined;
    const owners = step.map(({ batch }) => batch?.owner ?? '');
    const savings = divided(measured ?? host.tokens - next.tokens, owners, host, next);
    // Each change of a batch cuts one thing, whose reach is its own scope.
    const ofProject = step[0]?.batch ? 0 : host.ofProject - next.ofProject;
    const lines = step.map((offered, i): PlanLine => {
      const change = { ...offered, ...gateway, saves: savings[i] ?? 0, ofProject, files: files[i] ?? [] };
      return { ...change, shown: shownOf(change, measured !== undefined) };
    });
    const isSmall = (line: PlanLine) => line.saves > 0 && line.leastSaving === LEAST_SAVING.any;
    const unworthy = lines.filter((line) => !isWorthIt(line));
    const addsUp = step.length > 1 && sumBy(unworthy.filter(isSmall), ({ saves }) => saves) >= LEAST_SAVING_OF_MANY;
    const dropped = new Set(unworthy.flatMap((line) => (addsUp && isSmall(line) ? [] : line.id)));
    if (dropped.size === 0) return { lines, next };
    const paying = step.filter(({ id }) => !dropped.has(id));
    if (paying.length > 0) return tryStep(host, paying);
    if (measured !== undefined) {
      const effect = measured < 0 ? `adds ${-measured}` : `saves only ${measured}`;
      findings.push(note('change-does-not-pay', `Left out: ${idsOf(step)}. On your host it ${effect} tokens a turn.`));
    }
    return { lines: [], next: host };
  }

  /** A file that one change cannot edit must not hide the other changes. */
  async function tried(host: PlannedHost, step: Change[]) {
    // Weighing is synchronous, so a signal is heard between steps.
    await setImmediate();
    offers.options.signal?.throwIfAborted();
    return tryStep(host, step).catch((error: unknown) => {
      if (!(error instanceof TareError) || !['conflict', 'bad-input', 'untrusted'].includes(error.code)) throw error;
      const message = `Left out: ${idsOf(step)}: ${error.reason}`;
      findings.push({ ...warning('change-left-out', message, error.path), line: error.line });
      return { lines: [], next: host };
    });
  }

  for (const step of stepsOf(changes.filter(wishFor), setOf)) {
    const { lines, next } = await tried(planned, step);
    if (lines[0]?.kind === 'unused') unused.push(...switchedOff(planned, next));
    planned = next;
    chosen.push(...lines);
    for (const line of lines) taken.set(setOf(line), line);
  }
  const open = changes.filter(
    (each) => !wishFor(each) && !each.onRequest && taken.get(setOf(each))?.kind !== each.kind,
  );
  const lines = [...chosen];
  for (const step of stepsOf(open, setAndKindOf)) {
    const replacesAnother = step.some((change) => taken.has(setOf(change)));
    lines.push(...(await tried(replacesAnother ? start : planned, step)).lines);
  }

  for (const { id, share = 0 } of chosen.map(({ shown }) => shown)) {
    const message = `On your history, ${id} costs ${formatShare(-share, 1)} more.`;
    if (share <= -LEAST_SHARE.tradeoff) findings.push(warning('change-loses', message));
  }
  for (const change of changes.filter((each) => wishFor(each) === WISH.byId)) {
    const other = taken.get(setOf(change))?.id;
    if (other !== change.id) findings.push(note('change-does-not-pay', whyLeftOut(change, other, offers)));
  }
  return { lines: lines.sort(largestFirst), planned, unused, findings };
}

/** The plan in figures, with the lines of these ids as the chosen ones. Of alternatives among them, the best counts. */
export function summaryOf(
  { pricing, history, inForce }: Offers,
  { lines }: Plan,
  ids?: readonly string[],
): PlanSummary {
  const wanted = new Set(ids ?? lines.flatMap(({ id, shown }) => (shown.chosen ? id : [])));
  const chosen = lines.filter(({ id }) => wanted.has(id));
  const best = [...groupBy(chosen, setOf).values()].flatMap((set) => set.slice(0, 1));
  const { days, turns, lastUsed } = history;
  return {
    ...pricing.priceOf(pricing.shareOf(best)),
    bill: turns > 0 ? { dollars: pricing.monthly, days, turns, until: dayOf(lastUsed) } : undefined,
    changes: lines.map(({ id, shown }) => ({ ...shown, chosen: wanted.has(id) })),
    active: inForce.map(({ id, message, at, dollars }) => ({ id, message, at, dollars })),
  };
}

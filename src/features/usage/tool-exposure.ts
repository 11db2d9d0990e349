import { DAY_MS } from '../../core/amounts.ts';
import type { ToolId } from '../../core/tools.ts';
import type { CallerUse, Observed } from './observed.ts';
import { entryOf } from './tally.ts';
import { isServerTool, looseName } from './tool-ids.ts';
import type { Shown } from './usage.ts';
import type { Use } from './uses.ts';

const SEARCHES_KEPT = 2000;
/** Weakest first. */
const STRENGTH: readonly Shown[] = ['named', 'found', 'listed'];

/** Who called what, what models were shown, and what they looked for in vain. */
export interface ToolExposure {
  show(ids: readonly ToolId[], how: Shown): void;
  note(use: Use): void;
  loadSkill(name: string): void;
  result(): Pick<Observed, 'callers' | 'shown' | 'fruitless' | 'skills'>;
}

/** What a `ToolExposure` holds, as plain data. */
export interface Exposed {
  callers: Map<string, CallerUse>;
  shownIds: Map<Shown, Set<ToolId>>;
  skills: Map<string, number>;
  fruitless: Observed['fruitless'];
  /** By caller: its searches since its last call. */
  open: Map<string, Observed['fruitless']>;
}

export const nothingExposed = (): Exposed => ({
  callers: new Map(),
  shownIds: new Map(),
  skills: new Map(),
  fruitless: [],
  open: new Map(),
});

export function openToolExposure({ callers, shownIds, skills, fruitless, open }: Exposed): ToolExposure {
  function show(ids: readonly ToolId[], how: Shown): void {
    const known = entryOf(shownIds, how, () => new Set());
    for (const id of ids) known.add(id);
  }

  function note({ id, at, caller, role, outcome, fault, search, source, viaGateway }: Use): void {
    if (search) {
      show(search.found, 'found');
      entryOf(open, caller, () => []).push(search);
    }
    if (!isServerTool(id) || fault === 'unknown-tool' || (outcome === 'denied' && !fault)) return;
    const direct = source === 'transcript' && !viaGateway;
    const { calls, days } = entryOf(callers, `${caller}\n${role}\n${direct}`, () => ({
      caller,
      role,
      direct,
      calls: new Map(),
      days: new Set<number>(),
    }));
    days.add(Math.floor(at / DAY_MS));
    calls.set(id, (calls.get(id) ?? 0) + 1);
    for (const earlier of open.get(caller)?.splice(0) ?? []) {
      if (!earlier.found.some((found) => looseName(found) === looseName(id))) fruitless.push(earlier);
    }
    if (fruitless.length > 2 * SEARCHES_KEPT) fruitless.splice(0, SEARCHES_KEPT);
  }

  return {
    show,
    note,
    loadSkill: (name) => void skills.set(name, (skills.get(name) ?? 0) + 1),
    result() {
      const shown = new Map<string, Shown>();
      for (const how of STRENGTH) for (const id of shownIds.get(how) ?? []) shown.set(looseName(id), how);
      const searches = [...fruitless, ...[...open.values()].flat()].slice(-SEARCHES_KEPT);
      return { callers: [...callers.values()], shown, skills, fruitless: searches };
    },
  };
}

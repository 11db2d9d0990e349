import { formatCount } from '../../core/amounts.ts';
import { GENERIC_HOST } from '../../hosts/registry.ts';
import type { BillFinding, BillItem, HostBill } from './bill.ts';
import { everyTurnOf, toolsOf } from './totals.ts';

/** The tools of a role that nobody has written yet. */
export const TYPICAL_ROLE = 10;

const TYPICAL_SKILLS = 20;

/** A change to a server is worth its trouble from here. */
const LEAST_SAVING = { tokens: 2000, share: 0.1 };
const LEAST_SECTION_TOKENS = 500;
/** About what a skill's line in a listing costs. */
const SKILL_LISTING_TOKENS = 60;
const SECTIONS_NAMED = 3;

/** Whether a fall in a host's `everyTurn` outweighs a gateway's round trips and upkeep. */
export const gatewayPays = (before: number, after: number): boolean =>
  before - after >= Math.max(LEAST_SAVING.tokens, before * LEAST_SAVING.share);

/** A part of a memory file that could live in a skill. */
export interface MemorySection {
  path: string;
  line: number;
  /** Empty for a file with no headings. */
  title: string;
  tokens: number;
}

const tools = (value: number) => `${formatCount(value)} ${value === 1 ? 'tool' : 'tools'}`;

function useGateway({ id, everyTurn, choices, items }: HostBill): BillFinding[] {
  const search = choices.find(({ name }) => name === 'search');
  if (!search || !gatewayPays(everyTurn, search.everyTurn)) return [];
  return [
    {
      rule: 'defer-tools',
      severity: 'warn',
      message: `Defer ${tools(toolsOf(items).length)} behind the gateway's search, at one more turn to find a tool.`,
      fix:
        id === GENERIC_HOST
          ? 'Run `tare serve` before them, with `expose: search`.'
          : `Run \`tare init --host ${id}\`.`,
      saves: everyTurn - search.everyTurn,
    },
  ];
}

function narrowServer({ id, everyTurn }: HostBill, server: string, items: readonly BillItem[]): BillFinding[] {
  const own = toolsOf(items);
  const weight = everyTurnOf(own);
  const narrowed = own.length > TYPICAL_ROLE;
  const saves = narrowed ? Math.round(weight * (1 - TYPICAL_ROLE / own.length)) : everyTurnOf(items);
  if (!gatewayPays(everyTurn, everyTurn - saves)) return [];
  const allowlist =
    id === GENERIC_HOST
      ? 'Name them in a role in tare.yaml.'
      : '`tare usage` shows which; `tare export` writes the allowlist.';
  return [
    {
      rule: 'heavy-server',
      severity: 'info',
      server,
      message: narrowed
        ? `Narrow ${server} from ${tools(own.length)} to the ${TYPICAL_ROLE} or so that you use.`
        : `${server} takes ${formatCount(weight)} tokens for ${tools(own.length)}.`,
      fix: narrowed ? allowlist : 'Switch it off where you do not use it.',
      saves,
    },
  ];
}

const moveSection = ({ path, line, title, tokens }: MemorySection): BillFinding => ({
  rule: 'memory-section',
  severity: 'info',
  path,
  line,
  message: `${title ? `The section "${title}"` : 'This file'} is sent on every turn.`,
  fix: 'If only some tasks need it, move it into a skill.',
  saves: tokens - SKILL_LISTING_TOKENS,
});

/** Where the listing is full, a skill that goes only makes room for another, and saves nothing. */
function fewerSkills({ everyTurn, items }: HostBill): BillFinding[] {
  const skills = items.filter((item) => item.kind === 'skill' && item.everyTurn > 0);
  const saves = Math.round(everyTurnOf(skills) * (1 - TYPICAL_SKILLS / skills.length));
  if (!gatewayPays(everyTurn, everyTurn - saves) || items.some(({ kind, cut }) => kind === 'skill' && cut)) return [];
  const message = `List the ${TYPICAL_SKILLS} or so skills that you use, not all ${formatCount(skills.length)}.`;
  return [{ rule: 'many-skills', severity: 'info', message, fix: '`tare usage --by skill` shows which.', saves }];
}

export interface AdviceFacts {
  /** Whether the host has a search of its own, even one that is off, or the gateway's. A second would only cost a turn. */
  searches: boolean;
  sections: readonly MemorySection[];
}

/** What is worth doing about one host's bill. Each saving is counted as if nothing else were done. */
export function adviceFor(bill: HostBill, { searches, sections }: AdviceFacts): BillFinding[] {
  const servers = bill.parts.filter(({ kind }) => kind === 'server').map(({ name }) => name);
  const large = sections.filter(({ tokens }) => tokens >= LEAST_SECTION_TOKENS).sort((a, b) => b.tokens - a.tokens);
  return [
    ...(searches ? [] : useGateway(bill)),
    ...servers.flatMap((name) =>
      narrowServer(
        bill,
        name,
        bill.items.filter(({ server }) => server === name),
      ),
    ),
    ...large.slice(0, SECTIONS_NAMED).map(moveSection),
    ...fewerSkills(bill),
  ];
}

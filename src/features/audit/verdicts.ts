import { formatCount } from '../../core/amounts.ts';
import type { Bill, BillFinding, GatewayBill, HostBill } from './bill.ts';

const OMISSIONS = new Set(['server-failed', 'server-untrusted', 'config-unreadable']);

/** Findings on a host's `everyTurn` against the window and the budget. */
export function judge(
  { name, everyTurn, window, fits, modelCount }: HostBill,
  budget: number | undefined,
): BillFinding[] {
  const over = (tokens: number, limit: number, what: string) =>
    `${name} sends ${formatCount(tokens)} tokens a turn, ${formatCount(tokens - limit)} over the ${what} of ${formatCount(limit)}.`;
  const findings: BillFinding[] = [];
  if (budget !== undefined && everyTurn > budget) {
    findings.push({ rule: 'over-budget', severity: 'error', message: over(everyTurn, budget, 'budget') });
  }
  if (window !== undefined && !fits) {
    findings.push({
      rule: 'over-window',
      severity: 'warn',
      message: over(modelCount?.tokens ?? everyTurn, window, 'window'),
    });
  }
  return findings;
}

/** Under `native` the host defers what is listed, so the budget does not apply. */
export const judgeRoles = ({ path, roles }: GatewayBill): BillFinding[] =>
  roles
    .filter(({ role, expose, tokens, budget }) => role !== undefined && expose !== 'native' && tokens > budget)
    .map(({ role, tokens, budget }) => ({
      rule: 'role-over-budget',
      severity: 'warn',
      path,
      message: `The role ${role} lists ${formatCount(tokens)} tokens, and its budget is ${formatCount(budget)}.`,
      fix: 'Narrow it, or set `expose: auto`.',
    }));

export const isOmission = ({ rule }: BillFinding): boolean => OMISSIONS.has(rule);

/** Whether a server or a file that a host would load could not be weighed. */
export const isIncomplete = ({ findings }: Bill, host: string): boolean =>
  findings.some((finding) => (finding.host ?? host) === host && isOmission(finding));

/** What a host's own limits keep from the model. */
export function losses({ items }: HostBill): BillFinding[] {
  const cut = items.filter((item) => item.cut);
  const findings = cut.flatMap(({ kind, server, name, path, note }): BillFinding | [] => {
    if (kind === 'tool')
      return {
        rule: 'tool-dropped',
        severity: 'warn',
        server,
        message: `The model never sees ${server}.${name}, since ${note}.`,
      };
    if (kind !== 'memory') return [];
    const message = `The model does not get all of this file: ${note}.`;
    return { rule: 'memory-cut', severity: 'warn', path, message, fix: 'Shorten it, or move sections into skills.' };
  });
  const unlisted = cut.length - findings.length;
  if (unlisted === 0) return findings;
  const message = `The listing of skills is full, so the model gets no description for ${formatCount(unlisted)} of them.`;
  const fix = 'Shorten descriptions, or remove skills that you do not use. --detail names them.';
  return [...findings, { rule: 'listing-over-limit', severity: 'warn', message, fix }];
}

/** Errors first, then by the share of the bill that is saved, then by tokens. */
export const rankFindings = (findings: readonly BillFinding[]): BillFinding[] =>
  findings.toSorted(
    (a, b) =>
      Number(b.severity === 'error') - Number(a.severity === 'error') ||
      (b.share ?? 0) - (a.share ?? 0) ||
      (b.saves ?? 0) - (a.saves ?? 0),
  );

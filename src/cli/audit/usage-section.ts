import { homeFolder } from '../../core/locations.ts';
import type { AdvisedBill } from '../../features/report/advised-bill.ts';
import type { SkillSections } from '../../features/report/bill-page.ts';
import { usageOfBill } from '../../features/report/usage-of-bill.ts';
import { hostUsageLines } from '../../features/usage/terminal/terminal.ts';
import type { HostUsage } from '../../features/usage/usage.ts';
import { paint } from '../output.ts';
import { writeReport } from '../own-files.ts';

const SKILLS_DRAWN = 20;

async function largestSkills({ bill, counters }: AdvisedBill): Promise<SkillSections[]> {
  const skills = bill.hosts.flatMap(({ items }) => items.filter(({ kind }) => kind === 'skill'));
  const paths = [...new Set(skills.sort((a, b) => b.tokens - a.tokens).flatMap(({ path }) => path ?? []))];
  if (paths.length === 0) return [];
  const { lint } = await import('../../features/lint/lint.ts');
  const report = await lint({ paths: paths.slice(0, SKILLS_DRAWN), counter: counters.counter });
  return report.skills.toSorted((a, b) => b.tokens - a.tokens);
}

/** What usage adds to `tare audit`: its field of the JSON, its lines for a terminal, and the report after `--html`. */
export async function usageForAudit(
  advised: AdvisedBill,
  flags: { detail?: boolean; html?: string },
): Promise<{ usage: HostUsage[]; lines: string[] }> {
  const { bill } = advised;
  const usage = await usageOfBill(advised);
  if (flags.html !== undefined) {
    const { billPage } = await import('../../features/report/bill-page.ts');
    const view = { paint, columns: 100, detail: true, cwd: process.cwd(), home: homeFolder(process.env) };
    writeReport(flags.html, billPage(bill, { view, usage, skills: await largestSkills(advised) }));
  }
  const layout = { paint, all: flags.detail, more: '--detail' };
  const nameOf = ({ host }: HostUsage) => bill.hosts.find(({ id }) => id === host)?.name ?? host;
  return { usage, lines: usage.flatMap((table) => ['', ...hostUsageLines(nameOf(table), table, layout)]) };
}

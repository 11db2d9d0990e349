// What `init` and `tune` share: each shows a plan for every host, asks, and says what came of it.
import type { Command } from 'commander';
import type { Finding } from '../../core/findings.ts';
import type { SurveyOptions } from '../../features/audit/survey.ts';
import type { HostResult } from '../../features/tune/plan.ts';
import { hostsWith } from '../../hosts/registry.ts';
import { consentAtTerminal } from '../audit/consent.ts';
import { interruptible } from '../audit/interrupt.ts';
import { showProgress } from '../audit/progress.ts';
import { durationFlag, repeated } from '../flags.ts';
import { print, printJson } from '../output.ts';
import { type ChangeFlags, mayChange, notChanged, noteLines, withChangeFlags } from './changes.ts';

export interface PlanFlags extends ChangeFlags {
  host?: string[];
  trust?: boolean;
  timeout?: number;
  shared?: boolean;
  window?: number;
}

export const withPlanFlags = (command: Command): Command =>
  withChangeFlags(
    command
      .option('--host <id>', `only this host; may be repeated: ${hostsWith('loadInstaller').join(', ')}`, repeated)
      .option('--shared', "write a project's gateway with no path of this machine, for a team to commit")
      .option('--trust', "run what the project's own files name, without asking")
      .option('--timeout <duration>', 'how long each server has to list its tools (default: 15s)', durationFlag),
  );

interface PlanCommand<Plan> {
  work(
    options: SurveyOptions & { agree(plan: Plan): Promise<boolean> },
  ): Promise<{ hosts: Plan[]; findings: Finding[] }>;
  /** The verdict comes last, where the question follows it. */
  planLines(plan: Plan): string[];
  noHost: string;
  /** `names` are those of the hosts that were changed. `outcomes` are the findings that came after their plans. */
  doneLine(names: string, outcomes: readonly Finding[], hosts: readonly Plan[]): string;
}

/** Gives 1 where changes were shown and not agreed to, or with an error. */
export function runPlanCommand<Plan extends HostResult>(flags: PlanFlags, command: PlanCommand<Plan>): Promise<number> {
  const shown = new Set<Finding>();
  async function agree(plan: Plan): Promise<boolean> {
    for (const finding of plan.findings) shown.add(finding);
    if (!flags.json) print(command.planLines(plan));
    return plan.files.length > 0 && mayChange(flags, `Make these changes to ${plan.name}?`);
  }

  return interruptible(async (stopping) => {
    const where = { env: process.env, hosts: flags.host, timeoutMs: flags.timeout };
    const terminal = { consent: consentAtTerminal, onProgress: showProgress, agree };
    const { hosts, findings } = await command.work({ ...where, ...terminal, ...stopping });
    const ofHosts = hosts.flatMap((host) => host.findings);
    const outcomes = ofHosts.filter((finding) => !shown.has(finding));
    const names = new Intl.ListFormat('en-GB').format(hosts.flatMap(({ name, applied }) => (applied ? name : [])));
    const isUnanswered = !names && hosts.some(({ files }) => files.length > 0);

    const lines = noteLines([...findings, ...outcomes]);
    if (hosts.length === 0) lines.push(command.noHost);
    else if (names) lines.push(command.doneLine(names, outcomes, hosts));
    // Where the host rejected all that was written, the outcomes say so.
    else if (isUnanswered && outcomes.length === 0) lines.push(notChanged(flags));
    if (flags.json) printJson({ tokenizer: 'o200k_base', hosts, findings });
    else if (lines.length > 0) print(lines);
    const hasError = [...findings, ...ofHosts].some(({ severity }) => severity === 'error');
    return hasError || (isUnanswered && !flags.dryRun) ? 1 : 0;
  });
}

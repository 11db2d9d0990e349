import { realpathSync } from 'node:fs';
import type { Finding } from '../../core/findings.ts';
import { hostNamed } from '../../hosts/registry.ts';
import { diffOf, type FileDiff } from './diff.ts';
import { applyUndo, planUndo, type UndoChoices } from './plan-undo.ts';

/** What undo would take back, or took. Secrets are masked. */
export interface UndoResult {
  /** The runs of init and tune, newest first. Empty where there is nothing to take back. */
  inits: { command: 'init' | 'tune'; host: string; at: string; dir: string }[];
  files: FileDiff[];
  findings: Finding[];
  applied: boolean;
}

export interface UndoOptions extends Omit<UndoChoices, 'dir'> {
  /** The project's folder. The default is the working folder. */
  dir?: string;
  /** Is shown the plan, and decides whether it is carried out. Without it nothing is written. */
  agree?(plan: UndoResult): boolean | Promise<boolean>;
}

/** Takes back what `init` and `tune` changed. Throws `conflict`, and changes nothing, where that would lose a later edit. */
export async function undo({ agree, dir = '.', host, ...options }: UndoOptions): Promise<UndoResult> {
  const plan = planUndo({ ...options, dir: realpathSync(dir), host: host === undefined ? host : hostNamed(host).id });
  const shown = {
    inits: plan.backups.map(({ tuned, host, at, dir }) => ({
      command: tuned ? ('tune' as const) : ('init' as const),
      host,
      at,
      dir,
    })),
    files: plan.changes.map(diffOf),
    findings: [...plan.findings],
    applied: false,
  };
  if (shown.inits.length === 0 || !(await agree?.(shown))) return shown;
  applyUndo(plan);
  return { ...shown, applied: true };
}

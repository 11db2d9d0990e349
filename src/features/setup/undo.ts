import { existsSync, realpathSync } from 'node:fs';
import { resolve } from 'node:path';
import { messageOf } from '../../core/errors.ts';
import type { Finding } from '../../core/findings.ts';
import type { Env } from '../../core/locations.ts';
import { hostNamed } from '../../hosts/registry.ts';
import type { BackupParts } from './backup-parts.ts';
import { type Backup, isAbandoned, markFinished, readBackups } from './backups.ts';
import { madeChanges } from './change-status.ts';
import { diffOf, type FileDiff } from './diff.ts';
import { applyUndo, partsOfChanges, planFiles, planUndo, type UndoChoices } from './plan-undo.ts';

/** What undo would take back, or took. Secrets are masked. */
export interface UndoResult {
  /** The runs of init and tune, newest first. Empty where there is nothing to take back. */
  runs: {
    command: 'init' | 'tune';
    host: string;
    at: string;
    dir: string;
    changes: { id: string; message: string }[];
  }[];
  files: FileDiff[];
  findings: Finding[];
  applied: boolean;
}

export interface UndoOptions extends UndoChoices {
  /** The project's folder. The default is the working folder. */
  dir?: string;
  /** Is shown the plan, and decides whether it is carried out. Without it nothing is written. */
  agree?(plan: UndoResult): boolean | Promise<boolean>;
  /** Says where the backups are. The default is the process's. */
  env?: Env;
}

/** Takes back what `init` and `tune` changed. Throws `conflict`, and changes nothing, where that would lose a later edit. */
export async function undo({
  agree,
  dir = '.',
  env = process.env,
  host,
  ...options
}: UndoOptions): Promise<UndoResult> {
  const folder = existsSync(dir) ? realpathSync(dir) : resolve(dir);
  const plan = planUndo({ ...options, dir: folder, env, host: host === undefined ? host : hostNamed(host).id });
  const shown: UndoResult = {
    runs: plan.parts.map(({ taken: { tuned, host, at, dir } }) => ({
      command: tuned ? 'tune' : 'init',
      host,
      at,
      dir,
      changes: tuned?.map(({ id, message }) => ({ id, message })) ?? [],
    })),
    files: plan.changes.map(diffOf),
    findings: [...plan.findings],
    applied: false,
  };
  if (shown.runs.length === 0 || !(await agree?.(shown))) return shown;
  applyUndo(plan, env);
  return { ...shown, applied: true };
}

function takeBackUnasked(parts: BackupParts[], all: readonly Backup[], env: Env): void {
  const dir = parts[0]?.taken.dir;
  if (dir !== undefined) applyUndo({ parts, unwanted: [], ...planFiles(parts, all, { dir, env }) }, env);
}

/** Takes some changes of one tune back without asking, as when the host rejects them. They may be offered again. */
export function takeBackAtOnce(backupPath: string, ids: readonly string[], env: Env): void {
  const all = readBackups(env);
  const parts = partsOfChanges(all, ({ path }) => (path === backupPath ? ids : []));
  takeBackUnasked(parts, all, env);
}

/** Checks the files that a run has written. On Ctrl-C it takes the run back and throws, however the check ended. */
export async function takeBackIfStopped<Found>(
  backupPath: string,
  { env, signal }: { env: Env; signal?: AbortSignal },
  check: () => Promise<Found>,
): Promise<Found> {
  try {
    const found = await check();
    signal?.throwIfAborted();
    return found;
  } catch (error) {
    if (!signal?.aborted) throw error;
    const all = readBackups(env);
    const parts = all.filter(({ path }) => path === backupPath).map((taken) => ({ taken }));
    takeBackUnasked(parts, all, env);
    throw error;
  }
}

/** Takes back each change that a killed tune left half written, so that the next plan can make it whole. */
export function takeBackHalfWritten(env: Env, warn?: (message: string) => void): void {
  const all = readBackups(env);
  for (const backup of all.filter((each) => each.tuned && isAbandoned(each) && existsSync(each.dir))) {
    const made = madeChanges(all, { dir: backup.dir, env });
    const ids = made.flatMap((each) => (each.backup === backup && !each.isInForce ? each.change.id : []));
    try {
      takeBackAtOnce(backup.path, ids, env);
      if (existsSync(backup.path)) markFinished(backup.path);
      if (ids.length > 0) warn?.('an earlier tune was killed, so the changes that it had not finished are taken back');
    } catch (error) {
      warn?.(`an earlier tune was killed, and what it had not finished stays: ${messageOf(error)}`);
    }
  }
}

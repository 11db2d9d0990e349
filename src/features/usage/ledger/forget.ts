import { existsSync, rmSync } from 'node:fs';
import { messageOf, TareError } from '../../../core/errors.ts';
import type { Env } from '../../../core/locations.ts';
import { isInside } from '../../../hosts/reading/places.ts';
import { forgetOffers } from '../../handoff/offer-state.ts';
import { limitsFile } from '../told-limits.ts';
import { ledgerFile, openLedgerDatabase } from './database.ts';

export interface Forgotten {
  transcripts: number;
  /** Those of them that the host still has, and that the next report reads again. */
  present: number;
}

/** Removes what the ledger holds of the conversations that ran in a folder or below it; with no folder, of all. */
export async function forget(env: Env, project: string | undefined): Promise<Forgotten> {
  forgetOffers((folder) => project === undefined || isInside(project, folder), env);
  const file = ledgerFile(env);
  if (project === undefined) rmSync(limitsFile(env), { force: true });
  if (!existsSync(file)) return { transcripts: 0, present: 0 };
  try {
    const db = await openLedgerDatabase(file);
    try {
      db.check();
      const entries = db
        .entries()
        .filter(({ summary }) => project === undefined || summary.projects.some((folder) => isInside(project, folder)));
      db.remove(entries.map(({ id }) => id));
      db.shrink();
      const present = entries.filter(({ stamp, path }) => stamp !== undefined && existsSync(path));
      return { transcripts: entries.length, present: present.length };
    } finally {
      db.close();
    }
  } catch (cause) {
    throw new TareError('bad-input', `cannot be changed: ${messageOf(cause)}. To forget everything, delete the file.`, {
      path: file,
      cause,
    });
  }
}

// Damage is found as the ledger is read. Checking the whole file first would cost each run more as the history grows.
import { messageOf } from '../../../core/errors.ts';

export class LedgerDamage extends Error {}

/** Runs a reading of what the ledger has stored, and throws `LedgerDamage` for whatever goes wrong in it. */
export function readStored<Result>(read: () => Result): Result {
  try {
    return read();
  } catch (cause) {
    throw new LedgerDamage(messageOf(cause), { cause });
  }
}

// Sorts turn records by session, so that only one is open at a time. An open one takes kilobytes, and a file may mix 100,000.
import { messageOf, systemCode, TareError } from '../../core/errors.ts';
import { asObject, type JsonObject } from '../../core/json.ts';
import { connect } from '../../store/sqlite.ts';
import type { TranscriptSource } from './events.ts';
import { epochTimeOf } from './fields.ts';
import { type LineOutcome, newSource, visitLines, visitRecord } from './records.ts';
import { createSeen } from './seen.ts';

export const sessionOf = (record: JsonObject): string => String(record.session ?? 'unnamed');

/** Visits each session's records by their time, whichever files they are in. Sessions come in the order of their first line. */
export async function visitBySession<File extends { path: string; source: TranscriptSource }>(
  files: readonly File[],
  visit: (record: JsonObject, file: File) => LineOutcome,
): Promise<void> {
  const db = await connect(':memory:');
  try {
    // What SQLite's cache cannot hold goes to a temporary file that it has already deleted.
    db.exec('PRAGMA temp_store = FILE; CREATE TEMP TABLE records (session, at, place, text); BEGIN');
    const insert = db.prepare('INSERT INTO records VALUES (?, ?, ?, ?)');
    const numbers = createSeen();
    let sessions = 0;
    for (const [place, { path, source }] of files.entries()) {
      const lines = newSource(path);
      visitLines(path, lines, (record, text) => {
        const session = sessionOf(record);
        const number = numbers.get(session) ?? ++sessions;
        numbers.raise(session, number);
        insert.run([number, epochTimeOf(record.ts) ?? 0, place, text]);
        return 'read';
      });
      Object.assign(source, { files: lines.files, skipped: lines.skipped });
    }
    for (const row of db.prepare('SELECT place, text FROM records ORDER BY session, at, rowid').iterate()) {
      const { place, text } = asObject(row);
      const file = files[Number(place)];
      if (file) visitRecord(String(text), file.source, (record) => visit(record, file));
    }
  } catch (error) {
    const cause = error instanceof TareError ? error.cause : error;
    if (!systemCode(cause)?.startsWith('SQLITE')) throw error;
    const reason = `the turn records cannot be sorted in a temporary file (${messageOf(cause)}). TMPDIR needs twice their size.`;
    throw new TareError('bad-input', reason, { cause });
  } finally {
    db.close();
  }
}

import { TareError } from '../../core/errors.ts';
import { describeFileFault, readTextFile } from '../../core/files.ts';
import { isObject, type JsonObject } from '../../core/json.ts';
import type { TranscriptSource } from './events.ts';
import { eachLine } from './lines.ts';

/** What a reader made of a record: `ignored` is a kind that holds nothing for tare, `skipped` is unreadable. */
export type LineOutcome = 'read' | 'ignored' | 'skipped';
export type RecordVisitor = (record: JsonObject) => LineOutcome;

export const newSource = (name: string): TranscriptSource => ({ name, files: 0, read: 0, ignored: 0, skipped: 0 });

/** Big numbers may lose digits here, since no argument or result is passed on. */
export function parseRecord(text: string): JsonObject | undefined {
  try {
    const value: unknown = JSON.parse(text.charCodeAt(0) === 0xfeff ? text.slice(1) : text);
    return isObject(value) ? value : undefined;
  } catch {
    return undefined;
  }
}

export function visitRecord(text: string, source: TranscriptSource, visit: RecordVisitor): void {
  const record = parseRecord(text);
  if (record) source[visit(record)]++;
  else if (text.trim()) {
    source.skipped++;
    source.onTorn?.(text);
  }
}

/** Streams a file of JSON Lines. `skim` is a quicker way to parse a line; where it gives nothing, the plain way is taken. */
export function visitLines(
  path: string,
  source: TranscriptSource,
  visit: RecordVisitor,
  skim?: (line: Buffer) => JsonObject | undefined,
): void {
  try {
    eachLine(path, (line) => {
      const skimmed = line && skim?.(line);
      if (skimmed) source[visit(skimmed)]++;
      else if (line) visitRecord(line.toString(), source, visit);
      else source.skipped++;
    });
  } catch (cause) {
    throw new TareError('bad-input', describeFileFault(cause), { path, cause });
  }
  source.files++;
}

/** Reads a file that is one JSON object. */
export function visitDocument(path: string, source: TranscriptSource, visit: RecordVisitor): void {
  visitRecord(readTextFile(path).text, source, visit);
  source.files++;
}

import { TareError } from '../../core/errors.ts';
import { describeFileFault, readTextFile } from '../../core/files.ts';
import { isObject, type JsonObject } from '../../core/json.ts';
import type { TranscriptSource } from './events.ts';
import { eachLine, type Place } from './lines.ts';

/** What a reader made of a record: `ignored` is a kind that holds nothing for tare, `skipped` is unreadable. */
export type LineOutcome = 'read' | 'ignored' | 'skipped';
/** A skimmed record comes without its text. */
export type RecordVisitor = (record: JsonObject, text?: string) => LineOutcome;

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

/** Gives whether the text is torn. */
export function visitRecord(text: string, source: TranscriptSource, visit: RecordVisitor): boolean {
  const record = parseRecord(text);
  const isTorn = !record && text.trim() !== '';
  if (record) source[visit(record, text)]++;
  if (isTorn) {
    source.skipped++;
    source.onTorn?.(text);
  }
  return isTorn;
}

/** A quicker way to parse a line. Where it gives nothing, the plain way is taken. */
export type Skim = (line: Buffer) => JsonObject | undefined;

/** Streams a file of JSON Lines. Gives the place to go on from, which is before a last line that may still be completed. */
export function visitLines(
  path: string,
  source: TranscriptSource,
  visit: RecordVisitor,
  { skim, ...resuming }: { skim?: Skim } & Parameters<typeof eachLine>[2] = {},
): { place: Place; isMidLine: boolean } {
  let isTorn = false;
  function visitLine(line: Buffer | undefined): void {
    const skimmed = line && skim?.(line);
    isTorn = false;
    if (skimmed) source[visit(skimmed)]++;
    else if (line) isTorn = visitRecord(line.toString(), source, visit);
    else source.skipped++;
  }
  try {
    const { openLine, end } = eachLine(path, visitLine, resuming);
    const isMidLine = isTorn && openLine.offset < end.offset;
    source.files++;
    return { place: isMidLine ? openLine : end, isMidLine };
  } catch (cause) {
    throw new TareError('bad-input', describeFileFault(cause), { path, cause });
  }
}

/** Reads a file that is one JSON object. */
export function visitDocument(path: string, source: TranscriptSource, visit: RecordVisitor): void {
  visitRecord(readTextFile(path).text, source, visit);
  source.files++;
}

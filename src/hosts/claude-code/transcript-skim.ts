// Decoding UTF-8 takes longer than parsing JSON, and nearly all of a transcript's text is only measured. So a line is
// parsed with one character for each byte, and the few strings that are kept are decoded afterwards.

import { isUtf8 } from 'node:buffer';
import { sumBy } from '../../core/amounts.ts';
import type { JsonObject } from '../../core/json.ts';
import { stringOf } from '../transcripts/fields.ts';
import { parseRecord } from '../transcripts/records.ts';

/** From here on, a result's line repeats the result for Claude Code's own display. */
const REPEAT = Buffer.from(',"toolUseResult":');
const CLOSING_BRACE = 0x7d;
/** A report of progress says so within this many bytes. It holds a subagent's line, whose repeat is not at the top. */
const START_BYTES = 600;

export function skimLine(line: Buffer): JsonObject | undefined {
  const repeat = line[line.length - 1] === CLOSING_BRACE ? line.indexOf(REPEAT) : -1;
  const start = line.toString('latin1', 0, repeat === -1 ? line.length : repeat);
  if (repeat === -1) return parseRecord(start);
  const head = start.lastIndexOf('"type":"progress"', START_BYTES) === -1 ? parseRecord(`${start}}`) : undefined;
  // The order of a line's keys differs by version, and what says whose line it is must not be cut off.
  const isPlaced = head?.isSidechain === false || head?.agentId !== undefined;
  return isPlaced && head.type === 'user' && head.message ? head : parseRecord(line.toString('latin1'));
}

/** A skimmed string as it was meant. One that came from `\u` escapes is no UTF-8, and is right already. */
export function decoded(text: string): string {
  if (!/[\x80-\xff]/.test(text) || /[\u0100-\uffff]/.test(text)) return text;
  const bytes = Buffer.from(text, 'latin1');
  return isUtf8(bytes) ? bytes.toString() : text;
}

export function decodedOf(value: unknown): string | undefined {
  const text = stringOf(value);
  return text && decoded(text);
}

export const skimmedBytes = (texts: readonly string[]): number => sumBy(texts, (text) => text.length);

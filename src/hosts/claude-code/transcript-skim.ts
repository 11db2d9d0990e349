// Decoding UTF-8 takes longer than parsing JSON, and nearly all of a transcript's text is only measured. So a line is
// parsed with one character for each byte, and the few strings that are kept are decoded afterwards.

import { isUtf8 } from 'node:buffer';
import { sumBy } from '../../core/amounts.ts';
import type { JsonObject } from '../../core/json.ts';
import { stringOf } from '../transcripts/fields.ts';
import { parseRecord } from '../transcripts/records.ts';

/** From here on, a result's line repeats the result for Claude Code's own display. */
const REPEAT = Buffer.from(',"toolUseResult":');
/** A search stops at each byte that equals its first. */
const FROM_RARE_LETTER = REPEAT.subarray(REPEAT.indexOf('U'));
const COMMA = 0x2c;
const CLOSING_BRACE = 0x7d;
/** A line says within this many bytes what it is. */
const START_BYTES = 1536;
/** Only the first match counts, since within a message the same words are a tool's arguments. */
const KIND =
  /"(?:message":|type":"(?:(user")|(file-history-snapshot"|progress","data":\{"type":"(?:hook|bash|mcp)_progress")|(progress","data":\{)))/;
/** In a report of a subagent's line, all its earlier lines and its prompt may stand before its id. */
const EARLIER_LINES = { from: Buffer.from(',"normalizedMessages":['), to: Buffer.from('],"type":"agent_progress"') };
const AGENT_ID = Buffer.from(',"agentId":');
const NEXT_RECORD = '{"parentUuid"';

/** Stands for a hook's or a command's progress, or a list of saved files. They are a quarter of all lines, and hold nothing for tare. */
export const IDLE_LINE: JsonObject = {};

function skimReport(line: Buffer): JsonObject | undefined {
  const from = line.indexOf(EARLIER_LINES.from);
  const to = from === -1 ? -1 : line.lastIndexOf(EARLIER_LINES.to);
  const id = to > from ? line.indexOf(AGENT_ID, to) : -1;
  return id === -1 ? undefined : parseRecord(line.toString('latin1', 0, from) + line.toString('latin1', id));
}

function skimResult(line: Buffer): JsonObject | undefined {
  const repeat = line.indexOf(FROM_RARE_LETTER) - (REPEAT.length - FROM_RARE_LETTER.length);
  if (repeat < 0 || REPEAT.some((byte, i) => line[repeat + i] !== byte)) return undefined;
  // Closing the text itself would copy it once more.
  line[repeat] = CLOSING_BRACE;
  const text = line.toString('latin1', 0, repeat + 1);
  line[repeat] = COMMA;
  const head = parseRecord(text);
  // The order of a line's keys differs by version, and what says whose line it is must not be cut off.
  const isPlaced = head?.isSidechain === false || head?.agentId !== undefined;
  return isPlaced && head.type === 'user' && head.message ? head : undefined;
}

/** Where subagents have files of their own, the reports of their progress are idle too. */
export function skimLine(line: Buffer, hasSubagentFiles = false): JsonObject | undefined {
  if (line[line.length - 1] !== CLOSING_BRACE) return parseRecord(line.toString('latin1'));
  const start = line.toString('latin1', 0, START_BYTES);
  const { 1: user, 2: idle, 3: report } = KIND.exec(start) ?? [];
  const isWhole = start.length === line.length;
  // A host may have written the next record onto a torn one.
  if ((idle || (report && hasSubagentFiles)) && !(isWhole ? start : line).includes(NEXT_RECORD, 1)) return IDLE_LINE;
  const shortened = user ? skimResult(line) : report ? skimReport(line) : undefined;
  return shortened ?? parseRecord(isWhole ? start : line.toString('latin1'));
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

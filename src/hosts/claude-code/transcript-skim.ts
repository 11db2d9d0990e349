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
/** A line says within this many bytes what it is. */
const START_BYTES = 600;
const PROGRESS = '"type":"progress","data":{';
const OF_NO_AGENT = /"type":"(?:hook|bash|mcp)_progress"/y;
/** In a report of a subagent's line, all its earlier lines may stand between these two. */
const EARLIER_LINES = { from: Buffer.from(',"normalizedMessages":['), to: Buffer.from('],"type":"agent_progress"') };
const NEXT_RECORD = Buffer.from('{"parentUuid"');

/** Stands for a report of a hook's or a command's progress. They are a quarter of all lines, and hold nothing for tare. */
export const IDLE_PROGRESS: JsonObject = {};

function skimProgress(line: Buffer, isIdle: boolean): JsonObject | undefined {
  // A host may have written the next record onto a torn one.
  if (isIdle && !line.includes(NEXT_RECORD, 1)) return IDLE_PROGRESS;
  const from = line.indexOf(EARLIER_LINES.from);
  const to = from === -1 ? -1 : line.lastIndexOf(EARLIER_LINES.to);
  if (to <= from) return parseRecord(line.toString('latin1'));
  return parseRecord(line.toString('latin1', 0, from) + line.toString('latin1', to + 1));
}

/** Where subagents have files of their own, the reports of their progress are idle too. */
export function skimLine(line: Buffer, hasSubagentFiles = false): JsonObject | undefined {
  if (line[line.length - 1] !== CLOSING_BRACE) return parseRecord(line.toString('latin1'));
  const start = line.toString('latin1', 0, START_BYTES);
  const progress = start.indexOf(PROGRESS);
  // Within a message, the same words are a tool's arguments.
  if (progress !== -1 && start.lastIndexOf('"message":', progress) === -1) {
    OF_NO_AGENT.lastIndex = progress + PROGRESS.length;
    return skimProgress(line, hasSubagentFiles || OF_NO_AGENT.test(start));
  }
  const repeat = start.includes('"type":"user"') ? line.indexOf(REPEAT) : -1;
  if (repeat === -1) return parseRecord(line.toString('latin1'));
  const head = parseRecord(`${line.toString('latin1', 0, repeat)}}`);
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

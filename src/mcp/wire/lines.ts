import { tryParseJson } from '../../core/json.ts';
import { LIMITS } from '../../core/limits.ts';
import { isRequestId, type RequestId } from './messages.ts';

export interface LineHandlers {
  /** Each line that is not empty, without its line end or a BOM. */
  onLine(line: string): void;
  /** A line past the limit was dropped. `id` is its JSON-RPC id, where that stood near either end. */
  onOversized(id: RequestId | undefined): void;
}

export interface LineReader {
  push(chunk: Buffer): void;
  /** Gives a last line that had no line end. */
  end(): void;
}

const NEWLINE = 0x0a;
const EDGE_BYTES = 512;
const SCALAR = String.raw`(?:"(?:[^"\\]|\\.)*"|-?\d+)`;
const ID_AT_HEAD = new RegExp(String.raw`^\s*\{(?:\s*"\w+"\s*:\s*${SCALAR}\s*,)*?\s*"id"\s*:\s*(${SCALAR})\s*,`);
const ID_AT_TAIL = new RegExp(String.raw`,\s*"id"\s*:\s*(${SCALAR})(?:\s*,\s*"\w+"\s*:\s*${SCALAR})*\s*\}\s*$`);

/** The id of a message that cannot be parsed, where it stands near either end. */
export function idAtEdges(head: string, tail = head): RequestId | undefined {
  const [, written = ''] = ID_AT_HEAD.exec(head.slice(0, EDGE_BYTES)) ?? ID_AT_TAIL.exec(tail.slice(-EDGE_BYTES)) ?? [];
  const id = tryParseJson(written);
  return isRequestId(id) ? id : undefined;
}

/** Splits a byte stream into lines, in time linear in its length, and never holds more than `limit` bytes. */
export function lineReader({ onLine, onOversized }: LineHandlers, limit: number = LIMITS.messageBytes): LineReader {
  let parts: Buffer[] = [];
  let size = 0;
  let dropped: { head: Buffer; tail: Buffer } | undefined;

  function hold(part: Buffer): void {
    size += part.length;
    parts.push(part);
    if (size <= limit) return;
    const head = dropped?.head ?? Buffer.concat(parts, Math.min(size, EDGE_BYTES));
    const last = [...(dropped ? [dropped.tail] : []), ...parts.slice(-EDGE_BYTES)];
    const tail = Buffer.concat(last.map((bytes) => bytes.subarray(-EDGE_BYTES))).subarray(-EDGE_BYTES);
    dropped = { head, tail };
    parts = [];
  }

  function emit(text: string): void {
    const line = text.trim();
    if (line) onLine(line);
  }

  function end(): void {
    const [held, edges] = [parts, dropped];
    parts = [];
    size = 0;
    dropped = undefined;
    if (edges) onOversized(idAtEdges(edges.head.toString(), edges.tail.toString()));
    else emit(Buffer.concat(held).toString());
  }

  function push(chunk: Buffer): void {
    let start = 0;
    for (let at = chunk.indexOf(NEWLINE); at !== -1; at = chunk.indexOf(NEWLINE, start)) {
      if (size === 0 && at - start <= limit) emit(chunk.toString('utf8', start, at));
      else {
        hold(chunk.subarray(start, at));
        end();
      }
      start = at + 1;
      if (start === chunk.length) return;
    }
    hold(chunk.subarray(start));
  }

  return { push, end };
}

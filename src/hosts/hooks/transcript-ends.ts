// A hook has no time to read a whole transcript, and needs only its first or last records.
import { closeSync, fstatSync, openSync, readSync } from 'node:fs';
import { isObject, type JsonObject, tryParseJson } from '../../core/json.ts';

const FIRST_READ_BYTES = 64 * 1024;
const MOST_READ_BYTES = 16 * 1024 * 1024;

/** The whole lines at one end of a file, the outermost first. It reads further only as they are asked for. */
function* linesAt(end: 'start' | 'end', path: string): Iterable<string> {
  const file = openSync(path, 'r');
  try {
    const { size } = fstatSync(file);
    let given = 0;
    for (let bytes = FIRST_READ_BYTES; bytes <= MOST_READ_BYTES; bytes *= 4) {
      const part = Buffer.allocUnsafe(Math.min(size, bytes));
      const length = readSync(file, part, 0, part.length, end === 'start' ? 0 : size - part.length);
      const lines = part.toString('utf8', 0, length).split('\n');
      if (end === 'end') lines.reverse();
      if (bytes < size) lines.pop();
      yield* lines.slice(given);
      given = lines.length;
      if (bytes >= size) return;
    }
  } finally {
    closeSync(file);
  }
}

/** The records at one end of the event's transcript whose lines match, the outermost first. */
export function* recordsAt(end: 'start' | 'end', event: JsonObject, wanted: RegExp): Iterable<JsonObject> {
  if (typeof event.transcript_path !== 'string') return;
  for (const line of linesAt(end, event.transcript_path)) {
    const record = wanted.test(line) ? tryParseJson(line.trim()) : undefined;
    if (isObject(record)) yield record;
  }
}

// Claude Code tells a subscription's limits to its status line alone, so the status line writes them down.
// It is a file of lines, since SQLite takes longer to load than a status line may take in all.
import { appendFileSync, existsSync, mkdirSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { systemCode } from '../../core/errors.ts';
import { describeFileFault } from '../../core/files.ts';
import { type Env, tareHome } from '../../core/locations.ts';
import type { LimitReading } from '../../hosts/transcripts/events.ts';
import { amountOf, stringOf } from '../../hosts/transcripts/fields.ts';
import { isSameWindow } from '../../hosts/transcripts/limits.ts';
import { eachLine, fileTail } from '../../hosts/transcripts/lines.ts';
import { parseRecord } from '../../hosts/transcripts/records.ts';

const VERSION = 1;
const TAIL_BYTES = 32 * 1024;

export const limitsFile = (env: Env): string => join(tareHome(env), 'limits.jsonl');

function readingIn(line: string, host: string): LimitReading[] {
  const record = parseRecord(line);
  if (record?.version !== VERSION || record.host !== host) return [];
  const { at, minutes, percent, resetsAt, name } = record;
  return [
    {
      at: amountOf(at),
      minutes: amountOf(minutes),
      percent: amountOf(percent),
      resetsAt: amountOf(resetsAt),
      name: stringOf(name),
    },
  ];
}

/** Adds the readings that are a whole percent higher than the last of their window. A file that cannot be written is passed over. */
export function noteLimits(env: Env, host: string, readings: readonly LimitReading[]): void {
  if (readings.length === 0) return;
  const file = limitsFile(env);
  try {
    const tail = existsSync(file) ? fileTail(file, TAIL_BYTES) : '';
    const known = tail.split('\n').flatMap((line) => readingIn(line, host));
    const lines = readings
      .filter(
        (reading) =>
          !known.some((old) => isSameWindow(old, reading) && Math.floor(old.percent) >= Math.floor(reading.percent)),
      )
      .map((reading) => `${JSON.stringify({ version: VERSION, host, ...reading })}\n`);
    if (lines.length === 0) return;
    mkdirSync(dirname(file), { recursive: true, mode: 0o700 });
    const isTorn = tail !== '' && !tail.endsWith('\n');
    appendFileSync(file, (isTorn ? '\n' : '') + lines.join(''), { mode: 0o600 });
  } catch (error) {
    if (!systemCode(error)) throw error;
  }
}

/** All that the status line was told by a host, oldest first. */
export function toldLimits(env: Env, host: string, warn: (message: string) => void): LimitReading[] {
  const file = limitsFile(env);
  const readings: LimitReading[] = [];
  try {
    if (existsSync(file))
      eachLine(file, (line) => line?.includes(host) && readings.push(...readingIn(String(line), host)));
  } catch (error) {
    warn(`${file}: ${describeFileFault(error)}`);
  }
  return readings;
}

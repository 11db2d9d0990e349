import { appendFileSync, existsSync, mkdirSync } from 'node:fs';
import { dirname } from 'node:path';
import * as z from 'zod';
import { TareError } from '../../../core/errors.ts';
import { describeFileFault, readTextFile } from '../../../core/files.ts';
import { tryParseJson } from '../../../core/json.ts';

const record = z.object({
  version: z.literal(1),
  arm: z.string(),
  task: z.string(),
  run: z.int(),
  ts: z.string(),
  wall_s: z.number(),
  /** These three are absent where nothing reported them, and `cost` also where a model has no price. */
  turns: z.number().optional(),
  tokens: z.number().optional(),
  cost: z.number().optional(),
  score: z.number(),
  outcome: z.enum(['finished', 'failed', 'timeout']),
  reason: z.string().optional(),
  answer: z.string(),
  setup_id: z.string(),
});

/** One line of `--out`. docs/formats.md lists the format. */
export type RunRecord = z.output<typeof record>;

export interface RecordFile {
  records: RunRecord[];
  /** The run is on the disk when this returns. */
  add(run: RunRecord): void;
}

/** Reads the runs that a file has. A line that a crash tore is passed over, and its run is made again. */
export function openRecords(path: string): RecordFile {
  const { text, encoding } = existsSync(path) ? readTextFile(path) : { text: '', encoding: 'utf-8' };
  const lines = text.split('\n').filter((line) => line.trim() !== '');
  const isTorn = (line: string) => line.startsWith('{') && tryParseJson(line) === undefined;
  const parsed = lines.filter((line) => !isTorn(line)).map((line) => record.safeParse(tryParseJson(line)).data);
  if (parsed.includes(undefined) || !encoding.startsWith('utf-8'))
    throw new TareError('usage', 'holds something other than runs as `tare trial` writes them. Name another --out.', {
      path,
    });
  const records = parsed.filter((run) => run !== undefined);
  let lineBreak = text === '' || text.endsWith('\n') ? '' : '\n';
  return {
    records,
    add(run) {
      records.push(run);
      appendTo(path, `${lineBreak}${JSON.stringify(run)}\n`);
      lineBreak = '';
    },
  };
}

/** With no text, it only proves that the file can be written, before any money is spent. */
export function appendTo(path: string, text = ''): void {
  try {
    mkdirSync(dirname(path), { recursive: true });
    appendFileSync(path, text, { flush: true });
  } catch (cause) {
    throw new TareError('bad-input', `cannot be written: ${describeFileFault(cause)}`, { path, cause });
  }
}

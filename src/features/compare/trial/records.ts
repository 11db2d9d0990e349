import * as fs from 'node:fs';
import { dirname, join } from 'node:path';
import * as z from 'zod';
import { TareError } from '../../../core/errors.ts';
import { describeFileFault, readTextFile, writeFileAtomic } from '../../../core/files.ts';
import { tryParseJson } from '../../../core/json.ts';
import { isRunning, pidNamespace } from '../../../core/processes.ts';
import { maskedJsonText } from '../../../core/secrets.ts';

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
  /** Of the files and variables that it depended on. Absent in older runs. */
  inputs_id: z.string().optional(),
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
  const { text, encoding } = fs.existsSync(path) ? readTextFile(path) : { text: '', encoding: 'utf-8' };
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
      appendTo(path, `${lineBreak}${maskedJsonText(run)}\n`);
      lineBreak = '';
    },
  };
}

/** Where the runs go that got no score. They have the same form, and count only for the budget. */
export const unscoredOf = (realPath: string): string => `${realPath}.unscored`;

/** Moves some runs of the file at `path` to its unscored ones. The other lines stay as they are. */
export function setAside(path: string, isUnscored: (run: RunRecord) => boolean): void {
  const lines = readTextFile(path).text.split('\n');
  const moving = new Set(
    lines.filter((line) => {
      const run = record.safeParse(tryParseJson(line)).data;
      return run && isUnscored(run);
    }),
  );
  if (moving.size === 0) return;
  const unscored = openRecords(unscoredOf(fs.realpathSync(path)));
  for (const line of moving) unscored.add(JSON.parse(line));
  writeFileAtomic(path, lines.filter((line) => !moving.has(line)).join('\n'));
}

/** With no text, it only proves that the file can be written, before any money is spent. */
function appendTo(path: string, text = ''): void {
  try {
    fs.mkdirSync(dirname(path), { recursive: true });
    fs.appendFileSync(path, text, { flush: true });
  } catch (cause) {
    throw new TareError('bad-input', `cannot be written: ${describeFileFault(cause)}`, { path, cause });
  }
}

/** A folder that holds one file, named by the process that has the records. */
export const lockOf = (realPath: string): string => `${realPath}.lock`;

/** A holder in another container may still run, whatever its id means here. */
function wasKilled(lock: string, holder: string): boolean {
  const namespace = fs.readFileSync(join(lock, holder), 'utf8');
  if (namespace && namespace !== pidNamespace()) return false;
  return !isRunning(Number(holder)) || Number(holder) === process.pid;
}

/** Runs `work` as the only trial on a file of records. Throws `conflict` while another is running. */
export async function withRecordsLocked<Result>(path: string, work: () => Promise<Result>): Promise<Result> {
  appendTo(path);
  const lock = lockOf(fs.realpathSync(path));
  const own = join(lock, String(process.pid));
  const prepared = `${lock}-${process.pid}`;
  try {
    // Either rename succeeds for one process only: that of a killed trial's file, and that of a whole new lock.
    const [holder] = fs.existsSync(lock) ? fs.readdirSync(lock) : [];
    if (holder !== undefined && wasKilled(lock, holder)) {
      fs.renameSync(join(lock, holder), own);
    } else {
      fs.mkdirSync(prepared, { recursive: true });
      fs.writeFileSync(join(prepared, String(process.pid)), pidNamespace());
      fs.renameSync(prepared, lock);
    }
  } catch (cause) {
    fs.rmSync(prepared, { recursive: true, force: true });
    const isHeld = fs.existsSync(lock);
    const reason = isHeld
      ? `another trial is adding to it. Wait for that one, or name another --out. If none is running, remove ${lock}.`
      : `cannot be locked: ${describeFileFault(cause)}`;
    throw new TareError('conflict', reason, { path, cause });
  }
  try {
    return await work();
  } finally {
    // Once it is renamed, the next trial may make its own.
    fs.renameSync(lock, prepared);
    fs.rmSync(prepared, { recursive: true });
  }
}

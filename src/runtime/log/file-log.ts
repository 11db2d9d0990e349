import * as fs from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { DAY_MS } from '../../core/amounts.ts';
import { TareError } from '../../core/errors.ts';
import { describeFileFault } from '../../core/files.ts';
import { stringifyJson } from '../../core/json.ts';
import { type CallLog, timeOfLine } from './call-log.ts';

/** How soon it notices that the file was moved or removed. */
const REOPEN_MS = 1000;
/** How far back the line of a killed process may lie. */
const TAIL_BYTES = 8 * 1024 * 1024;
const ROTATED = /^\.\d{8}T\d{9}Z$/;

/** The files that `retention.log` has moved a log's older lines to, oldest first. */
export function rotatedLogs(path: string): string[] {
  const [folder, name] = [dirname(path), basename(path)];
  const siblings = fs.existsSync(folder) ? fs.readdirSync(folder) : [];
  return siblings
    .filter((sibling) => sibling.startsWith(name) && ROTATED.test(sibling.slice(name.length)))
    .sort()
    .map((sibling) => join(folder, sibling));
}

/** Up to `length` bytes from the start of a file, or from its end where `length` is negative. */
function readEdge(path: string, length: number): string {
  const stats = fs.statSync(path, { throwIfNoEntry: false });
  if (!stats?.isFile()) return '';
  const bytes = Buffer.alloc(Math.min(Math.abs(length), stats.size));
  const file = fs.openSync(path, 'r');
  try {
    fs.readSync(file, bytes, 0, bytes.length, length < 0 ? stats.size - bytes.length : 0);
    return bytes.toString();
  } finally {
    fs.closeSync(file);
  }
}

function hasRoom(path: string): boolean {
  const { blocks, bfree, bavail } = fs.statfsSync(path);
  return blocks === 0 || (process.getuid?.() === 0 ? bfree : bavail) > 0;
}

/** Other processes append too, so a file is never rewritten: it is renamed whole, and removed whole once it is old. */
function rotate(path: string, before: number): void {
  const now = Date.now();
  if (timeOfLine(readEdge(path, 200)) < Math.max(before, now - DAY_MS)) {
    fs.renameSync(path, `${path}.${new Date(now).toISOString().replace(/[-:.]/g, '')}`);
  }
  for (const file of rotatedLogs(path)) if (fs.statSync(file).mtimeMs < before) fs.rmSync(file, { force: true });
}

/** JSON Lines in a file. Each line is one appending write, so lines of several processes never mix. */
export function fileLog(path: string): CallLog {
  let open: { file: number; inode: number; checkedAt: number; torn: boolean } | undefined;

  function close(): void {
    if (open) fs.closeSync(open.file);
    open = undefined;
  }

  function current(): NonNullable<typeof open> {
    const now = Date.now();
    if (open && now - open.checkedAt > REOPEN_MS) {
      open.checkedAt = now;
      if (fs.statSync(path, { throwIfNoEntry: false })?.ino !== open.inode) close();
    }
    if (open) return open;
    fs.mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
    const torn = !['', '\n'].includes(readEdge(path, -1));
    const file = fs.openSync(path, 'a', 0o600);
    open = { file, inode: fs.fstatSync(file).ino, checkedAt: now, torn };
    return open;
  }

  function guarded(work: () => void): void {
    try {
      work();
    } catch (cause) {
      close();
      throw new TareError('log-failed', `the call log ${path} cannot be written: ${describeFileFault(cause)}`, {
        cause,
      });
    }
  }

  const write = (json: string) =>
    guarded(() => {
      const log = current();
      const line = `${log.torn ? '\n' : ''}${json}\n`;
      if (fs.writeSync(log.file, line) < Buffer.byteLength(line)) throw new Error('the disk is full');
      log.torn = false;
    });

  return {
    append: (entry) => write(stringifyJson(entry)),
    close,
    check: () =>
      guarded(() => {
        fs.writeSync(current().file, '');
        if (!hasRoom(dirname(path))) throw new Error('the disk is full');
      }),
    restore(id, line) {
      if (!readEdge(path, -TAIL_BYTES).includes(`"id":"${id}"}`)) write(line);
    },
    trim: (before) =>
      guarded(() => {
        close();
        rotate(path, before);
      }),
  };
}

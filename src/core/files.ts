import * as fs from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { randomHex } from './crypto.ts';
import { decodeText, type Encoding, type TextFile } from './encoding.ts';
import { messageOf, systemCode, TareError } from './errors.ts';
import { LIMITS } from './limits.ts';
import { isRunning } from './processes.ts';

const FILE_FAULTS: Record<string, string> = {
  ENOENT: 'no such file or folder',
  ENOTDIR: 'a part of this path is not a folder',
  EISDIR: 'is a folder, not a file',
  EACCES: 'permission denied',
  EPERM: 'permission denied',
  ELOOP: 'its links form a loop',
  ENOSPC: 'the disk is full',
  EROFS: 'the file system is read-only',
};

/** A file system error in words. */
export const describeFileFault = (error: unknown): string => FILE_FAULTS[systemCode(error) ?? ''] ?? messageOf(error);

/** Reads UTF-8 or UTF-16, with or without a BOM. Throws `bad-input`, with the system's error as its cause. */
export function readTextFile(path: string, maxBytes: number = LIMITS.fileBytes, codePage?: Encoding): TextFile {
  try {
    const stats = fs.statSync(path);
    if (stats.isCharacterDevice() || stats.isBlockDevice()) throw new Error('is a device, not a file');
    if (stats.size > maxBytes) throw new Error(`has ${stats.size} bytes; the limit is ${maxBytes}`);
    return decodeText(fs.readFileSync(path), codePage);
  } catch (cause) {
    throw new TareError('bad-input', describeFileFault(cause), { path, cause });
  }
}

/** `.NAME.tare-PID-RANDOM.tmp`. Earlier releases wrote `.NAME.RANDOM.tmp`, which is ours only beside NAME. */
const TEMPORARY = /^\.(?<target>.+)\.(?:tare-(?<pid>\d+)-)?[\da-f]{12}\.tmp$/;

/** Removes what killed writes left beside a file. It may hold secrets. A write that is under way is left alone. */
export function clearTemporaryFiles(path: string): void {
  const folder = dirname(path);
  try {
    for (const name of fs.readdirSync(folder)) {
      const { target, pid } = TEMPORARY.exec(name)?.groups ?? {};
      const isLeftOver = pid === undefined ? target === basename(path) : !isRunning(Number(pid));
      if (isLeftOver) fs.rmSync(join(folder, name), { force: true });
    }
  } catch {
    // A folder that is gone or cannot be listed must not fail the write.
  }
}

/** Replaces a file whole or not at all. A link stays a link, and an existing file keeps its mode. */
export function writeFileAtomic(path: string, content: string | Uint8Array, newFileMode = 0o666): void {
  let temporary: string | undefined;
  try {
    const existing = fs.statSync(path, { throwIfNoEntry: false });
    if (existing && !existing.isFile()) {
      fs.writeFileSync(path, content);
      return;
    }
    const target = existing ? fs.realpathSync(path) : path;
    fs.mkdirSync(dirname(target), { recursive: true });
    clearTemporaryFiles(target);
    const name = join(dirname(target), `.${basename(target)}.tare-${process.pid}-${randomHex(6)}.tmp`);
    const file = fs.openSync(name, 'wx', existing ? 0o600 : newFileMode);
    temporary = name;
    try {
      fs.writeFileSync(file, content);
      if (existing) fs.fchmodSync(file, existing.mode & 0o7777);
      fs.fsyncSync(file);
    } finally {
      fs.closeSync(file);
    }
    fs.renameSync(temporary, target);
  } catch (cause) {
    if (temporary) fs.rmSync(temporary, { force: true });
    throw new TareError('bad-input', `cannot be written: ${describeFileFault(cause)}`, { path, cause });
  }
}

/** The line, from 1, that holds a character offset. */
export const lineAt = (text: string, offset: number): number => text.slice(0, offset).split(/\r\n?|\n/).length;

import * as fs from 'node:fs';
import { basename, dirname, join, resolve } from 'node:path';
import { randomHex } from './crypto.ts';
import { decodeText, type TextFile } from './encoding.ts';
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
  EDQUOT: 'the disk quota is used up',
  EFBIG: 'it would be larger than a file may be',
  EROFS: 'the file system is read-only',
};

/** A file system error in words. */
export const describeFileFault = (error: unknown): string => FILE_FAULTS[systemCode(error) ?? ''] ?? messageOf(error);

/** A parser would only stumble over the zero bytes, and name no cause. */
const ZEROS_BETWEEN_LETTERS = /^\0?(?:[\s!-~]\0){2}/;

export function textOfBytes(bytes: Uint8Array, path: string): TextFile {
  const file = decodeText(bytes);
  if (!ZEROS_BETWEEN_LETTERS.test(file.text)) return file;
  const reason = 'has zero bytes between its letters, like UTF-16 with no byte order mark. Save it as UTF-8';
  throw new TareError('bad-input', reason, { path });
}

/** Reads UTF-8, or UTF-16 with a BOM. Throws `bad-input`, with the system's error as its cause. */
export function readTextFile(path: string, maxBytes: number = LIMITS.fileBytes): TextFile {
  try {
    const stats = fs.statSync(path);
    if (stats.isCharacterDevice() || stats.isBlockDevice()) throw new Error('is a device, not a file');
    if (stats.size > maxBytes) throw new Error(`has ${stats.size} bytes; the limit is ${maxBytes}`);
    return textOfBytes(fs.readFileSync(path), path);
  } catch (cause) {
    if (cause instanceof TareError) throw cause;
    throw new TareError('bad-input', describeFileFault(cause), { path, cause });
  }
}

export const NOT_UNICODE = 'holds bytes that are neither UTF-8 nor UTF-16. Save it as UTF-8.';

/** For a file of which every character counts. Throws `bad-input` where some were lost in decoding. */
export function wholeText({ text, undecodableAt }: TextFile, path: string): string {
  if (undecodableAt === undefined) return text;
  throw new TareError('bad-input', NOT_UNICODE, { path, line: lineAt(text, undecodableAt) });
}

/** False for a folder, a pipe or a device. */
export const isFile = (path: string): boolean => fs.existsSync(path) && fs.statSync(path).isFile();

/** The names in a folder; none where it is no folder or cannot be read. */
export function namesIn(folder: string): string[] {
  try {
    return fs.readdirSync(folder);
  } catch {
    return [];
  }
}

/** `.NAME.tare-PID-RANDOM.tmp` */
const TEMPORARY = /^\..+\.tare-(\d+)-[\da-f]{12}\.tmp$/;

/** Removes what killed writes left beside a file. It may hold secrets. A write that is under way is left alone. */
export function clearTemporaryFiles(path: string): void {
  const folder = dirname(path);
  try {
    for (const name of fs.readdirSync(folder)) {
      const [, pid] = TEMPORARY.exec(name) ?? [];
      if (pid !== undefined && !isRunning(Number(pid))) fs.rmSync(join(folder, name), { force: true });
    }
  } catch {
    // A folder that is gone or cannot be listed must not fail the write.
  }
}

/** Where a link points, even to a file that is not there yet. */
export function linkTarget(path: string): string {
  if (fs.existsSync(path)) return fs.realpathSync(path);
  const isLink = fs.lstatSync(path, { throwIfNoEntry: false })?.isSymbolicLink();
  return isLink ? resolve(dirname(path), fs.readlinkSync(path)) : path;
}

/** Throws for a file that is there and may not be written. A rename or a removal would not heed that, and nor would root. */
export function refuseReadOnly(path: string): void {
  const mode = fs.statSync(path, { throwIfNoEntry: false })?.mode;
  if (mode === undefined) return;
  try {
    if ((mode & 0o222) === 0) throw new Error('no write permission');
    fs.accessSync(path, fs.constants.W_OK);
  } catch (cause) {
    throw new TareError('bad-input', 'is read-only, so it stays as it is. Make it writable first.', { path, cause });
  }
}

/** For a file with several names, which a rename would part. It grows first, so a full disk shows before any byte is lost. */
function overwrite(path: string, bytes: Uint8Array): void {
  const old = fs.readFileSync(path);
  const put = (content: Uint8Array) => {
    fs.writeFileSync(path, content, { flag: 'r+', flush: true });
    fs.truncateSync(path, content.length);
  };
  try {
    fs.appendFileSync(path, bytes.subarray(old.length), { flush: true });
    put(bytes);
  } catch (error) {
    fs.truncateSync(path, old.length);
    if (!old.equals(fs.readFileSync(path))) put(old);
    throw error;
  }
}

/** Replaces a file whole or not at all. It keeps its links, mode and owner, and a read-only file is refused. */
export function writeFileAtomic(path: string, content: string | Uint8Array, newFileMode = 0o666): void {
  let temporary: string | undefined;
  try {
    const existing = fs.statSync(path, { throwIfNoEntry: false });
    if (existing && !existing.isFile()) {
      fs.writeFileSync(path, content);
      return;
    }
    refuseReadOnly(path);
    const target = linkTarget(path);
    if (existing && existing.nlink > 1) {
      overwrite(target, Buffer.from(content));
      return;
    }
    fs.mkdirSync(dirname(target), { recursive: true });
    clearTemporaryFiles(target);
    const name = join(dirname(target), `.${basename(target)}.tare-${process.pid}-${randomHex(6)}.tmp`);
    const file = fs.openSync(name, 'wx', existing ? 0o600 : newFileMode);
    temporary = name;
    try {
      fs.writeFileSync(file, content);
      if (existing && existing.uid !== 0 && process.getuid?.() === 0) fs.fchownSync(file, existing.uid, existing.gid);
      if (existing) fs.fchmodSync(file, existing.mode & 0o7777);
      fs.fsyncSync(file);
    } finally {
      fs.closeSync(file);
    }
    fs.renameSync(temporary, target);
  } catch (cause) {
    if (temporary) fs.rmSync(temporary, { force: true });
    if (cause instanceof TareError) throw cause;
    throw new TareError('bad-input', `cannot be written: ${describeFileFault(cause)}`, { path, cause });
  }
}

/** The line, from 1, that holds a character offset. */
export const lineAt = (text: string, offset: number): number => text.slice(0, offset).split(/\r\n?|\n/).length;

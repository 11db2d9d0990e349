import * as fs from 'node:fs';
import { dirname, join } from 'node:path';
import { decodeText, encodeText, type TextFile } from '../../core/encoding.ts';
import { systemCode, TareError } from '../../core/errors.ts';
import { describeFileFault, writeFileAtomic } from '../../core/files.ts';
import { openSource, readPart, textAt } from './folder.ts';
import { isSkillPart } from './format.ts';
import { joinText } from './join.ts';
import type { SplitPlan } from './plan.ts';

/** Parts are UTF-8, which every agent's tools read. A BOM stands before a text that would be misread without one. */
function partBytes(text: string): Uint8Array {
  const plain = Buffer.from(text);
  return decodeText(plain).text === text ? plain : encodeText({ text, encoding: 'utf-8', bom: true });
}

/** Makes a file whole or not at all, and never over another. `staging` keeps a half-written one out of its folder. */
function createFile(path: string, bytes: Uint8Array, staging: string): void {
  try {
    // A killed run with the same process id may have left it linked to a part, which a write would change too.
    fs.rmSync(staging, { force: true });
    writeFileAtomic(staging, bytes);
    fs.mkdirSync(dirname(path), { recursive: true });
    try {
      fs.linkSync(staging, path);
    } catch (error) {
      // Some file systems have no hard links.
      if (systemCode(error) === 'EEXIST') throw error;
      fs.copyFileSync(staging, path, fs.constants.COPYFILE_EXCL);
    }
  } catch (cause) {
    const blocked = systemCode(cause) === 'EEXIST' ? 'a file is in the way' : describeFileFault(cause);
    const why = cause instanceof TareError ? cause.reason : `cannot be written: ${blocked}`;
    throw new TareError('bad-input', `${why}. The original is unchanged.`, { path, cause });
  } finally {
    if (fs.existsSync(staging)) fs.unlinkSync(staging);
  }
}

/** Replaces a file's text in its own encoding, unless someone has changed it since it was read. */
export function replaceText(path: string, original: TextFile, text: string): void {
  if (!fs.readFileSync(path).equals(encodeText(original))) {
    throw new TareError('conflict', 'changed while tare worked on it, so it is left as it is. Run it again.', { path });
  }
  writeFileAtomic(path, encodeText({ ...original, text }));
}

/**
 * Writes the parts, and then the skeleton in one move. Stopped at any point, it leaves the original or the finished
 * split, and the next run takes up the parts that are there.
 */
export function writeSplit({ path, original, skeleton, parts }: SplitPlan): void {
  if (parts.length === 0) return;
  const dir = dirname(path);
  for (const part of parts) {
    const target = join(dir, part.path);
    if (textAt(target) !== part.text) createFile(target, partBytes(part.text), join(dir, `.tare-${process.pid}.tmp`));
  }
  replaceText(path, original, skeleton);
}

export interface JoinedSkill {
  path: string;
  text: string;
  /** `text` in the file's own encoding, with its BOM. */
  bytes: Uint8Array;
  /** The files that it was joined from, from the folder of `path`. */
  parts: string[];
}

/**
 * Rebuilds a split skill or memory file from its parts as they are now. With `write` it takes the place of the
 * skeleton, and the parts are removed; a skill that was made from a section stays.
 */
export function joinSkill(path: string, { write = false } = {}): JoinedSkill {
  const source = openSource(path);
  const { text, parts } = joinText(source.file.text, source.path, (part) => readPart(source, part));
  if (write && parts.length > 0) {
    replaceText(source.path, source.file, text);
    const own = parts.filter((part) => /^(?:steps|references)\//.test(part) && !isSkillPart(part));
    const files = own.map((part) => join(source.dir, part));
    for (const file of files) fs.unlinkSync(file);
    for (const folder of new Set(files.map(dirname))) {
      if (fs.lstatSync(folder).isDirectory() && fs.readdirSync(folder).length === 0) fs.rmdirSync(folder);
    }
  }
  return { path: source.path, text, bytes: encodeText({ ...source.file, text }), parts };
}

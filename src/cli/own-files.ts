// A slip such as `--html runs.csv` or `--save .mcp.json` must not cost the user that file.
import { statSync } from 'node:fs';
import { TareError } from '../core/errors.ts';
import { readTextFile, writeFileAtomic } from '../core/files.ts';
import { warn } from './output.ts';

function holds(isOwn: () => boolean): boolean {
  try {
    return isOwn();
  } catch {
    return false;
  }
}

/** Throws where `path` is a file with something in it that is not `kind`, which is what `flag` writes. */
export function mayReplace(path: string, flag: string, kind: string, isOwn: () => boolean): void {
  const stats = statSync(path, { throwIfNoEntry: false });
  if (stats?.isFile() && stats.size > 0 && !holds(isOwn))
    throw new TareError('usage', `is not ${kind}, and ${flag} would replace it. Name another file.`, { path });
}

/** The policy in the head of each page, with quotes as only tare's templates spell them. */
const OWN_PAGE = /^<!doctype html>.{0,300}"Content-Security-Policy" content="default-src &#39;none&#39;;/s;

/** Writes the page of `--html`. */
export function writeReport(path: string, page: string): void {
  mayReplace(path, '--html', 'a page that tare wrote', () => OWN_PAGE.test(readTextFile(path).text));
  writeFileAtomic(path, page);
  warn(`wrote ${path}`);
}

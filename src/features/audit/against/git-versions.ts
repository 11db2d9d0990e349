// A project's skills, memory files and saved tools, now and at a git ref. Nothing is checked out, so no hook or filter runs.
import { spawnSync } from 'node:child_process';
import { lstatSync, realpathSync } from 'node:fs';
import { extname, join, posix, relative } from 'node:path';
import { joinedCatalogs, parseSavedTools, readSavedTools, shareTools } from '../../../catalog/saved.ts';
import { decodeText } from '../../../core/encoding.ts';
import { TareError } from '../../../core/errors.ts';
import { readTextFile } from '../../../core/files.ts';
import type { ServerCatalog } from '../../../core/tools.ts';
import { hostsReading } from '../../../hosts/skill-conventions.ts';
import { isSkillFile } from '../../../skills/find.ts';
import { findImports } from '../../../skills/imports.ts';
import { isMarkdown } from '../../../skills/references/file-index.ts';
import type { Compared, Version } from './compare.ts';

const MOST_BYTES = 2 ** 29;

/** Throws `bad-input` with git's own reason. */
function git(dir: string, args: readonly string[], input?: string): Buffer {
  const options = { cwd: dir, input, maxBuffer: MOST_BYTES };
  const { status, stdout, stderr, error } = spawnSync('git', ['-c', 'core.fsmonitor=false', ...args], options);
  if (status === 0) return stdout;
  throw new TareError('bad-input', `git ${args[0]} failed: ${error?.message ?? stderr.toString().trim()}`);
}

function commitOf(dir: string, ref: string): string {
  try {
    return git(dir, ['rev-parse', '--verify', '--end-of-options', `${ref}^{commit}`])
      .toString()
      .trim();
  } catch (cause) {
    if (!(cause instanceof TareError)) throw cause;
    const message = `--against ${ref} names no file, and no commit of this clone. A shallow clone must fetch it first. (${cause.reason})`;
    throw new TareError('bad-input', message, { cause });
  }
}

/** The ids of a commit's plain files under `dir`, by their paths from there. A link is not followed, on either side. */
function blobsAt(dir: string, commit: string): Map<string, string> {
  const entries = git(dir, ['ls-tree', '-r', '-z', commit]).toString().split('\0');
  return new Map(
    entries.flatMap((entry) => {
      const [, id, path] = /^100\d+ blob (\w+)\t(.*)$/s.exec(entry) ?? [];
      return id && path ? [[path, id] as const] : [];
    }),
  );
}

/** The texts of some blobs, in one run of git. Each comes after a line that ends in its size. */
function textsOf(dir: string, ids: readonly string[]): string[] {
  const output = git(dir, ['cat-file', '--batch'], ids.map((id) => `${id}\n`).join(''));
  let at = 0;
  return ids.map((id) => {
    const start = output.indexOf('\n', at) + 1;
    const size = Number(output.toString('utf8', at, start).split(' ').at(-1));
    if (Number.isNaN(size)) throw new TareError('bad-input', `this clone lacks the object ${id}. Fetch the ref whole.`);
    at = start + size + 1;
    return decodeText(output.subarray(start, start + size)).text;
  });
}

const isPlainFile = (path: string) => lstatSync(path, { throwIfNoEntry: false })?.isFile() ?? false;

/** Git may check a file out with other line ends than it stores. */
const withLineFeeds = (text: string) => text.replaceAll('\r\n', '\n');

function compared(path: string, written: string): Compared {
  const text = withLineFeeds(written);
  return isSkillFile(posix.basename(path))
    ? { kind: 'skill', name: posix.dirname(path), text }
    : { kind: 'memory', name: path, text };
}

/**
 * The skills and memory files among `paths`, with the files among them that a memory file imports by `@path`, which
 * are paid on every turn too, and the skills' steps and references.
 */
function filesAmong(
  paths: readonly string[],
  read: (paths: readonly string[]) => string[],
  { dir, isIgnored }: RefOptions,
): Compared[] {
  const readersOf = (path: string) => hostsReading(join(dir, path));
  const unread = new Set(paths);
  const files: Compared[] = [];
  let next = paths.filter(
    (path) => isMarkdown(path) && (isSkillFile(posix.basename(path)) || readersOf(path).length > 0),
  );
  while (next.length > 0) {
    const own = next.filter((path) => unread.delete(path) && !isIgnored(join(dir, path)));
    const found = read(own).flatMap((text, i) => (text === '' ? [] : compared(own[i] ?? '', text)));
    files.push(...found);
    next = found.flatMap(({ kind, name, text }) => {
      const readers = readersOf(name);
      const imports = readers.length === 0 || readers.some(({ skillRules }) => skillRules?.followsImports);
      return kind === 'memory' && imports
        ? findImports(text).map(({ path }) => posix.join(posix.dirname(name), path))
        : [];
    });
  }
  const skills = new Set(files.flatMap(({ kind, name }) => (kind === 'skill' ? name : [])));
  const isPart = (path: string) =>
    [...path.matchAll(/(?:^|\/)(?:steps|references)(?=\/)/g)].some(({ index }) =>
      skills.has(path.slice(0, index) || '.'),
    );
  const parts = [...unread].filter((path) => isMarkdown(path) && isPart(path) && !isIgnored(join(dir, path)));
  return files.concat(
    read(parts).flatMap((text, i) =>
      text === '' ? [] : { kind: 'part', name: parts[i] ?? '', text: withLineFeeds(text) },
    ),
  );
}

function catalogsIn(text: string, path: string): ServerCatalog[] {
  try {
    return parseSavedTools(text, path).catalogs;
  } catch (error) {
    if (error instanceof TareError) return [];
    throw error;
  }
}

/** What a file of saved tools held at a commit. One that was not there may have had the name of a file that is gone. */
function savedAt(dir: string, commit: string, file: string): ServerCatalog[] {
  const root = git(dir, ['rev-parse', '--show-toplevel'])
    .toString()
    .replace(/\r?\n$/, '');
  const path = relative(root, realpathSync(file)).replaceAll('\\', '/');
  if (path.startsWith('../'))
    throw new TareError('usage', 'lies outside the repository, so no ref has an earlier version of it', { path: file });
  const blobs = blobsAt(root, commit);
  const id = blobs.get(path);
  if (id) return parseSavedTools(textsOf(root, [id]).join(), `${commit.slice(0, 8)}/${path}`).catalogs;
  const gone = [...blobs].filter(([other]) => extname(other) === extname(path) && !isPlainFile(join(root, other)));
  const texts = textsOf(
    root,
    gone.map(([, blob]) => blob),
  );
  const now = readSavedTools(file).catalogs;
  const earlier = gone.map(([other], i) => catalogsIn(texts[i] ?? '', other));
  return earlier.find((catalogs) => catalogs.some((old) => now.some((each) => shareTools(old, each)))) ?? [];
}

export interface RefOptions {
  dir: string;
  /** Files of saved tools, and the servers that they hold now. */
  from: readonly string[];
  catalogs: readonly ServerCatalog[];
  isIgnored(path: string): boolean;
}

/** The project at a ref, and as it is on disk, less what git ignores. */
export function versionsAround(ref: string, options: RefOptions): [Version, Version] {
  const { dir, from, catalogs } = options;
  const commit = commitOf(dir, ref);
  const blobs = blobsAt(dir, commit);
  const atCommit = (paths: readonly string[]) =>
    textsOf(
      dir,
      paths.map((path) => blobs.get(path) ?? ''),
    );
  const listed = git(dir, ['ls-files', '-z', '--cached', '--others', '--exclude-standard']).toString().split('\0');
  const onDisk = (paths: readonly string[]) =>
    paths.map((path) => (isPlainFile(join(dir, path)) ? readTextFile(join(dir, path)).text : ''));
  return [
    {
      catalogs: joinedCatalogs(from.flatMap((file) => savedAt(dir, commit, file))),
      files: filesAmong([...blobs.keys()], atCommit, options),
    },
    { catalogs, files: filesAmong(listed, onDisk, options) },
  ];
}

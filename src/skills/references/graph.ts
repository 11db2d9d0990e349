import { realpathSync } from 'node:fs';
import { basename, join, relative, resolve } from 'node:path';
import { TareError } from '../../core/errors.ts';
import { readTextFile } from '../../core/files.ts';
import { foldersUpward } from '../../core/locations.ts';
import type { HostConventions } from '../conventions.ts';
import { isSkillFile, type SkillLocation } from '../find.ts';
import { type Unreadable, walkFolders } from '../walk.ts';
import { type FileIndex, indexFiles, isMarkdown, isOnDemandFile, isScript } from './file-index.ts';
import { impliedIn, namedIn } from './mentions.ts';

/** What can be reached from a SKILL.md. Paths are from the skill's folder, with forward slashes. */
export interface ReferenceGraph {
  index: FileIndex;
  /** The text of each file that the search came to; it ends once all that are meant for a model are found. */
  reached: Map<string, string | undefined>;
  /** The files that are meant for a model and that no chain leads to. `doubt` says why one may be found after all. */
  unreached: { file: string; doubt?: string }[];
  unreadable: Unreadable[];
}

const BINARY =
  /\.(?:png|jpe?g|gif|webp|ico|pdf|zip|gz|tgz|[ot]tf|woff2?|docx|xlsx|pptx|mp[34]|wav|so|dll|exe|wasm|pyc|bin)$/i;
const CLUTTER = /(?:^|\/)(?:\.|thumbs\.db$|desktop\.ini$)/i;

/** Documents that are kept for people, or as material for scripts and tests. */
const NOT_FOR_THE_MODEL =
  /(?:^|\/)(?:readme|licen[cs]e|copying|notice|third.party|change(?:log|s)|history|contributing|code.of.conduct|security|authors|credits|todo)(?:[._-][^/]*)$|(?:^|\/)(?:tests?|evals?|fixtures?|assets|scripts|__\w+__)\//i;

function isForTheModel(file: string, { isMemoryName }: HostConventions): boolean {
  if (CLUTTER.test(file)) return false;
  return isOnDemandFile(file) || (isMarkdown(file) && !NOT_FOR_THE_MODEL.test(file) && !isMemoryName(basename(file)));
}

/** A file's text; undefined for a binary one. Throws `bad-input`. */
export function readIfText(path: string): string | undefined {
  const text = BINARY.test(path) ? undefined : readTextFile(path).text;
  return text?.includes('\0') ? undefined : text;
}

function listFiles(dir: string): { files: string[]; nested: string[]; unreadable: Unreadable[] } {
  // A link to a folder above the skill would make the whole project its own.
  const { folders, unreadable } = walkFolders(dir, { outside: foldersUpward(realpathSync(dir)).slice(1) });
  const prefixOf = (path: string) => join(relative(dir, path), '/').replaceAll('\\', '/').replace(/^\/$/, '');
  return {
    files: folders.flatMap(({ path, files }) => files.map((name) => prefixOf(path) + name)),
    nested: folders.slice(1).flatMap(({ path, files }) => (files.some(isSkillFile) ? prefixOf(path) : [])),
    unreadable,
  };
}

export function traceReferences(
  { dir, path }: SkillLocation,
  text: string,
  conventions: HostConventions,
): ReferenceGraph {
  const { files, nested, unreadable } = listFiles(dir);
  const index = indexFiles(basename(resolve(dir)), files);
  const reached = new Map<string, string | undefined>([[basename(path), text]]);
  const doubts = new Map<string, string>();

  function read(file: string): string | undefined {
    try {
      return readIfText(join(dir, file));
    } catch (error) {
      if (!(error instanceof TareError)) throw error;
      unreadable.push({ path: join(dir, file), reason: error.reason });
      return undefined;
    }
  }

  function doubt(some: readonly string[], why: string): void {
    for (const file of some) if (!doubts.has(file)) doubts.set(file, why);
  }

  // A nested skill answers for its own files.
  const own = files.filter((file) => !nested.some((folder) => file.startsWith(folder)));
  const sought = new Set(own.filter((file) => isForTheModel(file, conventions) && !reached.has(file)));
  for (const finders of [[namedIn], [impliedIn, namedIn]]) {
    for (const [from, source = ''] of reached) {
      if (sought.size === 0) break;
      for (const mention of finders.flatMap((find) => [...find(source, from, index)])) {
        if (mention.doubt) doubt(mention.files, `${from} ${mention.doubt}`);
        for (const file of mention.doubt ? [] : mention.files) {
          if (!reached.has(file)) reached.set(file, read(file));
          sought.delete(file);
        }
      }
    }
  }

  // A script may run though no text names it, and a file that may be read may lead on.
  const mayBeRead = (file: string) =>
    !reached.has(file) && (doubts.has(file) || (isScript(file) && !isOnDemandFile(file)));
  const unsure = new Set(sought.size > 0 ? own.filter(mayBeRead) : []);
  for (const from of unsure) {
    const source = read(from) ?? '';
    for (const mention of [...namedIn(source, from, index), ...impliedIn(source, from, index)]) {
      const others = mention.files.filter((file) => file !== from && !reached.has(file));
      doubt(others, `${from} refers to it, but may never be read itself`);
      for (const file of others) unsure.add(file);
    }
  }
  return { index, reached, unreached: [...sought].map((file) => ({ file, doubt: doubts.get(file) })), unreadable };
}

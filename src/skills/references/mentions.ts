import { matchesGlob } from '../../core/globs.ts';
import { decodeTarget } from '../links.ts';
import { endingsOf, type FileIndex, fold, isMarkdown, isScript, readingsOf } from './file-index.ts';

/** Files that a text refers to. With `doubt`, a model might not find them by it, and this says what the text does. */
export interface Mention {
  files: readonly string[];
  doubt?: string;
}

const LONGEST_PATH = 260;
const PATH_CHARACTER = /[^\s`'"()[\]|,;=<*，。；：、（）“”]/;

/** The folders written before a file's name, with their last slash. */
function foldersBefore(text: string, nameStart: number): string {
  if (text[nameStart - 1] !== '/') return '';
  let start = nameStart;
  while (start > 0 && nameStart - start < LONGEST_PATH && PATH_CHARACTER.test(text[start - 1] ?? '')) start--;
  return text.slice(start, nameStart);
}

function judgeName(written: string, from: string, named: readonly string[], index: FileIndex): Mention {
  const resolved = readingsOf(written, from).flatMap((path) => index.byPath.get(fold(path)) ?? []);
  if (resolved.length > 0) return { files: resolved };
  const path = fold(written);
  const elsewhere = /^\.\.\/|:\/\//.test(path) && !path.includes(`/${fold(index.skillName)}/`);
  const ending = path.replace(/^[^a-z\d]*\/|^\P{ASCII}+(?=[a-z].*\/)/u, '');
  const files = named.filter((file) => path.endsWith(fold(file)) || fold(file).endsWith(`/${ending}`));
  // `AGENTS.md` is hardly references/agents.md.
  const inOtherCase = !written.includes('/') && !named.some((file) => file.normalize().endsWith(written));
  if (files.length > 0 && !elsewhere && !inOtherCase) return { files };
  return { files: named, doubt: `names ${written}, which may be another file` };
}

/** Paths and base names, whatever stands around them: backticks, a link, a table, `$SKILL_DIR/` or Chinese text. */
function* byName(text: string, from: string, index: FileIndex): Iterable<Mention> {
  for (const { 0: extension, index: dot } of text.matchAll(index.nameEnd)) {
    const end = dot + extension.length;
    for (const length of index.nameLengths) {
      const start = end - length;
      const named = start >= 0 && index.byName.get(text.slice(start, end).toLowerCase());
      if (!named || /[a-z\d][_.-]?$/i.test(text.slice(Math.max(0, start - 2), start))) continue;
      yield judgeName(decodeTarget(foldersBefore(text, start) + text.slice(start, end)), from, named, index);
    }
  }
}

const PLACEHOLDER =
  /<[^<>]*>|\$?\{+[^{}]*\}+|\[[^[\]]*\]|\$\w+|%s|\?|…|\.{3}|(?<![A-Za-z])(?:N+|X+|xx+|YYYY|MM|DD)(?![A-Za-z])/g;

/** `{a,b}.md` as `a.md` and `b.md`. */
function spellings(word: string): string[] {
  const [, before, choices, after] = /^([^{}]*)\{([^{},]*,[^{}]*)\}(.*)$/.exec(word) ?? [];
  return choices ? choices.split(',').map((choice) => `${before}${choice}${after}`) : [word];
}

function byPattern(pattern: string, index: FileIndex): Mention {
  const endings = pattern.includes('/') ? endingsOf(pattern).filter((ending) => /^[^*/]+\//.test(ending)) : [];
  const anchored = endings.find((ending) => index.byFolder.has(ending.slice(0, ending.indexOf('/'))));
  const isSpecific = /^[^/]+\.\w+$/.test(pattern) && pattern.replace(/\.\w+$|\*/g, '').length > 2;
  const glob = anchored?.replace(/\/$/, '/*').replaceAll('/*/*', '/*') ?? (isSpecific ? pattern : undefined);
  return { files: glob ? index.files.filter((file) => matchesGlob(`*/${glob}`, `/${fold(file)}`)) : [] };
}

function byPath(path: string, index: FileIndex): Mention {
  const isFolder = path.endsWith('/');
  for (const ending of endingsOf(path.replace(/\/$/, ''))) {
    if (!isFolder && !ending.includes('/')) break;
    const files = index.byFolder.get(ending) ?? index.byStemPath.get(ending) ?? index.byPath.get(ending);
    if (!files) continue;
    return /^(?:references|steps)$/.test(ending) ? { files, doubt: `names only the folder ${ending}/` } : { files };
  }
  return { files: [] };
}

/** Folders, placeholders, globs, and paths without their extension. */
function* byShape(text: string, index: FileIndex): Iterable<Mention> {
  const closed = text.replace(/(?<=[/_-])(?:<[^<>\n]{1,40}>|\{[^{}\n]{1,200}\})/g, (part) => part.replaceAll(' ', ''));
  const words = closed
    .match(/[^\s`'"()|，。；：、（）“”]+/g)
    ?.filter((word) => /\/|[*<{[$N].*\.[a-z]/.test(word.slice(0, LONGEST_PATH)));
  for (const found of new Set(words)) {
    if (found.length > LONGEST_PATH || found.includes('://')) continue;
    const word = found
      .replace(/^(\*+)(.+?)\1[.,:;]*$/, '$2')
      .replace(/^\[(?=[^\]]*\/)|^@|(?<!\[[^\]]*)\]$|[.,:;!?]+$/g, '');
    for (const spelling of spellings(word)) {
      const path = fold(spelling.replace(PLACEHOLDER, '*').replace(/\*+/g, '*'));
      for (const reading of new Set([path, path.replace(/^\P{ASCII}+|(?<=\/|\.[a-z]+)\P{ASCII}+$/gu, '')])) {
        const literal = reading.replace(/^.*\*\/(?=[^*]+\/)(?!.*\*)/, '');
        if (reading.includes('*')) yield byPattern(reading, index);
        if (literal.includes('/') && !literal.includes('*')) yield byPath(literal, index);
      }
    }
  }
}

/** A name without its extension counts where it is set apart as a name, or where one script imports another. */
function* byStem(text: string, from: string, index: FileIndex): Iterable<Mention> {
  for (const { 0: stem, index: at } of text.matchAll(/[\p{L}\p{N}_]+(?:-[\p{L}\p{N}_]+)*/gu)) {
    const files = index.byStem.get(stem);
    if (!files || stem === index.skillName) continue;
    const around = `${text.slice(Math.max(0, at - 2), at)}\0${text.slice(at + stem.length, at + stem.length + 2)}`;
    if (/\/\0|\0(?:\/|\.\w)/.test(around) && !isScript(from)) continue;
    if (isScript(from)) yield { files: files.filter(isScript) };
    if (/`\0`|\[\[\0\]\]|\| \0 \|/.test(around)) yield { files };
    else if (/[-_]/.test(stem) || (!isMarkdown(from) && /["']\0["']/.test(around))) {
      yield { files, doubt: `has only the word "${stem}"` };
    }
  }
}

const FOLDER_IN_WORDS = /[`"'](references|steps)[`"']|\b(references|steps) ?(?:folder|director|目录|目錄|文件夹)/gi;

/** With Markdown's escapes undone, and Windows paths as others. */
const plain = (source: string) =>
  source
    .normalize()
    .replace(/\\(?=[_*])/g, '')
    .replace(/\\{1,2}(?<=[\w}]\\+)(?=[\p{L}\p{N}])/gu, '/');

/** The files that the text of the file `from` names, which is how nearly all are reached. */
export const namedIn = (source: string, from: string, index: FileIndex): Iterable<Mention> =>
  byName(plain(source), from, index);

/** The files that it refers to in any other way. This takes much longer. */
export function* impliedIn(source: string, from: string, index: FileIndex): Iterable<Mention> {
  const text = plain(source);
  yield* byShape(text, index);
  yield* byStem(text, from, index);
  for (const [, quoted, spoken] of text.matchAll(FOLDER_IN_WORDS)) {
    yield byPath(`${fold(quoted ?? spoken ?? '')}/`, index);
  }
}

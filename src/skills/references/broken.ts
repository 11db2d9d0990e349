import { dirname, join } from 'node:path';
import { namesIn } from '../../core/files.ts';
import { isSkillFile } from '../find.ts';
import { type Link, linkedPath, linkForms, withoutCodeSpans } from '../links.ts';
import { blankOut, type Span } from '../spans.ts';
import { type FileIndex, fold, isMarkdown, isOnDemandFile, readingsOf } from './file-index.ts';

/** A reference that leads to no file, or to one only where letter case is ignored. */
export interface BrokenReference extends Span {
  path: string;
  /** The spelling on disk, where only the case is wrong. */
  actual?: string;
  /** False where it may be an example, or a file of the user's project. */
  sure: boolean;
}

/** A path as it is spelled on disk, found without regard to letter case. Undefined where there is none. */
function spelledOnDisk(dir: string, path: string): string | undefined {
  const spelled: string[] = [];
  for (const part of path.split('/')) {
    const folder = join(dir, ...spelled);
    const names = ['', '.', '..'].includes(part) ? [part] : namesIn(folder);
    const name = names.find((other) => other.normalize() === part.normalize())
      ? part
      : names.find((other) => other.toLowerCase() === part.toLowerCase());
    if (name === undefined) return undefined;
    spelled.push(name);
  }
  return spelled.join('/');
}

const NOT_A_NAME =
  /[<>{}$*…]|\.{3}|(?:^|\/)(?:path\/to|foo\b|bar\b|(?:your|my|some|example)[-_])|[-_]name\.|(?<![A-Za-z])(?:N+|X+|xxx?|YYYY)(?![A-Za-z])/;
const A_SITE = /^www\.|^[\w.-]+\.(?:com|org|io|net)\b/;
const AN_EXAMPLE =
  /\b(?:e\.g\.|for (?:example|instance)|examples?\**:|such as|like|would|creat(?:e|es|ing)|add|writ(?:e|es|ten)|sav(?:e|ed)|generated?|move|optional|another|other)(?!\w)|例如|比如|如：|创建|生成|保存|写入|新建/i;
const TO_BE_READ = /\b(?:read|see|load|follow|consult|refer|open|use|run)\b|[读讀见見]|参考|参阅|加载/i;
const FILE_ENDING = /\.[A-Za-z]\w{0,7}(?![\w/*{<(-]|\.\w)/g;
/** Reads backwards from a file's ending: a path with folders, or the bare name of a document. */
const PATH_BEFORE =
  /(?<=(?<![\w./\\~$}>*@:-])(\$\{?(?:[A-Z]{1,20}_)?SKILL_DIR\}?\/|\{baseDir\}\/)?((?:[\w.-]{1,80}\/){1,12}[\p{L}\p{N}_.-]{1,120}|[\w-]{1,120}(?=\.md)))/uy;

/** One document of a skill. `prose` is asked for only where something looks broken, since parsing takes time. */
export interface Referrer {
  /** From the skill's folder. */
  file: string;
  text: string;
  prose(): string;
  isMemoryName(name: string): boolean;
}

/** Gives a path itself where it is right, its spelling on disk where only the case is wrong, and else undefined. */
type Speller = (path: string) => string | undefined;

const topFolderOf = (path: string) => fold(path.replace(/^(?:\.\/)+/, '').split('/')[0] ?? '');

function brokenLinks({ prose }: Referrer, links: readonly Link[], spell: Speller, index: FileIndex): BrokenReference[] {
  const broken = links.flatMap(({ start, end, target }): BrokenReference | [] => {
    const path = linkedPath(target);
    // `[title](url)` in a template names no file.
    if (!path || NOT_A_NAME.test(path) || A_SITE.test(path) || !/\/|\.[A-Za-z]\w*$/.test(path)) return [];
    const actual = spell(path);
    const isOwn =
      (isMarkdown(path) && !path.startsWith('../')) ||
      isOnDemandFile(path.replace(/^\.\.?\//, '')) ||
      index.byFolder.has(topFolderOf(path));
    return actual === path ? [] : { start, end, path, actual, sure: actual !== undefined || isOwn };
  });
  const words = broken.length > 0 ? withoutCodeSpans(prose()) : '';
  return broken.filter(({ start }) => words[start] !== ' ');
}

function* pathsIn(text: string): Iterable<Span & { path: string; fromSkillDir: boolean }> {
  for (const { 0: ending, index: dot } of text.matchAll(FILE_ENDING)) {
    PATH_BEFORE.lastIndex = dot;
    const [, skillDir, stem] = PATH_BEFORE.exec(text) ?? [];
    if (stem)
      yield {
        start: dot - stem.length,
        end: dot + ending.length,
        path: stem + ending,
        fromSkillDir: Boolean(skillDir),
      };
  }
}

/** A path outside a link counts only where it can hardly mean a file of the user's project, or one yet to be made. */
function brokenPaths(referrer: Referrer, unlinked: string, spell: Speller, index: FileIndex): BrokenReference[] {
  const { file, text, prose } = referrer;
  return [...pathsIn(unlinked)].flatMap(({ start, end, path, fromSkillDir }): BrokenReference | [] => {
    const folder = topFolderOf(path);
    const gated = isOnDemandFile(`${folder}/`) && path.includes('/');
    const isOwn = gated || (givesOrders(file) && /^(?:scripts|assets)$/.test(folder) && index.byFolder.has(folder));
    const isKnown = readingsOf(path, file).some((reading) => index.byPath.has(fold(reading)));
    if (
      !(isKnown || isOwn || fromSkillDir) ||
      NOT_A_NAME.test(path) ||
      /^(?:skill|readme)\.md$/i.test(path) ||
      referrer.isMemoryName(path)
    )
      return [];
    const actual = spell(path);
    // In a plugin, such a variable may stand for the plugin's folder.
    if (actual === path || (fromSkillDir && !actual && spell(`../../${path}`))) return [];
    const inProse = prose()[start] !== ' ';
    if (actual !== undefined) return { start, end, path, actual, sure: inProse || path.includes('/') };
    const before =
      text
        .slice(Math.max(0, start - 200), start)
        .split(/[\r\n]/)
        .at(-1) ?? '';
    const after = /^.*/.exec(text.slice(end, end + 80))?.[0] ?? '';
    const isOrder = TO_BE_READ.test(before);
    const isAside =
      AN_EXAMPLE.test(before) ||
      /\b(?:its|their) \W{0,3}$/.test(before) ||
      /\bwould\b/.test(after) ||
      /\bskill\b/i.test(`${before.slice(-40)} ${after.slice(0, 40)}`);
    if (isAside || !(inProse || fromSkillDir) || !(isOrder || givesOrders(file))) return [];
    return { start, end, path, sure: inProse && isOrder && (gated || fromSkillDir) };
  });
}

/** Whether a file is SKILL.md or a step, as against material that they lead to. */
export const givesOrders = (file: string): boolean => isSkillFile(file) || file.startsWith('steps/');

/** The broken references in a document of the skill in `dir`. */
export function findBroken(referrer: Referrer, dir: string, index: FileIndex): BrokenReference[] {
  const { file, text } = referrer;
  const spell: Speller = (path) => {
    if (readingsOf(path, file).some((reading) => index.byPath.get(fold(reading))?.includes(reading))) return path;
    const found = [join(dir, dirname(file)), dir].map((base) => spelledOnDisk(base, path));
    return found.includes(path) ? path : found.find(Boolean);
  };
  const links = linkForms(text);
  const labelled = links.map(({ start, end }) => {
    const label = /\[[^[\]\n]*\]\(<?$/.exec(text.slice(Math.max(0, start - 200), start))?.[0] ?? '';
    return { start: start - label.length, end };
  });
  const broken = [
    ...brokenLinks(referrer, links, spell, index),
    ...brokenPaths(referrer, blankOut(text, labelled), spell, index),
  ];
  return broken.sort((a, b) => a.start - b.start);
}

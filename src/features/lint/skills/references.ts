import { basename, dirname, join, resolve } from 'node:path';
import { formatCount } from '../../../core/amounts.ts';
import { TareError } from '../../../core/errors.ts';
import { lineFinder } from '../../../core/lines.ts';
import { HOST_CONVENTIONS } from '../../../hosts/skill-conventions.ts';
import { proseOf, type SkillDocument } from '../../../skills/document.ts';
import type { SkillLocation } from '../../../skills/find.ts';
import { type BrokenReference, findBroken, givesOrders } from '../../../skills/references/broken.ts';
import { fold, isMarkdown, isOnDemandFile } from '../../../skills/references/file-index.ts';
import { type ReferenceGraph, readIfText } from '../../../skills/references/graph.ts';
import { walkFolders } from '../../../skills/walk.ts';
import type { Counter } from '../../../tokens/counter.ts';
import { type FixableFinding, findingOf, type SkillNote } from './rules.ts';

function brokenNote(
  text: string,
  line: number,
  { path, actual, sure, start }: BrokenReference,
  isMain: boolean,
): SkillNote {
  const place = { rule: 'broken-reference', line } as const;
  if (actual === undefined) {
    return {
      ...place,
      doubtful: !(sure && isMain),
      message: `${path} is not there.`,
      fix: 'Add the file, or mend or remove the reference.',
    };
  }
  const isAsWritten = text.startsWith(path, start);
  return {
    ...place,
    doubtful: !sure,
    message: `${path} is spelled ${actual} on disk, so it will not be found on Linux.`,
    fix: `Write ${actual}.`,
    edit: sure && isAsWritten ? { start, end: start + path.length, text: actual } : undefined,
  };
}

/** In a document that SKILL.md only leads to, a dead link is often a leftover of copied text, and only a warning. */
export function brokenReferences(skill: SkillLocation, main: SkillDocument, graph: ReferenceGraph): FixableFinding[] {
  return [...graph.reached].flatMap(([file, text]) => {
    if (text === undefined || !isMarkdown(file) || /^(?:assets|templates?)\//i.test(file)) return [];
    const isMain = file === basename(skill.path);
    if (!isMain && /(?:^|\/)skill\.md$/i.test(file)) return [];
    let parsed = isMain ? main.prose : undefined;
    const prose = () => {
      parsed ??= proseOf(text);
      return parsed;
    };
    const lineOf = lineFinder(text);
    return findBroken({ file, text, prose, isMemoryName: HOST_CONVENTIONS.isMemoryName }, skill.dir, graph.index).map(
      (broken) => findingOf(join(skill.dir, file), brokenNote(text, lineOf(broken.start), broken, givesOrders(file))),
    );
  });
}

const INTO_A_SKILL = /\/(?:references|steps)\/(?<=([\p{L}\p{N}_.-]{1,64})\/\w+\/)[\p{L}\p{N}_./-]*[\p{L}\p{N}]/gu;

/** The paths of the form `other-skill/references/file` in what a skill reaches. */
export const pathsIntoSkills = ({ reached }: ReferenceGraph): string[] =>
  [...reached.values()].flatMap((text = '') =>
    [...text.matchAll(INTO_A_SKILL)].map(([rest, skill]) => fold(skill + rest)),
  );

/** Empty for a file that is binary or cannot be read. */
export function textOf(path: string): string {
  try {
    return readIfText(path) ?? '';
  } catch (error) {
    if (error instanceof TareError) return '';
    throw error;
  }
}

/** The subagents and commands of the plugin or host folder that a skill lies in, which may read its files. */
function companionsOf({ dir }: SkillLocation): { name: string; text: string }[] {
  const skills = dirname(resolve(dir));
  if (basename(skills) !== 'skills') return [];
  return ['agents', 'commands'].flatMap((kind) =>
    walkFolders(join(skills, '..', kind), { depth: 0 }).folders.flatMap(({ path, files }) =>
      files.filter(isMarkdown).map((file) => ({ name: `${kind}/${file}`, text: textOf(join(path, file)) })),
    ),
  );
}

/** Gate 2. `shared` holds `pathsIntoSkills` of all the skills that are checked together. */
export function unreferencedFiles(
  skill: SkillLocation,
  unreached: ReferenceGraph['unreached'],
  shared: ReadonlySet<string>,
  counter: Counter,
): FixableFinding[] {
  const companions = unreached.some(({ file, doubt }) => isOnDemandFile(file) && !doubt) ? companionsOf(skill) : [];
  return unreached.flatMap(({ file, doubt }) => {
    const gated = isOnDemandFile(file);
    const isShared = shared.has(fold(`${basename(resolve(skill.dir))}/${file}`));
    if (!gated && doubt) return [];
    const path = join(skill.dir, file);
    const tokens = counter.count(textOf(path));
    const companion = gated ? companions.find(({ text }) => text.includes(file)) : undefined;
    const other = isShared ? 'another skill' : companion && `${companion.name}, outside the skill,`;
    const why = doubt ?? (other && `only ${other} refers to it`);
    const what = tokens > 0 ? `${file} (${formatCount(tokens)} tokens)` : file;
    return findingOf(path, {
      rule: gated ? 'unreferenced-file' : 'unreferenced-document',
      line: 1,
      doubtful: why !== undefined,
      message: why
        ? `A model may never find ${what}: ${why}.`
        : `Nothing that ${basename(skill.path)} leads to names ${what}, so no model reads it.`,
      fix: `Name it in ${basename(skill.path)} and say when to read it, or delete it.`,
      saves: tokens,
    });
  });
}

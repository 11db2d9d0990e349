import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { stringify } from 'yaml';
import { TareError } from '../../core/errors.ts';
import { nearestNames } from '../../core/nearest.ts';
import type { HostConventions } from '../conventions.ts';
import { DESCRIPTION_LENGTH, isSkillName, NAME_LENGTH } from '../front-matter.ts';
import { plainTitle } from '../markdown.ts';
import { sectionsOf } from '../outline.ts';
import { lineEndOf } from '../spans.ts';
import { type SkillSource, textAt } from './folder.ts';
import { POINTER_MARK } from './format.ts';
import { type Piece, type SkillSurvey, sectionPiece } from './pieces.ts';
import { describePiece, languageOf, skillPointerLine } from './pointer-words.ts';
import { renderSplit } from './render.ts';
import { slugOf } from './slug.ts';

/** For the skill that a memory file's section becomes. Both default to words of its headings. */
export interface SkillWording {
  name?: string;
  description?: string;
}

const HEADINGS_SHOWN = 20;

/** The one section with this heading. `## Title` also gives its level. */
export function pieceUnder(survey: SkillSurvey, heading: string, path: string): Piece {
  const { outline, lineOf, text } = survey.document;
  const [, hashes = '', words = ''] = /^\s*(#+\s)?(.*)/s.exec(heading) ?? [];
  const sections = sectionsOf(outline).slice(1);
  const wanted = plainTitle(words).toLowerCase();
  const atLevel = sections.filter(({ depth }) => !hashes || depth === hashes.trim().length);
  const exact = atLevel.filter(({ title }) => title.toLowerCase() === wanted);
  const loose = atLevel.filter(({ title }) => slugOf(title, title.length) === slugOf(wanted, wanted.length));
  const [section, ...twins] = exact.length > 0 ? exact : loose;
  if (!section) {
    const titles = sections.map(({ title }) => title);
    const [nearest] = nearestNames(wanted, titles);
    const listed = titles.slice(0, HEADINGS_SHOWN).map((title) => JSON.stringify(title));
    const next = nearest ? `Did you mean ${JSON.stringify(nearest)}?` : `Headings: ${listed.join(', ') || 'none'}.`;
    throw new TareError('usage', `has no heading "${words}". ${next}`, { path });
  }
  const place = { path, line: lineOf(section.start) };
  if (twins.length > 0) {
    const lines = twins.map(({ start }) => lineOf(start)).join(', ');
    throw new TareError(
      'usage',
      `this heading stands again on line ${lines}. Give its level, as in "## ${words}", or rename one.`,
      place,
    );
  }
  if (text.slice(section.start, section.own[0]?.end).includes(POINTER_MARK)) {
    throw new TareError('usage', 'this section has moved already', place);
  }
  return survey.steps.find(({ start }) => start === section.start) ?? sectionPiece(survey, section);
}

/** Renders a memory file's section as a new skill. */
export function asSkill(
  source: SkillSource,
  { document }: SkillSurvey,
  piece: Piece,
  wording: SkillWording & { conventions: HostConventions },
) {
  const language = languageOf(document.prose.slice(piece.start, piece.end));
  const { name = slugOf(piece.titles.join(), NAME_LENGTH), description = describePiece(piece, language) } = wording;
  if (!isSkillName(name)) {
    throw new TareError(
      'usage',
      `"${name}" is no skill name. Pass --name with up to 64 lower-case letters, digits and hyphens.`,
    );
  }
  if (description.trim() === '' || [...description].length > DESCRIPTION_LENGTH) {
    throw new TareError(
      'usage',
      `Pass --description with 1 to ${DESCRIPTION_LENGTH} characters on when to use the skill.`,
    );
  }
  const path = `${wording.conventions.skillsFolderFor(source.path)}/${name}/SKILL.md`;
  const { skeleton, parts } = renderSplit(document, [{ piece, path }], {
    name: source.name,
    exists: (linked) => existsSync(join(source.dir, linked)),
    linkedAnchors: new Set(),
    pointer: () => skillPointerLine(piece, path, { language }),
  });
  const frontMatter = `---\n${stringify({ name, description }, { lineWidth: 0 })}---\n`;
  const skills = parts.map((part) => ({
    ...part,
    text: frontMatter.replaceAll('\n', lineEndOf(skeleton)) + part.text,
  }));
  const target = join(source.dir, path);
  if (existsSync(target) && !skills.every(({ text }) => textAt(target) === text)) {
    throw new TareError('conflict', 'exists already. Pass --name to choose another name for the skill.', {
      path: target,
    });
  }
  return { skeleton, parts: skills };
}

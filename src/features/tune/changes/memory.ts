import { existsSync } from 'node:fs';
import { basename, dirname, join, relative } from 'node:path';
import type { FileEdits } from '../../../config/edit/edit.ts';
import { withSlashes } from '../../../hosts/reading/places.ts';
import type { MemoryFile } from '../../../hosts/setup.ts';
import { reachOf } from '../../../hosts/tuning.ts';
import { type SkillDocument, tryParseDocument } from '../../../skills/document.ts';
import { findHardRules, isRuleHeading } from '../../../skills/hard-rules.ts';
import { findImports } from '../../../skills/imports.ts';
import { type Section, sectionsOf } from '../../../skills/outline.ts';
import { slugOf } from '../../../skills/split/slug.ts';
import type { Change, TuneFacts } from '../change.ts';

const LEAST_SECTION_TOKENS = 500;
const LEAST_SAVING = 300;
const TOPICS_NAMED = 6;

/** Headings of what holds for every task, though no sentence under them forbids anything. */
const STANDING_HEADING =
  /\b(?:rules?|conventions?|style|standards?|guidelines?|polic(?:y|ies)|preferences?|security|instructions|always)\b|规则|規則|规范|規範|约定|风格|安全/i;
const STANDING_WORDS = /\b(?:always|must|every (?:time|change|task|commit))\b|必须|必須|务必|始终|总是|一律/i;

function holdsStandingRules({ text, prose }: SkillDocument, section: Section): boolean {
  const words = prose.slice(section.start, section.end);
  return (
    text.slice(section.start, section.end).includes('tare:keep') ||
    sectionsOf(section).some(({ title }) => isRuleHeading(title) || STANDING_HEADING.test(title)) ||
    STANDING_WORDS.test(words) ||
    findHardRules(words).length > 0
  );
}

function topSections({ outline }: SkillDocument): Section[] {
  const [only, ...others] = outline.children;
  return only && others.length === 0 ? only.children : outline.children;
}

/** The description is all that the model sees of a skill, so it says when to load it. */
function skillText(name: string, section: Section, body: string, file: string): string {
  const topics = section.children.slice(0, TOPICS_NAMED).map(({ title }) => title);
  const covers = topics.length > 0 ? ` It covers: ${topics.join('; ')}.` : '';
  const description = `Notes on "${section.title}", from ${file}. Load it before any task that concerns "${section.title}".${covers}`;
  return `---\nname: ${name}\ndescription: ${JSON.stringify(description.replace(/[<>]/g, '').slice(0, 1000))}\n---\n\n${body.trimEnd()}\n`;
}

const replacing = (path: string, from: string, to: string): FileEdits => ({
  path,
  format: 'text',
  edits: [],
  replacements: [{ from, to }],
});

function sectionChanges({ setup, tuning, counter }: TuneFacts, file: MemoryFile, taken: Set<string>): Change[] {
  const { path, text } = file;
  const document = tryParseDocument(text);
  if (!document) return [];
  const scope = reachOf(file);
  const folder = tuning.skillsFolder?.(setup, scope, dirname(path));
  if (!folder) return [];
  return topSections(document).flatMap((section): Change | [] => {
    const body = text.slice(section.start, section.end);
    const isLarge = counter.count(body) >= LEAST_SECTION_TOKENS;
    // A skill would not follow an import.
    if (!isLarge || holdsStandingRules(document, section) || findImports(body).length > 0) return [];
    const stem = slugOf(section.title.replace(/[^\x20-\x7e]+/g, ' '));
    let name = stem;
    for (let n = 2; taken.has(name) || existsSync(join(folder, name)); n++) name = `${stem}-${n}`;
    taken.add(name);
    const skill = join(folder, name, 'SKILL.md');
    // Another host that reads this file may not know the skill, so the path stays.
    const heading = text.slice(section.start, section.own[0]?.end).trimEnd();
    const newline = body.includes('\r\n') ? '\r\n' : '\n';
    const pointer = `See the skill \`${name}\`, in \`${withSlashes(relative(dirname(path), skill))}\`.`;
    return {
      id: `memory:${name}`,
      kind: 'tradeoff',
      path,
      line: document.lineOf(section.start),
      message: `Move the section "${section.title}" of ${basename(path)} into a skill`,
      givesUp: 'having it in view unless the model loads the skill',
      scope,
      leastSaving: LEAST_SAVING,
      edits: () => [
        replacing(skill, '', skillText(name, section, body, basename(path))),
        replacing(path, body, [heading, '', pointer, '', ''].join(newline)),
      ],
    };
  });
}

/** The large sections of memory files that hold no standing rule. A private file's text must not move to a shared folder. */
export function memoryChanges(facts: TuneFacts): Change[] {
  const taken = new Set(facts.setup.listed.map(({ name }) => name));
  return facts.setup.memory
    .filter(({ scope, onDemand, role, note, importedBy }) => {
      return (scope === 'user' || scope === 'project') && !onDemand && !role && !note && !importedBy;
    })
    .filter(({ path }) => !/[\\/]rules[\\/]/.test(path))
    .flatMap((file) => sectionChanges(facts, file, taken));
}

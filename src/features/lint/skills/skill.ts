import { basename, join, resolve } from 'node:path';
import { formatCount } from '../../../core/amounts.ts';
import type { TextFile } from '../../../core/encoding.ts';
import { lineAt, readTextFile } from '../../../core/files.ts';
import type { JsonObject } from '../../../core/json.ts';
import { lineFinder } from '../../../core/lines.ts';
import { shellWord } from '../../../core/text.ts';
import { HOST_CONVENTIONS } from '../../../hosts/skill-conventions.ts';
import type { SkillText } from '../../../runtime/hooks/split-skills.ts';
import { parseDocument, proseOf } from '../../../skills/document.ts';
import type { SkillLocation } from '../../../skills/find.ts';
import { plainTitle } from '../../../skills/markdown.ts';
import { type ReferenceGraph, traceReferences } from '../../../skills/references/graph.ts';
import type { Unreadable } from '../../../skills/walk.ts';
import type { Counter } from '../../../tokens/counter.ts';
import { deadImports } from './dead-imports.ts';
import { frontMatterNotes } from './front-matter.ts';
import { prohibitionHints, proseHints } from './hints.ts';
import { readingCosts } from './reading-costs.ts';
import { brokenReferences, pathsIntoSkills } from './references.ts';
import { codePoints, type FixableFinding, findingOf, type SkillNote } from './rules.ts';
import {
  type DocumentWeight,
  inlineSteps,
  type SkillWeight,
  type StepText,
  weighDocument,
  weighStep,
} from './weights.ts';

/** What a host needs of a skill to list it. */
export interface Summary {
  name: string;
  description: string;
  path: string;
  frontMatter: JsonObject;
}

/** How a host treats skills. */
export interface SkillHost {
  name: string;
  /** Each skill as it stands in a listing of just these. `note` says why one is cut or left out. */
  list(skills: readonly Summary[]): { text: string; note?: string }[];
  /** About how many characters its listing has for the user's skills. */
  listingLimit?: number;
  /** Whether its hooks can give this step whole. */
  givesStep(step: string): boolean;
  /** Whether its hooks can give a skeleton whole, beside this step. */
  bringsBack(skeleton: string, step: string): boolean;
}

export interface Checks {
  counter: Counter;
  /** Tokenizers to count each file with as well. */
  otherCounters?: readonly Counter[];
  host: SkillHost;
  maxTokens: number;
  maxMemoryTokens: number;
}

export interface CheckedSkill {
  location: SkillLocation;
  summary: Summary;
  weight: Omit<SkillWeight, 'deadTokens'>;
  findings: FixableFinding[];
  unreached: ReferenceGraph['unreached'];
  pathsOut: string[];
}

export const unreadableFinding = ({ path, reason }: Unreadable, doubtful = false): FixableFinding =>
  findingOf(path, {
    rule: 'unreadable-file',
    line: 1,
    doubtful,
    message: `It cannot be read: ${reason}.`,
    fix: 'Mend or remove it, or list it under `lint.ignore` in tare.yaml.',
  });

function* encodingNotes(file: TextFile): Iterable<SkillNote> {
  const line = file.undecodableAt !== undefined && lineAt(file.text, file.undecodableAt);
  const note = { rule: 'file-encoding', fix: 'Save it as UTF-8.' } as const;
  if (line) yield { ...note, line, message: 'It holds bytes that are not valid text, which a model will get as �.' };
  else if (file.encoding !== 'utf-8') yield { ...note, line: 1, message: 'It is UTF-16, and hosts read it as UTF-8.' };
}

/** The largest section below the document's title. */
function largestOf({ sections }: DocumentWeight) {
  const headed = sections.filter(({ depth }) => depth > 0);
  const hasTitle = headed.filter(({ depth }) => depth === 1).length === 1;
  return headed.filter(({ depth }) => depth > 1 || !hasTitle).sort((a, b) => b.withSubsections - a.withSubsections)[0];
}

function* sizeNotes(
  { dir, path }: SkillLocation,
  weight: DocumentWeight,
  { maxTokens, counter }: Checks,
): Iterable<SkillNote> {
  const name = basename(path);
  if (name !== 'SKILL.md') {
    yield {
      rule: 'skill-file-name',
      line: 1,
      message: `Hosts on Linux look for SKILL.md, and miss ${name}.`,
      fix: 'Rename it to SKILL.md.',
    };
  }
  if (weight.tokens <= maxTokens) return;
  const largest = largestOf(weight);
  const where = largest
    ? ` Its largest section is "${largest.heading}", with ${formatCount(largest.withSubsections)}.`
    : '';
  yield {
    rule: 'skill-too-large',
    line: 1,
    message: `${name} has ${formatCount(weight.tokens)} tokens (${counter.name}), and the limit is ${formatCount(maxTokens)}.${where}`,
    fix: `\`tare split ${shellWord(dir)}\` shows how to cut it.`,
    saves: weight.tokens - maxTokens,
  };
}

function stepFinding(path: string, step: StepText, host: SkillHost): FixableFinding | [] {
  if (host.givesStep(step.text)) return [];
  return findingOf(step.path ?? path, {
    rule: 'step-too-long',
    line: step.line,
    // No hook gives a step until it has a file of its own.
    doubtful: step.path === undefined,
    message: `"${step.heading}" has ${formatCount(codePoints(step.text))} characters, more than the hooks of ${host.name} can bring back whole after a compaction.`,
    fix: 'Cut it into two steps, or move its examples to a file under references/.',
  });
}

function skeletonFindings(skeleton: SkillText, steps: readonly StepText[], host: SkillHost): FixableFinding[] {
  const given = steps.filter(({ path, text }) => path !== undefined && host.givesStep(text));
  const [longest] = given.sort((a, b) => Buffer.byteLength(b.text) - Buffer.byteLength(a.text));
  if (!longest || host.bringsBack(skeleton.text, longest.text)) return [];
  const characters = formatCount(codePoints(skeleton.text + longest.text));
  return [
    findingOf(skeleton.path, {
      rule: 'skeleton-too-long',
      line: 1,
      message: `With the step "${longest.heading}" it has ${characters} characters, more than the hooks of ${host.name} can bring back whole after a compaction.`,
      fix: 'Move more of it to references/, with `tare split` and a lower --budget.',
    }),
  ];
}

function stepFiles({ dir }: SkillLocation, { reached }: ReferenceGraph): StepText[] {
  return [...reached].flatMap(([file, text]) => {
    if (text === undefined || !/^steps\/[^/]+\.md$/.test(file)) return [];
    const heading = plainTitle(/^(?:#+ |\*\*)(.+)/m.exec(text.slice(0, 2000))?.[1] ?? file);
    return { heading, line: 1, text, path: join(dir, file) };
  });
}

/** All that can be said of one skill without the others. Throws `bad-input` where its SKILL.md cannot be read. */
export function checkSkill(location: SkillLocation, checks: Checks): CheckedSkill {
  const { dir, path } = location;
  const { counter, host } = checks;
  const file = readTextFile(path);
  const document = parseDocument(file.text);
  const folder = basename(resolve(dir));
  const { name = folder, description = '', fields } = document.frontMatter;
  const summary = { name, description, path: resolve(path), frontMatter: fields };
  const listed = host.list([summary])[0]?.text ?? '';
  const weight = weighDocument(path, document, counter, checks.otherCounters);
  const graph = traceReferences(location, file.text, HOST_CONVENTIONS);
  const steps = [...inlineSteps(document), ...stepFiles(location, graph)];
  const notes = [
    ...encodingNotes(file),
    ...sizeNotes(location, weight, checks),
    ...frontMatterNotes(document, folder),
    ...proseHints(document),
  ];
  return {
    location,
    summary,
    weight: {
      name,
      ...weight,
      summaryTokens: counter.count(listed),
      summaryCharacters: codePoints(listed),
      steps: steps.map((step) => weighStep(step, weight, counter)),
    },
    findings: [
      ...notes.map((note) => findingOf(path, note)),
      ...steps.flatMap((step) => stepFinding(path, step, host)),
      ...skeletonFindings({ path, text: file.text.slice(document.frontMatter.bodyStart) }, steps, host),
      ...readingCosts(path, file.text, weight.tokens, graph, checks),
      ...steps.flatMap(({ path: own, text }) =>
        own
          ? [...proseHints({ prose: proseOf(text), lineOf: lineFinder(text) })].map((note) => findingOf(own, note))
          : [],
      ),
      ...brokenReferences(location, document, graph),
      ...graph.unreadable.map((entry) => unreadableFinding(entry)),
    ],
    unreached: graph.unreached,
    pathsOut: pathsIntoSkills(graph),
  };
}

/** Throws `bad-input` where the file cannot be read. */
export function checkMemory(path: string, checks: Checks): { weight: DocumentWeight; findings: FixableFinding[] } {
  const file = readTextFile(path);
  const document = parseDocument(file.text);
  const weight = weighDocument(path, document, checks.counter, checks.otherCounters);
  const prohibitions = prohibitionHints(document);
  const notes = [...encodingNotes(file), ...prohibitions, ...proseHints(document)];
  const excess = weight.tokens - checks.maxMemoryTokens;
  if (excess > 0) {
    const heading = largestOf(weight)?.heading ?? 'HEADING';
    notes.push({
      rule: 'memory-too-large',
      line: 1,
      message: `It has ${formatCount(weight.tokens)} tokens, which are paid on every turn. The limit is ${formatCount(checks.maxMemoryTokens)}.`,
      fix: `Move what only some tasks need into a skill: \`tare split ${shellWord(path)} --section ${shellWord(heading)}\`.`,
      saves: excess,
    });
  }
  return { weight, findings: [...notes.map((note) => findingOf(path, note)), ...deadImports(path, file.text)] };
}

import { formatCount } from '../../../core/amounts.ts';
import { isObject, type Json } from '../../../core/json.ts';
import { nearestNames } from '../../../core/nearest.ts';
import { HOSTS } from '../../../hosts/registry.ts';
import { hostNamesWhere } from '../../../hosts/skill-conventions.ts';
import type { SkillDocument } from '../../../skills/document.ts';
import { DESCRIPTION_LENGTH, type FrontMatterEntry, isSkillName, NAME_LENGTH } from '../../../skills/front-matter.ts';
import { lineEndOf } from '../../../skills/spans.ts';
import { codePoints, type SkillNote } from './rules.ts';

const COMPATIBILITY_LENGTH = 500;
const TAG = /<\/?\p{L}[^<>]{0,80}>/u;

const isText = (value: Json): value is string => typeof value === 'string';

/** The optional fields of the Agent Skills specification, each with what it must be. */
const OPTIONAL_FIELDS: Record<string, { expected: string; holds(value: Json): boolean }> = {
  license: { expected: 'text', holds: isText },
  compatibility: {
    expected: `text of up to ${COMPATIBILITY_LENGTH} characters`,
    holds: (value) => isText(value) && codePoints(value) <= COMPATIBILITY_LENGTH,
  },
  metadata: {
    expected: 'a mapping whose values are all text',
    holds: (value) => isObject(value) && Object.values(value).every((item) => typeof item === 'string'),
  },
  'allowed-tools': {
    expected: 'tool names with spaces between them',
    holds: (value) => isText(value) || Array.isArray(value),
  },
};

/** The fields that hosts add to it. */
const EXTENSIONS = Object.fromEntries(
  HOSTS.flatMap(({ name, skillRules }) => (skillRules?.fields ? [[name, skillRules.fields] as const] : [])),
);

const SPECIFIED = ['name', 'description', ...Object.keys(OPTIONAL_FIELDS)];
const KNOWN = [...new Set([...SPECIFIED, ...Object.values(EXTENSIONS).flat()])];

function* yamlNotes({ text, frontMatter: { entries, fields, problem, start } }: SkillDocument): Iterable<SkillNote> {
  const rule = 'invalid-yaml';
  if (start > 0 && text.slice(0, start).trim() === '' && /[\r\n]/.test(text.slice(0, start))) {
    const message = 'Empty lines stand before the front matter, so some hosts will not see it.';
    yield { rule, line: 1, message, fix: 'Remove them.', edit: { start: 0, end: start, text: '' } };
  }
  const loose = entries.filter((entry) => entry.loose);
  for (const { key, line, ...span } of loose) {
    const written = text.slice(span.start, span.end);
    // A value that opens as a string, a block or a mapping was meant as one, and only its author can mend it.
    const isPlain =
      /^[^\s"'|>{]/.test(written) && !/[\r\n]/.test(written) && !/^(?:allowed-tools|paths|arguments)$/.test(key);
    yield {
      rule,
      line,
      message: `The value of ${key} is not valid YAML. It was read as plain text, but some hosts will skip this skill.`,
      fix: 'Put the value in quotes.',
      edit: isPlain ? { start: span.start, end: span.end, text: JSON.stringify(written) } : undefined,
    };
  }
  if (problem && loose.length === 0) {
    const message = `The front matter is not valid YAML, so some hosts will skip this skill: ${problem.message}.`;
    yield { rule, line: problem.line, message, fix: 'Write one `key: value` a line, and each key once.' };
  }
  const description = entries.find(({ key, loose }) => key === 'description' && !loose);
  const written = description ? text.slice(description.start, description.end) : '';
  if (description && /^[^"'|>\s].* #[^\s#]/.test(written) && !String(fields.description).includes(' #')) {
    const message = 'YAML reads all from ` #` on as a comment, so hosts list only the start of the description.';
    yield { rule, line: description.line, message, fix: 'Put the value in quotes.' };
  }
}

function* nameNotes({ text, frontMatter }: SkillDocument, folder: string, line: number): Iterable<SkillNote> {
  const { name, fields, start } = frontMatter;
  if (name === undefined) {
    const eol = lineEndOf(text);
    const at = text.indexOf(eol, start) + eol.length;
    const canAdd = !('name' in fields) && isSkillName(folder) && frontMatter.entries.length > 0 && !frontMatter.problem;
    const value =
      /^\p{L}/u.test(folder) && !/^(?:true|false|null|yes|no|on|off)$/.test(folder) ? folder : `"${folder}"`;
    yield {
      rule: 'missing-name',
      line,
      message: `There is no name. ${hostNamesWhere(({ namesByFolder }) => namesByFolder).join(', ')} takes the folder's, but other hosts skip the skill.`,
      fix: `Add \`name: ${isSkillName(folder) ? value : 'NAME'}\`.`,
      edit: canAdd ? { start: at, end: at, text: `name: ${value}${eol}` } : undefined,
    };
  } else if (!isSkillName(name)) {
    const message = `The name "${name}" is not 1 to ${NAME_LENGTH} lower-case letters, digits and single hyphens.`;
    yield {
      rule: 'invalid-name',
      line,
      message,
      fix: isSkillName(folder) ? `Name it ${folder}, as its folder is.` : 'Rename the skill and its folder.',
    };
  } else if (name.normalize('NFKC') !== folder.normalize('NFKC')) {
    const message = `The name is "${name}", but the folder is "${folder}". Some hosts skip such a skill.`;
    const isDigits = typeof fields.name === 'number' && Number(folder) === fields.name;
    const fix = isDigits ? 'YAML reads it as a number. Put it in quotes.' : 'Rename one to match the other.';
    yield { rule: 'name-mismatch', line, message, fix };
  }
}

function* descriptionNotes({ frontMatter: { description, fields } }: SkillDocument, line: number): Iterable<SkillNote> {
  const length = codePoints(description ?? '');
  if (length === 0) {
    const isOtherKind = typeof fields.description === 'object' && fields.description !== null;
    yield {
      rule: 'missing-description',
      line,
      message: `${isOtherKind ? 'YAML reads the description as a list or mapping' : 'There is no description'}, so a model cannot tell when to load the skill.`,
      fix: isOtherKind ? 'Put the value in quotes.' : 'Add `description:` with what the skill does and when to use it.',
    };
  } else if (length > DESCRIPTION_LENGTH) {
    const message = `The description has ${formatCount(length)} characters, and the limit is ${formatCount(DESCRIPTION_LENGTH)}.`;
    yield {
      rule: 'description-too-long',
      line,
      message,
      fix: 'Keep what tells when to use the skill, and move the rest into its body.',
    };
  }
  const [tag] = TAG.exec(description ?? '') ?? [];
  if (tag) {
    yield {
      rule: 'tag-in-description',
      line,
      message: `The description holds ${tag}. Some hosts refuse a skill whose description holds a tag, even in backticks.`,
      fix: 'Write it without the angle brackets.',
    };
  }
}

function fieldNote({ key, line }: FrontMatterEntry, value: Json): SkillNote | undefined {
  const field = Object.hasOwn(OPTIONAL_FIELDS, key) ? OPTIONAL_FIELDS[key] : undefined;
  if (field && value !== null && !field.holds(value)) {
    return {
      rule: 'invalid-field',
      line,
      message: `${key} must be ${field.expected}.`,
      fix: `Write it as ${field.expected}.`,
    };
  }
  if (
    key === 'allowed-tools' &&
    (Array.isArray(value) ||
      String(value)
        .replace(/\([^()]*\)/g, '')
        .includes(','))
  ) {
    const message = `allowed-tools ${Array.isArray(value) ? 'as a list' : 'with commas'} is an extension of ${hostNamesWhere(({ takesToolLists }) => takesToolLists).join(', ')}.`;
    return { rule: 'host-extension', line, message, fix: 'For other hosts, write the names with spaces between them.' };
  }
  if (SPECIFIED.includes(key)) return undefined;
  const hosts = Object.keys(EXTENSIONS).filter((host) => EXTENSIONS[host]?.includes(key));
  if (hosts.length > 0) {
    const message = `${key} is an extension of ${hosts.join(', ')}. Other hosts ignore or reject it.`;
    return { rule: 'host-extension', line, message, fix: 'Keep it only if the skill is for such a host.' };
  }
  const [nearest] = key.length > 5 ? nearestNames(key, KNOWN) : [];
  return {
    rule: 'unknown-field',
    line,
    message: `${key} is not a field of the specification, and some hosts reject it.`,
    fix: nearest ? `Did you mean ${nearest}?` : 'Move it under `metadata`.',
  };
}

/** The specification's rules for the front matter of a skill in the folder of this name. */
export function* frontMatterNotes(document: SkillDocument, folder: string): Iterable<SkillNote> {
  const { state, entries, fields } = document.frontMatter;
  if (state !== 'closed') {
    const [message, fix] =
      state === 'missing'
        ? [
            'There is no front matter, so most hosts skip this skill.',
            'Open the file with `name` and `description` between two `---` lines.',
          ]
        : ['The front matter is never closed.', 'End it with a `---` line.'];
    yield { rule: 'missing-front-matter', line: 1, message, fix };
    return;
  }
  const lineOf = (key: string) => entries.find((entry) => entry.key === key)?.line ?? 1;
  yield* yamlNotes(document);
  yield* nameNotes(document, folder, lineOf('name'));
  yield* descriptionNotes(document, lineOf('description'));
  yield* entries.flatMap(
    (entry) => (Object.hasOwn(fields, entry.key) && fieldNote(entry, fields[entry.key] ?? null)) || [],
  );
}

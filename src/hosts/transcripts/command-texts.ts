// Some hosts store a command's text as if the person had typed it. Only the command's template tells the two apart.
import { parseFrontMatter } from '../../skills/front-matter.ts';
import type { HostSetup } from '../setup.ts';
import { type CommandTemplate, type Entry, note } from './conversation.ts';

/** A place for the arguments, or for what a shell command prints. */
const PLACEHOLDER = /(\$(?:ARGUMENTS|@|\d+|\{(?:ARGUMENTS|@|\d+):[^}]*\})|!`[^`]+`)/;
/** With less text of its own, a template would match what people type. */
const LEAST_OWN_TEXT = 20;

const withPlainBreaks = (text: string) =>
  text
    .split('\n')
    .map((line) => line.trimEnd())
    .join('\n');

export const commandFiles = ({ listed }: HostSetup): CommandTemplate[] =>
  listed
    .filter(({ kind }) => kind === 'command')
    .map(({ name, text }) => ({ name, template: text.slice(parseFrontMatter(text).bodyStart) }));

/** The last place at which each of these texts can stand, in their order. */
function latestPlaces(text: string, owns: readonly string[]): number[] | undefined {
  const places: number[] = [];
  for (const own of owns.toReversed()) {
    const place = text.slice(0, places[0]).lastIndexOf(own);
    if (place === -1) return undefined;
    places.unshift(place);
  }
  return places;
}

/**
 * The arguments that make this text of a template, which has a placeholder between each two of its own texts. Where the
 * two can be split in several ways, a shell command's output takes all that it can, so that none of it passes as typed.
 */
function argumentsIn(whole: string, [start = '', ...owns]: readonly string[], placeholders: readonly string[]) {
  const text = whole.slice(start.length);
  const latest = whole.startsWith(start) ? latestPlaces(text, owns) : undefined;
  if (!latest) return undefined;
  const given = new Set<string>();
  let at = 0;
  for (const [i, own] of owns.entries()) {
    const isOutput = placeholders[i]?.startsWith('!');
    const end = isOutput || i === owns.length - 1 ? (latest[i] ?? at) : text.indexOf(own, at);
    if (!isOutput) given.add(text.slice(at, end).trim());
    at = end + own.length;
  }
  // Where a template has no place for the arguments, they follow it.
  return [...given.add(text.slice(at).trim())].filter(Boolean);
}

/** Gives each prompt that a command made as it was typed, with the command's text beside it. */
export function withCommandsAsTyped(entries: readonly Entry[], templates: readonly CommandTemplate[]): Entry[] {
  const commands = templates
    .map(({ name, template }) => {
      const pieces = withPlainBreaks(template).split(PLACEHOLDER);
      const placeholders = pieces.filter((_, i) => i % 2 === 1);
      const owns = pieces.filter((_, i) => i % 2 === 0).map((own) => own.trim());
      // It ends with a line, so a prompt that only begins with the same words is no command.
      return { name, placeholders, owns: owns.with(-1, `${owns.at(-1)}\n`), ownLength: owns.join('').length };
    })
    .filter(({ ownLength }) => ownLength >= LEAST_OWN_TEXT)
    .sort((a, b) => b.ownLength - a.ownLength);
  return entries.map((entry) => {
    if (entry.kind !== 'person' || entry.reply) return entry;
    const text = `${withPlainBreaks(entry.text).trim()}\n`;
    for (const { name, owns, placeholders } of commands) {
      const given = argumentsIn(text, owns, placeholders);
      if (given) return { ...entry, text: [`/${name}`, ...given].join(' '), sent: note('command', entry.text, name) };
    }
    return entry;
  });
}

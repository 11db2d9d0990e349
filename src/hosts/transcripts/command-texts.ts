// Some hosts store a command's text as if the person had typed it. Only the command's template tells the two apart.
import { parseFrontMatter } from '../../skills/front-matter.ts';
import type { HostSetup } from '../setup.ts';
import { type CommandTemplate, type Entry, note } from './conversation.ts';

/** A place for the arguments, or for what a shell command prints. */
const PLACEHOLDER = /(\$(?:ARGUMENTS|@|\d+|\{(?:ARGUMENTS|@|\d+):[^}]*\})|!`[^`]+`)/;
/** With less text of its own, a template would match what people type. */
const LEAST_OWN_TEXT = 20;

const withPlainBreaks = (text: string) => text.replaceAll('\r\n', '\n');

export const commandFiles = ({ listed }: HostSetup): CommandTemplate[] =>
  listed
    .filter(({ kind }) => kind === 'command')
    .map(({ name, text }) => ({ name, template: text.slice(parseFrontMatter(text).bodyStart) }));

/** The arguments that make this text of a template, which comes as its own texts with a placeholder between each two. */
function argumentsIn(text: string, [start = '', ...pieces]: readonly string[]): string[] | undefined {
  if (!text.startsWith(start)) return undefined;
  const given = new Set<string>();
  let at = start.length;
  for (let i = 0; i < pieces.length; i += 2) {
    const [placeholder = '', own = ''] = pieces.slice(i, i + 2);
    const end = own === '' && i === pieces.length - 2 ? text.length : text.indexOf(own, at);
    if (end === -1) return undefined;
    if (placeholder.startsWith('$')) given.add(text.slice(at, end).trim());
    at = end + own.length;
  }
  // Where a template has no place for the arguments, they follow it.
  return [...given.add(text.slice(at).trim())].filter(Boolean);
}

/** Gives each prompt that a command made as it was typed, with the command's text beside it. */
export function withCommandsAsTyped(entries: readonly Entry[], templates: readonly CommandTemplate[]): Entry[] {
  const commands = templates
    .map(({ name, template }) => {
      const pieces = withPlainBreaks(template)
        .split(PLACEHOLDER)
        .map((piece) => piece.trim());
      return { name, pieces, ownLength: pieces.filter((_, i) => i % 2 === 0).join('').length };
    })
    .filter(({ ownLength }) => ownLength >= LEAST_OWN_TEXT)
    .sort((a, b) => b.ownLength - a.ownLength);
  return entries.map((entry) => {
    if (entry.kind !== 'person' || entry.reply) return entry;
    const text = withPlainBreaks(entry.text).trim();
    for (const { name, pieces } of commands) {
      const given = argumentsIn(text, pieces);
      if (given) return { ...entry, text: [`/${name}`, ...given].join(' '), sent: note('command', entry.text, name) };
    }
    return entry;
  });
}

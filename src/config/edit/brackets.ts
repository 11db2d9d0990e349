import { cut, fitted, indentAt, lineStart, type Span, splice } from './syntax.ts';

/** A list or table in brackets, with commas between its members: JSON's, TOML's inline ones and YAML's flow ones. */
export interface Bracketed {
  span: Span;
  members: readonly Span[];
  /** All comments of the file. */
  comments: readonly Span[];
}

/** The offset of the comma that follows a member, if one does. */
function commaAfter(text: string, [, end]: Span, comments: readonly Span[]): number | undefined {
  for (let at = end; at < text.length; ) {
    if (text[at] === ',') return at;
    const next = /\s/.test(text.charAt(at)) ? at + 1 : comments.find(([start]) => start === at)?.[1];
    if (next === undefined) return undefined;
    at = next;
  }
  return undefined;
}

/**
 * Adds a last member in the manner of the others. `spell` is told whether it may take several lines.
 * With a `step` of indentation, a first member goes on a line of its own.
 */
export function addMember(text: string, list: Bracketed, spell: (onOwnLine: boolean) => string, step = ''): string {
  const [open, close] = [list.span[0], list.span[1] - 1];
  const last = list.members.at(-1);
  const tail = text.slice(0, close).trimEnd().length;
  if (!last) {
    const indent = indentAt(text, open);
    const member = fitted(text, `\n${spell(Boolean(step))}`, indent + step);
    if (text.slice(open, close).includes('\n') && step) return splice(text, [tail, tail], member);
    if (step && tail === open + 1) return splice(text, [tail, close], member + fitted(text, '\n', indent));
    return splice(text, [open + 1, open + 1], spell(false));
  }
  const comma = commaAfter(text, last, list.comments);
  if (text.slice(lineStart(text, last[0]), last[0]).trim() !== '') {
    return splice(text, [last[1], last[1]], `, ${spell(false)}`);
  }
  const member = fitted(text, `\n${spell(true)}`, indentAt(text, last[0]));
  if (comma !== undefined) return splice(text, [tail, tail], `${member},`);
  return splice(splice(text, [tail, tail], member), [last[1], last[1]], ',');
}

export function dropMember(text: string, { members, comments }: Bracketed, index: number): string {
  const [member, before] = [members[index], members[index - 1]];
  if (!member) return text;
  const comma = commaAfter(text, member, comments);
  if (comma !== undefined) return cut(text, [member[0], comma + (text[comma + 1] === ' ' ? 2 : 1)], comments);
  const earlier = before && commaAfter(text, before, comments);
  if (earlier === undefined) return cut(text, member, comments);
  if (/^, *$/.test(text.slice(earlier, member[0]))) return cut(text, [earlier, member[1]], comments);
  return splice(cut(text, member, comments), [earlier, earlier + 1]);
}

import type { SkillDocument } from '../document.ts';

/** Something that a host fills in when it loads SKILL.md, and in no other file. */
export interface Substitution {
  offset: number;
  /** `$ARGUMENTS`, `${HOST_SKILL_DIR}`; for inline shell, `INLINE_SHELL`. */
  written: string;
}

export const INLINE_SHELL = 'inline shell';

export function findSubstitutions(
  { text, unfenced, frontMatter }: SkillDocument,
  variablePrefixes: readonly string[],
): Substitution[] {
  const declared = frontMatter.fields.arguments;
  const names = String(declared ?? '').match(/[A-Za-z_]\w*/g) ?? [];
  const takesArguments = declared !== undefined || 'argument-hint' in frontMatter.fields;
  const named = new RegExp(
    `\\$(?:\\{(?:${variablePrefixes.join('|')})[A-Z_]+\\}|ARGUMENTS\\[\\d+\\]|(?:${['ARGUMENTS', ...names].join('|')})\\b)`,
    'g',
  );
  // Without declared arguments, `$1` in a fence is the shell's and `$5` in prose is a price.
  const positional = takesArguments
    ? text.matchAll(/\$\d(?!\w|[.,]\d)/g)
    : unfenced.matchAll(/\$[12](?![\w/]|[.,]\d)/g);
  const shell = text.matchAll(/(?<=^|\s)!`[^`\r\n]+`|^```!/gm);
  return [
    ...[...text.matchAll(named), ...positional].map(({ 0: written, index }) => ({ offset: index, written })),
    ...[...shell].map(({ index }) => ({ offset: index, written: INLINE_SHELL })),
  ]
    .filter(({ offset }) => offset >= frontMatter.bodyStart)
    .sort((a, b) => a.offset - b.offset);
}

import { Lexer, Parser } from 'yaml';
import { LIMITS } from '../core/limits.ts';

/** Where a YAML text first nests past the limit. Composing it recurses, and a full stack can end the process. */
export function tooDeepAt(text: string): number | undefined {
  // Each level takes a bracket, a dash, a question mark or a colon, so a text with few of them needs no parsing.
  if ((text.match(/[[{?:-]/g)?.length ?? 0) < LIMITS.nesting / 2) return undefined;
  const parser = new Parser();
  for (const lexeme of new Lexer().lex(text)) {
    Array.from(parser.next(lexeme));
    if (parser.stack.length > LIMITS.nesting) return parser.offset;
  }
  return undefined;
}

import type { Tool } from '../core/tools.ts';
import { clipped, firstSentence } from './prose.ts';
import { hoistRepeats } from './schema/hoist.ts';
import { minify } from './schema/minify.ts';
import { comment, IDENTIFIER, type Style, typeWriter } from './schema/type-text.ts';

export interface SignatureOptions {
  /** As a call in `run_code`, with its return type unless it is brief. */
  code?: boolean;
  /** `full` leaves nothing out; `brief` is the first sentence and one line. The default follows the tool's `detail`. */
  detail?: 'full' | 'brief';
  /** Shown for the id, where that is another tool's too. */
  name?: string;
  /** The type of results seen so far. Shown for a program where the server declares none. */
  seenResult?: string;
}

interface Form extends Style {
  /** The most characters of the tool's own description. */
  wording: number;
}

const ALL = Number.POSITIVE_INFINITY;
const WHOLE: Form = { wording: ALL, depth: ALL, notes: 'all', most: ALL };
const FIRST_SENTENCES: Form = { ...WHOLE, notes: 'short' };
const BRIEF: Form = { wording: 110, depth: 1, notes: 'none', most: 3 };
/** Each leaves out more than the last. All show every required parameter. */
const ABRIDGED: Form[] = [
  { wording: 1200, depth: 4, notes: 'all', most: 40 },
  { wording: 700, depth: 3, notes: 'short', most: 30 },
  { wording: 500, depth: 2, notes: 'short', most: 20 },
  { wording: 400, depth: 1, notes: 'short', most: 20 },
  { wording: 300, depth: 1, notes: 'short', most: 8 },
  { wording: 300, depth: 1, notes: 'short', most: 4 },
  { wording: 300, depth: 1, notes: 'none', most: 20 },
  { wording: 200, depth: 1, notes: 'none', most: 6 },
];

const member = (name: string) => (IDENTIFIER.test(name) ? `.${name}` : `[${JSON.stringify(name)}]`);

/** What `detail: brief` cut from a description stays reachable; what the config replaced does not. */
function wholeDescription({ description, detail, definition }: Tool): string {
  const given = definition.description ?? '';
  return detail === 'brief' && description === firstSentence(given) ? given : description;
}

function write(tool: Tool, description: string, form: Form, options: SignatureOptions): string {
  const { code, name = tool.id, seenResult } = options;
  const { inputSchema, outputSchema, name: bareName } = tool.definition;
  const arrange = (schema: typeof inputSchema) =>
    form.depth === ALL ? hoistRepeats(minify(schema, bareName)) : minify(schema, bareName);
  const types = typeWriter({ ...form, opensRequired: true });
  const input = arrange(inputSchema);
  const parameters = types.typeOf(input).replace(/^(?:object|unknown)$/, '{}');
  const outputTypes =
    form === WHOLE ? types : typeWriter({ depth: Math.min(form.depth + 1, 3), notes: 'none', most: 12 });
  const returnType = () =>
    outputSchema ? outputTypes.typeOf(arrange(outputSchema)) : seenResult && `${seenResult} // as last seen`;
  const returns = code && form !== BRIEF && returnType();

  const callee = code ? `await tools${member(tool.server)}${member(bareName)}` : name;
  const heading = [
    !callee.endsWith(name) && `${name}:`,
    tool.effect !== 'write' && `[${tool.effect}]`,
    clipped(form === BRIEF ? firstSentence(description) : description.trim(), form.wording),
  ];
  const rootNotes = types.notesOf(input.description === description ? { ...input, description: undefined } : input);
  return [
    comment(heading.filter(Boolean).join(' ')),
    comment(rootNotes),
    `${callee}(${parameters})${returns ? `: ${returns}` : ''}`,
    ...types.declarations(),
  ]
    .filter(Boolean)
    .join('\n');
}

/** A tool as TypeScript-like text: its description as a comment, then a call with the types of its parameters. */
export function signature(tool: Tool, options: SignatureOptions = {}): string {
  if (options.detail === 'brief') return write(tool, tool.description, BRIEF, options);
  if (options.detail === 'full') return write(tool, wholeDescription(tool), WHOLE, options);
  return write(tool, tool.description, tool.detail === 'brief' ? FIRST_SENTENCES : WHOLE, options);
}

/** The fullest signature of at most about `length` bytes, and whether that leaves nothing out. */
export function signatureWithin(
  tool: Tool,
  length: number,
  options: Omit<SignatureOptions, 'detail'> = {},
): { text: string; whole: boolean } {
  let text = signature(tool, options);
  if (Buffer.byteLength(text) <= length) return { text, whole: true };
  for (const form of ABRIDGED) {
    if (tool.detail === 'brief' && form.notes === 'all') continue;
    text = write(tool, tool.description, form, options);
    if (Buffer.byteLength(text) <= length) break;
  }
  return { text, whole: false };
}

import { stringifyJson } from '../core/json.ts';
import { maskedJsonText, maskForConsent, maskOutput } from '../core/secrets.ts';
import { inert, inertJson } from '../core/text.ts';
import { PAINT_CODE, type Paint, painter } from '../render/terminal.ts';

// Every command writes through this file, which masks secrets and makes other people's text inert. No caller need do so.

const safe = (text: string) => inert(maskOutput(text));

const hasColour = Boolean(process.stdout.isTTY) && !process.env.NO_COLOR && process.env.TERM !== 'dumb';

export const paint: Paint = painter(hasColour);

/** The width that text is laid out for. */
export const terminalColumns = (usual = 100): number => Math.max(60, Math.min(100, process.stdout.columns || usual));

const safeButForPaint = (text: string) =>
  text
    .split(PAINT_CODE)
    .map((piece, i) => (i % 2 === 1 ? piece : safe(piece)))
    .join('');

const joined = (lines: string | readonly string[]) => (typeof lines === 'string' ? lines : lines.join('\n'));

function writeLine(text: string): void {
  process.stdout.write(`${text}\n`);
}

/** A result, on stdout. */
export function print(lines: string | readonly string[]): void {
  writeLine(hasColour ? safeButForPaint(joined(lines)) : safe(joined(lines)));
}

/** Our own commands to a CI runner, whose parts are inert already. */
export function printVerbatim(lines: string | readonly string[]): void {
  writeLine(maskOutput(joined(lines)));
}

/** JSON in a format that is not ours, such as SARIF. */
export function printDocument(document: object): void {
  writeLine(inertJson(maskedJsonText(document, 2)));
}

export function printJson(fields: object): void {
  printDocument({ version: 1, ...fields });
}

const ITEMS_AT_ONCE = 50;

/** Writes a long list a few items at a time, and waits for a reader that is slower. */
export async function printInParts<Item>(
  items: Iterable<Item>,
  textOf: (some: Item[], isFirst: boolean) => string,
): Promise<void> {
  let some: Item[] = [];
  let isFirst = true;
  async function flush(): Promise<void> {
    const text = textOf(some, isFirst);
    some = [];
    isFirst = false;
    await new Promise((written) => process.stdout.write(text, written));
  }
  for (const item of items) if (some.push(item) === ITEMS_AT_ONCE) await flush();
  if (some.length > 0 || isFirst) await flush();
}

/** Like `printJson`, with one more field at the end: a list that may be too long to hold as text. */
export async function printJsonWithList(fields: object, name: string, items: Iterable<object>): Promise<void> {
  const jsonOf = (value: object) => inertJson(maskedJsonText(value, 2));
  process.stdout.write(`${jsonOf({ version: 1, ...fields, [name]: undefined }).slice(0, -2)},\n  "${name}": [`);
  await printInParts(
    items,
    (some, isFirst) => (isFirst ? '' : ',') + jsonOf(some).slice(1, -2).replaceAll('\n', '\n  '),
  );
  writeLine('\n  ]\n}');
}

/** A file's content or a tool's result, which is never masked: a pipe gets every byte, and a terminal an inert copy. */
export function printData(text: string): void {
  writeLine(process.stdout.isTTY ? inert(text) : text);
}

/** The same as JSON: a tool's result, or a call that waits for approval. */
export function printDataJson(fields: object): void {
  writeLine(inertJson(stringifyJson({ version: 1, ...fields }, 2)));
}

/** What a person reads before a prompt, on stderr. No mask may hide a command there. */
export function show(lines: string | readonly string[]): void {
  process.stderr.write(`${inert(maskForConsent(joined(lines)))}\n`);
}

/** Progress or a warning, on stderr. */
export function warn(message: string): void {
  process.stderr.write(`${safe(`tare: ${message}`)}\n`);
}

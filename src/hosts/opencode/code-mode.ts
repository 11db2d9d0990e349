// How OpenCode 2 tells its model of the tools behind `execute`: as TypeScript signatures, as many as fit a budget.
import { groupBy } from '../../core/group-by.ts';
import { asObject, asText, asTexts, isObject, type Json, type JsonObject, stringifyJson } from '../../core/json.ts';
import type { HeldBack, HeldBackTool } from '../host.ts';

/** It reckons four characters to a token. */
const BUDGET = 2000;
const DESCRIPTION_CHARACTERS = 120;
const DEEPEST = 8;
/** Its own tools, which it always shows: by its own reckoning, and in tokens. */
const OWN_TOOLS = { reckoned: 1215, tokens: 1200 };
/** Tokens before the list, where that only adds to the catalogue in the prompt, and where it replaces it. */
const HEADING = { added: 25, replaced: 273 };
const NOTED_KEYS = [
  ...['default', 'format', 'minimum', 'maximum', 'exclusiveMinimum', 'exclusiveMaximum', 'multipleOf'],
  ...['minLength', 'maxLength', 'pattern', 'minItems', 'maxItems'],
];

const isIdentifier = (name: string) => /^[A-Za-z_$][\w$]*$/.test(name);
const member = (name: string) => (isIdentifier(name) ? `.${name}` : `[${JSON.stringify(name)}]`);
const reckon = (line: string) => Math.round(line.length / 4);

/** A message after the prompt has its tags escaped. */
export const escapeTags = (text: string): string =>
  text.replaceAll('&', '&amp;').replaceAll('<', '&lt;').replaceAll('>', '&gt;');

function commentOn(schema: JsonObject, indent: string): string {
  const notes = NOTED_KEYS.filter((key) => key in schema).map((key) => `@${key} ${stringifyJson(schema[key])}`);
  const text = [asText(schema.description)?.trim(), schema.type === 'integer' && '@integer', ...notes]
    .filter(Boolean)
    .join(' ');
  if (text === '') return '';
  if (!text.includes('\n') && indent.length + text.length + 7 <= 120) return `${indent}/** ${text} */\n`;
  return `${indent}/**\n${text.replace(/^/gm, `${indent} * `)}\n${indent} */\n`;
}

/** A reference is not followed, so a tool with many may be thought to fit where it does not. The budget bounds the error. */
function typeOf(given: Json | undefined, depth: number): string {
  if (!isObject(given) || depth > DEEPEST) return 'unknown';
  const { type, items, properties, required } = given;
  const values = 'const' in given ? [given.const] : given.enum;
  const choices = given.anyOf ?? given.oneOf;
  if (Array.isArray(values)) return values.map((value) => stringifyJson(value)).join(' | ');
  if (Array.isArray(choices)) return choices.map((choice) => typeOf(choice, depth + 1)).join(' | ');
  if (type === 'array') return `Array<${typeOf(items, depth + 1)}>`;
  if (type !== 'object' && !properties) return asTexts(type).join(' | ').replace('integer', 'number') || 'unknown';
  const indent = '  '.repeat(depth + 1);
  const fields = Object.entries(asObject(properties)).map(([name, field]) => {
    const key = (isIdentifier(name) ? name : JSON.stringify(name)) + (asTexts(required).includes(name) ? '' : '?');
    return `${commentOn(asObject(field), indent)}${indent}${key}: ${typeOf(field, depth + 1)},\n`;
  });
  return fields.length === 0 ? '{}' : `{\n${fields.join('')}${'  '.repeat(depth)}}`;
}

function signatureOf({ server, tool: { name, description = '', inputSchema, outputSchema } }: HeldBackTool): string {
  const input = typeOf(inputSchema, 0);
  const [firstLine = ''] = description.split('\n', 1);
  const isLong = firstLine.length > DESCRIPTION_CHARACTERS;
  const summary = isLong ? `${firstLine.slice(0, DESCRIPTION_CHARACTERS - 3)}...` : firstLine.trim();
  const call = `tools${member(server)}${member(name)}(${input === '{}' ? '' : input})`;
  return `  - ${call}: Promise<${typeOf(outputSchema, 0)}>${summary && ` // ${summary}`}`;
}

/**
 * The servers take turns to show their shortest signature, until none fits. They connect after the first request, so this
 * comes as a message beside the catalogue in the prompt.
 */
export function catalogueOf(tools: readonly HeldBackTool[], showsOwnTools: boolean): HeldBack {
  const listings = tools.map((tool) => ({ server: tool.server, line: signatureOf(tool), isShown: false }));
  const servers = [...groupBy(listings, ({ server }) => server)].sort(([a], [b]) => (a < b ? -1 : 1));
  const headings = servers.map(([server, own]) => `- ${server} (${own.length} tools)`);
  let left = BUDGET - (showsOwnTools ? OWN_TOOLS.reckoned : 0) - reckon(headings.join(''));
  let queues = servers.map(([, own]) => own.toSorted((a, b) => b.line.length - a.line.length));
  while (queues.length > 0) {
    queues = queues.filter((queue) => {
      const next = queue.pop();
      if (!next || reckon(next.line) > left) return false;
      left -= reckon(next.line);
      next.isShown = true;
      return true;
    });
  }
  const replaced = HEADING.replaced + (showsOwnTools ? OWN_TOOLS.tokens : 0) + 11 * servers.length;
  return {
    texts: listings.map(({ line, isShown }) => (isShown ? `${escapeTags(line)}\n` : '')),
    around: listings.every(({ isShown }) => isShown) ? HEADING.added : replaced,
  };
}

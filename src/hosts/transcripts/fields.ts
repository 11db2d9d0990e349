import { sumBy } from '../../core/amounts.ts';
import { asObjects, type JsonObject } from '../../core/json.ts';
import type { SeenCall, ThreadEvent, ToolName } from './events.ts';
import { HOST_SERVER } from './events.ts';

// Hosts change their transcripts monthly, so a field of the wrong type reads as absent.
export const stringOf = (value: unknown): string | undefined =>
  typeof value === 'string' && value ? value : undefined;
/** An id or a name that must be there. */
export const wordOf = (value: unknown): string => stringOf(value) ?? 'unknown';
export const stringsOf = (value: unknown): string[] =>
  Array.isArray(value) ? value.filter((item) => typeof item === 'string' && item !== '') : [];

/** A model gateway may pass a count on as text. */
export function amountOf(value: unknown): number {
  const amount = typeof value === 'string' ? Number(value) : value;
  return typeof amount === 'number' && amount > 0 && amount < 1e15 ? amount : 0;
}

/** A count that is left out is none. One that is there must be a number: `null` or "n/a" is no zero. */
export const isCount = (value: unknown): boolean =>
  value === undefined || value === 0 || amountOf(value) > 0 || /^0+(?:\.0+)?$/.test(stringOf(value) ?? '');
export const areCounts = (...values: unknown[]): boolean => values.every(isCount);

/** An ISO 8601 time, or milliseconds since 1970. */
export const timeOf = (value: unknown): number | undefined =>
  amountOf(value) || (typeof value === 'string' && Date.parse(value)) || undefined;

/** Like `timeOf`, where a number may also be seconds since 1970. */
export function epochTimeOf(value: unknown): number | undefined {
  const time = timeOf(value);
  return time !== undefined && time < 1e11 ? time * 1000 : time;
}

/** A text, or the texts of a list of blocks. An image is no text. */
export const textsOf = (content: unknown): string[] =>
  typeof content === 'string' ? [content] : stringsOf(asObjects(content).map(({ text }) => text));

export const bytesOf = (texts: readonly string[]): number => sumBy(texts, (text) => Buffer.byteLength(text));

/** A slice that does not keep the whole text alive, as V8's own would. */
export const startOf = (text: string, length: number): string => Buffer.from(text.slice(0, length)).toString();

/** What a pattern's groups take in a text, each once. */
const namesIn = (text: string, pattern: RegExp): string[] => [
  ...new Set(Array.from(text.matchAll(pattern), ([, ...groups]) => startOf(groups.find(Boolean) ?? '', 100))),
];

const RESOURCE = /(?<!\S)@([^\s:@]{1,100}(?::[\w-]{1,100}){0,2}):[\w+.-]{1,30}:\/\//g;

const TITLE = { least: 400, most: 4000 };

export function promptEvent(at: number, texts: readonly string[]): Extract<ThreadEvent, { kind: 'prompt' }> {
  const servers = texts.flatMap((text) => (text.includes('://') ? namesIn(text, RESOURCE) : []));
  const [text = ''] = texts;
  // Far more than a label shows, and whole lines, since a secret that is cut short may no longer be known as one.
  const lineEnd = text.indexOf('\n', text.search(/\S/) + TITLE.least) + 1;
  const title = startOf(text, Math.min(lineEnd || TITLE.most, TITLE.most));
  return { kind: 'prompt', at, title, bytes: bytesOf(texts), ...(servers.length > 0 && { resourcesOf: servers }) };
}

const IN_SKILL = /(?<![^\s"'\\/])([^\s"'\\/]{1,100})[\\/]+SKILL\.md|skills[\\/]+([^\s"'\\/]{1,100})[\\/]/gi;

/** The skills whose files a path, a command or a script names. */
export function skillFoldersIn(text: string): string[] | undefined {
  const folders = /skill/i.test(text) ? namesIn(text, IN_SKILL) : [];
  return folders.length > 0 ? folders : undefined;
}

/** The names in a host's list of `- name: description`. */
export const namesInListing = (text: string): string[] => namesIn(text, /^- (\S{1,100}?)(?::\s|:?$)/gm);

const NAMED =
  /"(?:name|namespace|tool|server|skill|subagent_type|agent_type|agent_name)\\?":\s*\\?"([\w.:-]{1,100})|<command-name>\/([\w.:-]{1,100})/g;

/** From the start of a result to the next record, which a host may have written onto the torn one. */
const RESULT =
  /"(?:tool_?[rR]esult|toolUseResult|\w{1,30}_call_output|tool\.execution_complete)"[\s\S]*?(?=\{"(?:parentUuid|timestamp)"|\{"type":"(?:assistant|user|message)|$)/g;

/** The tools, skills and subagents that a torn line names, outside its results. */
export function namesInTorn(line: string): string[] {
  const text = line.replace(RESULT, '');
  return [...namesIn(text, NAMED), ...(skillFoldersIn(text) ?? [])];
}

export const hostTool = (tool: string): ToolName => ({ server: HOST_SERVER, tool });

/** `mcp__server__tool`; any other name is the host's own. */
export function doubleUnderscored(name: string): ToolName {
  const end = name.startsWith('mcp__') ? name.indexOf('__', 6) : -1;
  return end === -1 ? hostTool(name) : { server: name.slice(5, end), tool: name.slice(end + 2) };
}

/** `server_tool`, where either may hold underscores: the longest known server wins, else the first word. */
export function underscored(name: string, servers: readonly string[]): ToolName {
  const [known] = servers
    .filter((server) => name.startsWith(`${server.replace(/[^\w-]/g, '_')}_`))
    .sort((a, b) => b.length - a.length);
  const server = known ?? name.slice(0, Math.max(0, name.indexOf('_')));
  return server ? { server, tool: name.slice(server.length + 1) } : hostTool(name);
}

/** About the bytes of a value as JSON, without writing it. */
export function sizeOfValue(value: unknown, depth = 8): number {
  if (typeof value === 'string') return value.length + 2;
  if (typeof value !== 'object' || value === null || depth === 0) return 4;
  let size = 2;
  for (const key in value) size += key.length + 4 + sizeOfValue(Reflect.get(value, key), depth - 1);
  return size;
}

/**
 * What stands before a command's program: `cd DIR &&`, a variable's value, or a shell that is given the command. A value
 * may be a secret of several words, so one whose end is not plain to see leaves the command without a name.
 */
const COMMAND_PREFIX =
  /^\s*(?:cd\s[^&;\n]*(?:&&|;|\n)\s*|\w+=(?:[^\s"'`\\(]|\\.|"[^"\\`(]*"|'[^']*')*\s+|(?:\S*\/)?(?:ba|z)?sh\s+-l?c\s+['"]?)*/;
const PROGRAM = /^(?:[^\s=]*[\\/])?([A-Za-z][\w.+-]{0,30})(?=\s|$)(?:[ \t]+([a-z][a-z-]{1,20})(?=\s|$))?/;
/** For any other program, the second word may be a secret or a name of the user's. */
const HAS_SUBCOMMANDS = /^(?:git|gh|go|npm|npx|pnpm|yarn|bun|cargo|docker|kubectl|uv|pip|make|mise|dotnet|terraform)$/;

/** A text, or a list of words. */
const spaced = (value: unknown): string =>
  Array.isArray(value) ? stringsOf(value).join(' ') : (stringOf(value) ?? '');

export function subjectOf(args: JsonObject): SeenCall['subject'] {
  const file = stringOf(args.file_path ?? args.filePath ?? args.absolute_path ?? args.notebook_path);
  if (file) return { kind: 'file', name: file.length > 1000 ? startOf(file, 1000) : file };
  const line = spaced(args.command ?? args.cmd);
  if (/\btare(?:\.js['"]?)? recall /.test(line.slice(0, 1000))) return { kind: 'command', name: 'tare recall' };
  const [, program, subcommand] = PROGRAM.exec(line.slice(0, 500).replace(COMMAND_PREFIX, '')) ?? [];
  if (!program) return undefined;
  const words = subcommand && HAS_SUBCOMMANDS.test(program) ? [program, subcommand] : [program];
  return { kind: 'command', name: words.join(' ') };
}

const PLACE_KEYS = new Set(['file_path', 'filePath', 'absolute_path', 'path', 'paths', 'command', 'cmd']);

function placesIn(args: JsonObject): string {
  let places = '';
  for (const key in args) if (PLACE_KEYS.has(key)) places += `${spaced(args[key])} `;
  return places;
}

export function newCall(id: string, { server, tool }: ToolName, args: JsonObject): SeenCall {
  const query = /^(?:search_tools|tool_?search)$/i.test(tool) ? stringOf(args.query) : undefined;
  return {
    id,
    server,
    tool,
    outcome: 'unknown',
    resultBytes: 0,
    inputBytes: sizeOfValue(args),
    subject: server === HOST_SERVER ? subjectOf(args) : undefined,
    agent: server === HOST_SERVER ? stringOf(args.subagent_type ?? args.agent_type ?? args.agent_name) : undefined,
    skillFolders: skillFoldersIn(placesIn(args)),
    resourcesOf: args.server !== undefined && /mcp_?resource/i.test(tool) ? stringOf(args.server) : undefined,
    target: stringOf(args.name),
    search: query === undefined ? undefined : { query },
  };
}

const UNKNOWN_TOOL =
  /No such tool available|^unsupported (?:custom tool )?call|unavailable tool|\bTool \S+ not found|Unknown tool/;
export const REFUSED =
  /doesn't want to proceed|haven't granted it|^Permission to use .* denied|user rejected|rejected by user|denied by policy/i;
const HOST_VALIDATION =
  /^(?:<tool_use_error>)?InputValidationError|^failed to parse function arguments|^params\S* must |^The \S+ tool was called with invalid arguments|^Invalid input for tool|^Validation failed for tool/;
const SERVER_VALIDATION =
  /-32602|validation error|invalid (?:argument|param|input)|(?:missing|is a) required (?:argument|param|field|property)/i;

/** Records a call's result. The cause of a failure is read from its wording, since no host records it. */
export function endCall(
  call: SeenCall,
  texts: readonly string[],
  failed: boolean,
  at: number | undefined,
  bytes = bytesOf(texts),
): void {
  call.resultBytes = bytes;
  call.endedAt = at;
  call.outcome = failed ? 'error' : 'ok';
  if (!failed) return;
  const says = (wording: RegExp) => texts.some((text) => wording.test(text.slice(0, 300)));
  // A shell command's own output may speak of invalid arguments too.
  if (says(HOST_VALIDATION)) call.fault = 'arguments';
  else if (says(UNKNOWN_TOOL)) call.fault = 'unknown-tool';
  else if (says(REFUSED)) call.outcome = 'denied';
  else if (call.server !== HOST_SERVER && says(SERVER_VALIDATION)) call.fault = 'arguments';
}

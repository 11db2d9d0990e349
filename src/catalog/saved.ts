import { parse } from 'node:path';
import { TareError } from '../core/errors.ts';
import { readTextFile, wholeText } from '../core/files.ts';
import type { Finding } from '../core/findings.ts';
import { isObject, type Json, type JsonObject, stringifyJson } from '../core/json.ts';
import { parseJsonFile } from '../core/json-file.ts';
import { LIMITS } from '../core/limits.ts';
import type { ServerCatalog, ToolDefinition } from '../core/tools.ts';
import { parseToolDefinition } from './definitions.ts';
import { byCodeUnits } from './prose.ts';

const SNAPSHOT_FORMAT = 'tare-snapshot';
const SNAPSHOT_VERSION = 1;

export interface SavedTools {
  catalogs: ServerCatalog[];
  /** One for each tool that was left out. */
  findings: Finding[];
}

/** The object that holds `tools`, out of a bare array or a JSON-RPC answer. */
function listIn(file: Json, path: string): JsonObject & { tools: Json[] } {
  const refuse = (reason: string) => new TareError('bad-input', reason, { path });
  if (Array.isArray(file)) return { tools: file };
  const list = isObject(file) && isObject(file.result) ? file.result : file;
  if (isObject(list) && list.format === SNAPSHOT_FORMAT && list.version !== SNAPSHOT_VERSION) {
    throw refuse(
      `is a snapshot of version ${stringifyJson(list.version)}; this tare reads version ${SNAPSHOT_VERSION}. Upgrade tare.`,
    );
  }
  if (isObject(list) && Array.isArray(list.tools)) return { ...list, tools: list.tools };
  if (isObject(list) && isObject(list.error)) throw refuse('holds a JSON-RPC error, not a list of tools');
  throw refuse('holds no tools. Expected {"tools": [...]}, a JSON-RPC answer to tools/list, or an array of tools.');
}

/** A server may answer `curl` with an event stream, whose last event is the answer. */
function withoutEventFraming(text: string): string {
  if (!/^\s*(?:event|id|data):/.test(text)) return text;
  const events = text.split(/(?:\r?\n){2,}/).map((event) => (event.match(/(?<=^data:).*/gm) ?? []).join('\n'));
  return events.findLast((data) => data.trim() !== '') ?? text;
}

/** Gemini's API groups its functions. */
const ungrouped = (entry: Json): Json[] =>
  isObject(entry) && Array.isArray(entry.functionDeclarations) ? entry.functionDeclarations : [entry];

/** Tools saved from a request to a model API have their schema under another key. */
function asMcpTool(entry: Json): Json {
  if (!isObject(entry) || 'inputSchema' in entry) return entry;
  const { input_schema, parameters, parametersJsonSchema, ...rest } = isObject(entry.function) ? entry.function : entry;
  return { ...rest, inputSchema: input_schema ?? parametersJsonSchema ?? parameters };
}

/** What a snapshot says of a server besides its tools. */
function serverFacts({ instructions, capabilities, seenAsWrite }: JsonObject): Omit<ServerCatalog, 'server' | 'tools'> {
  return {
    ...(typeof instructions === 'string' && instructions !== '' && { instructions }),
    ...(isObject(capabilities) && { capabilities }),
    ...(Array.isArray(seenAsWrite) && { seenAsWrite: seenAsWrite.filter((name) => typeof name === 'string') }),
  };
}

/** Reads `{tools}`, a JSON-RPC answer, a bare array or a snapshot. Throws `bad-input` where the file is none of them. */
export function readSavedTools(path: string): SavedTools {
  return parseSavedTools(wholeText(readTextFile(path), path), path);
}

export function parseSavedTools(text: string, path: string): SavedTools {
  const list = listIn(parseJsonFile(withoutEventFraming(text), path), path);
  const entries = list.tools.flatMap(ungrouped);
  if (entries.length > LIMITS.tools) {
    throw new TareError('bad-input', `has ${entries.length} tools; the limit is ${LIMITS.tools}`, { path });
  }
  const stem = parse(path).name;
  const ours = list.format === SNAPSHOT_FORMAT;
  const facts = new Map<string, JsonObject>();
  for (const entry of ours && Array.isArray(list.servers) ? list.servers : []) {
    if (isObject(entry) && typeof entry.server === 'string') facts.set(entry.server, entry);
  }

  const toolsOf = new Map([...facts.keys()].map((server) => [server, new Map<string, ToolDefinition>()]));
  const findings: Finding[] = [];
  const leaveOut = (index: number, problem: string) =>
    findings.push({ rule: 'tool-unreadable', severity: 'warn', path, message: `entry ${index + 1}: ${problem}` });
  for (const [index, entry] of entries.entries()) {
    const parsed = parseToolDefinition(asMcpTool(entry));
    if ('problem' in parsed) {
      leaveOut(index, parsed.problem);
      continue;
    }
    const { server: named, ...tool } = parsed.tool;
    const server = typeof named === 'string' && named !== '' ? named : stem;
    const tools = toolsOf.get(server) ?? new Map<string, ToolDefinition>();
    toolsOf.set(server, tools);
    if (tools.has(tool.name)) leaveOut(index, `tool ${JSON.stringify(tool.name)} is listed twice; the first is used`);
    else tools.set(tool.name, tool);
  }
  if (!ours && toolsOf.size === 0) toolsOf.set(stem, new Map());

  const ofTheFile = !ours && toolsOf.size === 1 ? list : {};
  const catalogs = [...toolsOf].map(([server, tools]) => ({
    server,
    tools: [...tools.values()],
    ...serverFacts(facts.get(server) ?? ofTheFile),
  }));
  return { catalogs, findings };
}

/** Files that name the same server add to it, as the pages of one list do. */
export function joinedCatalogs(catalogs: readonly ServerCatalog[]): ServerCatalog[] {
  const servers = new Map<string, ServerCatalog>();
  for (const catalog of catalogs) {
    const earlier = servers.get(catalog.server);
    const tools = new Map([...(earlier?.tools ?? []), ...catalog.tools].map((tool) => [tool.name, tool]));
    servers.set(catalog.server, { ...earlier, ...catalog, tools: [...tools.values()] });
  }
  return [...servers.values()];
}

/** Whether two servers have most of the smaller one's tools in common. */
export function shareTools(a: ServerCatalog, b: ServerCatalog): boolean {
  const names = new Set(a.tools.map(({ name }) => name));
  return b.tools.filter(({ name }) => names.has(name)).length > Math.min(a.tools.length, b.tools.length) / 2;
}

/** Earlier servers under their present names. One server on each side is the same server, and so is one that kept its tools. */
export function underPresentNames(before: readonly ServerCatalog[], now: readonly ServerCatalog[]): ServerCatalog[] {
  const lacks = (some: readonly ServerCatalog[], name: string) => !some.some(({ server }) => server === name);
  const unmatched = new Set(now.filter(({ server }) => lacks(before, server)));
  const isOnlyPair = before.length === 1 && now.length === 1;
  return before.map((old) => {
    const renamed = lacks(now, old.server) && [...unmatched].find((each) => isOnlyPair || shareTools(old, each));
    if (!renamed) return old;
    unmatched.delete(renamed);
    return { ...old, server: renamed.server };
  });
}

/** Throws where the file holds no tools, or is a snapshot of a later version. */
export const isSnapshot = (path: string): boolean =>
  listIn(parseJsonFile(readTextFile(path).text, path), path).format === SNAPSHOT_FORMAT;

/** What `--save` writes and `--from` reads: one tool a line, servers by name, so that a diff shows what changed. */
export function snapshotJson(catalogs: readonly ServerCatalog[]): string {
  const sorted = catalogs.toSorted((a, b) => byCodeUnits(a.server, b.server));
  const lines = (items: object[]) => `[${items.map((item) => `\n    ${stringifyJson(item)}`).join(',')}\n  ]`;
  const servers = sorted.map(({ server, instructions, capabilities, seenAsWrite }) => ({
    server,
    instructions,
    capabilities,
    seenAsWrite,
  }));
  const tools = sorted.flatMap(({ server, tools }) => tools.map(({ server: _, ...tool }) => ({ server, ...tool })));
  const head = `"format": "${SNAPSHOT_FORMAT}",\n  "version": ${SNAPSHOT_VERSION}`;
  return `{\n  ${head},\n  "servers": ${lines(servers)},\n  "tools": ${lines(tools)}\n}\n`;
}

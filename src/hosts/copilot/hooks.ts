// Seen on Copilot CLI 1.0.102. It sends Claude Code's events, under that host's names for its tools, and reads other answers.
import { basename, join } from 'node:path';
import { readTextFile } from '../../core/files.ts';
import { asObject, isObject, type Json, type JsonObject, tryParseJson } from '../../core/json.ts';
import type { Env } from '../../core/locations.ts';
import { textOf, textResult } from '../../core/tools.ts';
import type { HookAnswer } from '../../runtime/hooks/events.ts';
import { readFact, sessionFolder, writeFact } from '../../runtime/hooks/sessions.ts';
import { type HookDialect, inPowerShell } from '../hooks/dialect.ts';
import { patchedFiles } from '../hooks/patched-files.ts';
import { recordsAt } from '../hooks/transcript-ends.ts';
import { copilotHome, hookFiles, sessionsFolder, toolName } from './folders.ts';
import { copilotFreshStart, TERMINAL } from './fresh-start.ts';

/** After a call, it cuts the `additionalContext` of all hooks together at this. */
const LIMIT_BYTES = 10_000;
/** It took this much whole at a start, with a prompt, and in a replaced result. */
const WIDE_BYTES = 40_000;
/** Tools whose results are only text. Another's may hold an image, which no event shows and a replacement could drop. */
const TEXT_TOOLS = new Set(['Bash', 'PowerShell', 'read_bash', 'Grep', 'Glob', 'Edit', 'Write', 'skill']);
/** It cuts `server-tool` at 64 characters, which the shared shape spells `mcp__server__tool`. */
const LONGEST_NAME = 64 + 'mcp___'.length;
const READS = new Set(['Read', 'Grep', 'Glob', 'WebFetch', 'WebSearch', 'skill', 'read_bash', 'list_bash']);
const SHELLS = new Set(['Bash', 'PowerShell']);
/** Claude Code's names for the arguments of its file tools, so that one rule serves both hosts. */
const CLAUDES_NAMES = { file_path: 'path', content: 'file_text', old_string: 'old_str', new_string: 'new_str' };
/** A tool's name in an event, then its other names: its own, which `tare usage` shows, or Claude Code's. */
const TOOL_NAMES = [
  ['Bash', 'bash'],
  ['Read', 'view'],
  ['Write', 'create'],
  ['Edit', 'edit', 'apply_patch'],
  ['Grep', 'grep', 'rg'],
  ['Glob', 'glob'],
  ['Agent', 'task'],
  ['WebFetch', 'web_fetch'],
  ['skill', 'Skill'],
];
const FILE_TOOLS = new Set(['Read', 'Write', 'Edit']);

const isWide = ({ hook_event_name: name, tool_name: tool }: JsonObject) =>
  name === 'SessionStart' || name === 'UserPromptSubmit' || (name === 'PostToolUse' && TEXT_TOOLS.has(String(tool)));

function textAt(path: string): string {
  try {
    return readTextFile(path).text;
  } catch {
    return '';
  }
}

function serverNames(env: Env, root: string): string[] {
  const paths = [join(copilotHome(env), 'mcp-config.json'), join(root, '.mcp.json'), join(root, '.github', 'mcp.json')];
  const tables = paths.map((path) => tryParseJson(textAt(path))).map((file) => isObject(file) && file.mcpServers);
  return ['github-mcp-server', ...tables.filter(isObject).flatMap(Object.keys)];
}

/** Only a server's tools have a dash. Where no file names the server, as for a plugin's, each dash may be the divide. */
function sharedNames(name: string, env: Env, root: string): string[] {
  if (!name.includes('-')) return TOOL_NAMES.find(([first]) => first === name) ?? [name];
  const [server] = serverNames(env, root)
    .filter((each) => name.startsWith(toolName(each, '')))
    .sort((a, b) => b.length - a.length);
  if (server) return [`mcp__${server}__${name.slice(server.length + 1)}`];
  return [...name.matchAll(/-/g)].map(({ index }) => `mcp__${name.slice(0, index)}__${name.slice(index + 1)}`);
}

const aliasesFor = (tool: Json | undefined, args: JsonObject) =>
  FILE_TOOLS.has(String(tool)) ? Object.entries(CLAUDES_NAMES).filter(([, own]) => own in args) : [];

function sharedEvent(event: JsonObject): JsonObject {
  const { env } = process;
  const { tool_name: tool, tool_input: input, tool_result: result, source, cwd } = event;
  const session = String(event.parent_agent_id ?? event.session_id);
  const names = typeof tool === 'string' ? sharedNames(tool, env, env.COPILOT_PROJECT_DIR ?? String(cwd)) : [];
  const aliases = isObject(input) ? aliasesFor(tool, input).map(([alias, own]) => [alias, input[own]]) : [];
  return {
    ...event,
    session_id: event.session_id && session,
    transcript_path: join(sessionsFolder(env), basename(session), 'events.jsonl'),
    // It reports /clear as an exit and a new start. Only after /clear do both come from one terminal.
    source: source === 'new' ? (env[TERMINAL] ? 'clear' : 'startup') : source,
    reason: event.reason === 'user_exit' && env[TERMINAL] ? 'clear' : event.reason,
    tool_name: names[0],
    other_names: names.length > 1 ? names : undefined,
    tool_input: isObject(input) ? { ...input, ...Object.fromEntries(aliases) } : input,
    tool_response: isObject(result) ? result.text_result_for_llm : undefined,
  };
}

function ownArgs({ tool_name: tool, tool_input: input }: JsonObject, args: JsonObject): Json | undefined {
  if (!isObject(input)) return args.command;
  const own = { ...args };
  for (const [alias, name] of aliasesFor(tool, input)) {
    if (alias in args && args[alias] !== input[name]) own[name] = args[alias];
    delete own[alias];
  }
  return own;
}

function ownAnswer(event: JsonObject, { deny, context, args, result, warning }: HookAnswer): JsonObject {
  const { hook_event_name: hookEventName } = event;
  if (deny && hookEventName === 'UserPromptSubmit') return { decision: 'block', reason: deny };
  if (deny)
    return { hookSpecificOutput: { hookEventName, permissionDecision: 'deny', permissionDecisionReason: deny } };
  // A text that would be cut goes at the end of the result, which is as the earlier hooks left it.
  const isLong = hookEventName === 'PostToolUse' && Buffer.byteLength(context ?? '') > LIMIT_BYTES;
  const replaced = result && textOf(result);
  const text = isLong ? `${replaced ?? asObject(event.tool_result).text_result_for_llm ?? ''}\n\n${context}` : replaced;
  return {
    systemMessage: warning,
    additionalContext: isLong ? undefined : context,
    modifiedArgs: args && ownArgs(event, args),
    modifiedResult: text === undefined ? undefined : { resultType: 'success', textResultForLlm: text },
  };
}

/** No event follows a compaction, which runs in the background. Its transcript tells, once that has been written. */
function hasCompacted(event: JsonObject, env: Env, entry: string): boolean {
  const folder = sessionFolder(String(event.session_id), env);
  const fact = `compaction-${entry}.json`;
  const { seenUpTo, wasNarrow } = readFact(folder, fact) ?? {};
  let newest: Json | undefined;
  let isNew = false;
  for (const { id, type, data, agentId } of recordsAt('end', event, /^\{"type":"(?:session\.|assistant\.turn_start)/)) {
    newest ??= id;
    if (id === seenUpTo) break;
    isNew = type === 'session.compaction_complete' && isObject(data) && data.success === true && !agentId;
    if (isNew) break;
  }
  // What an event with little room gave may be only a pointer, so the next wide one gives the text again.
  const isDue = isNew || (wasNarrow === true && isWide(event));
  if (newest !== undefined && (isDue || newest !== seenUpTo))
    writeFact(folder, fact, { seenUpTo: newest, wasNarrow: isDue ? !isWide(event) : wasNarrow });
  return isDue;
}

function permissionAsked({ hookName, toolName: tool, toolInput }: JsonObject) {
  if (hookName !== 'permissionRequest') return undefined;
  const isShell = tool === 'bash' || tool === 'powershell';
  return { command: isShell ? asObject(toolInput).command : undefined, allow: { behavior: 'allow' } };
}

export const copilotHooks: HookDialect = {
  events: [
    'SessionStart',
    'SessionEnd',
    'UserPromptSubmit',
    'PreToolUse',
    'PostToolUse',
    'PostToolUseFailure',
    'PermissionRequest',
  ],
  own: { event: sharedEvent, answer: ownAnswer },
  freshStart: copilotFreshStart,
  hasCompacted,
  permissionAsked,
  gateFields: {},
  hidesFailure: true,
  onWindows: inPowerShell,
  projectVariable: 'COPILOT_PROJECT_DIR',
  fits: (text, event) => Buffer.byteLength(text) <= (!event || isWide(event) ? WIDE_BYTES : LIMIT_BYTES),
  stemOf: (name) => (name.length === LONGEST_NAME ? name : undefined),

  standsInFor: {
    host: 'claude-code',
    // A Claude Code that was started from its shell has the variable too, but sends no time.
    isRunning: (event, env) => env.COPILOT_CLI !== undefined && typeof event.timestamp === 'string',
    ownEntries: (env) => Object.values(hookFiles(env, env.COPILOT_PROJECT_DIR ?? '')).map(textAt),
  },

  describe: (name, { command, path, skill }) => ({
    reads: READS.has(name),
    shell: SHELLS.has(name) && typeof command === 'string' ? command : undefined,
    files: [path, ...(name === 'Edit' ? patchedFiles(String(command)) : [])].filter((file) => typeof file === 'string'),
    skills: name === 'skill' && typeof skill === 'string' ? [skill] : [],
  }),

  skillsInPrompt: (prompt) => /^\s*\/(\S+)/.exec(prompt)?.slice(1) ?? [],

  async ending({ tool_name: tool, tool_input: args, tool_response: response }) {
    const text = String(response ?? '');
    const range = isObject(args) && Array.isArray(args.view_range) ? args.view_range : [];
    if (!SHELLS.has(String(tool)))
      return {
        outcome: 'ok',
        result: textResult(text),
        firstLine: tool === 'Read' ? Number(range[0]) || 1 : undefined,
      };
    // A command that is still running has no such line.
    const [line = '', code] = /\n?<shellId: \S+ completed with exit code (-?\d+)>\s*$/.exec(text.slice(-200)) ?? [];
    const outcome = code === undefined ? 'unknown' : code === '0' ? 'ok' : 'error';
    const stdout = text.slice(0, text.length - line.length);
    return { outcome, result: { ...textResult(text), structuredContent: { stdout } } };
  },

  resultLimits: 'It cannot replace the result of a call that failed, which the model gets as it is',
};

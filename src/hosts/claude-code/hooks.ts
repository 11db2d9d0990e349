// Seen on Claude Code 2.1.358.
import { asObject, isObject, type JsonObject, stringifyJson, tryParseJson } from '../../core/json.ts';
import { type ToolResult, textOf } from '../../core/tools.ts';
import type { HookDialect } from '../hooks/dialect.ts';
import { resultOfResponse } from '../hooks/results.ts';
import { claudeCodeFreshStart } from './fresh-start.ts';

const LIMIT_CHARACTERS = 10_000;
const READS = new Set(['Read', 'Grep', 'Glob', 'LS', 'NotebookRead', 'WebFetch', 'WebSearch', 'ToolSearch', 'Skill']);
const SHELLS = new Set(['Bash', 'PowerShell', 'Monitor']);

/** A plugin's skill is `plugin:name`. */
const bareName = (skill: string) => skill.replace(/^\/|^.*:/, '');

/** It ignores a result that lacks the shape of the tool's own. An `after` command may give that shape, or a text. */
function inOwnShape(result: ToolResult, response: JsonObject): JsonObject | undefined {
  const text = textOf(result);
  const edited = text === stringifyJson(response) ? result.structuredContent : tryParseJson(text);
  const isWhole = isObject(edited) && Object.keys(response).every((key) => key in edited);
  // With these two it would wrap the text in a notice of its own, which shows the start of the original.
  const { persistedOutputPath: _path, persistedOutputSize: _size, ...shape } = isWhole ? edited : response;
  if (isWhole) return shape;
  const lines = text.split('\n');
  if ('stdout' in shape) return { ...shape, stdout: text, stderr: '', isImage: false };
  if (isObject(shape.file) && shape.type === 'text')
    return { ...shape, file: { ...shape.file, content: text, numLines: lines.length } };
  if ('mode' in shape) return { ...shape, mode: 'content', filenames: [], content: text, numLines: lines.length };
  if ('filenames' in shape) return { ...shape, filenames: lines };
  return typeof shape.result === 'string' ? { ...shape, result: text } : undefined;
}

function shownText({ stdout, stderr, file, content, filenames, result }: JsonObject): string | undefined {
  const parts = [stdout, stderr, isObject(file) && file.content, content ?? filenames, result].flat();
  return parts.filter((part) => typeof part === 'string' && part !== '').join('\n') || undefined;
}

export const claudeCodeHooks: HookDialect = {
  events: ['SessionStart', 'SessionEnd', 'UserPromptSubmit', 'PreToolUse', 'PostToolUse', 'PostToolUseFailure'],
  // Without it, a hook that cannot even start lets the call through.
  freshStart: claudeCodeFreshStart,
  gateFields: { onFailure: 'block' },
  // With `args`, no shell reads the command.
  onWindows: ([command, ...args]) => ({ command, args }),
  projectVariable: 'CLAUDE_PROJECT_DIR',
  fits: (text) => text.length <= LIMIT_CHARACTERS,
  skeletonEntries: 2,

  describe: (name, { command, file_path, notebook_path, skill }) => ({
    reads: READS.has(name),
    shell: SHELLS.has(name) && typeof command === 'string' ? command : undefined,
    files: [file_path, notebook_path].filter((path) => typeof path === 'string'),
    skills: name === 'Skill' && typeof skill === 'string' ? [bareName(skill)] : [],
  }),

  skillsInPrompt: (prompt) => /^\s*\/(\S+)/.exec(prompt)?.slice(1).map(bareName) ?? [],

  async ending({ tool_response: response }) {
    const fields: JsonObject = asObject(response);
    const { interrupted, backgroundTaskId, success, returnCodeInterpretation } = fields;
    // It takes exit code 1 of grep, diff or test for an answer, and reports a success with that code's meaning.
    const failed = success === false || Boolean(returnCodeInterpretation);
    // A command that was sent to the background has only begun.
    const outcome = interrupted || backgroundTaskId ? 'unknown' : failed ? 'error' : 'ok';
    const firstLine = isObject(fields.file) ? Number(fields.file.startLine) || 1 : undefined;
    // An image has no text to cut.
    return {
      outcome,
      result: resultOfResponse(response),
      text: isObject(response) ? (shownText(fields) ?? '') : undefined,
      firstLine,
    };
  },

  resultLimits: 'It cannot replace the result of a call that failed, which the model gets as it is',
  rewriteResult(result, { tool_name: name, tool_response: response }) {
    if (String(name).startsWith('mcp__')) return { specific: { updatedMCPToolOutput: result.content } };
    const updatedToolOutput = isObject(response) ? inOwnShape(result, response) : textOf(result);
    return updatedToolOutput === undefined ? undefined : { specific: { updatedToolOutput } };
  },
};

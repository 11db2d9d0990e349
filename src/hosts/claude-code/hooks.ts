// Seen on Claude Code 2.1.358.
import { isObject, type JsonObject } from '../../core/json.ts';
import type { HookDialect } from '../hooks/dialect.ts';
import { resultOfResponse } from '../hooks/results.ts';

const LIMIT_CHARACTERS = 10_000;
const READS = new Set(['Read', 'Grep', 'Glob', 'LS', 'NotebookRead', 'WebFetch', 'WebSearch', 'ToolSearch', 'Skill']);
const SHELLS = new Set(['Bash', 'PowerShell', 'Monitor']);

/** A plugin's skill is `plugin:name`. */
const bareName = (skill: string) => skill.replace(/^\/|^.*:/, '');

export const claudeCodeHooks: HookDialect = {
  events: ['SessionStart', 'UserPromptSubmit', 'PreToolUse', 'PostToolUse', 'PostToolUseFailure'],
  // Without it, a hook that cannot even start lets the call through.
  gateFields: { onFailure: 'block' },
  // With `args`, no shell reads the command.
  onWindows: ([command, ...args]) => ({ command, args }),
  projectVariable: 'CLAUDE_PROJECT_DIR',
  fits: (text) => text.length <= LIMIT_CHARACTERS,

  describe: (name, { command, file_path, notebook_path, skill }) => ({
    reads: READS.has(name),
    shell: SHELLS.has(name) && typeof command === 'string' ? command : undefined,
    files: [file_path, notebook_path].filter((path) => typeof path === 'string'),
    skills: name === 'Skill' && typeof skill === 'string' ? [bareName(skill)] : [],
  }),

  skillsInPrompt: (prompt) => /^\s*\/(\S+)/.exec(prompt)?.slice(1).map(bareName) ?? [],

  async ending({ tool_response: response }) {
    const fields: JsonObject = isObject(response) ? response : {};
    const { interrupted, backgroundTaskId, success, returnCodeInterpretation } = fields;
    // It takes exit code 1 of grep, diff or test for an answer, and reports a success with that code's meaning.
    const failed = success === false || Boolean(returnCodeInterpretation);
    // A command that was sent to the background has only begun.
    const outcome = interrupted || backgroundTaskId ? 'unknown' : failed ? 'error' : 'ok';
    return { outcome, result: resultOfResponse(response) };
  },

  // With no `permissionDecision`, the host's own permission rules still judge the new arguments.
  rewriteArgs: (args) => ({ updatedInput: args }),
  rewriteResult: ({ content }) => ({ specific: { updatedMCPToolOutput: content } }),
};

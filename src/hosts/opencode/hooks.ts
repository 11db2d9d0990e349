// The events come from plugin.ts, in the shared shape. Seen on OpenCode 1.19.5 and 2.2.5.

import { asObject, isObject } from '../../core/json.ts';
import { textOf, textResult } from '../../core/tools.ts';
import { type HookDialect, inPowerShell } from '../hooks/dialect.ts';
import { toldByPlugin } from '../hooks/fresh-start.ts';
import { patchedFiles } from '../hooks/patched-files.ts';

/** Their names in version 1 and in version 2. */
export const RENAMED_TOOLS = [
  ['bash', 'shell'],
  ['task', 'subagent'],
  ['apply_patch', 'patch'],
];
const READS = new Set(['read', 'grep', 'glob', 'list', 'webfetch', 'websearch', 'skill', 'lsp']);
const isShell = (tool: unknown) => tool === 'bash' || tool === 'shell';

export const opencodeHooks: HookDialect = {
  events: [],
  gateFields: {},
  onWindows: inPowerShell,
  fits: () => true,
  freshStart: toldByPlugin({ start: 'add +fresh to the prompt and send it', goOn: 'just send it again' }),
  renamed: RENAMED_TOOLS,

  describe: (tool, { command, filePath, patchText, name }) => ({
    reads: READS.has(tool),
    shell: isShell(tool) && typeof command === 'string' ? command : undefined,
    files: [filePath, ...patchedFiles(String(patchText))].filter((path) => typeof path === 'string'),
    skills: tool === 'skill' && typeof name === 'string' ? [name] : [],
  }),

  skillsInPrompt: () => [],

  async ending({ tool_name: tool, tool_input: args, tool_response: response }) {
    const { output = '', exit } = asObject(response);
    const outcome = !isShell(tool) || exit === 0 ? 'ok' : typeof exit === 'number' ? 'error' : 'unknown';
    const result = { ...textResult(String(output)), ...(isShell(tool) && { structuredContent: { stdout: output } }) };
    return { outcome, result, firstLine: tool === 'read' ? Number(isObject(args) && args.offset) || 1 : undefined };
  },

  resultLimits: 'It cannot replace the error of a tool that throws, which the model gets as it is',
  rewriteResult: (result) => ({ specific: { updatedToolOutput: textOf(result) } }),
};

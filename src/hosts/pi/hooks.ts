// The events come from extension.ts, in the shared shape. Seen on pi 1.11.0.
import { basename, dirname, resolve } from 'node:path';
import { asObject, isObject } from '../../core/json.ts';
import { textOf, textResult } from '../../core/tools.ts';
import { realPath } from '../../runtime/hooks/guard.ts';
import { filesPrinted, shellCommands } from '../../runtime/hooks/shell.ts';
import { type HookDialect, inPowerShell } from '../hooks/dialect.ts';
import { toldByPlugin } from '../hooks/fresh-start.ts';

const READS = new Set(['read', 'grep', 'find', 'ls', 'tool_search']);
const SHELLS = new Set(['bash', 'powershell']);

export const piHooks: HookDialect = {
  events: [],
  gateFields: {},
  onWindows: inPowerShell,
  fits: () => true,
  freshStart: toldByPlugin({ start: 'answer yes', goOn: 'answer no' }),
  // A hash ends a name that is too long, or that two tools would share.
  stemOf: (name) => /^(.+)_[\da-f]{8}$/.exec(name)?.[1],

  describe(tool, { command, path }, cwd) {
    const shell = SHELLS.has(tool) && typeof command === 'string' ? command : undefined;
    // Its tools take `@path` for `path`.
    const files = typeof path === 'string' ? [path.replace(/^@/, '')] : [];
    // It has no tool that loads a skill: its model reads the file.
    const read =
      tool === 'read' ? files.map((file) => resolve(cwd, file)) : filesPrinted(shellCommands(shell ?? '', cwd));
    const skills = read
      .filter((file) => basename(file).toLowerCase() === 'skill.md')
      .flatMap((file) => [file, realPath(file)].map((spelling) => basename(dirname(spelling))));
    return { reads: READS.has(tool), shell, files, skills };
  },

  skillsInPrompt: (prompt) => /^\s*\/skill:(\S+)/.exec(prompt)?.slice(1) ?? [],

  async ending({ tool_name: tool, tool_input: args, tool_response: response }) {
    const { output = '', success } = asObject(response);
    const result = {
      ...textResult(String(output)),
      ...(SHELLS.has(String(tool)) && { structuredContent: { stdout: output } }),
    };
    const firstLine = tool === 'read' ? Number(isObject(args) && args.offset) || 1 : undefined;
    return { outcome: success === false ? 'error' : 'ok', result, firstLine };
  },

  rewriteResult: (result) => ({ specific: { updatedToolOutput: textOf(result) } }),
};

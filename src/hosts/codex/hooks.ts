// Seen on Codex 0.177.3.

import { existsSync } from 'node:fs';
import { basename, dirname } from 'node:path';
import { asObject, isObject, type Json, type JsonObject } from '../../core/json.ts';
import { textOf, textResult } from '../../core/tools.ts';
import { declaredName } from '../../runtime/hooks/digest.ts';
import type { HostEnding } from '../../runtime/hooks/events.ts';
import { realPath } from '../../runtime/hooks/guard.ts';
import { filesPrinted, shellCommands } from '../../runtime/hooks/shell.ts';
import { type HookDialect, inPowerShell } from '../hooks/dialect.ts';
import { patchedFiles } from '../hooks/patched-files.ts';
import { resultOfResponse } from '../hooks/results.ts';
import { recordsAt } from '../hooks/transcript-ends.ts';
import { codexFreshStart } from './fresh-start.ts';

/** It allows 2,500 tokens, at four bytes each. */
const LIMIT_BYTES = 10_000;
/** With its limit off, this much was seen to pass. */
const WIDE_CHARACTERS = 60_000;
const READS = new Set(['view_image', 'list_mcp_resources', 'list_mcp_resource_templates', 'read_mcp_resource']);
const TRANSCRIPT_TRIES = 20;

/** It has no tool that loads a skill: its model prints the file. */
function skillsPrinted(shell: string, cwd: string, output: Json | undefined): string[] {
  const files = filesPrinted(shellCommands(shell, cwd)).filter((path) => basename(path).toLowerCase() === 'skill.md');
  const folders = files.flatMap((path) => [path, realPath(path)].map((spelling) => basename(dirname(spelling))));
  // An event leaves out the folder that the model chose for its command, so a bare SKILL.md is known only by its text.
  const declared = files.length === 1 && typeof output === 'string' ? declaredName(output) : undefined;
  return declared ? [...folders, declared] : folders;
}

function exitCodeOf(event: JsonObject, callId: string): number | undefined {
  for (const { payload } of recordsAt('end', event, /"exit_code"/)) {
    const fields = asObject(payload);
    const { id, call_id, exit_code } = isObject(fields.item) ? fields.item : fields;
    if ((id ?? call_id) === callId && typeof exit_code === 'number') return exit_code;
  }
  return undefined;
}

/** The event after a command is the same whether or not it failed. Only the transcript has its exit code. */
async function shellOutcome(event: JsonObject, callId: string): Promise<HostEnding['outcome']> {
  for (let tries = 0; tries < TRANSCRIPT_TRIES; tries++) {
    const code = exitCodeOf(event, callId);
    if (code !== undefined) return code === 0 ? 'ok' : 'error';
    await new Promise((resume) => setTimeout(resume, 50));
  }
  return 'unknown';
}

export const codexHooks: HookDialect = {
  events: ['SessionStart', 'UserPromptSubmit', 'PreToolUse', 'PostToolUse'],
  freshStart: codexFreshStart,
  gateFields: {},
  onWindows: inPowerShell,
  fits: (text) => Buffer.byteLength(text) <= LIMIT_BYTES,
  wide: { fields: { additionalContextLimit: 0 }, since: '0.177.3', fits: (text) => text.length <= WIDE_CHARACTERS },
  // A hash ends a name that is too long, or that two tools would share.
  stemOf: (name) => /^(.+)_[\da-f]{12}$/.exec(name)?.[1],

  describe(name, { command }, cwd, response) {
    const text = Array.isArray(command) ? command.join(' ') : typeof command === 'string' ? command : '';
    const isShell = name === 'Bash';
    return {
      reads: READS.has(name),
      shell: isShell ? text : undefined,
      files: patchedFiles(text),
      skills: isShell ? skillsPrinted(text, cwd, response) : [],
    };
  },

  skillsInPrompt: (prompt) => [...prompt.matchAll(/(?:^|[\s[])\$([\p{L}\p{N}_:-]+)/gu)].map(([, name = '']) => name),

  async ending(event) {
    const { tool_name: name, tool_response: response, tool_use_id: id, transcript_path: transcript } = event;
    const isOutput = name === 'Bash' && typeof response === 'string';
    const result = isOutput
      ? { ...textResult(response), structuredContent: { stdout: response } }
      : resultOfResponse(response);
    if (name === 'Bash' && typeof transcript === 'string' && existsSync(transcript))
      return { outcome: await shellOutcome(event, String(id)), result };
    const { exit_code: code }: JsonObject = asObject(response);
    const stated = code ?? /^Exit code: (-?\d+)/.exec(textOf(result))?.[1];
    // Under --ephemeral there is no transcript, and a failure must not pass for a success.
    if (stated === undefined) return { outcome: isOutput && transcript === null ? 'unknown' : 'ok', result };
    return { outcome: Number(stated) === 0 ? 'ok' : 'error', result };
  },

  keepsArgs: true,
  resultLimits: 'In its code mode, which most models use, a replaced result reads as a failure',
  // It has no field for a new result, but the reason of a block takes the result's place.
  rewriteResult: (result) => ({ top: { decision: 'block', reason: textOf(result) } }),
};

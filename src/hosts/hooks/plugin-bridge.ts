// For hosts that load a program in place of hook entries. Such a plugin only passes events to `tare hook`, in the shared
// shape, and carries out the answers. Its functions are written into the user's file as source, so each may use nothing
// from outside itself.
import type { JsonObject } from '../../core/json.ts';

/** What a conversation is shown of one gateway, by the gateway's names. */
export interface PreselectedTools {
  /** What the gateway lists for every conversation. */
  listed: string[];
  /** What its prompts have added, in their order. */
  added: { name: string; description: string; inputSchema: JsonObject; reads: boolean }[];
  /** Those of the servers that only added tools come from. */
  instructions: string;
}

export interface PluginAnswer {
  preselected?: PreselectedTools;
  decision?: string;
  reason?: string;
  systemMessage?: string;
  hookSpecificOutput?: {
    permissionDecisionReason?: string;
    updatedInput?: Record<string, unknown>;
    updatedToolOutput?: string;
    additionalContext?: string;
  };
}

export type Verdict = Omit<PluginAnswer, 'hookSpecificOutput'> & NonNullable<PluginAnswer['hookSpecificOutput']>;

/** Where the hook cannot judge the event, this rejects if the config guards anything. Before a call, that refuses it. */
export type Tell = (event: { hook_event_name: string; cwd: string; [field: string]: unknown }) => Promise<Verdict>;

function connectToTare([program = '', ...args]: string[], onlySaves: boolean): Tell {
  const { spawn } = process.getBuiltinModule('node:child_process');
  const { existsSync, readFileSync } = process.getBuiltinModule('node:fs');
  const { dirname, join } = process.getBuiltinModule('node:path');
  const flagValue = (flag: string) => (args.includes(flag) ? args[args.indexOf(flag) + 1] : undefined);

  function nearestConfig(folder: string): string | undefined {
    const path = join(folder, 'tare.yaml');
    if (existsSync(path)) return path;
    return dirname(folder) === folder ? undefined : nearestConfig(dirname(folder));
  }

  /** Asked when tare does not start, so there is no parser: any word of a rule or a flow in the config counts. */
  function guards(directory: string): boolean {
    if (onlySaves) return false;
    const config = flagValue('--config') ?? nearestConfig(directory);
    if (config === undefined) return false;
    if (!existsSync(config)) return true;
    const text = readFileSync(config, 'latin1').replaceAll('\0', '');
    return /\b(?:require|once|ask|before|after|manual|irreversible|flows)\b/.test(text);
  }

  function runHook(event: { cwd: string }): Promise<string> {
    return new Promise((resolve, reject) => {
      const child = spawn(program, args, {
        cwd: event.cwd,
        timeout: 120_000,
        windowsHide: true,
        shell: program === 'tare' && process.platform === 'win32',
      });
      const said = { stdout: '', stderr: '' };
      for (const stream of ['stdout', 'stderr'] as const) {
        child[stream].setEncoding('utf8').on('data', (text) => {
          said[stream] += text;
        });
      }
      child.on('error', reject).on('close', (code) => {
        if (code !== 0) reject(new Error(said.stderr.slice(0, 1000)));
        else resolve(said.stdout);
      });
      child.stdin.on('error', () => {}).end(JSON.stringify(event));
    });
  }

  return async (event) => {
    if (args.includes('--fresh-start') && event.hook_event_name.includes('ToolUse')) return {};
    try {
      const { hookSpecificOutput, ...general }: PluginAnswer = JSON.parse((await runHook(event)) || '{}');
      return { ...general, ...hookSpecificOutput, ...(onlySaves && { permissionDecisionReason: undefined }) };
    } catch (cause) {
      if (!guards(event.cwd)) return {};
      const reason = cause instanceof Error ? cause.message : cause;
      throw new Error(
        `tare's hook did not run, so its rules cannot be checked. Tell the user to run \`tare init --host ${flagValue('--host')}\`, and to restart this agent. The cause: ${reason}`,
      );
    }
  };
}

/**
 * The text of a plugin. `body` is its source, in which `tell` is a `Tell`. A plugin that `onlySaves` refuses no call,
 * whatever becomes of tare or its config.
 */
export const pluginSource = (command: readonly string[], onlySaves: boolean, body: string): string =>
  [
    `// Written by tare, and removed by \`tare undo\`.\nconst COMMAND = ${JSON.stringify(command)};`,
    `const tell = (${connectToTare})(COMMAND, ${onlySaves});`,
    `${body}\n`,
  ].join('\n\n');

// A list of its own beside ../registry.ts, so that a hook loads nothing of discovery or billing.
import type { JsonObject } from '../../core/json.ts';
import { shellWord } from '../../core/text.ts';
import { claudeCodeHooks } from '../claude-code/hooks.ts';
import { codexHooks } from '../codex/hooks.ts';
import { geminiCliHooks } from '../gemini-cli/hooks.ts';
import { opencodeHooks } from '../opencode/hooks.ts';

export const HOOK_DIALECTS = {
  'claude-code': claudeCodeHooks,
  codex: codexHooks,
  opencode: opencodeHooks,
  'gemini-cli': geminiCliHooks,
} as const;
export type HookHost = keyof typeof HOOK_DIALECTS;

/** Its limit on a hook's text stands in for a host that has no hooks. */
export const DEFAULT_DIALECT = claudeCodeHooks;

export const isHookHost = (host: string): host is HookHost => Object.hasOwn(HOOK_DIALECTS, host);

/** Room for `before` commands and a server's first listing. A host lets a call through when its hook times out. */
const TIMEOUT_SECONDS = 120;

/**
 * What to add under `hooks` in a host's file: one group for each event. `command` is the whole command line, such as
 * `[node, tare.js, 'hook', '--host', host, '--config', file]`. A group has no matcher, since a rule may name any tool.
 */
export function hookEntries(
  host: HookHost,
  command: readonly string[],
  platform: string = process.platform,
): Record<string, JsonObject> {
  const { events, gateFields, onWindows, perSecond = 1 } = HOOK_DIALECTS[host];
  const line = command.map((word) => shellWord(word, platform)).join(' ');
  const hook = {
    type: 'command',
    ...(platform === 'win32' ? onWindows(command) : { command: line }),
    timeout: TIMEOUT_SECONDS * perSecond,
  };
  return Object.fromEntries(
    events.map((event) => [event, { hooks: [{ ...hook, ...(event === 'PreToolUse' && gateFields) }] }]),
  );
}

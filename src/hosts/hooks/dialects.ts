// A list of its own beside ../registry.ts, so that a hook loads nothing of discovery or billing.
import { isObject, type JsonObject } from '../../core/json.ts';
import type { Env } from '../../core/locations.ts';
import { shellWord } from '../../core/text.ts';
import { claudeCodeHooks } from '../claude-code/hooks.ts';
import { codexHooks } from '../codex/hooks.ts';
import { copilotHooks } from '../copilot/hooks.ts';
import { geminiCliHooks } from '../gemini-cli/hooks.ts';
import { opencodeHooks } from '../opencode/hooks.ts';
import { piHooks } from '../pi/hooks.ts';

export const HOOK_DIALECTS = {
  'claude-code': claudeCodeHooks,
  codex: codexHooks,
  opencode: opencodeHooks,
  'gemini-cli': geminiCliHooks,
  copilot: copilotHooks,
  pi: piHooks,
} as const;
export type HookHost = keyof typeof HOOK_DIALECTS;

/** Its limit on a hook's text stands in for a host that has no hooks. */
export const DEFAULT_DIALECT = claudeCodeHooks;

export const isHookHost = (host: string): host is HookHost => Object.hasOwn(HOOK_DIALECTS, host);

/** Room for `before` commands and a server's first listing. A host lets a call through when its hook times out. */
const TIMEOUT_SECONDS = 120;

const GATES = ['PreToolUse', 'BeforeTool'];

/** Words that show, with no parser, that a config may hold a rule or a flow. */
export const GUARDING_WORDS = 'require|once|ask|before|after|manual|irreversible|flows';

/**
 * Most hosts let a call through when its hook cannot start, and all refuse it on exit code 2. `savingConfig` guards
 * nothing today, and calls go through for as long as that is so.
 */
function failingClosed(line: string, host: HookHost, platform: string, savingConfig: string | undefined): string {
  const message = `The hook of tare did not run, so this call is refused. Tell the user to run: tare init --host ${host}`;
  if (platform === 'win32') return `${line}; if (-not $?) { [Console]::Error.WriteLine('${message}'); exit 2 }`;
  const isUnguarded = savingConfig && `grep -LEw '${GUARDING_WORDS}' ${shellWord(savingConfig, platform)} | grep -q .`;
  const { own, hidesFailure } = HOOK_DIALECTS[host];
  const answer = hidesFailure && own?.answer({ hook_event_name: 'PreToolUse' }, { deny: message });
  const refusal = answer ? `echo '${JSON.stringify(answer)}'` : `{ echo '${message}' >&2; exit 2; }`;
  return [line, isUnguarded, refusal].filter(Boolean).join(' || ');
}

/**
 * What to add under `hooks` in a host's file: one group for each event. `command` is the whole command line, such as
 * `[node, tare.js, 'hook', '--host', host, '--config', file]`. A group has no matcher, since a rule may name any tool.
 */
export function hookEntries(
  host: HookHost,
  command: readonly string[],
  platform: string = process.platform,
  savingConfig?: string,
  events: readonly string[] = HOOK_DIALECTS[host].events,
): Record<string, JsonObject> {
  const { gateFields, failureStopsPrompt, onWindows, perSecond = 1 } = HOOK_DIALECTS[host];
  const line = command.map((word) => shellWord(word, platform)).join(' ');
  const start = platform === 'win32' ? onWindows(command) : { command: line };
  const hook = { type: 'command', ...start, timeout: TIMEOUT_SECONDS * perSecond };
  // With `args`, no shell reads the command.
  const closed = start.args ? {} : { command: failingClosed(String(start.command), host, platform, savingConfig) };
  const gate = { ...hook, ...closed, ...gateFields };
  const other = failureStopsPrompt && platform !== 'win32' ? { ...hook, command: `${line} || exit 1` } : hook;
  // This one only spares the person a question, and its failure would be taken as their "no".
  const permission = { ...hook, command: `${start.command}; exit 0` };
  const entryFor = (event: string) =>
    GATES.includes(event) ? gate : event === 'PermissionRequest' ? permission : other;
  return Object.fromEntries(events.map((event) => [event, { hooks: [entryFor(event)] }]));
}

/**
 * The groups that `init` installs: those of `hookEntries`, with all the room for a flow's text that the host has.
 * `isAtLeast` says whether the installed host has reached a version.
 */
export function flowEntries(
  host: HookHost,
  command: readonly string[],
  {
    platform,
    savingConfig,
    isAtLeast,
  }: { platform?: string; savingConfig?: string; isAtLeast(version: string): boolean },
): Record<string, JsonObject[]> {
  const { wide, skeletonEntries = 0 } = HOOK_DIALECTS[host];
  const groupOf = (event: string, ...flags: string[]) =>
    hookEntries(host, [...command, ...flags], platform, savingConfig)[event] ?? {};
  const mainGroup = (event: string): JsonObject => {
    if (!wide || !isAtLeast(wide.since) || GATES.includes(event)) return groupOf(event);
    const entries = [groupOf(event, '--wide').hooks].flat().filter(isObject);
    return { hooks: entries.map((entry) => ({ ...entry, ...wide.fields })) };
  };
  const further = Array.from({ length: skeletonEntries }, (_, i) => ({
    matcher: 'compact|resume|clear',
    ...groupOf('SessionStart', '--skeleton', String(i + 1)),
  }));
  return Object.fromEntries(
    HOOK_DIALECTS[host].events.map((event) => [
      event,
      [mainGroup(event), ...(event === 'SessionStart' ? further : [])],
    ]),
  );
}

/**
 * The host that sent an event to a hook that was installed for `host`, since one host may run another's hooks. Undefined
 * where the sender has an entry of its own for the same config, which answers in this one's place.
 */
export function senderOf(
  host: HookHost,
  config: string | undefined,
  event: JsonObject,
  env: Env,
): HookHost | undefined {
  for (const [sender, { standsInFor }] of Object.entries(HOOK_DIALECTS)) {
    if (!isHookHost(sender) || standsInFor?.host !== host || !standsInFor.isRunning(event, env)) continue;
    const own = ['hook', '--host', sender, ...(config ? ['--config', config] : [])].map((word) => shellWord(word));
    const inJson = JSON.stringify(own.join(' ')).slice(1);
    return standsInFor.ownEntries(env).some((text) => text.includes(inJson)) ? undefined : sender;
  }
  return host;
}

import type { Json, JsonObject } from '../../core/json.ts';
import type { Env } from '../../core/locations.ts';
import type { ToolResult } from '../../core/tools.ts';
import type { HookAnswer, HostCall, HostEnding } from '../../runtime/hooks/events.ts';
import type { FreshStartHost } from './fresh-start.ts';

/** What sets one host's hooks apart. The shape of events and answers that they share is in protocol.ts. */
export interface HookDialect {
  /** The events to install. */
  events: readonly string[];
  /** What an entry's `timeout` counts in a second. */
  perSecond?: number;
  /** For a host with a shape of its own: its event in the shared one, and the answer in its own. */
  own?: { event(event: JsonObject): JsonObject; answer(event: JsonObject, answer: HookAnswer): JsonObject };
  /** Further keys of the entry for the event before a call. */
  gateFields: JsonObject;
  /** Set where a hook that cannot start stops the prompt too, unless it exits with 1. */
  failureStopsPrompt?: true;
  /** Set where the model is not told what a hook printed before it failed. */
  hidesFailure?: true;
  /** The keys of an entry that start a program on Windows, where its shell may be PowerShell. */
  onWindows(command: readonly string[]): JsonObject;
  /** The variable that names the project's folder, wherever the agent has gone since. */
  projectVariable?: string;
  fits(text: string, event?: JsonObject): boolean;
  /** Where keys of an entry lift that limit: the keys, the version that they were seen on, and what fits then. */
  wide?: { fields: JsonObject; since: string; fits(text: string): boolean };
  /** Where the limit holds for each entry apart: how many further entries bring back a long skeleton or step. */
  skeletonEntries?: number;
  /** The names that one tool of its own has in different versions. A config may use any one of them. */
  renamed?: readonly (readonly string[])[];
  /** Where it may have shortened the name of a server's tool: what is left of the true name. */
  stemOf?(name: string): string | undefined;
  /** What a call of one of its own tools does. `response` is there once the call has been made. */
  describe(
    name: string,
    args: JsonObject,
    cwd: string,
    response?: Json,
  ): Pick<HostCall, 'reads' | 'shell' | 'files' | 'skills'>;
  /** The skills that a user's prompt loads by name. */
  skillsInPrompt(prompt: string): string[];
  /** How a call of one of its own tools ended, given the event after it. */
  ending(event: JsonObject): Promise<HostEnding>;
  /** Set where it takes other arguments only together with an `allow`, which would skip its own question. */
  keepsArgs?: true;
  /** An answer that replaces a result: its own top-level fields, and those for the event. Undefined where it cannot. */
  rewriteResult?(result: ToolResult, event: JsonObject): { top?: JsonObject; specific?: JsonObject } | undefined;
  /** Where it cannot replace the result of one of its own tools, or not cleanly. */
  resultLimits?: string;
  /** For a host with no event after a compaction: whether one has ended since this hook entry last asked. */
  hasCompacted?(event: JsonObject, env: Env, entry: string): boolean;
  /** For a host whose settings cannot allow a command, where the event asks for a permission: the command, if any, and the answer that allows it. */
  permissionAsked?(event: JsonObject): { command?: Json; allow: JsonObject } | undefined;
  /** For a host that also runs the hooks in another host's files. */
  standsInFor?: {
    host: string;
    isRunning(event: JsonObject, env: Env): boolean;
    /** The texts of the files that may hold tare's entries for this host itself. */
    ownEntries(env: Env): string[];
  };
  /** Absent where a prompt cannot be stopped. */
  freshStart?: FreshStartHost;
}

export const powerShellWord = (word: string): string =>
  /^[\w-]+$/.test(word) ? word : `'${word.replace(/['‘’]/g, '$&$&')}'`;

export const inPowerShell = (command: readonly string[]): JsonObject => ({
  command: `& ${command.map(powerShellWord).join(' ')}`,
});

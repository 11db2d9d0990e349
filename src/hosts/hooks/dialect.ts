import type { Json, JsonObject } from '../../core/json.ts';
import type { ToolResult } from '../../core/tools.ts';
import type { Fits, HostCall, HostEnding } from '../../runtime/hooks/events.ts';

/** What sets one host's hooks apart. The shape of events and answers that they share is in protocol.ts. */
export interface HookDialect {
  /** The events to install. */
  events: readonly string[];
  /** Further keys of the entry for the event before a call. */
  gateFields: JsonObject;
  /** The keys of an entry that start a program on Windows, where its shell may be PowerShell. */
  onWindows(command: readonly string[]): JsonObject;
  /** The variable that names the project's folder, wherever the agent has gone since. */
  projectVariable?: string;
  fits: Fits;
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
  /** The fields of an answer that replace a call's arguments. */
  rewriteArgs(args: JsonObject): JsonObject;
  /** An answer that replaces an MCP tool's result: its own top-level fields, and those for the event. */
  rewriteResult(result: ToolResult): { top?: JsonObject; specific?: JsonObject };
}

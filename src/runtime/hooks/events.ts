import type { Outcome } from '../../core/calls.ts';
import type { JsonObject } from '../../core/json.ts';
import type { ToolResult } from '../../core/tools.ts';

/** A call that a host is about to make, or has made. */
export interface HostCall {
  /** The same in the events before and after it. */
  useId?: string;
  /** As the host spells it: `Bash`, or `mcp__pay__refund`. */
  name: string;
  /** For a tool that the host has renamed: each name that it has had. */
  names?: readonly string[];
  /** All that it may be called in a config, where the first one that the config uses holds. */
  otherNames?: readonly string[];
  /** What is left of the true name, where the host may have shortened it. */
  stem?: string;
  args: JsonObject;
  /** Whether it is one of the host's own tools that change nothing. */
  reads: boolean;
  /** The command line, for a shell tool. */
  shell?: string;
  /** What a file tool reads or changes, as it was written. */
  files: readonly string[];
  /** The names of the skills that it loads. */
  skills: readonly string[];
}

export interface HostEnding {
  outcome: Exclude<Outcome, 'denied'>;
  result: ToolResult;
  /** What the model reads of it, where that is not the result's text. */
  text?: string;
  /** For a file that was read: the number of its first line here. */
  firstLine?: number;
}

export type HookMoment =
  /** `restored` where the model has a summary or an old transcript in place of what it was told. */
  | { kind: 'session'; restored: boolean }
  /** `skills` are those that the user loads by name, which passes no tool. */
  | { kind: 'prompt'; skills: readonly string[] }
  | { kind: 'before'; call: HostCall }
  /** `failed` where the event itself says so. `ending` may have to look further, so it is asked only when needed. */
  | { kind: 'after'; call: HostCall; failed: boolean; ending(): Promise<HostEnding> };

/** A hook's event, in one shape for every host. */
export type HookEvent = HookMoment & {
  /** Names one conversation of one host. */
  session: string;
  cwd: string;
  subagent: boolean;
  /** Set where the host has no safe way to change a call's arguments. */
  keepsArgs?: boolean;
};

/** An empty answer leaves all to the host, its own permission rules included. */
export interface HookAnswer {
  /** Refuses a call, or stops a prompt. */
  deny?: string;
  /** For the model. It stays in history until a compaction. */
  context?: string;
  /** What a `before` or `after` command rewrote. */
  args?: JsonObject;
  result?: ToolResult;
  /** For the user. */
  warning?: string;
}

/** Whether a host would hand a text to its model whole. */
export type Fits = (text: string) => boolean;

/** When a fresh start is offered: past these sizes of the context, with a cold cache and with a warm one. */
export interface FreshStartSettings {
  mode: 'ask' | 'auto' | 'off';
  coldAbove: number;
  above: number;
}

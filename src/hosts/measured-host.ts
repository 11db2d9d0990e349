import type { Json } from '../core/json.ts';

/**
 * Tokens that a text gains or loses once any of the named switches is on. A switch is `tool:NAME`, `skill:NAME` or
 * `agent:NAME` for one that is switched off, or else is named for the part of the request that it is about.
 */
export interface TextChange {
  tokens: number;
  by: readonly string[];
}

export interface MeasuredText {
  /** With no switch on. */
  tokens: number;
  changes?: readonly TextChange[];
}

export interface MeasuredTool extends MeasuredText {
  /** The switches that remove it, besides its own. */
  removedBy?: readonly string[];
  /** It is sent only where one of these switches is on. */
  onlyWith?: readonly string[];
}

export interface MeasuredRequest {
  prompt: MeasuredText;
  tools: Readonly<Record<string, MeasuredTool>>;
}

/** The request of a headless run. */
export interface MeasuredProfile extends MeasuredRequest {
  /** What a session in a terminal sends beyond it. */
  interactive?: MeasuredRequest;
}

export interface MeasuredModel {
  /** A key of `profiles`. */
  profile: string;
  /** The context window that the host assumes. */
  window?: number;
  /** The reasoning effort that the host asks for by default. */
  effort?: string;
  /** Tokens over the profile's, for `prompt` or a tool. */
  extra?: Readonly<Record<string, number>>;
}

/** What a host's first request holds of its own, in o200k_base tokens. Each host's `measured.json` is one. */
export interface MeasuredHost {
  version: string;
  /** The switches that are on where one key has one value. */
  settings: Readonly<Record<string, { keys: readonly string[]; value: Json }>>;
  /** The models that the host's short names stand for. */
  aliases: Readonly<Record<string, string>>;
  /** The first is the host's default. `other` stands for a model that the host does not know. */
  models: Readonly<Record<string, MeasuredModel>>;
  profiles: Readonly<Record<string, MeasuredProfile>>;
}

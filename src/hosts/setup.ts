import type { Place } from '../core/errors.ts';
import type { Finding } from '../core/findings.ts';
import type { JsonObject } from '../core/json.ts';
import type { Env } from '../core/locations.ts';
import type { findSkills } from '../skills/find.ts';
import type { FrontMatter } from '../skills/front-matter.ts';
import type { MeasuredHost } from './measured-host.ts';

/** The `id` of a host in the registry. */
export type HostId = string;

/** The version of a host that the user runs. */
export interface HostRelease {
  version: string;
  /** Its own load, where that was measured on this machine. */
  measured?: MeasuredHost;
}

/** Where a host would be started. */
export interface Site {
  /** The project's folder, absolute. */
  dir: string;
  env: Env;
  /** As in `process.platform`. */
  platform: string;
  /** Texts that are read in place of the files at these paths, to weigh a change before it is written. */
  planned?: ReadonlyMap<string, string>;
  /** Set where a host is read many times over and nothing is written meanwhile, so that each file is read once. */
  readings?: Readings;
  /** Set where its memory, skills, commands and subagents are of no use, so that none is read. */
  settingsOnly?: true;
  /** By the host's id. A host that is not here is taken to be the version in its `seenOn`. */
  releases?: Readonly<Record<HostId, HostRelease>>;
  /** The profile that it is started with, for a host that has profiles. */
  profile?: string;
}

/** What has been read of the files as they are. */
export interface Readings {
  texts: Map<string, string | undefined>;
  identities: Map<string, string>;
  /** By location. */
  configs: Map<string, ConfigFile>;
  /** By text. */
  frontMatter: Map<string, FrontMatter>;
  /** By folder and depth. */
  skills: Map<string, ReturnType<typeof findSkills>>;
}

/** `local` is the user's own setting for one project. `managed` is an administrator's. */
export type Scope = 'managed' | 'user' | 'local' | 'project' | 'plugin';

/** A place where a host looks for settings. JSON may hold comments and trailing commas. */
export interface ConfigLocation {
  path: string;
  scope: Scope;
  format: 'json' | 'toml';
  /** The key path of its table of servers, where it may hold one. */
  serversAt?: readonly string[];
  /** Another host writes it too, so it is no sign of this one. */
  shared?: true;
}

export interface ConfigFile extends ConfigLocation {
  text: string;
  value: JsonObject;
}

/** A key in a host's file. A variable of the environment has no path, and its name as the one key. */
export interface Setting extends Place {
  keys: readonly string[];
}

/** A part of a value that the host fills in at launch. */
export interface Placeholder {
  /** A variable of the environment, a file's text, an answer that the host asks for, or a folder such as the project's. */
  kind: 'variable' | 'file' | 'input' | 'folder';
  /** The variable's name, the input's id, or the absolute path of the file or folder. */
  name: string;
  fallback?: string;
  /** In the host's own syntax. */
  written: string;
}

/** A value from a host's file, cut into plain text and placeholders. */
export type Template = readonly (string | Placeholder)[];

/** A server's entry in one shape for all hosts. Nothing is filled in, but its plain text may hold a secret. */
export type ServerSpec =
  | {
      transport: 'stdio';
      command: Template;
      args: readonly Template[];
      env: Readonly<Record<string, Template>>;
      /** Relative to the project's folder, which is the default. */
      cwd?: Template;
      envFile?: Template;
    }
  | { transport: 'http' | 'sse'; url: Template; headers: Readonly<Record<string, Template>> };

/** One line of a host's allowlist or permissions. A denied tool is not sent to the model. */
export interface ToolRule extends Setting {
  /** A glob with `*`, over the host's name for the tool where `qualified`, else over the server's own. */
  pattern: string;
  qualified: boolean;
  /** For an allowlist: the server's own names of the tools that the rule passes over. */
  except?: readonly string[];
  action: 'allow' | 'ask' | 'deny';
}

/** A server's entry in one file. */
export interface ServerSource extends Setting {
  path: string;
  scope: Scope;
  format: ConfigLocation['format'] | 'yaml';
  /** As written. */
  entry: JsonObject;
}

export interface HostServer extends ServerSource {
  name: string;
  spec: ServerSpec;
  /** The id of the plugin or extension that brings it. */
  plugin?: string;
  /** A project's file has a say in how it is started, so it starts only with consent. */
  needsConsent: boolean;
  /** Values that the host's settings give its placeholders, over the environment's. They may be secrets. */
  variables?: Env;
  /** How long the host's settings let it take to start. */
  startTimeoutMs?: number;
  /** Why the host does not start it. */
  off?: Setting & { reason: string };
  /** The last rule that matches a tool decides; see `ruleFor`. Each qualified rule of the host is among them. */
  rules: readonly ToolRule[];
  /** Entries of the same name in weaker files, strongest first. Some hosts merge them in; `spec` has the outcome. */
  overrides: readonly ServerSource[];
}

/** A skill, command or subagent: a file that a host lists by its summary and loads on demand. */
export interface ListedFile {
  kind: 'skill' | 'command' | 'agent';
  name: string;
  description: string;
  path: string;
  scope: Scope;
  text: string;
  frontMatter: JsonObject;
  /** The id of the plugin or extension that brings it. */
  plugin?: string;
  /** Why the model is not told of it. The user can still ask for it. */
  hidden?: string;
}

export interface MemoryFile {
  path: string;
  scope: Scope;
  text: string;
  /** The part of `text` that the host sends, where that is not all of it. */
  sent?: string;
  /** Why it is cut short. */
  note?: string;
  /** When it is loaded, for a file that is not loaded at the start. */
  onDemand?: string;
  /** What it is, for text that a setting sends and that is no memory file, such as an output style. */
  role?: string;
  /** The file that imports it. */
  importedBy?: string;
  /** The id of the plugin or extension that brings it. */
  plugin?: string;
}

/** Whether a host holds MCP tools back until the model searches for them. `off` is a switch; `absent` has none. */
export interface ToolSearch {
  state: 'on' | 'off' | 'absent';
  /** With `on`: it defers only where the definitions take more than this share of the window. */
  aboveShare?: number;
  /** With `on`: it defers only where the servers have more tools than this. */
  aboveCount?: number;
  /** The setting that changed the default, with what it does in words. */
  setBy?: Setting & { reason: string; fix: string };
}

/** A setting that keeps a host from running hooks. `reason` names it, and follows "since". */
export interface HooksOff extends Place {
  reason: string;
  fix: string;
}

/** All that one host would load at one site. Reading it starts nothing and fills in no variable. */
export interface HostSetup {
  host: HostId;
  site: Site;
  /** Whether any file of this host's own exists. */
  present: boolean;
  /** The settings that were read, weakest first. */
  files: readonly ConfigFile[];
  /** One for each name, after the host's precedence. Those that are off are among them. */
  servers: readonly HostServer[];
  listed: readonly ListedFile[];
  memory: readonly MemoryFile[];
  /** The model that its settings name. */
  model?: string;
  /** The context window that its settings state. */
  window?: number;
  /** The ids of the plugins that act without being called, as by hooks. No history shows whether they are in use. */
  activePlugins?: readonly string[];
  /** The files of hooks that its plugins bring. */
  pluginHooks?: readonly ConfigFile[];
  /** Hooks whose output joins the context, so that only a run can weigh it. */
  textHooks?: readonly Setting[];
  toolSearch: ToolSearch;
  /** Files and entries that could not be read. */
  findings: readonly Finding[];
}

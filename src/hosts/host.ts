import type { JsonObject } from '../core/json.ts';
import type { ToolDefinition } from '../core/tools.ts';
import type { Headless } from './headless.ts';
import type { HostInstaller } from './installer.ts';
import type { Probing } from './probing.ts';
import type { Reader } from './reading/reader.ts';
import type { ConfigLocation, HooksOff, HostId, HostServer, HostSetup, ListedFile, MemoryFile, Site } from './setup.ts';
import type { ConversationReader } from './transcripts/conversation.ts';
import type { HostTuning } from './tuning.ts';

/** What a host's own folder finds, given its settings. */
export type Found = Partial<
  Pick<
    HostSetup,
    'servers' | 'listed' | 'memory' | 'model' | 'window' | 'toolSearch' | 'textHooks' | 'pluginHooks' | 'activePlugins'
  >
>;

/** One of the host's own tools, or a part of its prompt that a setting removes. */
export interface OwnPart {
  name: string;
  /** Its size when it is sent. */
  tokens: number;
  /** 0 where it is switched off, or held back by the host's tool search. */
  everyTurn: number;
  /** Set for a tool; `name` is then the host's name for it. */
  tool?: true;
  /** The name of the skill or subagent that comes with the host and that this part lists. */
  skill?: string;
  agent?: string;
}

/** The host's own prompt or tools, in o200k_base tokens as measured on the version in `seenOn`. */
export interface OwnLoad {
  name: string;
  everyTurn: number;
  parts?: OwnPart[];
}

/** A skill's, command's or subagent's line in a request. `note` says why it is shorter than its author meant. */
export interface ListedSummary {
  text: string;
  note?: string;
}

/** What a host's own load depends on besides its settings. */
export interface RequestFacts {
  /** Whether its tool search holds tools back. */
  defers: boolean;
  hasServers: boolean;
  /** Whether any of them offers resources, for which a host has tools of its own. */
  hasResources: boolean;
}

/** What a host's settings do to a long conversation today. */
export interface HistoryHabits {
  /** The size of a prompt at which it compacts. */
  compactsAt?: number;
  /** Set where a setting fixes the lifetime of the prompt cache. */
  cacheLifetime?: '5m' | '1h';
  /** The most tokens of a result that a setting lets through. */
  resultCap?: number;
}

export interface HeldBackTool {
  server: string;
  tool: ToolDefinition;
}

/** What stands in for all the tools that a host holds back: a text for each, in order, and the tokens around those. */
export interface HeldBack {
  texts: string[];
  around: number;
}

/** How a host puts things into a request. */
export interface Wording {
  /** Its own prompt and tools. Empty for a host that was never measured. */
  own(request: RequestFacts): readonly OwnLoad[];
  /** Tokens that it puts once around all that it sends of a kind. */
  headings?: Partial<Record<'instructions' | 'memory' | ListedFile['kind'], number>>;
  /** The key of a tool's schema in its model's API. */
  schemaKey: string;
  /** A tool as the model sees it. */
  tool(server: string, tool: ToolDefinition): ToolDefinition;
  /** Why it keeps a tool from the model although no rule says so. `faulty` is for the server to mend. */
  drops?(tool: ToolDefinition): { reason: string; faulty?: true } | undefined;
  /** Tokens of its own words in each tool. */
  addedToEachTool?: number;
  heldBack?(tools: readonly HeldBackTool[]): HeldBack;
  /** Whether a tool stays loaded though the host has a tool search. */
  alwaysLoads?(tool: ToolDefinition, server: HostServer | undefined): boolean;
  /** What it says of a server as a whole; `instructions` may be empty. */
  server(server: string, instructions: string, deferred: boolean): string;
  /** One for each file, in order. Hosts share a budget among them. */
  listings(files: readonly ListedFile[]): ListedSummary[];
  /** The characters that the user's skills may take in all. */
  listingLimit?: number;
  /** Whether a skill's own front matter keeps it out of the listing. */
  hides?(frontMatter: JsonObject): boolean;
  memory(file: MemoryFile, text: string): string;
  /** The id of the model that it asks for, where its settings name none or give a short name. */
  model?: string;
  /** The window that it assumes for its model. */
  window?: number;
  /** The most MCP tools that it takes. */
  toolLimit?: number;
}

/** What a host makes of a project's skills and memory files, as far as `lint` and `split` must know. */
export interface SkillRules {
  /** Globs for the ends of its memory files' paths. */
  memoryFiles?: readonly string[];
  /** Whether `@path` in a memory file imports that file. */
  followsImports?: true;
  /** The names of its own folders, which hold a `skills/` beside a memory file. */
  ownFolders?: readonly string[];
  /** A project's folder of skills that stands for this host where no host is named. */
  folder?: string;
  /** The fields of a skill's front matter that it reads beyond the specification's. */
  fields?: readonly string[];
  /** It fills in `${PREFIX_NAME}` in a SKILL.md. */
  variablePrefix?: string;
  /** Whether it takes the folder's name for a skill that has none. */
  namesByFolder?: true;
  /** Whether it takes `allowed-tools` as a list or with commas. */
  takesToolLists?: true;
}

/** All that differs from one host to another. */
export interface Host {
  id: HostId;
  name: string;
  /** The version whose requests it was held against. Absent where only its documentation is known. */
  seenOn?: string;
  /** The same for its other major versions. */
  alsoSeenOn?: readonly string[];
  /** The version that last wrote its files, for when it is not on the PATH. */
  storedVersion?(site: Site): Promise<string | undefined>;
  /** Where it looks for settings, weakest first. */
  locations(site: Site): ConfigLocation[];
  /** Other files and folders that a user of this host would have. One outside the project shows that it is installed. */
  marks(site: Site): string[];
  find(reader: Reader): Found;
  /** Why it would not run hooks or plugins from the user's files, or from the project's. Undefined where it would. */
  hooksOff?(setup: HostSetup, scope: 'user' | 'project'): HooksOff | undefined;
  /** What an unset variable with no default becomes. */
  unsetVariable: 'literal' | 'empty';
  /** How much of its own environment a server gets. */
  passesEnvironment: 'all' | 'all-but-secrets' | 'none';
  /** Its name for a server's tool, which its rules and hooks match. */
  toolName(server: string, tool: string): string;
  wording(setup: HostSetup): Wording;
  historyHabits?(setup: HostSetup): HistoryHabits;
  /** The characters of a tool's description, or of a server's instructions, that it passes on. */
  descriptionLimit?: number;
  skillRules?: SkillRules;
  /** It keeps the tools that are switched off in the person's account, so only the person can say that none is. */
  hidesUnticked?: true;
  /** How `init`, `tune` and `export` edit its files. Absent where it has none. */
  loadInstaller?(): Promise<HostInstaller>;
  /** The settings that lower its own load. Absent where none is known. */
  loadTuning?(): Promise<HostTuning>;
  /** How to run it against a stand-in model. Absent where it cannot be run. */
  loadProbing?(): Promise<Probing>;
  /** How `trial` runs a task on it. */
  loadHeadless?(): Promise<Headless>;
  /** The text of its transcripts, one conversation at a time. Their counts are read through transcripts/readers.ts. */
  loadConversations?(): Promise<ConversationReader>;
}

import type { FileEdits } from '../config/edit/edit.ts';
import type { JsonObject } from '../core/json.ts';
import type { HostServer, HostSetup, ToolRule } from './setup.ts';

/** In milliseconds. */
export interface Timeouts {
  call?: number;
  start?: number;
}

/** The variables of the gateway's entry. */
export interface GatewayEnv {
  /** Values that stay in the host's file, in the host's syntax, by the variables that tare.yaml knows them as. */
  held: Readonly<Record<string, string>>;
  /** The user's own variables that the gateway needs. */
  passed: readonly string[];
}

/** Where the gateway's entry goes. */
export type Slot = Pick<HostServer, 'name' | 'path' | 'format' | 'keys' | 'scope'>;

/** A setting outside a server's entry that names tools as the host does. */
export interface ToolList {
  /** What it is, as the subject of a sentence. */
  what: string;
  path: string;
  matches(hostName: string): boolean;
  /** It withholds the tools that it names, so they would be let through under other names. */
  withholds?: boolean;
}

/** One server's tools, sorted by a role. */
export interface ServerAllowance {
  server: string;
  allowed: readonly string[];
  /** Those of `allowed` that a person must approve. */
  asked: readonly string[];
  others: readonly string[];
}

export type IsUnticked = (server: string, tool: string) => boolean;

/** What `init` and `export` must know of one host. */
export interface HostInstaller {
  /** The keys of an entry that start a program. */
  command(argv: readonly string[]): JsonObject;
  /** The keys of an entry that give it variables. */
  environment(env: GatewayEnv): JsonObject;
  /** The keys that switch an entry off. Without them, an entry that was taken over is removed. */
  disabled?(server: HostServer, setup: HostSetup): JsonObject;
  /** Keys of an entry that only the host can honour, each with the reason. */
  hostOnlyKeys: Readonly<Record<string, string>>;
  /** Why else a server must stay as it is. */
  keepsDirect?(server: HostServer): string | undefined;
  /** Reads which tools the person switched off in the host's window. In doubt, a tool counts as off. */
  unticked?(setup: HostSetup): Promise<IsUnticked>;
  timeoutsOf?(server: HostServer, setup: HostSetup): Timeouts;
  /** The further keys of the gateway's entry, given the servers behind it and the time that it needs. */
  settings?(servers: readonly HostServer[], timeouts: Required<Timeouts>): JsonObject;
  /** For a host that holds tools back whatever the model: the keys that make it send an entry's tools. */
  directEntry?: JsonObject;
  /** Limits on a server's calls that do not change what is sent, and so are not among its `rules`. */
  callRules?(server: HostServer, setup: HostSetup): ToolRule[];
  /** The keys in a tool's `_meta` that it acts on: their prefix, those that make it always ask, and the harmless ones. */
  toolMarks?: { prefix: string; alwaysAsk: readonly string[]; harmless: readonly string[] };
  /** Lets some of the gateway's listed tools run unasked, by their names in that list. */
  allowTools?(slot: Slot, setup: HostSetup, tools: readonly string[]): { entry?: JsonObject; edits?: FileEdits[] };
  /** Whether a call that no rule decides runs unasked. */
  runsUnasked?(entry: JsonObject): boolean;
  /** Lets the gateway's tools run unasked: keys for its entry, or edits elsewhere. */
  approve?(slot: Slot, setup: HostSetup): { entry?: JsonObject; edits?: FileEdits[]; overridesDeny?: boolean };
  /** Puts the gateway on the lists of servers that the host starts. */
  admit?(slot: Slot, setup: HostSetup, servers: readonly HostServer[]): FileEdits[];
  /** Why no entry can be added. */
  closed?(setup: HostSetup): string | undefined;
  /** Settings of this host's own kind that name tools; hooks and front matter are read for every host. */
  toolLists?(setup: HostSetup): ToolList[];
  /** The other projects that the host remembers. */
  knownProjects?(setup: HostSetup): string[] | Promise<string[]>;
  /** The file that takes the hooks of a project's config or the user's, and what the user must do for them to run. */
  hooks?: {
    file(setup: HostSetup, scope: 'user' | 'project'): string;
    note?(setup: HostSetup, scope: 'user' | 'project', isNew: boolean): string | undefined;
    /** For a host that takes a program in place of entries: the file's whole text. */
    plugin?(command: readonly string[], onlySaves?: boolean, below?: string): string;
    /**
     * For a host that reads a project's file only in the very folder that it starts in: the user's file that takes the
     * same hooks, for the folders below `root`.
     */
    subfoldersFile?(setup: HostSetup, root: string): string;
    /** The shell's words that end such an entry's command unless it runs below `root`, which has hooks, in a folder that has none. */
    onlyBelow?(root: string, platform: string): string;
    /** For a host whose plugins may choose tools: the text of one that preselects for the gateway of this name. */
    preselection?(command: readonly string[], gateway: string): string;
    /** Where the fresh start's entries are, if in a file of their own. */
    freshStartFile?(setup: HostSetup): string;
    /** Programs of tare's beside the entries, which name their command as a plugin does. */
    mods?(setup: HostSetup): string[];
    /** The edits that let the model run commands which start so, with no question. None where it may already. */
    allowRecall?(setup: HostSetup, scope: 'user' | 'project', recall: string): FileEdits[];
    /** Where that permission is a file of tare's own. */
    recallPolicy?(setup: HostSetup): string;
  };
  /** What the user should know once the gateway is in place. */
  notes?(slot: Slot): string[];
  /** A role as a piece of the host's config. */
  allowlist?: {
    /** The file that it belongs in, unless `inEntries` and the servers are in another. */
    file: string;
    /** Its keys go into the servers' own entries. */
    inEntries?: boolean;
    /** Whether it can make the host ask. */
    asks: boolean;
    serialize(servers: readonly ServerAllowance[]): string;
  };
  /** A role as the file of a subagent. */
  subagent?(role: string, servers: readonly ServerAllowance[]): { file: string; text: string };
}

export const commandAndArgs = ([command, ...args]: readonly string[]): JsonObject => ({ command, args });

/** `env` for a host that fills in a variable where `spell` names it. Without `spell`, none is passed on. */
export const envTable =
  (serialize?: (name: string) => string, key = 'env') =>
  ({ held, passed }: GatewayEnv): JsonObject => {
    const table = { ...(serialize && Object.fromEntries(passed.map((name) => [name, serialize(name)]))), ...held };
    return Object.keys(table).length > 0 ? { [key]: table } : {};
  };

export const SIGNS_IN = 'the host signs in to it';

/** For hosts that keep switched-off tools in a form that may have changed. */
export const UNSEEN_SWITCHES =
  "tare may not see tools that you switched off in the host's window. Exclude them in the role.";

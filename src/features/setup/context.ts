import { realpathSync } from 'node:fs';
import type { ShownTools } from '../../catalog/shown-tools.ts';
import type { Config } from '../../config/load.ts';
import type { Finding, Severity } from '../../core/findings.ts';
import type { JsonObject } from '../../core/json.ts';
import { builtEntry } from '../../core/locations.ts';
import type { ServerCatalog, ToolId } from '../../core/tools.ts';
import type { Host } from '../../hosts/host.ts';
import type { HostInstaller } from '../../hosts/installer.ts';
import type { HostSetup, Scope } from '../../hosts/setup.ts';
import type { Counter } from '../../tokens/counter.ts';

export interface InitChoices {
  /** The tare.yaml to write. The default is the project's for its servers, and the user's for the user's. */
  config?: string;
  /** The role that the host gets. One that tare.yaml has is used as it is. The default is named after the host. */
  role?: string;
  /** Put the gateway in even where the plan leaves it out. */
  force?: boolean;
  /** The person says that no tool is switched off in a host that hides this. Without it, that host's servers stay direct. */
  noneUnticked?: boolean;
  /** Whether to install the hooks. The default is yes where a gateway is put in and its config has flows. */
  hooks?: boolean;
  /** Whether to install the plugin that preselects. The default is yes, unless `hooks` is false. */
  plugins?: boolean;
  /** Write a project's entry, hooks and config with no path of this machine, so that a team can commit them. */
  shared?: boolean;
  /** The model for search by meaning, which goes into the config. */
  embeddings?: string;
}

/** A gateway before the servers of one scope, and the host's tokens a turn without and with those behind it. */
export interface WeighedGateway {
  scope: Scope;
  isInstalled: boolean;
  /** It lists tools for a small window that has only the host's search, which is worth more tokens. */
  replacesSearch: boolean;
  before: number;
  after: number;
}

export interface SmallWindow {
  /** The tokens that listed tools may take. */
  budget: number;
  /** Where the host's own search is on, the keys that take the gateway's entry out of it. */
  directEntry?: JsonObject;
  /** Those of these tools that the host has called, the most called first. */
  mostCalled(ids: readonly ToolId[]): ToolId[];
}

/** The plan's reason against a gateway. What is there is still mended. */
export type Objection = (gateway: WeighedGateway) => Finding | undefined;

export interface InitContext extends InitChoices {
  host: Host;
  installer: HostInstaller;
  setup: HostSetup;
  /** Of the servers that could be listed, and of the gateways that it has. */
  catalogs: readonly ServerCatalog[];
  counter: Counter;
  smallWindow?: SmallWindow;
  objection: Objection;
  /** The command line that starts this install. */
  tare: readonly [node: string, script: string];
  /** Rejects unless a tare.yaml that is there already may be run: the host will start it without asking. */
  trust(config: Config): Promise<void>;
  /** What the servers of a trusted config offer. */
  list(config: Config): Promise<readonly ServerCatalog[]>;
  /** What a gateway with this config and these servers would list for a role. */
  shownTools(config: Config, catalogs: ServerCatalog[], role: string): Promise<ShownTools>;
}

/** The command that starts this install of tare. */
export const thisTare = (): [node: string, script: string] => [process.execPath, realpathSync(builtEntry('tare'))];

export const note = (rule: string, message: string, path?: string, severity: Severity = 'info'): Finding => ({
  rule,
  severity,
  path,
  message,
});

export const warning = (rule: string, message: string, path?: string): Finding => note(rule, message, path, 'warn');

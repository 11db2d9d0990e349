import type { Json, JsonObject } from '../core/json.ts';
import type { MeasuredHost } from './measured-host.ts';
import type { HostSetup } from './setup.ts';

/** One way to set a host up for a run in an empty home and project. */
export interface RunSetup {
  /** Added to the user's settings file. */
  settings?: JsonObject;
  /** Set where `settings` is one key with one value. It goes into the table, so tare follows it with no code of its own. */
  setting?: { keys: readonly string[]; value: Json };
  /** Texts by path. `~/` is the home folder. */
  files?: Readonly<Record<string, string>>;
  env?: Readonly<Record<string, string>>;
  /** Gives it an MCP server with no tools, which may offer resources. */
  servers?: true | 'resources';
  repository?: true;
}

/** What a host's request holds with no switch on. */
export interface PlainRequest {
  /** Its prompt and the descriptions of its tools. */
  text: string;
  tools: readonly string[];
  version: string;
}

/** A command that reads a host's settings and asks no model. */
export interface ConfigCheck {
  args: readonly string[];
  env?: Readonly<Record<string, string>>;
  /** How its output begins to say that they are wrong. Without it, the exit code tells. */
  complaint?: RegExp;
  /** What it says of any new home, which is not its reason. */
  noise?: RegExp;
}

/** How a host is run in an empty home. Its table takes one run as it comes, and one for each switch. */
export interface Measuring {
  /** The table that comes with tare. */
  shipped: MeasuredHost;
  /** The model to ask for, where that is not just the one that the settings name. */
  model?(setup: HostSetup): string | undefined;
  /** The user's files with these settings, and with a server where its `command` is given. */
  files(settings: JsonObject, command?: readonly [string, ...string[]]): Record<string, string>;
  /** How every run is set up. */
  base?: RunSetup;
  /** Arguments of a probe that change the request, and that a scratch home does not need. */
  withoutArgs?: readonly string[];
  /** By the switch's name. */
  switches(plain: PlainRequest): Record<string, RunSetup>;
  /** For a tool whose description defines further tools: the text of each. */
  split?(tool: { name: string; json: string }): { name: string; text: string }[] | undefined;
  check?: ConfigCheck;
  /** Where a request holds the reasoning effort. */
  effortAt?: readonly string[];
}

export const nested = ([key = '', ...rest]: readonly string[], value: Json): JsonObject => ({
  [key]: rest.length > 0 ? nested(rest, value) : value,
});

export function oneSetting(path: string, value: Json): RunSetup {
  const keys = path.split('.');
  return { setting: { keys, value }, settings: nested(keys, value) };
}

/** A switch `KIND:NAME` for each name. */
export const switchEach = (kind: string, names: readonly string[], settingsFor: (name: string) => JsonObject) =>
  Object.fromEntries(names.map((name): [string, RunSetup] => [`${kind}:${name}`, { settings: settingsFor(name) }]));

export const LIST_ITEM = /^- ([\w-]+): /gm;
export const NAME_ELEMENT = /<name>(.+)<\/name>/g;

/** The names that `pattern` finds in the text between two marks. */
export function namesBetween(text: string, from: string | RegExp, to: string | RegExp, pattern: RegExp): string[] {
  const [, rest = ''] = text.split(from);
  const [section = ''] = rest.split(to);
  return [...section.matchAll(pattern)].flatMap(([, name]) => name ?? []);
}

/** The entry of a server as most hosts' files take it. */
export const standardServer = ([command, ...args]: readonly [string, ...string[]]): JsonObject => ({ command, args });

import { type JsonObject, valueAt } from '../core/json.ts';
import type { TokenCounts } from '../tokens/prices/rates.ts';
import { mergeDeep } from './reading/values.ts';
import type { ConfigFile, HostSetup } from './setup.ts';

/** A server that a run is given, with its variables filled in. */
export type RunServer =
  { command: string; args: string[]; env: Record<string, string> } | { url: string; headers: Record<string, string> };

/** One task for a host, with no terminal. The prompt comes on stdin. */
export interface HeadlessRun {
  /** What the host would load in the run's working folder, were it started as usual. */
  setup: HostSetup;
  /** The folder that the working folder is a copy of. */
  original: string | undefined;
  /** A private folder that stands in for the host's own, and goes when the run ends. */
  home: string;
  /** With true the run has all of `setup`. Else it has only the sign-in, the model, the limits and the folder's memory files. */
  inherit: boolean;
  model: string | undefined;
  /** In the host's own format. */
  settings: JsonObject;
  /** Their tools run unasked. */
  servers: ReadonlyMap<string, RunServer>;
}

/** Paths on the left are relative to the run's `home`. A source that does not exist is passed over. */
export interface HeadlessLaunch {
  args: string[];
  /** Over the user's own; undefined unsets. Its transcripts must be found under these, and no others. */
  env: Record<string, string | undefined>;
  files: Record<string, string>;
  copies: Record<string, string>;
  /** For a sign-in, which the host may renew, and for what is too large to copy. */
  links: Record<string, string>;
  /** Where the run's skills go. */
  skillFolder: string;
}

/** What one model was paid for. */
export interface Billed {
  model: string;
  tokens: TokenCounts;
  /** US dollars, where the host gives a price of its own. */
  statedCost?: number;
}

export interface HeadlessOutput {
  answer: string;
  /** Why the host says that it did not finish. */
  failure?: string;
  /** The host's own totals, where they hold requests that its transcripts leave out. */
  billed?: Billed[];
}

/** How one host runs a task for `tare trial`. It must write to none of the user's files but the sign-in. */
export interface Headless {
  /** The program's name on PATH. */
  command: string;
  launch(run: HeadlessRun): HeadlessLaunch;
  /** Takes the JSON Lines that it printed. */
  readOutput(events: readonly JsonObject[]): HeadlessOutput;
}

/** The user's own settings among these files, as one. */
export const userSettings = (files: readonly ConfigFile[]): JsonObject =>
  files.filter(({ scope }) => scope === 'user').reduce<JsonObject>((all, { value }) => mergeDeep(all, value), {});

/** A copy with only these keys, each given with dots. */
export function onlyKeys(settings: JsonObject, keys: readonly string[]): JsonObject {
  return keys.reduce<JsonObject>((kept, dotted) => {
    const [first = '', ...rest] = dotted.split('.');
    const value = valueAt(settings, [first, ...rest]);
    if (value === undefined) return kept;
    return mergeDeep(kept, { [first]: rest.reduceRight((inner, key) => ({ [key]: inner }), value) });
  }, {});
}

/** A table of servers in a host's format. */
export const serverTable = (servers: HeadlessRun['servers'], entryOf: (server: RunServer) => JsonObject): JsonObject =>
  Object.fromEntries([...servers].map(([name, server]) => [name, entryOf(server)]));

/** The text of the working folder's own memory files, for a host that must be told to ignore that folder's settings. */
export const projectMemory = ({ memory }: HostSetup): string =>
  memory
    .filter(({ scope, onDemand }) => (scope === 'project' || scope === 'local') && !onDemand)
    .map(({ text, sent = text }) => sent)
    .join('\n\n');

/** For `copies` and `links`: these names in `from`, under the same names in `to`. */
export const sameNames = (to: string, from: string, names: readonly string[]): Record<string, string> =>
  Object.fromEntries(names.map((name) => [`${to}/${name}`, `${from}/${name}`]));

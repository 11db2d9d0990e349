import type { Edit, FileEdits, FileRef } from '../config/edit/edit.ts';
import { type Json, type JsonObject, valueAt } from '../core/json.ts';
import type { FreshStartSetup } from './hooks/fresh-start-setup.ts';
import type { ConfigFile, ConfigLocation, HostServer, HostSetup, ListedFile, Site } from './setup.ts';

/** The projects that a setting holds in: all of the user's, or this one. */
export type Reach = 'user' | 'project';

/** Edits to one of a host's settings files. */
export interface Switch extends FileEdits {
  reach: Reach;
  /** What the person loses by it too, beyond what the model does. That makes it a trade-off. */
  givesUp?: string;
}

export interface SettingsFile extends FileRef {
  reach: Reach;
}

/**
 * Gives the edits for the host as it is after the changes before this one. Undefined where the user's version lacks the
 * setting, or something that tare cannot change would defeat it.
 */
export type SwitchFor = (setup: HostSetup) => Switch | undefined;

export type Entry = readonly [keys: readonly string[], value: Json];

/** A part of the host itself that a setting removes. */
export interface OwnFeature {
  id: string;
  /** What is switched off, as it stands after "Switch off". */
  name: string;
  givesUp: string;
  /** The host's tools whose calls show that it is in use. Without them no history can tell, so it is a trade-off. */
  tools?: readonly string[];
  /** The host's own skills that need those tools, so that their use counts too. */
  skills?: readonly string[];
  /** The oldest version that is known to have it. A conversation of an older one says nothing of its use. */
  since?: string;
  /** Loading any skill that comes with the host shows that it is in use. */
  coversBundledSkills?: true;
  off: SwitchFor;
}

/** The host's tools whose results a cap cuts, or spares, and the tokens that a cut result keeps. */
export interface ResultCuts {
  only?: readonly string[];
  except?: readonly string[];
  keeps: number;
}

/** The setting that brings about one policy of `usage --what-if`. */
export interface HistorySetting {
  /** What this host loses beyond what the policy does everywhere. */
  givesUp?: string;
  cuts?: ResultCuts;
  set: SwitchFor;
}

/** The name of the profile that `tune` adds. */
export const MINIMAL = 'minimal';
export const MINIMAL_DESCRIPTION = 'Shell, read, edit, write and skills alone';

export const hasMinimalAgent = ({ listed }: HostSetup): boolean =>
  listed.some(({ kind, name }) => kind === 'agent' && name === MINIMAL);

/** A set of tools that a person chooses when starting a conversation. */
export interface Profile {
  command: string;
  givesUp: string;
  files: FileEdits[];
  /** The same as settings for every conversation, by which it is weighed and tried. */
  asSettings?: Switch;
  /** Where no settings do the same: the host's own tools that it leaves out. */
  drops?: readonly string[];
  /** With `drops`: the arguments that do the same in a trial. */
  args?: readonly string[];
}

/** A host's settings for the large trade-offs. Each was seen in the real request: some obvious keys do nothing. */
export interface Levers {
  /** It keeps the stock prompt. `ownTools` are all of the host's. Undefined where the name is taken. */
  minimal?(setup: HostSetup, ownTools: readonly string[]): Profile | undefined;
  /** Its name for a model, where that is not the maker's id. */
  nameOf?(model: string): string;
  /** Undefined where the user has chosen one. */
  subagentModel?(setup: HostSetup, model: string): Switch | undefined;
  /** The reasoning effort that it asks for today. */
  effortOf?(setup: HostSetup): string | undefined;
  /** Undefined where its model lacks that level. */
  effort?(setup: HostSetup, level: string): Switch | undefined;
  /** Undefined where it is on the standard tier. */
  standardTier?: SwitchFor;
}

/**
 * The settings by which `tune` lowers one host's load. It holds no figures: each change is priced by weighing the host
 * with the edited files. A method gives undefined where the host has no such setting.
 */
export interface HostTuning {
  /** Never the shell, reading, writing, editing, searching, skill loading, or anything that guards the user. */
  features: readonly OwnFeature[];
  /** `givesUp` is set where the setting that is in the way does more than stop the search. */
  toolSearchOn?: SwitchFor;
  serverOff?(setup: HostSetup, server: HostServer): Switch | undefined;
  /** `tools` are the server's own names. */
  toolsOff?(setup: HostSetup, server: HostServer, tools: readonly string[]): Switch | undefined;
  /** A skill that comes with the host has no path. */
  listedOff?(
    setup: HostSetup,
    file: Pick<ListedFile, 'kind' | 'name' | 'scope'> & { path?: string },
  ): Switch | undefined;
  pluginOff?(setup: HostSetup, id: string): Switch | undefined;
  /** Where a skill goes that takes a section of a memory file. `folder` is that of a project's file. */
  skillsFolder?(setup: HostSetup, reach: Reach, folder: string): string;
  /** Makes it compact once a prompt has this many tokens. */
  compactAt?(setup: HostSetup, tokens: number): Switch | undefined;
  levers?: Levers;
  /** By the id of the policy. */
  history: Readonly<Record<string, HistorySetting>>;
  /** Caps what it reads of a file through tare's hook, where it has no cap of its own. `tare` is the command that starts tare. */
  readBudget?(setup: HostSetup, tare: readonly string[], tokens: number): FileEdits[];
  /** Absent where no hook can stop a prompt. */
  freshStart?: FreshStartSetup;
  /** Undefined where the user has a status line already. */
  statusLine?(setup: HostSetup, command: string): Switch | undefined;
}

/** The file that has a server's entry, or a setting. */
export const fileOf = ({ path, format, scope }: Pick<HostServer, 'path' | 'format' | 'scope'>): SettingsFile => ({
  path,
  format,
  reach: reachOf({ scope }),
});

export const setAllIn = (file: SettingsFile, entries: readonly Entry[]): Switch => ({
  ...file,
  edits: entries.map(([keys, value]) => ({ op: 'set', keys, value })),
});

export const setIn = (file: SettingsFile, keys: readonly string[], value: Json): Switch =>
  setAllIn(file, [[keys, value]]);

/** Sets each of some keys in a table. */
export const setUnder = (file: SettingsFile, table: readonly string[], values: JsonObject): Switch => ({
  ...file,
  edits: Object.entries(values).map(([key, value = null]): Edit => ({ op: 'set', keys: [...table, key], value })),
});

export const appendIn = (file: SettingsFile, keys: readonly string[], values: readonly Json[]): Switch => ({
  ...file,
  edits: values.map((value): Edit => ({ op: 'append', keys, value })),
});

/** The edits of both as one switch, where they are to one file. Otherwise those of the first. */
export const together = (first: Switch | undefined, second: Switch | undefined): Switch | undefined =>
  first && first.path === second?.path ? { ...first, edits: [...first.edits, ...second.edits] } : first;

/**
 * A host's way to set a key so that it holds: in the user's file, unless a stronger one has the key. A project's key is
 * beaten in the user's own file for that project, where the host has one, and any other is changed in place. An
 * administrator's cannot be changed. `locations` and `activeFiles` give the weakest first.
 */
export function settingWriter(
  locations: (site: Site) => readonly ConfigLocation[],
  ownFile: (setup: HostSetup, reach: Reach) => SettingsFile,
  activeFiles = (setup: HostSetup): readonly ConfigFile[] => setup.files,
) {
  return (setup: HostSetup, keys: readonly string[], value: Json, reach: Reach = 'user'): Switch | undefined => {
    const order = locations(setup.site).map(({ path }) => path);
    const holder = activeFiles(setup).findLast((file) => valueAt(file.value, keys) !== undefined);
    const isBeaten = ({ path }: FileRef) => holder && order.lastIndexOf(holder.path) > order.lastIndexOf(path);
    if (!holder || !isBeaten(ownFile(setup, 'user'))) return setIn(ownFile(setup, reach), keys, value);
    if (holder.scope === 'managed') return undefined;
    const own = ownFile(setup, reachOf(holder));
    return setIn(isBeaten(own) ? fileOf(holder) : own, keys, value);
  };
}

export const reachOf = ({ scope }: Pick<HostServer, 'scope'>): Reach =>
  scope === 'project' || scope === 'local' ? 'project' : 'user';

/** What a person gives up on a host that cannot hide a skill from the model alone. */
export const CALLING_A_SKILL = 'calling the skill yourself';

/** The size of a result under the policy `cap-2k`. */
export const RESULT_CAP = { tokens: 2000, characters: 8000 };

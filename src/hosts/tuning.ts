import type { Edit, FileEdits, FileRef } from '../config/edit/edit.ts';
import type { Json } from '../core/json.ts';
import type { HostServer, HostSetup, ListedFile } from './setup.ts';

/** The projects that a setting holds in: all of the user's, or this one. */
export type Reach = 'user' | 'project';

/** Edits to one of a host's settings files. */
export interface Switch extends FileEdits {
  reach: Reach;
}

export interface SettingsFile extends FileRef {
  reach: Reach;
}

/** Gives the edits for the host as it is after the changes before this one. */
export type SwitchFor = (setup: HostSetup) => Switch;

/** A part of the host itself that a setting removes. */
export interface OwnFeature {
  id: string;
  /** What is switched off, as it stands after "Switch off". */
  name: string;
  givesUp: string;
  /** The host's tools whose calls show that it is in use. Without them no history can tell, so it is a trade-off. */
  tools?: readonly string[];
  /** Loading any skill that comes with the host shows that it is in use. */
  coversBundledSkills?: true;
  off: SwitchFor;
}

/** The setting that brings about one policy of `usage --what-if`. */
export interface HistorySetting {
  /** What this host loses beyond what the policy does everywhere. */
  givesUp?: string;
  set: SwitchFor;
}

/**
 * The settings by which `tune` lowers one host's load. It holds no figures: each change is priced by weighing the host
 * with the edited files. A method gives undefined where the host has no such setting.
 */
export interface HostTuning {
  /** Never the shell, reading, writing, editing, searching, skill loading, or anything that guards the user. */
  features: readonly OwnFeature[];
  /** `givesUp` is set where the setting that is in the way does more than stop the search. */
  toolSearchOn?(setup: HostSetup): (Switch & { givesUp?: string }) | undefined;
  serverOff(setup: HostSetup, server: HostServer): Switch | undefined;
  /** `tools` are the server's own names. */
  toolsOff(setup: HostSetup, server: HostServer, tools: readonly string[]): Switch | undefined;
  /** A skill that comes with the host has no path. */
  listedOff(
    setup: HostSetup,
    file: Pick<ListedFile, 'kind' | 'name' | 'scope'> & { path?: string },
  ): Switch | undefined;
  pluginOff?(setup: HostSetup, id: string): Switch;
  /** Where a skill goes that takes a section of a memory file. `folder` is that of a project's file. */
  skillsFolder(setup: HostSetup, reach: Reach, folder: string): string;
  /** Has it compact once a prompt has so many tokens. */
  compactAt?(setup: HostSetup, tokens: number): Switch | undefined;
  /** By the id of the policy. */
  history: Readonly<Record<string, HistorySetting>>;
  /** Caps what it reads of a file through tare's hook, where it has no cap of its own. `tare` is the command that starts tare. */
  readBudget?(setup: HostSetup, tare: readonly string[], tokens: number): FileEdits[];
  /** Undefined where the user has a status line already. */
  statusLine?(setup: HostSetup, command: string): Switch | undefined;
}

export const setIn = (file: SettingsFile, keys: readonly string[], value: Json): Switch => ({
  ...file,
  edits: [{ op: 'set', keys, value }],
});

export const appendIn = (file: SettingsFile, keys: readonly string[], values: readonly Json[]): Switch => ({
  ...file,
  edits: values.map((value): Edit => ({ op: 'append', keys, value })),
});

export const reachOf = ({ scope }: Pick<HostServer, 'scope'>): Reach =>
  scope === 'project' || scope === 'local' ? 'project' : 'user';

/** The size of a result under the policy `cap-2k`. */
export const RESULT_CAP = { tokens: 2000, characters: 8000 };

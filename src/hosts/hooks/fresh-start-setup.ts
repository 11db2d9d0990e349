// How `tune` installs the fresh start for all of a user's projects: by a hook entry or a plugin that does nothing else.
import type { Edit, FileEdits } from '../../config/edit/edit.ts';
import { asObject, type Json, type JsonObject, stringifyJson, valueAt } from '../../core/json.ts';
import { shellWord } from '../../core/text.ts';
import { openReader } from '../reading/reader.ts';
import type { HostSetup } from '../setup.ts';
import { type HookHost, hookEntries } from './dialects.ts';

export interface FreshStartInstall {
  /** The whole command of the hook. */
  hook: readonly string[];
  /** The start of the command line by which the model recalls. */
  recall: string;
  isAuto: boolean;
  /** The context's size past which a warm conversation starts afresh. */
  above: number;
}

export interface FreshStartSetup {
  /** The file that holds the hook's command. */
  file(setup: HostSetup): string;
  edits(setup: HostSetup, install: FreshStartInstall): FileEdits[];
  /** What `auto` does on this host, as a sentence without its full stop. Absent where it could do no more than ask. */
  auto?: string;
  /** What `auto` takes away on this host alone. */
  autoGivesUp?: string;
  /** In `auto` the host itself starts afresh, at `above`, so a pause changes nothing. */
  autoByHost?: true;
  /** What the person must still do. */
  note?: string;
}

/** The start of the command line by which the model recalls, given the paths of Node and of tare's script. */
export const recallCommand = (install: readonly string[], { site }: HostSetup): string =>
  [...install, 'recall'].map((word) => shellWord(word, site.platform)).join(' ');

const textOf = (setup: HostSetup, path: string) => openReader(setup.site, []).text(path) ?? '';

/** The value of `--fresh-start` in an installed hook. */
export const installedSettings = (setup: HostSetup, { file }: FreshStartSetup): string | undefined =>
  /--fresh-start['", \r\n\t]+([\w=,.]+)/.exec(textOf(setup, file(setup)))?.[1];

/** Makes a file of tare's own hold this text. */
export function wholeFile(setup: HostSetup, path: string, to: string): FileEdits[] {
  const from = textOf(setup, path);
  return from === to ? [] : [{ path, format: 'text', edits: [], replacements: [{ from, to }] }];
}

/** Adds a group for each event, in place of an earlier fresh start's. `fields` go into each entry. */
export function freshStartEntries(
  setup: HostSetup,
  { host, path, events, fields }: { host: HookHost; path: string; events: readonly string[]; fields?: JsonObject },
  hook: readonly string[],
): FileEdits {
  const written = openReader(setup.site, []).config({ path, scope: 'user', format: 'json' })?.value ?? {};
  const groups = hookEntries(host, hook, setup.site.platform, undefined, events);
  const edits = events.flatMap((event): Edit[] => {
    const keys = ['hooks', event];
    const earlier = [valueAt(written, keys) ?? []].flat().filter(isOnlyFreshStart);
    const hooks = [groups[event]?.hooks].flat().map((entry) => ({ ...asObject(entry), ...fields }));
    return [...earlier.map((value): Edit => ({ op: 'drop', keys, value })), { op: 'append', keys, value: { hooks } }];
  });
  return { path, format: 'json', edits };
}

function isOnlyFreshStart(group: Json): boolean {
  const entries = [asObject(group).hooks].flat();
  return entries.length === 1 && stringifyJson(entries[0] ?? null).includes('--fresh-start');
}

import { existsSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { type Place, TareError } from '../../core/errors.ts';
import { isFile, readTextFile } from '../../core/files.ts';
import type { Finding } from '../../core/findings.ts';
import { walkFolders } from '../../skills/walk.ts';
import type { ConfigFile, ConfigLocation, HostSetup, Readings, Site } from '../setup.ts';
import { parseSettings } from './config-file.ts';
import { pathIdentity } from './places.ts';
import { firstOfEach } from './values.ts';

/** Reads one host's files. A missing file is nothing, and a broken one is a finding: neither throws. */
export interface Reader {
  site: Site;
  /** The model that the user asked about, over the one in the host's settings. */
  model?: string;
  /** The settings at the host's locations, weakest first. */
  files: readonly ConfigFile[];
  findings: readonly Finding[];
  text(path: string): string | undefined;
  config(location: ConfigLocation): ConfigFile | undefined;
  /** The files in a folder and below it whose names end so, sorted. */
  filesIn(folder: string, ending: string, depth?: number): string[];
  /** The folders straight within a folder that hold a file at this path, sorted. */
  foldersWith(folder: string, path: string): string[];
  report(rule: 'config-unreadable' | 'config-ignored' | 'file-unreadable', message: string, place: Place): void;
}

/** The value that a table of `Readings` has for a key, which is made where there is none. */
export function readOnce<Value>(table: Map<string, Value> | undefined, key: string, read: () => Value): Value {
  const value = table?.get(key) ?? read();
  table?.set(key, value);
  return value;
}

const keyOf = ({ path, scope, format, serversAt }: ConfigLocation) => `${path}\n${scope}\n${format}\n${serversAt}`;

const knownReadings = new WeakMap<HostSetup, Readings>();

/** For reading a host again, as a plan does for each change. It begins with the settings that have been parsed already. */
export function readingsOf(setup: HostSetup): Readings {
  const readings = setup.site.readings ??
    knownReadings.get(setup) ?? {
      texts: new Map(setup.files.map(({ path, text }) => [path, text])),
      identities: new Map(),
      configs: new Map(setup.files.map((file) => [keyOf(file), file])),
      frontMatter: new Map(),
      skills: new Map(),
    };
  knownReadings.set(setup, readings);
  return readings;
}

/** In the home folder, a project's file is the user's own. */
function distinct(locations: readonly ConfigLocation[]): ConfigLocation[] {
  const usersFirst = locations.toSorted((a, b) => Number(a.scope === 'project') - Number(b.scope === 'project'));
  const kept = firstOfEach(usersFirst, ({ path }) => pathIdentity(path));
  return locations.filter((location) => kept.includes(location));
}

export function openReader(site: Site, locations: readonly ConfigLocation[], model?: string): Reader {
  const findings: Finding[] = [];
  const report: Reader['report'] = (rule, message, { path, line }) => {
    findings.push({ rule, severity: rule === 'config-unreadable' ? 'error' : 'warn', path, line, message });
  };

  const { readings } = site;
  // A file may be planned under one name and read under another, as where CLAUDE.md links to AGENTS.md.
  const identityOf = (path: string) => readOnce(readings?.identities, path, () => pathIdentity(path));
  const planned = new Map([...(site.planned ?? [])].map(([path, text]) => [identityOf(path), text]));

  function textOf(path: string): string | undefined {
    const plannedText = planned.size > 0 ? planned.get(identityOf(path)) : undefined;
    if (plannedText !== undefined) return plannedText;
    if (readings?.texts.has(path)) return readings.texts.get(path);
    return readOnce(readings?.texts, path, () => (isFile(path) ? readTextFile(path).text : undefined));
  }

  function read<Value>(rule: Parameters<Reader['report']>[0], path: string, parse: (text: string) => Value) {
    try {
      const text = textOf(path);
      return text === undefined ? undefined : parse(text);
    } catch (error) {
      if (!(error instanceof TareError)) throw error;
      report(rule, error.reason, error);
      return undefined;
    }
  }

  const config: Reader['config'] = (location) =>
    read('config-unreadable', location.path, (text) => {
      const known = readings?.configs.get(keyOf(location));
      const file = known?.text === text ? known : { ...location, text, value: parseSettings(text, location) };
      readings?.configs.set(keyOf(location), file);
      return file;
    });

  const filesIn: Reader['filesIn'] = (folder, ending, depth) => {
    if (!existsSync(folder) || isFile(folder)) return [];
    const { folders, unreadable } = walkFolders(folder, { depth });
    for (const { path, reason } of unreadable) report('file-unreadable', reason, { path });
    return folders
      .flatMap(({ path, files }) => files.map((name) => join(path, name)))
      .filter((path) => path.endsWith(ending))
      .sort();
  };

  return {
    site,
    model,
    files: distinct(locations).flatMap((location) => config(location) ?? []),
    findings,
    text: (path) => read('file-unreadable', path, (text) => text),
    config,
    filesIn,
    foldersWith: (folder, path) =>
      (existsSync(folder) && !isFile(folder) ? readdirSync(folder).sort() : [])
        .map((name) => join(folder, name))
        .filter((inner) => isFile(join(inner, path))),
    report,
  };
}

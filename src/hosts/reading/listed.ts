import { basename, dirname, join, relative } from 'node:path';
import type { JsonObject } from '../../core/json.ts';
import { findSkills } from '../../skills/find.ts';
import { parseFrontMatter } from '../../skills/front-matter.ts';
import type { ListedFile, Scope } from '../setup.ts';
import { inHome, pathIdentity, withSlashes } from './places.ts';
import { type Reader, readOnce } from './reader.ts';
import { firstOfEach, isOn } from './values.ts';

export interface ScopedFolder {
  path: string;
  scope: Scope;
}

/** Each of `names` in the project's folders, nearest first, then in the home folder. */
export const inProjectAndHome = (reader: Reader, folders: readonly string[], names: string[]): ScopedFolder[] => [
  ...folders
    .toReversed()
    .filter((folder) => folder !== inHome(reader.site))
    .flatMap((folder) => names.map((name): ScopedFolder => ({ path: join(folder, name), scope: 'project' }))),
  ...names.map((name): ScopedFolder => ({ path: inHome(reader.site, name), scope: 'user' })),
];

export const below = (folders: readonly ScopedFolder[], name: string): ScopedFolder[] =>
  folders.map(({ path, scope }) => ({ path: join(path, name), scope }));

export function readListed(reader: Reader, kind: ListedFile['kind'], { path, scope }: ScopedFolder, name: string) {
  const text = reader.site.settingsOnly ? undefined : reader.text(path);
  if (text === undefined) return [];
  const {
    fields,
    description = '',
    name: declared = name,
  } = readOnce(reader.site.readings?.frontMatter, text, () => parseFrontMatter(text));
  const file: ListedFile = {
    kind,
    name: kind === 'command' ? name : declared,
    description,
    path,
    scope,
    text,
    frontMatter: fields,
  };
  return [file];
}

/** The skills in some folders. A skill's name is the one that it declares, else its folder's. */
export const skillsIn = (reader: Reader, folders: readonly ScopedFolder[], depth?: number): ListedFile[] =>
  (reader.site.settingsOnly ? [] : folders).flatMap(({ path: folder, scope }) => {
    const { skills, unreadable } = readOnce(reader.site.readings?.skills, `${depth} ${folder}`, () =>
      findSkills(folder, { depth }),
    );
    for (const { path, reason } of unreadable) reader.report('file-unreadable', reason, { path });
    const planned = [...(reader.site.planned?.keys() ?? [])].filter(
      (path) => basename(path) === 'SKILL.md' && dirname(dirname(path)) === folder,
    );
    const paths = new Set([...skills.map(({ path }) => path), ...planned]);
    return [...paths].flatMap((path) => readListed(reader, 'skill', { path, scope }, basename(dirname(path))));
  });

/** Commands or subagents, one a file. A command is named by its path, with `:` between folders. */
export const filesAs = (
  reader: Reader,
  kind: 'command' | 'agent',
  folders: readonly ScopedFolder[],
  ending = '.md',
): ListedFile[] =>
  folders.flatMap(({ path: folder, scope }) =>
    reader.filesIn(folder, ending).flatMap((path) => {
      const name = withSlashes(relative(folder, path)).slice(0, -ending.length).replaceAll('/', ':');
      return readListed(reader, kind, { path, scope }, name);
    }),
  );

/** Each file once, however it is linked. */
export const distinctFiles = <File extends { path: string }>(files: readonly File[]): File[] =>
  firstOfEach(files, ({ path }) => pathIdentity(path));

/** The first file of each kind and name. */
export const distinctNames = (files: readonly ListedFile[]): ListedFile[] =>
  firstOfEach(distinctFiles(files), ({ kind, name }) => `${kind} ${name}`);

/** Hides each file for which there is a reason. */
export const hiding = (files: readonly ListedFile[], reason: (file: ListedFile) => string | false | undefined) =>
  files.map((file): ListedFile => ({ ...file, hidden: file.hidden ?? (reason(file) || undefined) }));

export const withoutDescription = ({ description }: ListedFile) => description === '' && 'it has no description';

export const isForUserOnly = (frontMatter: JsonObject): boolean => isOn(frontMatter['disable-model-invocation']);

export const forUserOnly = ({ frontMatter }: ListedFile) =>
  isForUserOnly(frontMatter) && 'it has disable-model-invocation';

/** For hosts that never tell the model of a command. */
export const typedByUser = ({ kind }: ListedFile) => kind === 'command' && 'it is sent only when the user types it';

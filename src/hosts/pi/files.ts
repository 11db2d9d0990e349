import { basename, dirname, join, relative } from 'node:path';
import { matchesGlob } from '../../core/globs.ts';
import { asTexts } from '../../core/json.ts';
import {
  below,
  distinctFiles,
  distinctNames,
  filesAs,
  forUserOnly,
  hiding,
  inProjectAndHome,
  type ScopedFolder,
  skillsIn,
  typedByUser,
  withoutDescription,
} from '../reading/listed.ts';
import { memoryAt } from '../reading/memory.ts';
import { foldersDown, mainCheckout, projectRoot, resolveFrom, withSlashes } from '../reading/places.ts';
import type { Reader } from '../reading/reader.ts';
import type { ListedFile, MemoryFile } from '../setup.ts';
import { activeFiles, isTrusted, projectFolder, userFolder } from './settings.ts';

const MEMORY_NAMES = ['AGENTS.override.md', 'AGENTS.md', 'AGENTS.MD', 'CLAUDE.md', 'CLAUDE.MD'];
export const OWN_PROMPT = 'the system prompt';

/** Strongest first. */
function ownFolders(reader: Reader): ScopedFolder[] {
  const user: ScopedFolder = { path: userFolder(reader.site), scope: 'user' };
  return isTrusted(reader) === false ? [user] : [{ path: projectFolder(reader.site), scope: 'project' }, user];
}

/** Under `skills`, `!glob` and `-path` leave a skill out. */
function isLeftOut(entry: string, base: string, { path }: ListedFile): boolean {
  const spellings = [path, dirname(path)].flatMap((each) => [each, relative(base, each)]).map(withSlashes);
  if (entry.startsWith('-')) return spellings.includes(withSlashes(entry.slice(1)).replace(/^\.\//, ''));
  return (
    entry.startsWith('!') && [...spellings, basename(dirname(path))].some((each) => matchesGlob(entry.slice(1), each))
  );
}

export function findListed(reader: Reader): ListedFile[] {
  const { site } = reader;
  const entries = activeFiles(reader).flatMap(({ path, scope, value }) =>
    asTexts(value.skills).map((entry) => ({ entry, scope, base: dirname(path) })),
  );
  const named = entries
    .filter(({ entry }) => !/^[!-]/.test(entry))
    .map(({ entry, scope, base }) => ({ path: resolveFrom(site, base, entry.replace(/^\+/, '')), scope }));
  const searched = isTrusted(reader) === false ? [] : foldersDown(site, projectRoot(site));
  const folders = [...ownFolders(reader), ...inProjectAndHome(reader, searched, ['.agents'])];
  const files = distinctNames([
    ...skillsIn(reader, [...named, ...below(folders, 'skills')]),
    ...filesAs(reader, 'command', below(ownFolders(reader), 'prompts')),
  ]);
  return hiding(files, (file) => {
    const isOff = entries.some(({ entry, scope, base }) => scope === file.scope && isLeftOut(entry, base, file));
    return (
      typedByUser(file) ||
      (isOff && 'the setting skills leaves it out') ||
      withoutDescription(file) ||
      forUserOnly(file)
    );
  });
}

export function findMemory(reader: Reader): MemoryFile[] {
  const { site } = reader;
  const firstIn = (scope: MemoryFile['scope'], folder: string) =>
    memoryAt(reader, scope, ...MEMORY_NAMES.map((name) => join(folder, name))).slice(0, 1);
  const strongest = (name: string, role: string) =>
    ownFolders(reader)
      .flatMap(({ path, scope }) => memoryAt(reader, scope, join(path, name)))
      .slice(0, 1)
      .map((file) => ({ ...file, role }));
  // In a worktree below its checkout, the worktree's file stands in for the checkout's of the same name.
  const [root, checkout] = [projectRoot(site), mainCheckout(site)];
  const ofWorktree = root && root !== checkout ? firstIn('project', root) : [];
  const isReplaced = ({ path }: MemoryFile) =>
    dirname(path) === checkout && ofWorktree.some((own) => basename(own.path) === basename(path));
  return distinctFiles([
    ...strongest('SYSTEM.md', OWN_PROMPT),
    ...strongest('APPEND_SYSTEM.md', 'an addition to the system prompt'),
    ...firstIn('user', userFolder(site)),
    ...foldersDown(site)
      .flatMap((folder) => firstIn('project', folder))
      .filter((file) => !isReplaced(file)),
  ]);
}

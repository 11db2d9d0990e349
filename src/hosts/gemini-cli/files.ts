import { lstatSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { asTexts, valueAt } from '../../core/json.ts';
import { strongest, valuesOf } from '../reading/config-file.ts';
import {
  below,
  distinctNames,
  filesAs,
  hiding,
  type ScopedFolder,
  skillsIn,
  typedByUser,
  withoutDescription,
} from '../reading/listed.ts';
import { memoryAt, withImports } from '../reading/memory.ts';
import { isInside, projectFolders, resolveFrom } from '../reading/places.ts';
import type { Reader } from '../reading/reader.ts';
import type { ConfigFile, ListedFile, MemoryFile } from '../setup.ts';
import { extensionName, geminiHome, systemFile, userFolder } from './settings.ts';

const IMPORT_HOPS = 5;

/** It reads only the files straight in a folder of subagents, and no link among them. */
const isPlainAgent = ({ path }: ListedFile) =>
  basename(dirname(path)) === 'agents' && !basename(path).startsWith('_') && !lstatSync(path).isSymbolicLink();

export function findListed(reader: Reader, extensions: readonly ConfigFile[]): ListedFile[] {
  const { site, files } = reader;
  const folders = (...names: string[]): ScopedFolder[] => [
    ...(site.dir === geminiHome(site) ? [] : names).map(
      (name): ScopedFolder => ({ path: join(site.dir, name), scope: 'project' }),
    ),
    ...names.map((name): ScopedFolder => ({ path: join(geminiHome(site), name), scope: 'user' })),
    ...extensions.map(({ path }): ScopedFolder => ({ path: dirname(path), scope: 'plugin' })),
  ];
  const found = distinctNames([
    ...skillsIn(reader, below(folders('.agents', '.gemini'), 'skills'), 1),
    ...filesAs(reader, 'agent', below(folders('.gemini'), 'agents')).filter(isPlainAgent),
    ...filesAs(reader, 'command', below(folders('.gemini'), 'commands'), '.toml'),
  ]);
  const disabled = valuesOf(files, 'skills', 'disabled').flatMap(({ value }) => asTexts(value));
  const switchedOff = (...keys: string[]) => strongest(files, ...keys)?.value === false && `${keys.join('.')} is false`;
  const acknowledged = reader.config({
    path: join(userFolder(site), 'acknowledgments', 'agents.json'),
    scope: 'user',
    format: 'json',
  });
  const isNew = ({ scope, name }: ListedFile) =>
    scope === 'project' && !valueAt(acknowledged?.value, [site.dir, name]) && 'it has not been acknowledged yet';
  const pluginOf = ({ scope, path }: ListedFile) => {
    const owner = scope === 'plugin' && extensions.find((manifest) => isInside(dirname(manifest.path), path));
    return owner ? extensionName(owner) : undefined;
  };
  const owned = found.map((file) => ({ ...file, plugin: pluginOf(file) }));
  return hiding(owned, (file) => {
    const reason =
      file.kind === 'agent'
        ? switchedOff('experimental', 'enableAgents') ||
          switchedOff('agents', 'overrides', file.name, 'enabled') ||
          isNew(file)
        : switchedOff('skills', 'enabled') || (disabled.includes(file.name) && 'it is in skills.disabled');
    return typedByUser(file) || reason || withoutDescription(file);
  });
}

export function findMemory(reader: Reader, extensions: readonly ConfigFile[]): MemoryFile[] {
  const { site, files } = reader;
  const names = [...asTexts(strongest(files, 'context', 'fileName')?.value), 'GEMINI.md'];
  const inFolder = (folder: string, wanted = names) => wanted.map((name) => join(folder, name));
  const markers = strongest(files, 'context', 'memoryBoundaryMarkers');
  const folders = projectFolders(site, markers && asTexts(markers.value));
  const included = valuesOf(files, 'context', 'includeDirectories')
    .flatMap(({ value }) => asTexts(value))
    .map((folder) => resolveFrom(site, site.dir, folder));
  const found = [
    ...memoryAt(reader, 'user', ...inFolder(userFolder(site))),
    ...extensions.flatMap((manifest) => {
      const paths = inFolder(dirname(manifest.path), asTexts(manifest.value.contextFileName ?? 'GEMINI.md'));
      return memoryAt(reader, 'plugin', ...paths).map((file) => ({ ...file, plugin: extensionName(manifest) }));
    }),
    ...memoryAt(reader, 'project', ...[...folders, ...included].flatMap((folder) => inFolder(folder))),
    ...memoryAt(reader, 'user', ...asTexts(systemFile(site))).map((file) => ({ ...file, role: 'base instructions' })),
  ];
  return withImports(reader, found, {
    hops: IMPORT_HOPS,
    allows(path, { scope, plugin }) {
      const extension = extensions.find((manifest) => extensionName(manifest) === plugin);
      if (extension) return isInside(dirname(extension.path), path);
      return isInside(scope === 'project' ? (folders[0] ?? site.dir) : userFolder(site), path);
    },
  });
}

import { basename, join } from 'node:path';
import { asTexts } from '../../core/json.ts';
import { valuesOf } from '../reading/config-file.ts';
import {
  below,
  distinctNames,
  filesAs,
  forUserOnly,
  hiding,
  type ScopedFolder,
  skillsIn,
  withoutDescription,
} from '../reading/listed.ts';
import { asRules, memoryAt, withImports } from '../reading/memory.ts';
import { foldersDown, inHome, isInside, projectFolders, projectRoot, resolveFrom } from '../reading/places.ts';
import type { Reader } from '../reading/reader.ts';
import { listRules, resolveServers, serverSources, standardSpec, switchedOff } from '../reading/servers.ts';
import { shellSyntax } from '../reading/templates.ts';
import { firstOfEach } from '../reading/values.ts';
import type { HostServer, ListedFile, MemoryFile } from '../setup.ts';
import { rootOf, userFolder } from './settings.ts';

/** The setting whose list has this name. */
export const listing = ({ files }: Pick<Reader, 'files'>, key: string, name: string) =>
  valuesOf(files, key).find(({ value }) => asTexts(value).includes(name))?.at;

export const findServers = (reader: Reader): HostServer[] =>
  resolveServers(
    reader,
    reader.files.flatMap((file) => serverSources(reader, file)),
    {
      read(entry, source) {
        const disabled = listing(reader, 'disabledMcpServers', source.name);
        const only = asTexts(entry.tools).includes('*') ? undefined : 'tools';
        return {
          spec: standardSpec(entry, shellSyntax()),
          off: disabled
            ? { ...disabled, reason: 'disabledMcpServers names it' }
            : switchedOff({ disabled: entry.disabled }, source),
          rules: listRules(entry, source, { only, not: 'excludeTools' }),
        };
      },
    },
  );

export function findListed(reader: Reader): ListedFile[] {
  const { site } = reader;
  // Outside a repository it looks for these in each folder above, as it does not for memory.
  const inProject = (...names: string[]) =>
    foldersDown(site, projectRoot(site))
      .toReversed()
      .filter((folder) => folder !== inHome(site))
      .flatMap((folder) => names.map((name): ScopedFolder => ({ path: join(folder, name), scope: 'project' })));
  const own: ScopedFolder = { path: userFolder(site), scope: 'user' };
  const common: ScopedFolder = { path: inHome(site, '.agents'), scope: 'user' };
  const named = valuesOf(reader.files, 'skillDirectories')
    .flatMap(({ value }) => asTexts(value))
    .map((path): ScopedFolder => ({ path: resolveFrom(site, site.dir, path), scope: 'user' }));
  const files = distinctNames([
    ...skillsIn(reader, [...below([...inProject('.github', '.agents', '.claude'), own, common], 'skills'), ...named]),
    ...filesAs(reader, 'command', below(inProject('.claude'), 'commands')),
    ...filesAs(reader, 'agent', below([...inProject('.github', '.claude'), own], 'agents')),
  ]);
  return hiding(files, (file) => {
    const isDisabled = file.kind !== 'agent' && listing(reader, 'disabledSkills', file.name) !== undefined;
    return (isDisabled && 'disabledSkills names it') || withoutDescription(file) || forUserOnly(file);
  });
}

export function findMemory(reader: Reader): MemoryFile[] {
  const { site } = reader;
  const root = rootOf(site);
  const names = [join('.github', 'copilot-instructions.md'), 'AGENTS.md', 'CLAUDE.md', 'GEMINI.md'];
  const whole = [
    ...memoryAt(reader, 'user', join(userFolder(site), 'copilot-instructions.md')),
    ...projectFolders(site).flatMap((folder) =>
      memoryAt(reader, 'project', ...names.map((name) => join(folder, name))),
    ),
  ];
  const rules = [
    ...memoryAt(reader, 'user', ...reader.filesIn(join(userFolder(site), 'instructions'), '.instructions.md')),
    ...projectFolders(site).flatMap((folder) =>
      memoryAt(reader, 'project', ...reader.filesIn(join(folder, '.github', 'instructions'), '.instructions.md')),
    ),
    ...memoryAt(reader, 'project', ...reader.filesIn(join(root, '.claude', 'rules'), '.md')),
  ];
  const allows = (path: string, importer: MemoryFile) =>
    basename(importer.path) !== 'GEMINI.md' && isInside(importer.scope === 'user' ? userFolder(site) : root, path);
  // It fills in each file's imports, and then sends a text once, however many files hold it.
  const imported = firstOfEach(
    whole.map((file) => withImports(reader, [file], { hops: 5, allows })),
    ([file, ...imports]) => [file?.text.trim(), ...imports.map(({ path }) => path)].join('\n'),
  ).flat();
  const scoped = asRules(rules, ({ applyTo, paths }) => {
    const globs = asTexts(applyTo ?? paths).join(', ');
    return ['', '**', '**/*'].includes(globs) ? undefined : `the model is told to read it before it changes ${globs}`;
  });
  return [...imported, ...scoped.map((file) => ({ ...file, sent: undefined }))];
}

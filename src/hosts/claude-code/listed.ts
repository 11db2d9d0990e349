import { existsSync } from 'node:fs';
import { basename, dirname, join, resolve } from 'node:path';
import { isFile } from '../../core/files.ts';
import { asTexts } from '../../core/json.ts';
import { parseFrontMatter } from '../../skills/front-matter.ts';

import {
  below,
  distinctFiles,
  filesAs,
  forUserOnly,
  hiding,
  inProjectAndHome,
  isForUserOnly,
  readListed,
  type ScopedFolder,
  skillsIn,
} from '../reading/listed.ts';
import { foldersDown, isInside, mainCheckout, projectRoot } from '../reading/places.ts';
import type { Reader } from '../reading/reader.ts';
import { firstOfEach } from '../reading/values.ts';
import type { ListedFile } from '../setup.ts';
import { isPluginFolder, type Plugin } from './plugins.ts';
import { managedFolder, permissions, skillOverride, userFolder, waitsForPaths } from './settings.ts';

/** A skill goes by its folder's name, and one with no description by its first line. */
function asListed(file: ListedFile): ListedFile {
  const body = file.description ? '' : file.text.slice(parseFrontMatter(file.text).bodyStart);
  const [firstLine = ''] = body.trim().split(/\r?\n/, 1);
  return {
    ...file,
    name: file.kind === 'skill' ? basename(dirname(file.path)) : file.name,
    description: file.description || firstLine.replace(/^#+\s*/, '').slice(0, 100),
  };
}

/** A marketplace's entry names all of a plugin's parts of a kind. A manifest's skills add to the default folder. */
function pluginPlaces({ root, manifest, listing }: Plugin, key: string): ScopedFolder[] {
  const [listed, declared] = [asTexts(listing?.entry[key]), asTexts(manifest?.value[key])];
  const hasDefault = listed.length === 0 && (key === 'skills' || declared.length === 0);
  const paths = [...(hasDefault ? [key] : []), ...declared, ...listed];
  return paths.map((path) => ({ path: resolve(root, path), scope: 'plugin' }));
}

function pluginFiles(reader: Reader, plugin: Plugin): ListedFile[] {
  const { id, name, root } = plugin;
  const places = (key: string) => pluginPlaces(plugin, key);
  const markdown = (kind: 'command' | 'agent') =>
    places(`${kind}s`).flatMap((place) =>
      isFile(place.path)
        ? readListed(reader, kind, place, basename(place.path, '.md'))
        : filesAs(reader, kind, [place]),
    );
  const skills = skillsIn(reader, places('skills'), 1).map(asListed);
  const atRoot = readListed(reader, 'skill', { path: join(root, 'SKILL.md'), scope: 'plugin' }, name);
  const files = [...(skills.length > 0 ? skills : atRoot), ...markdown('command').map(asListed), ...markdown('agent')];
  // It follows no link that leads out of a plugin.
  return files
    .filter(({ path }) => isInside(root, path))
    .map((file) => ({ ...file, name: `${name}:${file.name}`, plugin: id }));
}

/** The project's folders of a kind, nearest first. A worktree that has none at its root takes its main checkout's. */
function projectPlaces(reader: Reader, kind: string): ScopedFolder[] {
  const { site } = reader;
  const root = projectRoot(site);
  const main = root !== undefined && !existsSync(join(root, '.claude', kind)) ? asTexts(mainCheckout(site)) : [];
  return below(inProjectAndHome(reader, [...main, ...foldersDown(site, root)], ['.claude']).slice(0, -1), kind);
}

export function findListed(reader: Reader, plugins: readonly Plugin[]): ListedFile[] {
  const { site } = reader;
  const managed: ScopedFolder = { path: join(managedFolder(site), '.claude'), scope: 'managed' };
  const user: ScopedFolder = { path: userFolder(site), scope: 'user' };
  // Of two with one name, the user's skill wins, and the project's subagent.
  const invocable = [
    ...skillsIn(reader, [...below([managed, user], 'skills'), ...projectPlaces(reader, 'skills')], 1).filter(
      ({ path, scope }) => scope !== 'user' || !isPluginFolder(reader, path),
    ),
    ...filesAs(reader, 'command', [...below([managed, user], 'commands'), ...projectPlaces(reader, 'commands')]),
  ];
  const agentPlaces = [...below([managed], 'agents'), ...projectPlaces(reader, 'agents'), ...below([user], 'agents')];
  const all = [
    ...invocable.map(asListed),
    ...filesAs(reader, 'agent', agentPlaces).filter(({ frontMatter }) => frontMatter.name),
    ...plugins.flatMap((plugin) => pluginFiles(reader, plugin)),
  ];
  const denied = new Set(permissions(reader, 'deny').map(({ rule }) => rule));
  // A skill that keeps itself out of the listing takes no other's name.
  const files = firstOfEach(distinctFiles(all), ({ kind, name, frontMatter }) =>
    kind === 'agent' ? `agent ${name}` : `${waitsForPaths(frontMatter) || isForUserOnly(frontMatter)} ${name}`,
  );
  return hiding(files, (file) => {
    const { kind, name, description, frontMatter } = file;
    if (denied.has(kind === 'agent' ? 'Agent' : 'Skill')) return 'the tool that loads it is denied';
    if (kind === 'agent') return description ? denied.has(`Agent(${name})`) && 'it is denied' : 'it has no description';
    const override = file.plugin ? undefined : skillOverride(reader, name);
    if (override === 'off' || override === 'user-invocable-only') return `skillOverrides has it ${override}`;
    return forUserOnly(file) || (waitsForPaths(frontMatter) && 'it is listed once a matching file is read');
  });
}

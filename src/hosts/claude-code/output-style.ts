import { basename, join } from 'node:path';
import { asText } from '../../core/json.ts';
import { parseFrontMatter } from '../../skills/front-matter.ts';
import { memoryAt } from '../reading/memory.ts';
import { foldersDown, projectRoot } from '../reading/places.ts';
import type { Reader } from '../reading/reader.ts';
import { isOn } from '../reading/values.ts';
import type { HostSetup, MemoryFile, Scope } from '../setup.ts';
import type { Plugin } from './plugins.ts';
import { settingOf, userFolder } from './settings.ts';

export const OUTPUT_STYLE = 'output style';

/** The style that `outputStyle` names, where it is a file. Those that come with the host are in its measured table. */
export function findOutputStyle(reader: Reader, plugins: readonly Plugin[]): MemoryFile[] {
  const { site } = reader;
  const chosen = asText(settingOf(reader, 'outputStyle'));
  if (chosen === undefined) return [];
  function stylesIn(folder: string, scope: Scope, plugin?: Plugin): MemoryFile[] {
    return memoryAt(reader, scope, ...reader.filesIn(join(folder, 'output-styles'), '.md')).flatMap((file) => {
      const { name = basename(file.path, '.md'), bodyStart } = parseFrontMatter(file.text);
      if ((plugin ? `${plugin.name}:${name}` : name) !== chosen) return [];
      return { ...file, sent: file.text.slice(bodyStart), role: OUTPUT_STYLE, plugin: plugin?.id };
    });
  }
  return [
    ...foldersDown(site, projectRoot(site) ?? site.dir)
      .toReversed()
      .flatMap((folder) => stylesIn(join(folder, '.claude'), 'project')),
    ...stylesIn(userFolder(site), 'user'),
    ...plugins.flatMap((plugin) => stylesIn(plugin.root, 'plugin', plugin)),
  ].slice(0, 1);
}

/** The switches of the measured table that a style's file turns on. */
export function styleSwitches({ memory }: HostSetup): Record<string, boolean> {
  const style = memory.find(({ role }) => role === OUTPUT_STYLE);
  if (!style) return {};
  const keeps = isOn(parseFrontMatter(style.text).fields['keep-coding-instructions']);
  return { 'output style': keeps, 'coding instructions': !keeps };
}

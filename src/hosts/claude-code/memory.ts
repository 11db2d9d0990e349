import { dirname, join } from 'node:path';
import picomatch from 'picomatch';
import { asText, asTexts, type JsonObject } from '../../core/json.ts';
import { strongest, valuesOf } from '../reading/config-file.ts';
import { asRules, memoryAt, withImports, withoutComments } from '../reading/memory.ts';
import { foldersDown, isInside, mainCheckout, projectRoot, resolveFrom, withSlashes } from '../reading/places.ts';
import type { Reader } from '../reading/reader.ts';
import { isOn } from '../reading/values.ts';
import type { MemoryFile, Scope, Site } from '../setup.ts';
import { managedFolder, projectChoice, settingsAmong, userFolder, variableOf, waitsForPaths } from './settings.ts';

const IMPORT_HOPS = 4;
const AUTO_MEMORY = { lines: 200, characters: 25_000 };

/** Above a worktree that lies in its main checkout, the committed files are copies of its own, and are left out. */
function isCopied(site: Site, folder: string): boolean {
  const [root, main] = [projectRoot(site), mainCheckout(site)];
  if (root === undefined || main === undefined) return false;
  return isInside(main, root) && isInside(main, folder) && !isInside(root, folder);
}

/** `mayRead` says whether a project's file may bring in another, by a link or an import. */
function written(reader: Reader, mayRead: (path: string) => boolean): MemoryFile[] {
  const { site } = reader;
  const rules = (scope: Scope, folder: string) =>
    memoryAt(reader, scope, ...reader.filesIn(join(folder, 'rules'), '.md'));
  const projectRules = (folder: string) =>
    isCopied(site, folder)
      ? []
      : rules('project', join(folder, '.claude')).filter(
          ({ path }) => isInside(join(folder, '.claude', 'rules'), path) || mayRead(path),
        );
  const ofProject = (name: string) => (folder: string) =>
    isCopied(site, folder) ? [] : memoryAt(reader, 'project', join(folder, name), join(folder, '.claude', name));
  const local = (folder: string) => memoryAt(reader, 'local', join(folder, 'CLAUDE.local.md'));
  const folders = foldersDown(site);
  const usersOwn = join(userFolder(site), 'CLAUDE.md');
  const hasOwn = folders.some((folder) =>
    [...ofProject('CLAUDE.md')(folder), ...local(folder)].some(({ path }) => path !== usersOwn),
  );
  return [
    ...memoryAt(reader, 'managed', join(managedFolder(site), 'CLAUDE.md')),
    ...rules('managed', join(managedFolder(site), '.claude')),
    ...memoryAt(reader, 'user', usersOwn),
    ...rules('user', userFolder(site)),
    ...folders.flatMap((folder) => [
      ...ofProject(hasOwn ? 'CLAUDE.md' : 'AGENTS.md')(folder),
      ...projectRules(folder),
      ...local(folder),
    ]),
  ];
}

/** The index of the notes that Claude keeps for itself. */
function autoMemory(reader: Reader): MemoryFile[] {
  const { site } = reader;
  const settings = settingsAmong(reader.files);
  const disabled = isOn(variableOf(reader, 'CLAUDE_CODE_DISABLE_AUTO_MEMORY')?.value);
  if (disabled || strongest(settings, 'autoMemoryEnabled')?.value === false) return [];
  const chosen = asText(
    strongest(
      settings.filter(({ scope }) => scope !== 'project'),
      'autoMemoryDirectory',
    )?.value,
  );
  const project = (mainCheckout(site) ?? site.dir).replace(/[^A-Za-z0-9]/g, '-');
  const folder = resolveFrom(site, site.dir, chosen ?? join(userFolder(site), 'projects', project, 'memory'));
  return memoryAt(reader, 'local', join(folder, 'MEMORY.md')).map((file) => {
    const whole = file.text.trim();
    const kept = whole.split('\n', AUTO_MEMORY.lines).join('\n').slice(0, AUTO_MEMORY.characters);
    const note = kept === whole ? undefined : 'only its start is sent';
    return { ...file, sent: kept.replace(/^/gm, '> '), note, role: 'auto memory' };
  });
}

export function findMemory(reader: Reader): MemoryFile[] {
  if (reader.site.settingsOnly || isOn(variableOf(reader, 'CLAUDE_CODE_DISABLE_CLAUDE_MDS')?.value)) return [];
  const patterns = valuesOf(settingsAmong(reader.files), 'claudeMdExcludes').flatMap(({ value }) => asTexts(value));
  const excluded = picomatch(patterns.filter(Boolean), { dot: true });
  const outsideApproved = projectChoice(reader, 'hasClaudeMdExternalIncludesApproved')?.value === true;
  const mayRead = (path: string) => outsideApproved || isInside(reader.site.dir, path);
  const kept = written(reader, mayRead).filter(
    ({ path, scope }) => scope === 'managed' || !excluded(withSlashes(path)),
  );
  const whenLoaded = (fields: JsonObject) =>
    waitsForPaths(fields) ? 'it is loaded once a matching file is read' : undefined;
  const files = withImports(reader, asRules(kept, whenLoaded), {
    hops: IMPORT_HOPS,
    followsLinks: true,
    allows: (path, { scope }) => scope === 'user' || (mayRead(path) && mayRead(dirname(path))),
  });
  return [...files.map((file) => ({ ...file, sent: withoutComments(file.sent ?? file.text) })), ...autoMemory(reader)];
}

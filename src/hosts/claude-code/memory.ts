import { join } from 'node:path';
import picomatch from 'picomatch';
import { strongest, valuesOf } from '../reading/config-file.ts';
import { asRules, memoryAt, withImports, withoutComments } from '../reading/memory.ts';
import { foldersDown, isInside, mainCheckout, resolveFrom, withSlashes } from '../reading/places.ts';
import type { Reader } from '../reading/reader.ts';
import { asText, asTexts, isOn } from '../reading/values.ts';
import type { MemoryFile, Scope } from '../setup.ts';
import { managedFolder, projectChoice, settingsAmong, userFolder, variableOf } from './settings.ts';

const IMPORT_HOPS = 4;
const AUTO_MEMORY = { lines: 200, characters: 25_000 };

function written(reader: Reader): MemoryFile[] {
  const { site } = reader;
  const rules = (scope: Scope, folder: string) =>
    memoryAt(reader, scope, ...reader.filesIn(join(folder, 'rules'), '.md'));
  const ofProject = (name: string) => (folder: string) =>
    memoryAt(reader, 'project', join(folder, name), join(folder, '.claude', name));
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
      ...rules('project', join(folder, '.claude')),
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
  if (isOn(variableOf(reader, 'CLAUDE_CODE_DISABLE_CLAUDE_MDS')?.value)) return [];
  const patterns = valuesOf(settingsAmong(reader.files), 'claudeMdExcludes').flatMap(({ value }) => asTexts(value));
  const excluded = picomatch(patterns.filter(Boolean), { dot: true });
  const kept = written(reader).filter(({ path, scope }) => scope === 'managed' || !excluded(withSlashes(path)));
  const outsideApproved = projectChoice(reader, 'hasClaudeMdExternalIncludesApproved')?.value === true;
  const files = withImports(
    reader,
    asRules(kept, ({ paths }) => (asTexts(paths).length > 0 ? 'it is loaded once a matching file is read' : undefined)),
    {
      hops: IMPORT_HOPS,
      allows: (path, { scope }) => scope === 'user' || outsideApproved || isInside(reader.site.dir, path),
    },
  );
  return [...files.map((file) => ({ ...file, sent: withoutComments(file.sent ?? file.text) })), ...autoMemory(reader)];
}

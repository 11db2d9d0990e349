import { dirname, join } from 'node:path';
import { asNumber, asObject, asText, asTexts, isObject, type JsonObject } from '../../core/json.ts';
import { valuesOf } from '../reading/config-file.ts';
import {
  below,
  distinctFiles,
  distinctNames,
  filesAs,
  hiding,
  inProjectAndHome,
  type ScopedFolder,
  skillsIn,
  typedByUser,
  withoutDescription,
} from '../reading/listed.ts';
import { memoryAt } from '../reading/memory.ts';
import { pathIdentity, projectFolders, resolveFrom } from '../reading/places.ts';
import type { Reader } from '../reading/reader.ts';
import { firstOfEach } from '../reading/values.ts';
import type { HostSetup, ListedFile, MemoryFile, Scope } from '../setup.ts';
import type { Plugin } from './plugins.ts';
import { activeFiles, codexHome, isTrusted, managedFolder, setting, trustLevel } from './settings.ts';

const SKILL_DEPTH = 6;
const PROJECT_DOC_BYTES = 32 * 1024;

function foldersOf(reader: Reader): string[] {
  const markers = setting(reader, 'project_root_markers');
  return projectFolders(reader.site, markers && asTexts(markers.value));
}

/** The entries of `skills.config` that switch a skill off, by its name or its path. */
export const disabledSkills = (settings: Pick<HostSetup, 'site' | 'files'>): JsonObject[] =>
  valuesOf(activeFiles(settings), 'skills', 'config')
    .flatMap(({ value }) => value)
    .filter(isObject)
    .filter(({ enabled }) => enabled === false);

function whySkillIsHidden(reader: Reader): (skill: ListedFile) => string | false {
  const { site } = reader;
  const disabled = disabledSkills(reader);
  const paths = disabled
    .flatMap(({ path }) => asTexts(path))
    .map((path) => pathIdentity(resolveFrom(site, codexHome(site), path)));
  const unlisted = setting(reader, 'skills', 'include_instructions')?.value === false;
  return (skill) => {
    if (unlisted) return 'skills.include_instructions is false';
    if (paths.includes(pathIdentity(skill.path)) || disabled.some(({ name }) => name === skill.name)) {
      return 'skills.config disables it';
    }
    const policy = reader.text(join(dirname(skill.path), 'agents', 'openai.yaml')) ?? '';
    return /^\s*allow_implicit_invocation:\s*false\b/m.test(policy)
      ? 'its policy has it invoked by name only'
      : withoutDescription(skill);
  };
}

function roleIn(reader: Reader, path: string, scope: Scope): ListedFile | undefined {
  const file = reader.config({ path, scope, format: 'toml' });
  const name = asText(file?.value.name) ?? '';
  const description = asText(file?.value.description) ?? '';
  return file && { kind: 'agent', name, description, path, scope, text: file.text, frontMatter: file.value };
}

/** The roles of one `.codex`: the tables in its settings, whose files have the last word, then its other files. */
function rolesIn(reader: Reader, { path: folder, scope }: ScopedFolder): ListedFile[] {
  const settings = reader.files.find(({ path }) => path === join(folder, 'config.toml'));
  const declared = Object.entries(asObject(settings?.value.agents)).flatMap(([name, table]): ListedFile | [] => {
    if (!settings || !isObject(table)) return [];
    const named = asText(table.config_file);
    const own = named === undefined ? undefined : roleIn(reader, resolveFrom(reader.site, folder, named), scope);
    const description = own?.description || (asText(table.description) ?? '');
    const inTable = { kind: 'agent', path: settings.path, scope, text: description, frontMatter: table } as const;
    return { ...inTable, ...own, name: own?.name || name, description };
  });
  const others = reader
    .filesIn(join(folder, 'agents'), '.toml')
    .filter((path) => !declared.some((role) => role.path === path))
    .flatMap((path) => roleIn(reader, path, scope) ?? []);
  return [...declared, ...others.filter(({ name }) => name !== '')];
}

export function findListed(reader: Reader, plugins: readonly Plugin[]): ListedFile[] {
  const { site } = reader;
  const user: ScopedFolder = { path: codexHome(site), scope: 'user' };
  const own = [...inProjectAndHome(reader, foldersOf(reader), ['.codex']).slice(0, -1), user];
  const roots = [
    ...own,
    ...inProjectAndHome(reader, foldersOf(reader), ['.agents']),
    { path: managedFolder(site), scope: 'managed' as const },
  ];
  // Its own skills, under .system, are part of its own prompt. Two skills of one name are both listed.
  const skills = skillsIn(reader, below(roots, 'skills'), SKILL_DEPTH).filter(
    ({ path }) => !/[\\/]skills[\\/]\.system[\\/]/.test(path),
  );
  const ofPlugins = plugins.flatMap(({ id, name, skills: path }) =>
    skillsIn(reader, [{ path, scope: 'plugin' }], SKILL_DEPTH).map((skill) => ({
      ...skill,
      name: `${name}:${skill.name}`,
      plugin: id,
    })),
  );
  const roles = own
    .filter(({ path, scope }) => scope === 'user' || isTrusted(reader, dirname(path)))
    .flatMap((folder) => rolesIn(reader, folder));
  const prompts = filesAs(reader, 'command', below([user], 'prompts'));
  return [
    ...hiding(distinctFiles([...skills, ...ofPlugins]), whySkillIsHidden(reader)),
    ...hiding(
      firstOfEach(roles, ({ name }) => name),
      withoutDescription,
    ),
    ...hiding(distinctNames(prompts), typedByUser),
  ];
}

/** The text of `developer_instructions`, and the file that takes the place of its own prompt. */
function instructions(reader: Reader): MemoryFile[] {
  const [extra, base] = [setting(reader, 'developer_instructions'), setting(reader, 'model_instructions_file')];
  const scopeOf = (path: string) => reader.files.find((file) => file.path === path)?.scope ?? 'user';
  const found: MemoryFile[] = [];
  if (extra?.at.path && typeof extra.value === 'string') {
    const { path } = extra.at;
    found.push({ path, scope: scopeOf(path), text: extra.value, role: 'developer instructions' });
  }
  if (base?.at.path && typeof base.value === 'string') {
    const path = resolveFrom(reader.site, dirname(base.at.path), base.value);
    found.push(
      ...memoryAt(reader, scopeOf(base.at.path), path).map((file) => ({ ...file, role: 'base instructions' })),
    );
  }
  return found;
}

/** One file from each folder, until the project's files together reach the limit. */
export function findMemory(reader: Reader): MemoryFile[] {
  const names = ['AGENTS.override.md', 'AGENTS.md'];
  const fallbacks = asTexts(setting(reader, 'project_doc_fallback_filenames')?.value);
  const user = memoryAt(reader, 'user', ...names.map((name) => join(codexHome(reader.site), name))).slice(0, 1);
  let left = asNumber(setting(reader, 'project_doc_max_bytes')?.value) ?? PROJECT_DOC_BYTES;
  const project = (trustLevel(reader)?.value === 'untrusted' ? [] : foldersOf(reader))
    .flatMap((folder) =>
      memoryAt(reader, 'project', ...[...names, ...fallbacks].map((name) => join(folder, name))).slice(0, 1),
    )
    .map((file) => {
      const bytes = Buffer.from(file.text);
      const kept = bytes.subarray(0, Math.max(left, 0));
      left -= kept.length;
      return kept.length === bytes.length
        ? file
        : { ...file, sent: kept.toString(), note: 'it is cut at project_doc_max_bytes' };
    });
  return [...user, ...project, ...instructions(reader)];
}

import { isAbsolute, join } from 'node:path';
import picomatch from 'picomatch';
import { asObject, asText, asTexts, type JsonObject, stringifyJson } from '../../core/json.ts';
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
import { inHome, projectFolders, resolveFrom, withSlashes } from '../reading/places.ts';
import type { Reader } from '../reading/reader.ts';
import { firstOfEach, isOn } from '../reading/values.ts';
import type { ListedFile, MemoryFile, Site } from '../setup.ts';
import {
  isDenied,
  isVersion2,
  memoryFolders,
  ownFolders,
  permissions,
  searchedFolders,
  userFolder,
} from './settings.ts';

const readsClaudes = ({ env }: Site, what: 'SKILLS' | 'PROMPT') =>
  !isOn(env.OPENCODE_DISABLE_CLAUDE_CODE) && !isOn(env[`OPENCODE_DISABLE_CLAUDE_CODE_${what}`]);

const BUILT_IN_AGENTS = ['build', 'plan', 'general', 'explore', 'title', 'summary', 'compaction'];

/** Subagents that are defined in a settings file, strongest first. */
const configuredAgents = ({ files }: Reader): ListedFile[] =>
  files.toReversed().flatMap(({ value, path, scope }) =>
    Object.entries({ ...asObject(value.agent), ...asObject(value.agents) })
      .filter(([name]) => !BUILT_IN_AGENTS.includes(name))
      .map(([name, fields]): ListedFile => {
        const frontMatter = asObject(fields);
        const description = asText(frontMatter.description) ?? '';
        return { kind: 'agent', name, description, path, scope, text: stringifyJson(frontMatter), frontMatter };
      }),
  );

export function findListed(reader: Reader): ListedFile[] {
  const { site } = reader;
  const isSecond = isVersion2(site);
  const own: ScopedFolder[] = [...ownFolders(site).toReversed(), { path: userFolder(site), scope: 'user' }];
  const either = (name: string) => [...below(own, `${name}s`), ...below(own, name)];
  const foreign =
    !isSecond && isOn(site.env.OPENCODE_DISABLE_EXTERNAL_SKILLS)
      ? []
      : ['.agents', ...(readsClaudes(site, 'SKILLS') ? ['.claude'] : [])];
  const named = [...valuesOf(reader.files, 'skills', 'paths'), ...valuesOf(reader.files, 'skills')]
    .flatMap(({ value }) => asTexts(value))
    .map((path): ScopedFolder => ({ path: resolveFrom(site, site.dir, path), scope: 'project' }));
  const skillFolders = [
    ...named,
    ...either('skill'),
    ...below(inProjectAndHome(reader, searchedFolders(site), foreign), 'skills'),
  ];
  const [agentFiles, configured] = [filesAs(reader, 'agent', either('agent')), configuredAgents(reader)];
  // An agent takes each field that it lacks from a weaker one of its name.
  const fieldsOf = new Map<string, JsonObject>();
  for (const { name, frontMatter } of [...agentFiles, ...configured])
    fieldsOf.set(name, { ...frontMatter, ...fieldsOf.get(name) });
  const files = distinctNames([
    ...skillsIn(reader, skillFolders).filter(({ frontMatter }) => isSecond || frontMatter.name),
    ...agentFiles,
    ...filesAs(reader, 'command', either('command')),
  ]);
  const taken = new Set(files.filter(({ kind }) => kind === 'agent').map(({ name }) => name));
  const rules = permissions(reader.files);
  return hiding([...files, ...configured.filter(({ name }) => !taken.has(name) && taken.add(name))], (file) => {
    const { kind, name } = file;
    if (isDenied(rules, kind === 'agent' ? 'task' : 'skill', name)) return 'a permission denies it';
    if (kind !== 'agent') return typedByUser(file) || withoutDescription(file);
    const { mode = isSecond ? 'primary' : 'all', disable, disabled } = fieldsOf.get(name) ?? {};
    return (mode === 'primary' || disable === true || disabled === true) && 'it is no subagent, or is disabled';
  });
}

/** The files that a path or glob under `instructions` means. A relative one is tried in each folder up to the repository's root. */
function instructionFiles(reader: Reader, pattern: string): string[] {
  const { site } = reader;
  const { base, glob, isGlob } = picomatch.scan(withSlashes(pattern));
  // Outside a repository version 1 goes up to the root, where such a glob would walk the whole disk.
  const staysInProject = isVersion2(site) || (base === '' && glob.includes('**'));
  const folders = staysInProject ? projectFolders(site) : memoryFolders(site);
  const bases = isAbsolute(pattern) || pattern.startsWith('~') ? [site.dir] : folders;
  return bases.flatMap((from) => {
    if (!isGlob) return resolveFrom(site, from, pattern);
    const folder = resolveFrom(site, from, base);
    const depth = glob.includes('**') ? undefined : glob.split('/').length - 1;
    const matches = picomatch(glob, { dot: true });
    return reader
      .filesIn(folder, '', depth)
      .filter((path) => matches(withSlashes(path.slice(folder.length).replace(/^[\\/]/, ''))));
  });
}

export function findMemory(reader: Reader): MemoryFile[] {
  const { site } = reader;
  const isSecond = isVersion2(site);
  const claudes = !isSecond && readsClaudes(site, 'PROMPT');
  const user = [join(userFolder(site), 'AGENTS.md'), ...(claudes ? [inHome(site, '.claude', 'CLAUDE.md')] : [])];
  const project = ['AGENTS.md', ...(claudes ? ['CLAUDE.md'] : []), ...(isSecond ? [] : ['CONTEXT.md'])]
    .map((name) => memoryAt(reader, 'project', ...memoryFolders(site).map((folder) => join(folder, name))))
    .find((files) => files.length > 0);
  const named = reader.files.flatMap(({ value, scope }) =>
    asTexts(value.instructions)
      .filter((pattern) => pattern !== '' && !/^https?:/.test(pattern))
      .flatMap((pattern) => memoryAt(reader, scope, ...instructionFiles(reader, pattern))),
  );
  // Version 1 does not follow links here, so a file with two names is sent twice.
  const all = [...memoryAt(reader, 'user', ...user).slice(0, 1), ...(project ?? []), ...named];
  return isSecond ? distinctFiles(all) : firstOfEach(all, ({ path }) => path);
}

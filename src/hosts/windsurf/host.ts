import { join } from 'node:path';
import { platformConfigFolder } from '../../core/locations.ts';
import type { Host } from '../host.ts';
import { plainWording } from '../plain-wording.ts';
import {
  below,
  distinctFiles,
  distinctNames,
  filesAs,
  hiding,
  type ScopedFolder,
  skillsIn,
  typedByUser,
} from '../reading/listed.ts';
import { asRules, memoryAt } from '../reading/memory.ts';
import { inHome } from '../reading/places.ts';
import type { Reader } from '../reading/reader.ts';
import { listRules, resolveServers, serverSources, standardSpec, switchedOff } from '../reading/servers.ts';
import { editorSyntax } from '../reading/templates.ts';
import type { ConfigLocation, Scope, Site } from '../setup.ts';

const toolName = (_server: string, tool: string) => `mcp0_${tool}`;
const olderFolder = (site: Site) => inHome(site, '.codeium', 'windsurf');
/** Under `~/.config` on macOS too. */
const newerFolder = ({ env, platform }: Site) =>
  join(platformConfigFolder(env, platform === 'win32' ? platform : 'linux'), 'devin');
const inProject = ({ dir }: Site) =>
  ['.devin', '.windsurf'].map((name): ScopedFolder => ({ path: join(dir, name), scope: 'project' }));

const findServers = (reader: Reader) =>
  resolveServers(
    reader,
    reader.files.flatMap((file) => serverSources(reader, file)),
    {
      read: (entry, source) => ({
        spec: standardSpec({ ...entry, url: entry.serverUrl ?? entry.url }, editorSyntax(reader.site)),
        off: switchedOff(entry, source),
        rules: listRules(entry, source, { not: 'disabledTools' }),
      }),
    },
  );

function findListed(reader: Reader) {
  const { site } = reader;
  const user = [newerFolder(site), olderFolder(site)].map((path): ScopedFolder => ({ path, scope: 'user' }));
  const skills = skillsIn(reader, below([...inProject(site), ...user], 'skills'), 1);
  return hiding(
    distinctNames([...skills, ...filesAs(reader, 'command', below(inProject(site), 'workflows'))]),
    typedByUser,
  );
}

function findMemory(reader: Reader) {
  const { site } = reader;
  const rules = below(inProject(site), 'rules').flatMap(({ path }) =>
    memoryAt(reader, 'project', ...reader.filesIn(path, '.md')),
  );
  return distinctFiles([
    ...memoryAt(reader, 'user', join(olderFolder(site), 'memories', 'global_rules.md')),
    ...memoryAt(reader, 'project', join(site.dir, 'AGENTS.md'), join(site.dir, '.windsurfrules')),
    ...asRules(rules, ({ trigger = 'always_on' }) =>
      trigger === 'always_on' ? undefined : 'it is loaded where it applies',
    ),
  ]);
}

const serversIn = (folder: string, scope: Scope): ConfigLocation => ({
  path: join(folder, 'mcp_config.json'),
  scope,
  format: 'json',
  serversAt: ['mcpServers'],
});

/** From its documentation. */
export const windsurf: Host = {
  id: 'windsurf',
  name: 'Windsurf',
  locations: (site) => [
    serversIn(olderFolder(site), 'user'),
    serversIn(newerFolder(site), 'user'),
    serversIn(join(site.dir, '.devin'), 'project'),
  ],
  marks: (site) => [...inProject(site).map(({ path }) => path), join(site.dir, '.windsurfrules')],
  find: (reader) => ({ servers: findServers(reader), listed: findListed(reader), memory: findMemory(reader) }),
  unsetVariable: 'empty',
  passesEnvironment: 'all',
  toolName,
  wording: () => ({ ...plainWording(toolName), toolLimit: 100 }),
  skillRules: { memoryFiles: ['.windsurf/rules/*.md', '.devin/rules/*.md'] },
  loadInstaller: async () => (await import('./installer.ts')).windsurfInstaller,
};

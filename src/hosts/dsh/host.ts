import { join, relative } from 'node:path';
import type { Found, Host, Wording } from '../host.ts';
import { measuredLoad, measuredModel, tableOf } from '../own-load.ts';
import {
  below,
  distinctFiles,
  distinctNames,
  forUserOnly,
  hiding,
  type ScopedFolder,
  skillsIn,
  withoutDescription,
} from '../reading/listed.ts';
import { memoryAt } from '../reading/memory.ts';
import { inHome, projectFolders, projectRoot } from '../reading/places.ts';
import type { Reader } from '../reading/reader.ts';
import type { HostSetup } from '../setup.ts';
import MEASURED from './measured.json' with { type: 'json' };
import MEASURED_MINIMAL from './measured-minimal.json' with { type: 'json' };
import { dshHome, findServers, isMinimal } from './profiles.ts';

const MEMORY_NAMES = ['AGENTS.md', 'CLAUDE.md', 'AGENTS.local.md', 'CLAUDE.local.md'];
const SKILL_DESCRIPTION_LIMIT = 500;

const toolName = (server: string, tool: string) => `mcp__${server}__${tool}`.replace(/[^\w-]/g, '_');

function findSkillsAndMemory(reader: Reader): Found {
  const { site } = reader;
  const root = projectRoot(site) ?? site.dir;
  const folders: ScopedFolder[] = [
    { path: join(root, '.dsh'), scope: 'project' },
    { path: join(root, '.agents'), scope: 'project' },
    { path: dshHome(site), scope: 'user' },
    { path: inHome(site, '.agents'), scope: 'user' },
  ];
  const skills = distinctNames(skillsIn(reader, below(folders, 'skills')));
  return {
    listed: hiding(skills, (file) => withoutDescription(file) || forUserOnly(file)),
    memory: distinctFiles([
      ...memoryAt(reader, 'user', join(dshHome(site), 'AGENTS.md')),
      ...projectFolders(site).flatMap((folder) =>
        memoryAt(reader, 'project', ...MEMORY_NAMES.map((name) => join(folder, name))),
      ),
    ]),
  };
}

function wording(setup: HostSetup): Wording {
  const { site, model } = setup;
  const table = isMinimal(site) ? MEASURED_MINIMAL : tableOf(setup, MEASURED);
  return {
    own: ({ hasServers }) =>
      measuredLoad(table, measuredModel(table, model), (name) => name === 'servers' && hasServers),
    model: model ?? 'deepseek-flash',
    headings: { skill: 140, memory: 52 },
    schemaKey: 'input_schema',
    tool: (server, { name, description, inputSchema }) => ({ name: toolName(server, name), description, inputSchema }),
    server: (server, instructions) => instructions && `### MCP server: ${server}\n\n${instructions}\n\n`,
    listings: (listed) =>
      listed.map(({ name, description }) => ({
        text: `- \`${name}\`: ${description.slice(0, SKILL_DESCRIPTION_LIMIT)}\n`,
        note:
          description.length > SKILL_DESCRIPTION_LIMIT
            ? `its description is cut at ${SKILL_DESCRIPTION_LIMIT} characters`
            : undefined,
      })),
    memory: ({ path }, text) => `Instructions from: ${relative(site.dir, path)}\n\n${text}\n\n`,
  };
}

export const dsh: Host = {
  id: 'dsh',
  name: 'DSH',
  seenOn: MEASURED.version,
  locations: () => [],
  marks: (site) => [dshHome(site), join(site.dir, '.dsh')],
  find: (reader) => ({ servers: findServers(reader), ...(!isMinimal(reader.site) && findSkillsAndMemory(reader)) }),
  unsetVariable: 'literal',
  passesEnvironment: 'all-but-secrets',
  toolName,
  wording,
  skillRules: { ownFolders: ['.dsh'] },
  loadTuning: async () => (await import('./tuning.ts')).dshTuning,
  loadProbing: async () => (await import('./probe.ts')).dshProbing,
  loadConversations: async () => (await import('./transcript-text.ts')).conversations,
};

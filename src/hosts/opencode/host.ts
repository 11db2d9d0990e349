import { join } from 'node:path';
import type { Host } from '../host.ts';
import { strongest } from '../reading/config-file.ts';
import { asText } from '../reading/values.ts';
import { findListed, findMemory } from './files.ts';
import { toolName, wording } from './sends.ts';
import { findServers } from './servers.ts';
import { locations, userFolder } from './settings.ts';

export const opencode: Host = {
  id: 'opencode',
  name: 'OpenCode',
  seenOn: '1.19.5',
  locations,
  marks: (site) => [userFolder(site), join(site.dir, '.opencode')],
  find: (reader) => ({
    servers: findServers(reader),
    listed: findListed(reader),
    memory: findMemory(reader),
    model: reader.model ?? asText(strongest(reader.files, 'model')?.value),
  }),
  unsetVariable: 'empty',
  passesEnvironment: 'all',
  toolName,
  wording,
  skillRules: { memoryFiles: ['AGENTS.md'], ownFolders: ['.opencode', 'opencode'], folder: '.agents/skills' },
  loadInstaller: async () => (await import('./installer.ts')).opencodeInstaller,
  loadProbing: async () => (await import('./probe.ts')).opencodeProbing,
  loadTranscripts: async () => (await import('./transcripts.ts')).openCodeTranscripts,
};

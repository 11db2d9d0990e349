import { join } from 'node:path';
import type { Host } from '../host.ts';
import { findListed, findMemory } from './files.ts';
import { findPlugins } from './plugins.ts';
import { toolName, wording } from './sends.ts';
import { findServers } from './servers.ts';
import { codexHome, findModel, locations } from './settings.ts';

export const codex: Host = {
  id: 'codex',
  name: 'Codex',
  seenOn: '0.177.3',
  locations,
  marks: (site) => [codexHome(site), ...['.codex', 'AGENTS.md', '.agents/skills'].map((name) => join(site.dir, name))],
  find(reader) {
    const plugins = findPlugins(reader);
    return {
      servers: findServers(reader, plugins),
      listed: findListed(reader, plugins),
      memory: findMemory(reader),
      ...findModel(reader),
    };
  },
  unsetVariable: 'empty',
  passesEnvironment: 'none',
  toolName,
  wording,
  skillRules: { memoryFiles: ['AGENTS.md', 'AGENTS.override.md'], ownFolders: ['.codex'] },
  loadInstaller: async () => (await import('./installer.ts')).codexInstaller,
  loadProbing: async () => (await import('./probe.ts')).codexProbing,
  loadTranscripts: async () => (await import('./transcripts.ts')).codexTranscripts,
};

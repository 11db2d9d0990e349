import { join } from 'node:path';
import type { Host } from '../host.ts';
import { strongest } from '../reading/config-file.ts';
import { asText } from '../reading/values.ts';
import { findListed, findMemory } from './files.ts';
import { toolName, wording } from './sends.ts';
import { findServers } from './servers.ts';
import { findExtensions, locations, userFolder } from './settings.ts';

export const geminiCli: Host = {
  id: 'gemini-cli',
  name: 'Gemini CLI',
  seenOn: '0.72.0',
  locations,
  marks: (site) => [userFolder(site), join(site.dir, '.gemini'), join(site.dir, 'GEMINI.md')],
  find(reader) {
    const extensions = findExtensions(reader);
    return {
      servers: findServers(reader, extensions),
      listed: findListed(reader, extensions),
      memory: findMemory(reader, extensions),
      model: reader.model ?? reader.site.env.GEMINI_MODEL ?? asText(strongest(reader.files, 'model', 'name')?.value),
    };
  },
  unsetVariable: 'empty',
  passesEnvironment: 'all-but-secrets',
  toolName,
  wording,
  skillRules: { memoryFiles: ['GEMINI.md'], followsImports: true, ownFolders: ['.gemini'] },
  loadInstaller: async () => (await import('./installer.ts')).geminiCliInstaller,
  loadProbing: async () => (await import('./probe.ts')).geminiCliProbing,
  loadTranscripts: async () => (await import('./transcripts.ts')).geminiTranscripts,
};

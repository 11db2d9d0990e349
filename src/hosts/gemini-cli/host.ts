import { join } from 'node:path';
import type { Host } from '../host.ts';
import { hooksOf, strongest } from '../reading/config-file.ts';
import { asText } from '../reading/values.ts';
import { findListed, findMemory } from './files.ts';
import MEASURED from './measured.json' with { type: 'json' };
import { historyHabits, toolName, wording } from './sends.ts';
import { findServers } from './servers.ts';
import { actsUncalled, extensionName, findExtensions, hooksOff, locations, userFolder } from './settings.ts';

export const geminiCli: Host = {
  id: 'gemini-cli',
  name: 'Gemini CLI',
  seenOn: MEASURED.version,
  locations,
  marks: (site) => [userFolder(site), join(site.dir, '.gemini'), join(site.dir, 'GEMINI.md')],
  find(reader) {
    const extensions = findExtensions(reader);
    return {
      servers: findServers(reader, extensions),
      listed: findListed(reader, extensions),
      memory: findMemory(reader, extensions),
      activePlugins: extensions.filter(actsUncalled).map(extensionName),
      textHooks: hooksOf(reader.files, 'SessionStart', 'BeforeAgent'),
      model: reader.model ?? reader.site.env.GEMINI_MODEL ?? asText(strongest(reader.files, 'model', 'name')?.value),
    };
  },
  hooksOff,
  unsetVariable: 'empty',
  passesEnvironment: 'all-but-secrets',
  toolName,
  wording,
  historyHabits,
  skillRules: { memoryFiles: ['GEMINI.md'], followsImports: true, ownFolders: ['.gemini'] },
  loadInstaller: async () => (await import('./installer.ts')).geminiCliInstaller,
  loadTuning: async () => (await import('./tuning.ts')).geminiCliTuning,
  loadProbing: async () => (await import('./probe.ts')).geminiCliProbing,
  loadHeadless: async () => (await import('./headless.ts')).geminiCliHeadless,
  loadTranscripts: async () => (await import('./transcripts.ts')).geminiTranscripts,
  loadConversations: async () => (await import('./transcript-text.ts')).conversations,
};

import { searchUnlessAllDirect } from '../direct-servers.ts';
import type { Host } from '../host.ts';
import { findListed, findMemory } from './files.ts';
import MEASURED from './measured.json' with { type: 'json' };
import { historyHabits, toolName, wording } from './sends.ts';
import { findServers, isDirect } from './servers.ts';
import { findModel, hooksOff, locations, projectFolder, userFolder } from './settings.ts';

export const pi: Host = {
  id: 'pi',
  name: 'pi',
  seenOn: MEASURED.version,
  locations,
  marks: (site) => [userFolder(site), projectFolder(site)],
  find(reader) {
    const servers = findServers(reader);
    return {
      servers,
      toolSearch: searchUnlessAllDirect(servers, 'exposure', isDirect),
      listed: findListed(reader),
      memory: findMemory(reader),
      ...findModel(reader),
    };
  },
  hooksOff,
  unsetVariable: 'empty',
  passesEnvironment: 'all',
  toolName,
  wording,
  historyHabits,
  skillRules: { ownFolders: ['.pi'], namesByFolder: true },
  loadInstaller: async () => (await import('./installer.ts')).piInstaller,
  loadTuning: async () => (await import('./tuning.ts')).piTuning,
  loadProbing: async () => (await import('./probe.ts')).piProbing,
  loadHeadless: async () => (await import('./headless.ts')).piHeadless,
  loadConversations: async () => (await import('./transcript-text.ts')).conversations,
};

import type { Host } from '../host.ts';
import { hooksOf } from '../reading/config-file.ts';
import { findListed, findMemory, findServers } from './files.ts';
import { toolName } from './folders.ts';
import MEASURED from './measured.json' with { type: 'json' };
import { ASSUMED_MODEL, wording } from './sends.ts';
import { findToolSearch, hooksOff, locations, modelOf, userFolder } from './settings.ts';

export const copilot: Host = {
  id: 'copilot',
  name: 'Copilot CLI',
  seenOn: MEASURED.version,
  locations,
  marks: (site) => [userFolder(site)],
  find(reader) {
    const model = reader.model ?? modelOf(reader);
    return {
      servers: findServers(reader),
      listed: findListed(reader),
      memory: findMemory(reader),
      textHooks: hooksOf(reader.files, 'SessionStart', 'sessionStart', 'UserPromptSubmit', 'userPromptSubmitted'),
      model,
      toolSearch: findToolSearch(reader, model ?? ASSUMED_MODEL),
    };
  },
  hooksOff,
  unsetVariable: 'literal',
  passesEnvironment: 'all',
  toolName,
  wording,
  skillRules: { ownFolders: ['.copilot'] },
  loadInstaller: async () => (await import('./installer.ts')).copilotInstaller,
  loadTuning: async () => (await import('./tuning.ts')).copilotTuning,
  loadProbing: async () => (await import('./probe.ts')).copilotProbing,
  loadHeadless: async () => (await import('./headless.ts')).copilotHeadless,
  loadConversations: async () => (await import('./transcript-text.ts')).conversations,
};

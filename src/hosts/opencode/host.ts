import { join } from 'node:path';
import { asNumber, asText } from '../../core/json.ts';
import type { Host } from '../host.ts';
import { strongest } from '../reading/config-file.ts';
import { findListed, findMemory } from './files.ts';
import MEASURED from './measured.json' with { type: 'json' };
import MEASURED_2 from './measured-2.json' with { type: 'json' };
import { historyHabits, toolName, wording } from './sends.ts';
import { findToolSearch, wordingOfVersion2 } from './sends-2.ts';
import { findServers } from './servers.ts';
import { hooksOff, isVersion2, locations, userFolder } from './settings.ts';

export const opencode: Host = {
  id: 'opencode',
  name: 'OpenCode',
  seenOn: MEASURED.version,
  alsoSeenOn: [MEASURED_2.version],
  storedVersion: async ({ env }) => (await import('./transcripts.ts')).lastWriter(env),
  locations,
  marks: (site) => [userFolder(site), join(site.dir, '.opencode')],
  find(reader) {
    const model = reader.model ?? asText(strongest(reader.files, 'model')?.value);
    const [provider = '', ...name] = model?.split('/') ?? [];
    const window = ['providers', 'provider']
      .map((key) => strongest(reader.files, key, provider, 'models', name.join('/'), 'limit', 'context'))
      .find(Boolean);
    const servers = findServers(reader);
    return {
      servers,
      toolSearch: isVersion2(reader.site) ? findToolSearch(reader.files, servers) : { state: 'absent' },
      listed: findListed(reader),
      memory: findMemory(reader),
      model,
      window: asNumber(window?.value) || undefined,
    };
  },
  hooksOff,
  unsetVariable: 'empty',
  passesEnvironment: 'all',
  toolName,
  wording: (setup) => (isVersion2(setup.site) ? wordingOfVersion2(setup) : wording(setup)),
  historyHabits,
  skillRules: { memoryFiles: ['AGENTS.md'], ownFolders: ['.opencode', 'opencode'], folder: '.agents/skills' },
  loadInstaller: async () => (await import('./installer.ts')).opencodeInstaller,
  loadTuning: async () => (await import('./tuning.ts')).opencodeTuning,
  loadProbing: async () => (await import('./probe.ts')).opencodeProbing,
  loadHeadless: async () => (await import('./headless.ts')).opencodeHeadless,
  loadConversations: async () => (await import('./transcript-text.ts')).conversations,
};

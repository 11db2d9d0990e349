import { dirname, join } from 'node:path';
import { asNumber } from '../../core/json.ts';
import type { Host } from '../host.ts';
import { hooksOf } from '../reading/config-file.ts';
import { findListed, findMemory } from './files.ts';
import MEASURED from './measured.json' with { type: 'json' };
import { historyHabits } from './own-load.ts';
import { findPlugins } from './plugins.ts';
import { toolName, wording } from './sends.ts';
import { findServers } from './servers.ts';
import {
  activeFiles,
  codexHome,
  findModel,
  hooksOff,
  locations,
  reportProfileKey,
  reportUntrusted,
  setting,
} from './settings.ts';

export const codex: Host = {
  id: 'codex',
  name: 'Codex',
  seenOn: MEASURED.version,
  locations,
  marks: (site) => [codexHome(site), ...['.codex', 'AGENTS.md', '.agents/skills'].map((name) => join(site.dir, name))],
  find(reader) {
    const plugins = findPlugins(reader);
    const hookFiles = activeFiles(reader).flatMap(
      ({ path, scope }) => reader.config({ path: join(dirname(path), 'hooks.json'), scope, format: 'json' }) ?? [],
    );
    reportProfileKey(reader);
    reportUntrusted(reader);
    return {
      window: asNumber(setting(reader, 'model_context_window')?.value),
      textHooks: hooksOf([...activeFiles(reader), ...hookFiles], 'SessionStart', 'UserPromptSubmit'),
      activePlugins: plugins.flatMap(({ id, actsUncalled }) => (actsUncalled ? id : [])),
      servers: findServers(reader, plugins),
      listed: findListed(reader, plugins),
      memory: findMemory(reader),
      ...findModel(reader),
    };
  },
  hooksOff,
  unsetVariable: 'empty',
  passesEnvironment: 'none',
  toolName,
  wording,
  historyHabits,
  skillRules: { memoryFiles: ['AGENTS.md', 'AGENTS.override.md'], ownFolders: ['.codex'] },
  loadInstaller: async () => (await import('./installer.ts')).codexInstaller,
  loadTuning: async () => (await import('./tuning.ts')).codexTuning,
  loadProbing: async () => (await import('./probe.ts')).codexProbing,
  loadHeadless: async () => (await import('./headless.ts')).codexHeadless,
  loadConversations: async () => (await import('./transcript-text.ts')).conversations,
};

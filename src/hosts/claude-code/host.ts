import { join } from 'node:path';
import { asText } from '../../core/json.ts';
import type { Host } from '../host.ts';
import { hooksOf, strongest } from '../reading/config-file.ts';
import { findListed } from './listed.ts';
import MEASURED from './measured.json' with { type: 'json' };
import { findMemory } from './memory.ts';
import { findOutputStyle } from './output-style.ts';
import { historyHabits } from './own-load.ts';
import { actsUncalled, findPlugins, pluginFile } from './plugins.ts';
import { toolName, wording } from './sends.ts';
import { findServers } from './servers.ts';
import { findToolSearch, hooksOff, locations, settingsAmong, userFolder, variableOf } from './settings.ts';

export const claudeCode: Host = {
  id: 'claude-code',
  name: 'Claude Code',
  seenOn: MEASURED.version,
  locations,
  marks: (site) => [
    userFolder(site),
    ...['.claude', 'CLAUDE.md', 'CLAUDE.local.md'].map((name) => join(site.dir, name)),
  ],
  find(reader) {
    const plugins = findPlugins(reader);
    const named = variableOf(reader, 'ANTHROPIC_MODEL') ?? strongest(settingsAmong(reader.files), 'model');
    const model = reader.model ?? asText(named?.value);
    const hookFiles = plugins.flatMap(({ root }) => pluginFile(reader, join(root, 'hooks', 'hooks.json')) ?? []);
    return {
      servers: findServers(reader, plugins),
      listed: findListed(reader, plugins),
      memory: [...findMemory(reader), ...findOutputStyle(reader, plugins)],
      model,
      window: Number(variableOf(reader, 'CLAUDE_CODE_MAX_CONTEXT_TOKENS')?.value) || undefined,
      pluginHooks: hookFiles,
      textHooks: hooksOf([...settingsAmong(reader.files), ...hookFiles], 'SessionStart', 'UserPromptSubmit'),
      activePlugins: plugins.filter(actsUncalled).map(({ id }) => id),
      toolSearch: findToolSearch(reader, model),
    };
  },
  hooksOff,
  unsetVariable: 'literal',
  passesEnvironment: 'all',
  toolName,
  wording,
  historyHabits,
  descriptionLimit: 4096,
  skillRules: {
    memoryFiles: ['CLAUDE.md', 'CLAUDE.local.md', 'AGENTS.md', '.claude/rules/*.md'],
    followsImports: true,
    ownFolders: ['.claude'],
    folder: '.claude/skills',
    variablePrefix: 'CLAUDE_',
    namesByFolder: true,
    takesToolLists: true,
    fields: [
      'when_to_use',
      'argument-hint',
      'arguments',
      'disable-model-invocation',
      'user-invocable',
      'disallowed-tools',
      'model',
      'effort',
      'context',
      'agent',
      'background',
      'hooks',
      'paths',
      'shell',
    ],
  },
  loadInstaller: async () => (await import('./installer.ts')).claudeCodeInstaller,
  loadTuning: async () => (await import('./tuning.ts')).claudeCodeTuning,
  loadProbing: async () => (await import('./probe.ts')).claudeCodeProbing,
  loadHeadless: async () => (await import('./headless.ts')).claudeCodeHeadless,
  loadConversations: async () => (await import('./transcript-text.ts')).conversations,
};

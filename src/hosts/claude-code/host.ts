import { join } from 'node:path';
import type { Host } from '../host.ts';
import { strongest } from '../reading/config-file.ts';
import { asText } from '../reading/values.ts';
import { findListed } from './listed.ts';
import { findMemory } from './memory.ts';
import { findPlugins } from './plugins.ts';
import { toolName, wording } from './sends.ts';
import { findServers } from './servers.ts';
import { findToolSearch, locations, settingsAmong, userFolder, variableOf } from './settings.ts';

export const claudeCode: Host = {
  id: 'claude-code',
  name: 'Claude Code',
  seenOn: '2.1.358',
  locations,
  marks: (site) => [
    userFolder(site),
    ...['.claude', 'CLAUDE.md', 'CLAUDE.local.md'].map((name) => join(site.dir, name)),
  ],
  find(reader) {
    const plugins = findPlugins(reader);
    const named = variableOf(reader, 'ANTHROPIC_MODEL') ?? strongest(settingsAmong(reader.files), 'model');
    return {
      servers: findServers(reader, plugins),
      listed: findListed(reader, plugins),
      memory: findMemory(reader),
      model: reader.model ?? asText(named?.value),
      toolSearch: findToolSearch(reader),
    };
  },
  unsetVariable: 'literal',
  passesEnvironment: 'all',
  toolName,
  wording,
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
  loadProbing: async () => (await import('./probe.ts')).claudeCodeProbing,
  loadTranscripts: async () => (await import('./transcripts.ts')).claudeCodeTranscripts,
};

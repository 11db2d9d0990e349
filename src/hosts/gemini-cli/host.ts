import { join } from 'node:path';
import { asText } from '../../core/json.ts';
import type { Host } from '../host.ts';
import { hooksOf, strongest } from '../reading/config-file.ts';
import type { Scope } from '../setup.ts';
import { findListed, findMemory } from './files.ts';
import MEASURED from './measured.json' with { type: 'json' };
import { historyHabits, toolName, wording } from './sends.ts';
import { findServers } from './servers.ts';
import { actsUncalled, distrust, extensionName, findExtensions, hooksOff, locations, userFolder } from './settings.ts';

export const geminiCli: Host = {
  id: 'gemini-cli',
  name: 'Gemini CLI',
  seenOn: MEASURED.version,
  locations,
  marks: (site) => [userFolder(site), join(site.dir, '.gemini'), join(site.dir, 'GEMINI.md')],
  find(given) {
    // In a folder that it does not trust, it reads nothing of the project's, and starts no server at all.
    const untrusted = distrust(given);
    const isRead = ({ scope }: { scope: Scope }) => !untrusted || scope !== 'project';
    const reader = { ...given, files: given.files.filter(isRead) };
    const off = untrusted && { ...untrusted.at, reason: 'this folder is not trusted' };
    if (off)
      given.report('config-ignored', `Gemini CLI loads no server and no file of the project: ${off.reason}`, off);
    const extensions = findExtensions(reader);
    return {
      servers: findServers(reader, extensions).map((server) => ({ ...server, off: off ?? server.off })),
      listed: findListed(reader, extensions).filter(isRead),
      memory: findMemory(reader, extensions).filter(isRead),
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
  loadConversations: async () => (await import('./transcript-text.ts')).conversations,
};

import { join } from 'node:path';
import type { Json } from '../../core/json.ts';
import type { HostServer, HostSetup } from '../setup.ts';
import {
  appendIn,
  CALLING_A_SKILL,
  type HostTuning,
  reachOf,
  type SettingsFile,
  type Switch,
  setIn,
  setWhereItWins,
} from '../tuning.ts';
import { isAtLeast } from '../versions.ts';
import { codexFreshStartSetup } from './fresh-start-setup.ts';
import { activeFiles, codexHome, locations } from './settings.ts';

const userFile = ({ site }: HostSetup): SettingsFile => ({
  path: join(codexHome(site), 'config.toml'),
  format: 'toml',
  reach: 'user',
});

/** A project's file wins over the user's, and Codex has no personal one for a project. */
export const set = (setup: HostSetup, keys: readonly string[], value: Json): Switch | undefined =>
  setWhereItWins(locations(setup.site), activeFiles(setup), userFile(setup), keys, value);

/** The oldest versions on which these settings were seen to work. Before its own, `agents.enabled` stops Codex from starting. */
const SINCE = { agentsEnabled: '0.145.0', bundledSkills: '0.130.0' };

/** Where a server's switches stand. A table for it in another file would be an entry with no command elsewhere. */
function entryOf(setup: HostSetup, server: HostServer): { file: SettingsFile; keys: readonly string[] } {
  const { plugin, name, path, keys } = server;
  if (plugin !== undefined) return { file: userFile(setup), keys: ['plugins', plugin, 'mcp_servers', name] };
  return { file: { path, format: 'toml', reach: reachOf(server) }, keys };
}

export const codexTuning: HostTuning = {
  freshStart: codexFreshStartSetup,
  features: [
    {
      id: 'tools:agents',
      name: 'the subagent tools',
      givesUp: 'subagents',
      tools: [
        'spawn_agent',
        'spawn_agents_on_csv',
        'followup_task',
        'send_message',
        'send_input',
        'wait_agent',
        'list_agents',
        'list_agent_models',
        'interrupt_agent',
        'resume_agent',
        'close_agent',
      ],
      off: (setup) => (isAtLeast(setup, SINCE.agentsEnabled) ? set(setup, ['agents', 'enabled'], false) : undefined),
    },
    {
      id: 'bundled-skills',
      name: 'the bundled skills',
      givesUp: 'the skills that come with Codex, such as skill-creator; your own stay',
      coversBundledSkills: true,
      off: (setup) =>
        isAtLeast(setup, SINCE.bundledSkills) ? set(setup, ['skills', 'bundled', 'enabled'], false) : undefined,
    },
  ],

  serverOff(setup, server) {
    const { file, keys } = entryOf(setup, server);
    return setIn(file, [...keys, 'enabled'], false);
  },

  toolsOff(setup, server, tools) {
    const { file, keys } = entryOf(setup, server);
    return appendIn(file, [...keys, 'disabled_tools'], tools);
  },

  listedOff(setup, { kind, path }) {
    if (kind !== 'skill' || !path) return undefined;
    return { ...appendIn(userFile(setup), ['skills', 'config'], [{ path, enabled: false }]), givesUp: CALLING_A_SKILL };
  },

  pluginOff: (setup, id) => set(setup, ['plugins', id, 'enabled'], false),
  skillsFolder: ({ site }, reach, folder) =>
    join(reach === 'user' ? codexHome(site) : join(folder, '.agents'), 'skills'),

  compactAt: (setup, tokens) => set(setup, ['model_auto_compact_token_limit'], tokens),
  // It reads files through the shell, and keeps nothing of what `tool_output_token_limit` cuts, so it gets no cap.
  history: {},
};

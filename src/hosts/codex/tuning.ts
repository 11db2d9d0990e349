import { join } from 'node:path';
import { type Json, valueAt } from '../../core/json.ts';
import type { HostServer, HostSetup } from '../setup.ts';
import { appendIn, type HostTuning, RESULT_CAP, reachOf, type SettingsFile, type Switch, setIn } from '../tuning.ts';
import { activeFiles, codexHome } from './settings.ts';

const userFile = ({ site }: HostSetup): SettingsFile => ({
  path: join(codexHome(site), 'config.toml'),
  format: 'toml',
  reach: 'user',
});

/** A project's file wins over the user's, and Codex has no personal one for a project. */
function set(setup: HostSetup, keys: readonly string[], value: Json): Switch {
  const file = activeFiles(setup).findLast((each) => valueAt(each.value, keys) !== undefined);
  const inProject = file?.scope === 'project';
  return setIn(inProject ? { path: file.path, format: 'toml', reach: 'project' } : userFile(setup), keys, value);
}

/** Where a server's switches stand. A table for it in another file would be an entry with no command elsewhere. */
function entryOf(setup: HostSetup, server: HostServer): { file: SettingsFile; keys: readonly string[] } {
  const { plugin, name, path, keys } = server;
  if (plugin !== undefined) return { file: userFile(setup), keys: ['plugins', plugin, 'mcp_servers', name] };
  return { file: { path, format: 'toml', reach: reachOf(server) }, keys };
}

export const codexTuning: HostTuning = {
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
      off: (setup) => set(setup, ['agents', 'enabled'], false),
    },
    {
      id: 'bundled-skills',
      name: 'the bundled skills',
      givesUp: 'the skills that come with Codex, such as skill-creator; your own stay',
      coversBundledSkills: true,
      off: (setup) => set(setup, ['skills', 'bundled', 'enabled'], false),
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

  listedOff: (setup, { kind, path }) =>
    kind === 'skill' && path ? appendIn(userFile(setup), ['skills', 'config'], [{ path, enabled: false }]) : undefined,

  pluginOff: (setup, id) => set(setup, ['plugins', id, 'enabled'], false),
  skillsFolder: ({ site }, reach, folder) =>
    join(reach === 'user' ? codexHome(site) : join(folder, '.agents'), 'skills'),

  compactAt: (setup, tokens) => set(setup, ['model_auto_compact_token_limit'], tokens),
  history: {
    'cap-2k': {
      givesUp: 'any way to read the rest but a narrower command',
      set: (setup) => set(setup, ['tool_output_token_limit'], RESULT_CAP.tokens),
    },
  },
};

import { join } from 'node:path';
import type { Json } from '../../core/json.ts';
import type { HostSetup } from '../setup.ts';
import {
  appendIn,
  CALLING_A_SKILL,
  type HostTuning,
  RESULT_CAP,
  reachOf,
  type SettingsFile,
  setWhereItWins,
} from '../tuning.ts';
import { geminiCliFreshStartSetup } from './fresh-start-setup.ts';
import { WINDOW } from './sends.ts';
import { locations, userFolder } from './settings.ts';

/** It has no personal file for a project, and the lists of this one hold in every project. */
const userFile = ({ site }: HostSetup, name = 'settings.json'): SettingsFile => ({
  path: join(userFolder(site), name),
  format: 'json',
  reach: 'user',
});

const set = (keys: readonly string[], value: Json) => (setup: HostSetup) =>
  setWhereItWins(locations(setup.site), setup.files, userFile(setup), keys, value);

export const geminiCliTuning: HostTuning = {
  freshStart: geminiCliFreshStartSetup,
  features: [
    {
      id: 'tool:write_todos',
      name: 'the tool write_todos',
      givesUp: "the agent's to-do list",
      tools: ['write_todos'],
      off: set(['useWriteTodos'], false),
    },

    {
      id: 'topic-updates',
      name: 'topic updates',
      givesUp: 'the headings by which the agent says what it is working on',

      off: set(['general', 'topicUpdateNarration'], false),
    },
  ],

  serverOff: (setup, { name }) => appendIn(userFile(setup), ['mcp', 'excluded'], [name]),

  // `tools.exclude` would print a warning at each start. The user's settings can narrow an extension's server.
  toolsOff(setup, server, tools) {
    const file: SettingsFile = server.plugin
      ? userFile(setup)
      : { path: server.path, format: 'json', reach: reachOf(server) };
    return appendIn(file, ['mcpServers', server.name, 'excludeTools'], tools);
  },

  listedOff: (setup, { kind, name }) =>
    kind === 'agent'
      ? set(['agents', 'overrides', name, 'enabled'], false)(setup)
      : { ...appendIn(userFile(setup), ['skills', 'disabled'], [name]), givesUp: CALLING_A_SKILL },

  pluginOff: (setup, id) =>
    appendIn(userFile(setup, join('extensions', 'extension-enablement.json')), [id, 'overrides'], ['!/*']),

  skillsFolder: ({ site }, reach) => join(reach === 'user' ? userFolder(site) : join(site.dir, '.agents'), 'skills'),

  compactAt: (setup, tokens) => set(['model', 'compressionThreshold'], Number((tokens / WINDOW).toFixed(3)))(setup),
  history: {
    'cap-2k': {
      cuts: { only: ['run_shell_command'], keeps: RESULT_CAP.tokens },
      set: set(['tools', 'truncateToolOutputThreshold'], RESULT_CAP.characters),
    },
  },
};

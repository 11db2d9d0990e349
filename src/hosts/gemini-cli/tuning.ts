import { join } from 'node:path';
import type { Json } from '../../core/json.ts';
import type { HostSetup } from '../setup.ts';
import { appendIn, type HostTuning, RESULT_CAP, type SettingsFile, setIn } from '../tuning.ts';
import { toolName, WINDOW } from './sends.ts';
import { userFolder } from './settings.ts';

/** It has no personal file for a project, and the lists of this one hold in every project. */
const userFile = ({ site }: HostSetup, name = 'settings.json'): SettingsFile => ({
  path: join(userFolder(site), name),
  format: 'json',
  reach: 'user',
});

const set = (keys: readonly string[], value: Json) => (setup: HostSetup) => setIn(userFile(setup), keys, value);
const exclude = (setup: HostSetup, tools: readonly string[]) => appendIn(userFile(setup), ['tools', 'exclude'], tools);

export const geminiCliTuning: HostTuning = {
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

  toolsOff(setup, server, tools) {
    const names = tools.map((tool) => toolName(server.name, tool));
    return exclude(setup, names);
  },

  listedOff: (setup, { kind, name }) =>
    kind === 'agent'
      ? setIn(userFile(setup), ['agents', 'overrides', name, 'enabled'], false)
      : appendIn(userFile(setup), ['skills', 'disabled'], [name]),

  pluginOff: (setup, id) =>
    appendIn(userFile(setup, join('extensions', 'extension-enablement.json')), [id, 'overrides'], ['!/*']),

  skillsFolder: ({ site }, reach) => join(reach === 'user' ? userFolder(site) : join(site.dir, '.agents'), 'skills'),

  compactAt: (setup, tokens) => set(['model', 'compressionThreshold'], Number((tokens / WINDOW).toFixed(3)))(setup),
  history: {
    'cap-2k': { set: set(['tools', 'truncateToolOutputThreshold'], RESULT_CAP.characters) },
  },
};

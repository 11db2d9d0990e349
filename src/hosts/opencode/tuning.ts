import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { type Json, valueAt } from '../../core/json.ts';
import { projectRoot } from '../reading/places.ts';
import type { HostSetup } from '../setup.ts';
import {
  type HostTuning,
  type OwnFeature,
  RESULT_CAP,
  type Reach,
  reachOf,
  type SettingsFile,
  type Switch,
  setIn,
} from '../tuning.ts';
import { pluginText } from './plugin.ts';
import { toolName } from './sends.ts';
import { userFolder } from './settings.ts';

/** A project's `.opencode/opencode.json` wins over the `opencode.json` that its team commits. */
function ownFile({ site, files }: HostSetup, reach: Reach): SettingsFile {
  const folder = reach === 'user' ? userFolder(site) : join(projectRoot(site) ?? site.dir, '.opencode');
  const withComments = join(folder, 'opencode.jsonc');
  const path = files.some((file) => file.path === withComments) ? withComments : join(folder, 'opencode.json');
  return { path, format: 'json', reach };
}

/** `permission`, and each tool under it, may be one word for all. That word stays, as the rule `*`. */
function deny(setup: HostSetup, reach: Reach, keys: readonly string[], names: readonly string[]): Switch {
  const file = ownFile(setup, reach);
  const covered = setup.files.filter((each) => reach === 'project' || each.scope === 'user');
  const words = keys.flatMap((_, i) => {
    const above = keys.slice(0, i + 1);
    const word = covered.map(({ value }) => valueAt(value, above)).findLast((value) => value !== undefined);
    return typeof word === 'string' ? setIn(file, above, { '*': word }).edits : [];
  });
  return { ...file, edits: [...words, ...names.flatMap((name) => setIn(file, [...keys, name], 'deny').edits)] };
}

const ownTool = (name: string, givesUp: string): OwnFeature => ({
  id: `tool:${name}`,
  name: `the tool ${name}`,
  givesUp,
  tools: [name],
  off: (setup) => deny(setup, 'user', ['permission'], [name]),
});

const set = (keys: readonly string[], value: Json) => (setup: HostSetup) => setIn(ownFile(setup, 'user'), keys, value);

export const opencodeTuning: HostTuning = {
  features: [ownTool('task', 'subagents'), ownTool('todowrite', "the agent's to-do list")],

  serverOff(setup, server) {
    const reach = reachOf(server);
    const file: SettingsFile = reach === 'user' ? { path: server.path, format: 'json', reach } : ownFile(setup, reach);
    return setIn(file, [...server.keys, 'enabled'], false);
  },

  toolsOff(setup, server, tools) {
    const names = tools.map((tool) => toolName(server.name, tool));
    return deny(setup, reachOf(server), ['permission'], names);
  },

  listedOff: (setup, file) =>
    deny(setup, reachOf(file), ['permission', file.kind === 'agent' ? 'task' : 'skill'], [file.name]),

  skillsFolder: ({ site }, reach, folder) =>
    join(reach === 'user' ? userFolder(site) : join(folder, '.agents'), 'skills'),
  readBudget({ site }, tare, tokens) {
    const [config, path] = [
      join(userFolder(site), 'tare-read-budget.yaml'),
      join(userFolder(site), 'plugins', 'tare-read-budget.js'),
    ];
    if (existsSync(path)) return [];
    const to = pluginText([...tare, 'hook', '--host', 'opencode', '--config', config], true);
    return [
      {
        path: config,
        format: 'yaml',
        edits: [{ op: 'set', keys: ['tools', 'host.read', 'resultBudget'], value: tokens }],
      },
      { path, format: 'text', edits: [], replacements: [{ from: '', to }] },
    ];
  },
  history: { 'cap-2k': { set: set(['tool_output', 'max_bytes'], RESULT_CAP.characters) } },
};

import { existsSync } from 'node:fs';
import { basename, join } from 'node:path';
import { freshStartEntries, wholeFile } from '../hooks/fresh-start-setup.ts';
import { strongest } from '../reading/config-file.ts';
import type { HostSetup } from '../setup.ts';
import {
  appendIn,
  CALLING_A_SKILL,
  fileOf,
  type HostTuning,
  hasMinimalAgent,
  type Levers,
  MINIMAL,
  MINIMAL_DESCRIPTION,
  type Reach,
  reachOf,
  type SettingsFile,
  setIn,
  settingWriter,
} from '../tuning.ts';
import { freshStartFile, locations, rootOf, userFolder } from './settings.ts';

const ownFile = ({ site }: HostSetup, reach: Reach): SettingsFile => ({
  path:
    reach === 'user'
      ? join(userFolder(site), 'settings.json')
      : join(rootOf(site), '.github', 'copilot', 'settings.local.json'),
  format: 'json',
  reach,
});

const set = settingWriter(locations, ownFile);

const KEPT_TOOLS = /^(?:(?:read_|stop_|list_)?(?:bash|powershell)|view|create|edit|apply_patch|skill|sql)$/;

const nameOf = (model: string) => model.replace(/(?<=\d)-(?=\d)/, '.');

/** It has no `effort`: its setting `effortLevel` reaches no request that tare can see. */
const levers: Levers = {
  nameOf,
  minimal(setup, ownTools) {
    const path = join(userFolder(setup.site), 'agents', `${MINIMAL}.agent.md`);
    if (hasMinimalAgent(setup) || existsSync(path)) return undefined;
    const fields = [
      `name: ${MINIMAL}`,
      `description: ${MINIMAL_DESCRIPTION}`,
      'tools: [execute, read, edit, skill]',
      'disable-model-invocation: true',
    ];
    return {
      command: `copilot --agent ${MINIMAL}`,
      givesUp: 'subagents, MCP servers, the web and its search tools',
      files: wholeFile(setup, path, `---\n${fields.join('\n')}\n---\n`),
      drops: ownTools.filter((tool) => !KEPT_TOOLS.test(tool)),
      args: [`--available-tools=${ownTools.filter((tool) => KEPT_TOOLS.test(tool))}`],
    };
  },

  // The other subagents have models of their own. A provider of the user's has other names for its models.
  subagentModel(setup, model) {
    const keys = ['subagents', 'agents', 'general-purpose', 'model'];
    const isKnown = /^(?:claude|gpt)-/.test(model) && !setup.site.env.COPILOT_PROVIDER_BASE_URL;
    if (!isKnown || strongest(setup.files, ...keys)) return undefined;
    return setIn(ownFile(setup, 'user'), keys, nameOf(model));
  },
};

/** Its own tools can be left out only by a flag, `--excluded-tools`, so none is among the features. */
export const copilotTuning: HostTuning = {
  features: [
    {
      id: 'co-author',
      name: 'the co-author line',
      givesUp: 'the Co-authored-by line in its commits',
      off: (setup) => set(setup, ['includeCoAuthoredBy'], false),
    },
  ],
  toolSearchOn: (setup) => setIn(ownFile(setup, 'user'), ['toolSearch'], true),
  serverOff: (setup, server) => appendIn(ownFile(setup, reachOf(server)), ['disabledMcpServers'], [server.name]),
  // Other hosts read `.mcp.json` too.
  toolsOff: (_setup, server, tools) =>
    basename(server.path) === '.mcp.json'
      ? undefined
      : appendIn(fileOf(server), [...server.keys, 'excludeTools'], tools),
  listedOff: (setup, file) =>
    file.kind === 'agent'
      ? undefined
      : { ...appendIn(ownFile(setup, reachOf(file)), ['disabledSkills'], [file.name]), givesUp: CALLING_A_SKILL },
  skillsFolder: ({ site }, reach, folder) =>
    join(reach === 'user' ? userFolder(site) : join(folder, '.agents'), 'skills'),
  levers,
  history: {},
  freshStart: {
    file: freshStartFile,
    edits(setup, { hook }) {
      const events = ['SessionStart', 'SessionEnd', 'UserPromptSubmit', 'PostToolUse', 'PermissionRequest'];
      return [freshStartEntries(setup, { host: 'copilot', path: freshStartFile(setup), events }, hook)];
    },
  },
};

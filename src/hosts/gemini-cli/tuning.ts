import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { stringify as toToml } from 'smol-toml';
import { asTexts } from '../../core/json.ts';
import { shellWord } from '../../core/text.ts';
import { wholeFile } from '../hooks/fresh-start-setup.ts';
import { strongest, valuesOf } from '../reading/config-file.ts';
import type { HostSetup } from '../setup.ts';
import {
  appendIn,
  CALLING_A_SKILL,
  fileOf,
  type HostTuning,
  type Levers,
  MINIMAL,
  RESULT_CAP,
  type SettingsFile,
  setAllIn,
  settingWriter,
  together,
} from '../tuning.ts';
import { isAtLeast } from '../versions.ts';
import { geminiCliFreshStartSetup } from './fresh-start-setup.ts';
import { WINDOW } from './sends.ts';
import { locations, userFolder } from './settings.ts';

/** It has no personal file for a project, and the lists of this one hold in every project. */
const userFile = ({ site }: HostSetup, name = 'settings.json'): SettingsFile => ({
  path: join(userFolder(site), name),
  format: 'json',
  reach: 'user',
});

const set = settingWriter(locations, (setup) => userFile(setup));

const KEPT_TOOLS = [
  'run_shell_command',
  'list_background_processes',
  'read_background_output',
  'read_file',
  'replace',
  'write_file',
  'activate_skill',
];
/** Its subagents that follow the main model. */
const SUBAGENTS = ['generalist', 'codebase_investigator'];
/** The only version on which the levers were seen to work. */
const LEVERS_SINCE = '0.72.0';

const levers: Levers = {
  // It has no profiles, but takes further policies for one run, and sends no tool that a policy denies.
  minimal(setup, ownTools) {
    const path = join(userFolder(setup.site), `${MINIMAL}.toml`);
    if (existsSync(path) || !isAtLeast(setup, LEVERS_SINCE)) return undefined;
    const others = ownTools.filter((tool) => !KEPT_TOOLS.includes(tool));
    const rule = [{ toolName: others }, { mcpName: '*', toolName: '*' }].map((match) => ({
      ...match,
      decision: 'deny',
      priority: 999,
    }));
    // The flag takes the place of the user's own policies, so they are named too.
    const named = valuesOf(setup.files, 'policyPaths').flatMap(({ value }) => asTexts(value));
    const flags = [...(named.length > 0 ? named : [join(userFolder(setup.site), 'policies')]), path].map(
      (each) => `--policy ${shellWord(each, setup.site.platform)}`,
    );
    const file = userFile(setup);
    const servers = setup.servers.map(({ name }) => name);
    return {
      command: `gemini ${flags.join(' ')}`,
      givesUp: 'subagents, MCP servers, the web, plan mode and its search tools',
      files: wholeFile(setup, path, toToml({ rule })),
      asSettings: together(appendIn(file, ['tools', 'exclude'], others), appendIn(file, ['mcp', 'excluded'], servers)),
    };
  },

  subagentModel(setup, model) {
    const keys = SUBAGENTS.map((name) => ['agents', 'overrides', name, 'modelConfig', 'model']);
    if (keys.some((each) => strongest(setup.files, ...each)) || !isAtLeast(setup, LEVERS_SINCE)) return undefined;
    return setAllIn(
      userFile(setup),
      keys.map((each) => [each, model]),
    );
  },

  // Gemini 2 has a budget of tokens in place of levels. The user's own configs of models may say anything.
  effortOf: (setup) =>
    /gemini-2/.test(setup.model ?? '') || strongest(setup.files, 'modelConfigs') || !isAtLeast(setup, LEVERS_SINCE)
      ? undefined
      : 'high',
  // Not every model has a level between.
  effort(setup, level) {
    const modelConfig = { generateContentConfig: { thinkingConfig: { thinkingLevel: 'LOW' } } };
    const override = { match: { model: 'chat-base-3' }, modelConfig };
    return level === 'low' ? appendIn(userFile(setup), ['modelConfigs', 'customOverrides'], [override]) : undefined;
  },
};

export const geminiCliTuning: HostTuning = {
  freshStart: geminiCliFreshStartSetup,
  features: [
    {
      id: 'tool:write_todos',
      name: 'the tool write_todos',
      givesUp: "the agent's to-do list",
      tools: ['write_todos'],
      off: (setup) => set(setup, ['useWriteTodos'], false),
    },
    {
      id: 'topic-updates',
      name: 'topic updates',
      givesUp: 'the headings by which the agent says what it is working on',
      off: (setup) => set(setup, ['general', 'topicUpdateNarration'], false),
    },
  ],

  serverOff: (setup, { name }) => appendIn(userFile(setup), ['mcp', 'excluded'], [name]),

  // `tools.exclude` would print a warning at each start. The user's settings can narrow an extension's server.
  toolsOff: (setup, server, tools) =>
    appendIn(server.plugin ? userFile(setup) : fileOf(server), ['mcpServers', server.name, 'excludeTools'], tools),

  listedOff: (setup, { kind, name }) =>
    kind === 'agent'
      ? set(setup, ['agents', 'overrides', name, 'enabled'], false)
      : { ...appendIn(userFile(setup), ['skills', 'disabled'], [name]), givesUp: CALLING_A_SKILL },

  pluginOff: (setup, id) =>
    appendIn(userFile(setup, join('extensions', 'extension-enablement.json')), [id, 'overrides'], ['!/*']),

  skillsFolder: ({ site }, reach) => join(reach === 'user' ? userFolder(site) : join(site.dir, '.agents'), 'skills'),

  levers,
  compactAt: (setup, tokens) => set(setup, ['model', 'compressionThreshold'], Number((tokens / WINDOW).toFixed(3))),
  history: {
    'cap-2k': {
      cuts: { only: ['run_shell_command'], keeps: RESULT_CAP.tokens },
      set: (setup) => set(setup, ['tools', 'truncateToolOutputThreshold'], RESULT_CAP.characters),
    },
  },
};

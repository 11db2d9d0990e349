import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { asText } from '../../core/json.ts';
import { measuredModel, tableOf } from '../own-load.ts';
import type { HostServer, HostSetup } from '../setup.ts';
import {
  appendIn,
  CALLING_A_SKILL,
  type Entry,
  fileOf,
  type HostTuning,
  type Levers,
  MINIMAL,
  type SettingsFile,
  setAllIn,
  setIn,
  settingWriter,
} from '../tuning.ts';
import { fromVersion, isAtLeast } from '../versions.ts';
import { codexFreshStartSetup } from './fresh-start-setup.ts';
import MEASURED from './measured.json' with { type: 'json' };
import { activeFiles, codexHome, locations, setting } from './settings.ts';

const userFile = ({ site }: HostSetup): SettingsFile => ({
  path: join(codexHome(site), 'config.toml'),
  format: 'toml',
  reach: 'user',
});

/** A project's file wins over the user's, and Codex has no personal one for a project. */
const set = settingWriter(locations, userFile, activeFiles);

/** The oldest versions on which these settings were seen to work. Before its own, `agents.enabled` stops Codex from starting. */
const SINCE = {
  agentsEnabled: '0.145.0',
  bundledSkills: '0.130.0',
  profileFiles: '0.144.0',
  subagentModel: '0.145.0',
  defaultTier: '0.144.0',
};

const minimalSettings = (setup: HostSetup): Entry[] => [
  [['web_search'], 'disabled'],
  [isAtLeast(setup, SINCE.agentsEnabled) ? ['agents', 'enabled'] : ['features', 'multi_agent'], false],
  ...['goals', 'sleep_tool', 'apps', 'model_catalog_lookup'].map((name): Entry => [['features', name], false]),
  [['skills', 'bundled', 'enabled'], false],
];

const levers: Levers = {
  // Its servers stay: a profile that names one would stop Codex from starting where that server has no entry.
  minimal(setup) {
    const path = join(codexHome(setup.site), `${MINIMAL}.config.toml`);
    if (existsSync(path) || !isAtLeast(setup, SINCE.profileFiles)) return undefined;
    const asSettings = setAllIn(userFile(setup), minimalSettings(setup));
    return {
      command: `codex -p ${MINIMAL}`,
      givesUp: 'subagents, web search, goals, apps and the bundled skills',
      files: [{ ...asSettings, path }],
      asSettings,
    };
  },

  subagentModel(setup, model) {
    const keys = ['agents', 'default_subagent_model'];
    const isOpenAi = (setting(setup, 'model_provider')?.value ?? 'openai') === 'openai';
    const isKnown = isOpenAi && model in MEASURED.models && isAtLeast(setup, SINCE.subagentModel);
    return isKnown && !setting(setup, ...keys) ? set(setup, keys, model) : undefined;
  },

  effortOf: (setup) =>
    asText(setting(setup, 'model_reasoning_effort')?.value) ??
    measuredModel(tableOf(setup, MEASURED), setup.model)?.effort,
  effort: (setup, level) => set(setup, ['model_reasoning_effort'], level),

  standardTier(setup) {
    const isFast = ['fast', 'priority'].includes(asText(setting(setup, 'service_tier')?.value) ?? '');
    return isFast && isAtLeast(setup, SINCE.defaultTier) ? set(setup, ['service_tier'], 'default') : undefined;
  },
};

/** Where a server's switches stand. A table for it in another file would be an entry with no command elsewhere. */
const serverFile = (setup: HostSetup, server: HostServer) => (server.plugin ? userFile(setup) : fileOf(server));
const serverKeys = ({ plugin, name, keys }: HostServer) => (plugin ? ['plugins', plugin, 'mcp_servers', name] : keys);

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
      off: fromVersion(SINCE.agentsEnabled, (setup) => set(setup, ['agents', 'enabled'], false)),
    },
    {
      id: 'bundled-skills',
      name: 'the bundled skills',
      givesUp: 'the skills that come with Codex, such as skill-creator',
      coversBundledSkills: true,
      off: fromVersion(SINCE.bundledSkills, (setup) => set(setup, ['skills', 'bundled', 'enabled'], false)),
    },
  ],

  serverOff: (setup, server) => setIn(serverFile(setup, server), [...serverKeys(server), 'enabled'], false),
  toolsOff: (setup, server, tools) =>
    appendIn(serverFile(setup, server), [...serverKeys(server), 'disabled_tools'], tools),

  listedOff(setup, { kind, path }) {
    if (kind !== 'skill' || !path) return undefined;
    return { ...appendIn(userFile(setup), ['skills', 'config'], [{ path, enabled: false }]), givesUp: CALLING_A_SKILL };
  },

  pluginOff: (setup, id) => set(setup, ['plugins', id, 'enabled'], false),
  skillsFolder: ({ site }, reach, folder) =>
    join(reach === 'user' ? codexHome(site) : join(folder, '.agents'), 'skills'),

  levers,
  compactAt: (setup, tokens) => set(setup, ['model_auto_compact_token_limit'], tokens),
  // It reads files through the shell, and keeps nothing of what `tool_output_token_limit` cuts, so it gets no cap.
  history: {},
};

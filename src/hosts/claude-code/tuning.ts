import { join } from 'node:path';
import { type Json, valueAt } from '../../core/json.ts';
import { strongest } from '../reading/config-file.ts';
import type { HostSetup } from '../setup.ts';
import {
  appendIn,
  type HostTuning,
  type OwnFeature,
  RESULT_CAP,
  type Reach,
  reachOf,
  type SettingsFile,
  type Switch,
  setIn,
} from '../tuning.ts';
import { COMPACTION_RESERVE } from './own-load.ts';
import { toolName } from './sends.ts';
import { locations, settingsAmong, userFolder } from './settings.ts';

/** Neither file is committed. */
function ownFile({ site }: HostSetup, reach: Reach): SettingsFile {
  const local = reach === 'project' ? locations(site).findLast(({ scope }) => scope === 'local') : undefined;
  return { path: local?.path ?? join(userFolder(site), 'settings.json'), format: 'json', reach };
}

/** Sets a key for all projects, unless this project's files have it and would win. */
function set(setup: HostSetup, keys: readonly string[], value: Json, reach: Reach = 'user'): Switch {
  const file = settingsAmong(setup.files).findLast((each) => valueAt(each.value, keys) !== undefined);
  return setIn(ownFile(setup, file && reachOf(file) === 'project' ? 'project' : reach), keys, value);
}

const deny = (setup: HostSetup, rules: readonly string[], reach: Reach = 'user') =>
  appendIn(ownFile(setup, reach), ['permissions', 'deny'], rules);

const ownTools = (id: string, name: string, tools: string[], givesUp: string): OwnFeature => ({
  id,
  name,
  tools,
  givesUp,
  off: (setup) => deny(setup, tools),
});

const ownTool = (name: string, givesUp: string) => ownTools(`tool:${name}`, `the tool ${name}`, [name], givesUp);

const features: OwnFeature[] = [
  ownTool('Workflow', 'scripts that run many subagents'),
  ownTool('ScheduleWakeup', '/loop without an interval'),
  ownTool('ReportFindings', "a code review's findings as a list in the host's window"),
  ownTool('ListAgents', 'finding other agents and sessions to send a message to'),
  // `Task` is its earlier name.
  { ...ownTool('Agent', 'subagents'), tools: ['Agent', 'Task'] },
  ownTool('SendMessage', 'messages to other agents'),
  ownTools('tools:cron', 'the Cron tools', ['CronCreate', 'CronDelete', 'CronList'], 'prompts on a schedule'),
  ownTools('tools:worktree', 'the worktree tools', ['EnterWorktree', 'ExitWorktree'], 'entering a git worktree'),
  {
    id: 'auto-memory',
    name: 'auto memory',
    givesUp: 'the notes that Claude keeps for itself between sessions; CLAUDE.md stays',
    off: (setup) => set(setup, ['autoMemoryEnabled'], false),
  },
  {
    id: 'git-instructions',
    name: 'the git instructions',
    givesUp: "its steps and cautions for commits and pull requests, and the repository's status at the start",
    off: (setup) => set(setup, ['includeGitInstructions'], false),
  },
];

export const claudeCodeTuning: HostTuning = {
  features,

  toolSearchOn(setup) {
    const { path, keys = [] } = setup.toolSearch.setBy ?? {};
    const file = setup.files.find((each) => each.path === path);
    if (file?.scope === 'managed') return undefined;
    if (keys[0] === 'permissions' && file) {
      const edits = [{ op: 'drop', keys, value: 'ToolSearch' } as const];
      return { path: file.path, format: 'json', reach: reachOf(file), edits, givesUp: 'your rule against ToolSearch' };
    }
    if (keys.at(-1) === 'ENABLE_TOOL_SEARCH') return set(setup, ['env', 'ENABLE_TOOL_SEARCH'], 'true');
    const givesUp = "requests without Anthropic's beta features, which some proxies refuse";
    return { ...set(setup, ['env', 'CLAUDE_CODE_DISABLE_EXPERIMENTAL_BETAS'], '0'), givesUp };
  },

  serverOff(setup, server) {
    const { name, scope } = server;
    const file = ownFile(setup, reachOf(server));
    if (scope === 'project') return appendIn(file, ['disabledMcpjsonServers'], [name]);
    // `deniedMcpServers` takes plain names only. Under a rule the server still starts, and offers no tool.
    if (/^[\w-]+$/.test(name)) return appendIn(file, ['deniedMcpServers'], [{ serverName: name }]);
    return deny(setup, [toolName(name, '').slice(0, -2)], reachOf(server));
  },

  toolsOff(setup, server, tools) {
    const rules = tools.map((tool) => toolName(server.name, tool));
    return deny(setup, rules, reachOf(server));
  },

  listedOff(setup, file) {
    if (file.kind === 'agent') return deny(setup, [`Agent(${file.name})`], reachOf(file));
    // `skillOverrides` does not reach a plugin's skills.
    if (file.scope === 'plugin') return undefined;
    return set(setup, ['skillOverrides', file.name], 'user-invocable-only', reachOf(file));
  },

  pluginOff: (setup, id) => set(setup, ['enabledPlugins', id], false),
  skillsFolder: ({ site }, reach, folder) =>
    join(reach === 'user' ? userFolder(site) : join(folder.replace(/[\\/]\.claude$/, ''), '.claude'), 'skills'),

  compactAt: (setup, tokens) => set(setup, ['autoCompactWindow'], tokens + COMPACTION_RESERVE),
  history: {
    'cache-1h': { set: (setup) => set(setup, ['promptCacheTtl'], '1h') },
    'cache-5m': { set: (setup) => set(setup, ['promptCacheTtl'], '5m') },
    'cap-2k': {
      givesUp: "the rest of a failed command's output",
      set(setup) {
        const shell = set(setup, ['bashOutputMaxChars'], RESULT_CAP.characters);
        const reads = setIn(shell, ['env', 'CLAUDE_CODE_FILE_READ_MAX_OUTPUT_TOKENS'], String(RESULT_CAP.tokens));
        return { ...shell, edits: [...shell.edits, ...reads.edits] };
      },
    },
  },

  statusLine: (setup, command) =>
    strongest(settingsAmong(setup.files), 'statusLine')
      ? undefined
      : set(setup, ['statusLine'], { type: 'command', command }),
};

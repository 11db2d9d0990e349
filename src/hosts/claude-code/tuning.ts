import { join } from 'node:path';
import { asObject, valueAt } from '../../core/json.ts';
import { strongest, valuesOf } from '../reading/config-file.ts';
import { isOn } from '../reading/values.ts';
import type { HostSetup } from '../setup.ts';
import {
  appendIn,
  fileOf,
  type HistorySetting,
  type HostTuning,
  type OwnFeature,
  RESULT_CAP,
  type Reach,
  reachOf,
  type Switch,
  together,
} from '../tuning.ts';
import { fromVersion, isAtLeast } from '../versions.ts';
import { claudeCodeFreshStartSetup } from './fresh-start-setup.ts';
import { claudeCodeLevers } from './levers.ts';
import { COMPACTION_RESERVE, LEAST_COMPACTION_WINDOW } from './own-load.ts';
import { toolName } from './sends.ts';
import { settingOf, settingsAmong, userFolder, variableOf } from './settings.ts';
import { deny, ownFile, set, setAll, setOrVariable } from './switches.ts';

/** The oldest versions on which these settings were seen to work. */
const SINCE = {
  includeGitInstructions: '2.1.69',
  skillOverrides: '2.1.129',
  autoCompactWindow: '2.1.100',
  promptCacheTtl: '2.1.270',
  savedShellOutput: '2.1.63',
};

const overrideSkill = (setup: HostSetup, name: string, value: string, reach?: Reach) =>
  isAtLeast(setup, SINCE.skillOverrides) ? set(setup, ['skillOverrides', name], value, reach) : undefined;

interface ToolFeature extends Omit<OwnFeature, 'off'> {
  tools: string[];
  /** A skill of the host's that cannot work without them, and would go on telling the model to call them. */
  breaks?: string;
}

const ownTools = ({ breaks, ...feature }: ToolFeature): OwnFeature => ({
  ...feature,
  off(setup) {
    if (feature.since && !isAtLeast(setup, feature.since)) return undefined;
    const denied = deny(setup, feature.tools);
    if (!denied || !breaks) return denied;
    return together({ ...denied, givesUp: `/${breaks}` }, overrideSkill(setup, breaks, 'off'));
  },
});

const ownTool = (name: string, givesUp: string, more: Partial<ToolFeature>) =>
  ownTools({ id: `tool:${name}`, name: `the tool ${name}`, tools: [name], givesUp, ...more });

// `Task` is its earlier name.
const AGENT_TOOLS = ['Agent', 'Task'];

const features: OwnFeature[] = [
  ownTool('Workflow', 'scripts that run many subagents', { since: '2.1.160' }),
  ownTool('ScheduleWakeup', '/loop without an interval', { since: '2.1.129', skills: ['loop'] }),
  ownTool('ReportFindings', "a code review's findings as a list in the host's window", {
    since: '2.1.200',
    skills: ['code-review'],
  }),
  ownTool('ListAgents', 'finding other agents and sessions to send a message to', { since: '2.1.224' }),
  ownTool('Agent', 'subagents', { tools: AGENT_TOOLS, skills: ['batch'], breaks: 'batch' }),
  // A subagent is continued by a message, so whoever starts subagents keeps it.
  {
    ...ownTool('SendMessage', 'messages to other agents, and continuing a subagent', {}),
    tools: ['SendMessage', ...AGENT_TOOLS],
  },
  ownTools({
    id: 'tools:cron',
    name: 'the Cron tools',
    tools: ['CronCreate', 'CronDelete', 'CronList'],
    givesUp: 'prompts on a schedule',
    since: '2.1.100',
    skills: ['loop'],
    breaks: 'loop',
  }),
  ownTools({
    id: 'tools:worktree',
    name: 'the worktree tools',
    tools: ['EnterWorktree', 'ExitWorktree'],
    givesUp: 'entering a git worktree',
    since: '2.1.63',
  }),
  {
    id: 'auto-memory',
    name: 'auto memory',
    givesUp: 'the notes that Claude keeps for itself between sessions; CLAUDE.md stays',
    off: (setup) => setOrVariable(setup, 'autoMemoryEnabled', false, 'CLAUDE_CODE_DISABLE_AUTO_MEMORY', '1'),
  },
  {
    id: 'git-instructions',
    name: 'the git instructions',
    givesUp: "its steps and cautions for commits and pull requests, and the repository's status at the start",
    off: fromVersion(SINCE.includeGitInstructions, (setup) =>
      setOrVariable(setup, 'includeGitInstructions', false, 'CLAUDE_CODE_DISABLE_GIT_INSTRUCTIONS', '1'),
    ),
  },
];

function compactAt(setup: HostSetup, tokens: number): Switch | undefined {
  const window = tokens + COMPACTION_RESERVE;
  const isDefeated =
    ['DISABLE_COMPACT', 'DISABLE_AUTO_COMPACT'].some((name) => isOn(variableOf(setup, name)?.value)) ||
    variableOf(setup, 'CLAUDE_AUTOCOMPACT_PCT_OVERRIDE') !== undefined ||
    strongest(setup.files, 'autoCompactEnabled')?.value === false;
  if (isDefeated || window < LEAST_COMPACTION_WINDOW || !isAtLeast(setup, SINCE.autoCompactWindow)) return undefined;
  const variable = 'CLAUDE_CODE_AUTO_COMPACT_WINDOW';
  if (variableOf(setup, variable)) return set(setup, ['env', variable], String(window));
  // `/autocompact` writes the key under a model, which beats the plain one.
  const underModels = valuesOf(settingsAmong(setup.files), 'modelSettings').flatMap(({ value }) =>
    Object.keys(asObject(value))
      .map((model) => ['modelSettings', model, 'autoCompactWindow'])
      .filter((keys) => valueAt(value, keys.slice(1)) !== undefined),
  );
  return setAll(
    setup,
    [['autoCompactWindow'], ...underModels].map((keys) => [keys, window]),
  );
}

/** `rival` is the variable that would beat the setting. Whoever set it has chosen. */
const cacheFor = (lifetime: string, rival: string): HistorySetting => ({
  set: fromVersion(SINCE.promptCacheTtl, (setup) =>
    isOn(variableOf(setup, rival)?.value) ? undefined : set(setup, ['promptCacheTtl'], lifetime),
  ),
});

export const claudeCodeTuning: HostTuning = {
  freshStart: claudeCodeFreshStartSetup,
  features,

  toolSearchOn(setup) {
    const { path, keys = [] } = setup.toolSearch.setBy ?? {};
    const file = setup.files.find((each) => each.path === path);
    if (file?.scope === 'managed') return undefined;
    if (keys[0] === 'permissions' && file) {
      const edits = [{ op: 'drop', keys, value: 'ToolSearch' } as const];
      return { ...fileOf(file), edits, givesUp: 'your rule against ToolSearch' };
    }
    if (keys.at(-1) === 'ENABLE_TOOL_SEARCH') return set(setup, ['env', 'ENABLE_TOOL_SEARCH'], 'true');
    const givesUp = "requests without Anthropic's beta features, which some proxies refuse";
    const withBetas = set(setup, ['env', 'CLAUDE_CODE_DISABLE_EXPERIMENTAL_BETAS'], '0');
    return withBetas && { ...withBetas, givesUp };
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
    return overrideSkill(setup, file.name, 'user-invocable-only', reachOf(file));
  },

  pluginOff: (setup, id) => set(setup, ['enabledPlugins', id], false),
  skillsFolder: ({ site }, reach, folder) =>
    join(reach === 'user' ? userFolder(site) : join(folder.replace(/[\\/]\.claude$/, ''), '.claude'), 'skills'),

  compactAt,
  levers: claudeCodeLevers,
  history: {
    'cache-1h': cacheFor('1h', 'FORCE_PROMPT_CACHING_5M'),
    'cache-5m': cacheFor('5m', 'ENABLE_PROMPT_CACHING_1H'),
    // Its limit on reads stays: that also shrinks images, and makes an error of a long range.
    'cap-2k': {
      givesUp: "a little more of a failed command's output",
      cuts: { only: ['Bash'], keeps: 550 },
      // Every version has the variable, and the newer setting beats it.
      set: fromVersion(SINCE.savedShellOutput, (setup) =>
        settingOf(setup, 'bashOutputMaxChars') === undefined
          ? set(setup, ['env', 'BASH_MAX_OUTPUT_LENGTH'], String(RESULT_CAP.characters))
          : set(setup, ['bashOutputMaxChars'], RESULT_CAP.characters),
      ),
    },
  },

  statusLine: (setup, command) =>
    strongest(settingsAmong(setup.files), 'statusLine')
      ? undefined
      : set(setup, ['statusLine'], { type: 'command', command }),
};

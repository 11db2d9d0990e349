import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { matchesGlob } from '../../core/globs.ts';
import { asObject, asText, isObject, type Json, tryParseJson, valueAt } from '../../core/json.ts';
import { holdBackAll } from '../direct-servers.ts';
import { wholeFile } from '../hooks/fresh-start-setup.ts';
import { strongest } from '../reading/config-file.ts';
import { projectRoot } from '../reading/places.ts';
import type { HostSetup } from '../setup.ts';
import {
  type Entry,
  fileOf,
  type HostTuning,
  hasMinimalAgent,
  type Levers,
  MINIMAL,
  MINIMAL_DESCRIPTION,
  type OwnFeature,
  RESULT_CAP,
  type Reach,
  reachOf,
  type SettingsFile,
  type Switch,
  setAllIn,
  setIn,
  settingWriter,
  setUnder,
} from '../tuning.ts';
import { pluginText } from './plugin.ts';
import { toolName } from './sends.ts';
import { offSwitch } from './servers.ts';
import { isRemoved, isVersion2, locations, permissions, userFolder } from './settings.ts';

/** A project's `.opencode/opencode.json` wins over the `opencode.json` that its team commits. */
function ownFile({ site, files }: HostSetup, reach: Reach): SettingsFile {
  const folder = reach === 'user' ? userFolder(site) : join(projectRoot(site) ?? site.dir, '.opencode');
  const withComments = join(folder, 'opencode.jsonc');
  const path = files.some((file) => file.path === withComments) ? withComments : join(folder, 'opencode.json');
  return { path, format: 'json', reach };
}

/** `permission`, and each tool under it, may be one word for all. That word stays, as the rule `*`. */
function setRule(
  setup: HostSetup,
  reach: Reach,
  keys: readonly string[],
  names: readonly string[],
  rule: string,
): Switch {
  const file = ownFile(setup, reach);
  const covered = setup.files.filter((each) => reach === 'project' || each.scope === 'user');
  const words = keys.flatMap((_, i) => {
    const above = keys.slice(0, i + 1);
    const word = covered.map(({ value }) => valueAt(value, above)).findLast((value) => value !== undefined);
    return typeof word === 'string' ? setIn(file, above, { '*': word }).edits : [];
  });
  return { ...file, edits: [...words, ...names.flatMap((name) => setIn(file, [...keys, name], rule).edits)] };
}

const deny = (setup: HostSetup, reach: Reach, keys: readonly string[], names: readonly string[]) =>
  setRule(setup, reach, keys, names, 'deny');

/** What these variables give beats every file, so an edit of the same setting would do nothing. */
function unlessOverridden({ site: { env } }: HostSetup, change: Switch | undefined): Switch | undefined {
  const given = tryParseJson(env.OPENCODE_CONFIG_CONTENT ?? '');
  const allowed = [valueAt(given, ['permission']), tryParseJson(env.OPENCODE_PERMISSION ?? '')]
    .flatMap((rules) => Object.entries(isObject(rules) ? rules : { '*': rules }))
    .flatMap(([glob, rule]) => (rule === undefined || rule === 'deny' ? [] : glob));
  const isOverridden = (keys: readonly string[]) =>
    keys[0] === 'permission'
      ? allowed.some((glob) => matchesGlob(glob, keys[1] ?? '*'))
      : valueAt(given, keys) !== undefined;
  return change?.edits.some(({ keys }) => isOverridden(keys)) ? undefined : change;
}

const switchOff = (setup: HostSetup, reach: Reach, keys: readonly string[], names: readonly string[]) =>
  unlessOverridden(setup, deny(setup, reach, keys, names));

/** It runs a command unasked, unless the user's settings say `ask` for all that they do not name. */
function allowInShell(setup: HostSetup, pattern: string): Switch[] {
  const userFiles = setup.files.filter(({ scope }) => scope === 'user');
  const defaults = [['permission', 'bash', '*'], ['permission', 'bash'], ['permission', '*'], ['permission']];
  const words = defaults.map((keys) =>
    userFiles.map(({ value }) => valueAt(value, keys)).findLast((value) => typeof value === 'string'),
  );
  return words.find(Boolean) === 'ask' ? [setRule(setup, 'user', ['permission', 'bash'], [pattern], 'allow')] : [];
}

const SESSION_TOOLS = [
  ...['models', 'session_move', 'session_rename', 'worktree_create', 'worktree_list', 'worktree_remove'],
  ...['list_mcp_resources', 'read_mcp_resource'],
].map((name) => `opencode_${name}`);

const ownTool = (name: string, givesUp: string): OwnFeature => ({
  id: `tool:${name}`,
  name: `the tool ${name}`,
  givesUp,
  tools: [name],
  off: (setup) => switchOff(setup, 'user', ['permission'], [name]),
});

const setInFiles = settingWriter(locations, ownFile);

const set = (setup: HostSetup, keys: readonly string[], value: Json) =>
  unlessOverridden(setup, setInFiles(setup, keys, value));

const freshStartPlugin = ({ site }: HostSetup) => join(userFolder(site), 'plugins', 'tare-fresh-start.js');

const KEPT_TOOLS = ['bash', 'shell', 'read', 'edit', 'write', 'apply_patch', 'patch', 'skill'];
const SUBAGENTS = ['general', 'explore'];
/** Providers that know a model by its maker's own id. */
const MAKERS = ['anthropic', 'openai', 'google'];

/** By the maker of a model: its options for the effort and the tier, and the models that have an effort by default. */
const MODEL_OPTIONS = [
  {
    of: /gpt-/,
    effort: 'reasoningEffort',
    tier: 'serviceTier',
    fast: 'priority',
    standard: 'default',
    usual: 'medium',
    usualFor: /^openai\/gpt-[5-9](?!.*(?:chat|pro))/,
  },
  {
    of: /claude-/,
    effort: 'effort',
    tier: 'speed',
    fast: 'fast',
    standard: 'standard',
    usual: 'high',
    usualFor: /^anthropic\/claude-(?:opus-4-[5-9]|sonnet-4-6)/,
  },
];

/** Undefined where the main agent's own settings, or the provider's in the form of version 2, would beat the model's options. */
function optionsOf({ model = '', files }: HostSetup) {
  const [provider = '', ...name] = model.split('/');
  const maker = MODEL_OPTIONS.find(({ of }) => of.test(model));
  if (!maker || strongest(files, 'providers', provider) || strongest(files, 'agents', 'build')) return undefined;
  if (['model', 'variant', 'options', maker.effort, maker.tier].some((key) => strongest(files, 'agent', 'build', key)))
    return undefined;
  const keys = ['provider', provider, 'models', name.join('/'), 'options'];
  return { ...maker, keys, given: asObject(strongest(files, ...keys)?.value), isUsual: maker.usualFor.test(model) };
}

const levers: Levers = {
  minimal(setup, ownTools) {
    if (strongest(setup.files, 'agent', MINIMAL) || hasMinimalAgent(setup)) return undefined;
    const others = [
      ...ownTools.filter((tool) => !KEPT_TOOLS.includes(tool)),
      ...setup.servers.map(({ name }) => `${toolName(name, '')}*`),
      // Without `execute`, version 2 would send these one by one.
      ...(isVersion2(setup.site) ? ['opencode_*'] : []),
    ];
    const permission = Object.fromEntries(others.map((tool) => [tool, 'deny']));
    const agent = { mode: 'primary', description: MINIMAL_DESCRIPTION, permission };
    return {
      command: `opencode --agent ${MINIMAL}`,
      givesUp: 'subagents, MCP servers, the web, the to-do list and its search tools',
      files: [setIn(ownFile(setup, 'user'), ['agent', MINIMAL], agent)],
      asSettings: deny(setup, 'user', ['permission'], others),
    };
  },

  subagentModel(setup, model) {
    const [provider = ''] = setup.model?.split('/') ?? [];
    const isKnown = MAKERS.includes(provider) || strongest(setup.files, 'provider', provider, 'models', model);
    const keys = SUBAGENTS.map((name) => ['agent', name, 'model']);
    if (!isKnown || keys.some((each) => strongest(setup.files, ...each))) return undefined;
    const entries = keys.map((each): Entry => [each, `${provider}/${model}`]);
    return unlessOverridden(setup, setAllIn(ownFile(setup, 'user'), entries));
  },

  effortOf(setup) {
    const options = optionsOf(setup);
    return options && (asText(options.given[options.effort]) ?? (options.isUsual ? options.usual : undefined));
  },

  effort(setup, level) {
    const options = optionsOf(setup);
    return options && set(setup, [...options.keys, options.effort], level);
  },

  standardTier(setup) {
    const options = optionsOf(setup);
    if (!options || options.given[options.tier] !== options.fast) return undefined;
    return set(setup, [...options.keys, options.tier], options.standard);
  },
};

export const opencodeTuning: HostTuning = {
  freshStart: {
    file: freshStartPlugin,
    auto: "Start afresh unasked, and on version 2 put the hand-off in place of the host's summary",
    edits: (setup, { hook, recall }) => [
      ...wholeFile(setup, freshStartPlugin(setup), pluginText(hook, true)),
      ...allowInShell(setup, `${recall} *`),
    ],
  },
  features: [
    { ...ownTool('task', 'subagents'), tools: ['task', 'subagent'] },
    ownTool('todowrite', "the agent's to-do list"),
    {
      id: 'session-tools',
      name: 'its tools for sessions, worktrees and models',
      givesUp:
        "letting the agent rename or move a session, make a worktree, look up a model, or read a server's resources",
      tools: SESSION_TOOLS,
      since: '2.0.0',
      off: (setup) => (isVersion2(setup.site) ? switchOff(setup, 'user', ['permission'], ['opencode_*']) : undefined),
    },
  ],
  toolSearchOn: (setup) => holdBackAll(setup, 'codemode'),

  serverOff(setup, server) {
    const reach = reachOf(server);
    // Version 2 merges no entries, so only the entry itself can say so.
    const isInPlace = reach === 'user' || isVersion2(setup.site);
    const file = isInPlace ? fileOf(server) : ownFile(setup, reach);
    return unlessOverridden(setup, setUnder(file, server.keys, offSwitch(server, setup.site)));
  },

  toolsOff(setup, server, tools) {
    const names = tools.map((tool) => toolName(server.name, tool));
    return switchOff(setup, reachOf(server), ['permission'], names);
  },

  listedOff(setup, file) {
    const tool = file.kind === 'agent' ? 'task' : 'skill';
    // A rule for one name, after the rule that denies all, would bring the whole tool back.
    if (isRemoved(permissions(setup.files), tool)) return undefined;
    return switchOff(setup, reachOf(file), ['permission', tool], [file.name]);
  },

  skillsFolder: ({ site }, reach, folder) =>
    join(reach === 'user' ? userFolder(site) : join(folder, '.agents'), 'skills'),
  readBudget(setup, tare, tokens) {
    const config = join(userFolder(setup.site), 'tare-read-budget.yaml');
    const plugin = join(userFolder(setup.site), 'plugins', 'tare-read-budget.js');
    if (existsSync(plugin)) return [];
    return [
      setIn({ path: config, format: 'yaml', reach: 'user' }, ['tools', 'host.read', 'resultBudget'], tokens),
      ...wholeFile(setup, plugin, pluginText([...tare, 'hook', '--host', 'opencode', '--config', config], true)),
    ];
  },
  levers,
  history: {
    'cap-2k': {
      cuts: { except: ['read'], keeps: RESULT_CAP.tokens },
      set: (setup) => set(setup, ['tool_output', 'max_bytes'], RESULT_CAP.characters),
    },
  },
};

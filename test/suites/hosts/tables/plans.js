// What is measured on each host: its models, and each way to switch a part of its own load off.
import { execFileSync } from 'node:child_process';
import { PROGRAMS } from '../installed.js';

const nested = ([key, ...rest], value) => (key === undefined ? value : { [key]: nested(rest, value) });

/** A switch that is one key with one value. It goes into the table, so tare follows it with no code of its own. */
function setting(path, value) {
  const keys = path.split('.');
  return { setting: { keys, value }, settings: nested(keys, value) };
}

/** The names that `pattern` finds in the text between two marks. */
function namesBetween(text, from, to, pattern) {
  const [, rest = ''] = text.split(from);
  return [...rest.split(to)[0].matchAll(pattern)].map(([, name]) => name);
}

const each = (kind, names, settingsFor) =>
  Object.fromEntries(names.map((name) => [`${kind}:${name}`, { settings: settingsFor(name) }]));

const CLAUDE_ALIASES = ['default', 'opus', 'sonnet', 'haiku', 'fable'];
const LISTED = /^- ([\w-]+): /gm;
const NAME_ELEMENT = /<name>(.+)<\/name>/g;

function codexModels({ env }) {
  const output = execFileSync(PROGRAMS.codex.path(), ['debug', 'models'], { env, stdio: 'pipe', maxBuffer: 2 ** 26 });
  return JSON.parse(output).models;
}

/**
 * - `models`: the first is the host's default, and `other` stands for any that it does not know.
 * - `aliases`: those of them that are short names, which the host turns into ids.
 * - `base`: how every run is set up. A switch adds `settings`, `files`, `servers` or a `repository` to it.
 * - `switches(sent)`: by name, given the text and the tools' names of the plain request.
 * - `check`: switches that are tried together, to tell whether a model can share an earlier one's measurements.
 * - `window(model, world, run)`: the context window that the host assumes.
 * - `split(tool)`: for a tool whose description defines further tools, the text of each.
 */
export const PLANS = {
  'claude-code': {
    aliases: CLAUDE_ALIASES,
    models: () => [
      ...CLAUDE_ALIASES,
      ...['fable-5-1', 'fable-5', 'opus-5-5', 'opus-5', 'opus-4-8', 'sonnet-5-5', 'sonnet-5'].map(
        (id) => `claude-${id}`,
      ),
      ...['sonnet-4-6', 'sonnet-4-5', 'opus-4-7', 'opus-4-6', 'opus-4-5', 'haiku-4-5'].map((id) => `claude-${id}`),
      'other',
    ],
    // With its tool search off, every tool is in the request.
    base: { settings: { env: { ENABLE_TOOL_SEARCH: 'false' } } },
    switches: ({ text, tools }) => ({
      'tool search': { settings: { env: { ENABLE_TOOL_SEARCH: 'true' } } },
      'git status': { repository: true },
      resources: { servers: 'resources' },
      'auto memory': setting('autoMemoryEnabled', false),
      'git instructions': setting('includeGitInstructions', false),
      workflows: setting('disableWorkflows', true),
      'bundled skills': setting('disableBundledSkills', true),
      'coding instructions': {
        settings: { outputStyle: 'empty' },
        files: { '~/.claude/output-styles/empty.md': '---\nname: empty\n---\n.\n' },
      },
      'output style': {
        settings: { outputStyle: 'kept' },
        files: { '~/.claude/output-styles/kept.md': '---\nname: kept\nkeep-coding-instructions: true\n---\n.\n' },
      },
      'Explanatory style': setting('outputStyle', 'Explanatory'),
      'Learning style': setting('outputStyle', 'Learning'),
      ...each('tool', tools, (name) => ({ permissions: { deny: [name] } })),
      ...each('agent', namesBetween(text, 'Available agent types for', '\n\n', LISTED), (name) => ({
        permissions: { deny: [`Agent(${name})`] },
      })),
      ...each('skill', namesBetween(text, 'use with the Skill tool:\n\n', '\n\n', LISTED), (name) => ({
        skillOverrides: { [name]: 'off' },
      })),
    }),
    check: ['tool search', 'auto memory', 'git instructions', 'tool:Agent', 'workflows'],
    window: (_model, _world, { stdout }) => Number(/"contextWindow":(\d+)/.exec(stdout)?.[1]),
  },

  codex: {
    models: (world) => [...codexModels(world).map(({ slug }) => slug), 'other'],
    switches: ({ text }) => ({
      servers: { servers: true },
      subagents: setting('agents.enabled', false),
      'subagent tools': setting('features.multi_agent', false),
      shell: setting('features.shell_tool', false),
      images: setting('features.view_image', false),
      sleep: setting('features.sleep_tool', false),
      goals: setting('features.goals', false),
      'model lookup': setting('features.model_catalog_lookup', false),
      'web search': setting('web_search', 'disabled'),
      'permission instructions': setting('include_permissions_instructions', false),
      'environment context': setting('include_environment_context', false),
      'full access': setting('sandbox_mode', 'danger-full-access'),
      'skill instructions': setting('skills.include_instructions', false),
      'base instructions': {
        settings: { model_instructions_file: 'instructions.md' },
        files: { '~/.codex/instructions.md': '.' },
      },
      ...each('skill', namesBetween(text, '### Available skills\n', /\n[#<]/, LISTED), (name) => ({
        skills: { config: [{ name, enabled: false }] },
      })),
    }),
    check: ['subagents', 'skill instructions', 'permission instructions', 'images', 'sleep'],
    window: (model, world) => codexModels(world).find(({ slug }) => slug === model)?.context_window,
    split: ({ name, json }) =>
      name === 'exec'
        ? json.split(/(?=### `)/).map((text) => ({ name: /^### `(\w+)`/.exec(text)?.[1] ?? name, text }))
        : undefined,
  },

  opencode: {
    // Its prompt goes by these words in the model's id.
    models: () => ['other', 'claude', 'gemini-', 'gpt-', 'gpt-4', 'gpt-5-codex', 'kimi'],
    switches: ({ text, tools }) => ({
      resources: { servers: 'resources' },
      ...each('tool', [...new Set([...tools, 'edit'])], (name) => ({ permission: { [name]: 'deny' } })),
      ...each('agent', namesBetween(text, 'they have access to:', '\n\n', LISTED), (name) => ({
        permission: { task: { [name]: 'deny' } },
      })),
      ...each('skill', namesBetween(text, '<available_skills>', '</available_skills>', NAME_ELEMENT), (name) => ({
        permission: { skill: { [name]: 'deny' } },
      })),
    }),
    check: ['tool:task', 'tool:todowrite', 'tool:skill'],
  },

  'gemini-cli': {
    models: () => ['gemini-3.1-pro-preview', 'gemini-3-flash-preview', 'gemini-2.5-pro', 'gemini-2.5-flash', 'other'],
    // With nobody to ask, it would leave out each tool that needs approval.
    base: { args: ['--approval-mode=yolo'] },
    switches: ({ text, tools }) => ({
      'git instructions': { repository: true },
      resources: { servers: 'resources' },
      'to-do lists': setting('useWriteTodos', false),
      'plan mode': setting('general.plan.enabled', false),
      'topic updates': setting('general.topicUpdateNarration', false),
      subagents: setting('experimental.enableAgents', false),
      'skill instructions': setting('skills.enabled', false),
      'directory tree': setting('context.includeDirectoryTree', false),
      'base instructions': { env: { GEMINI_SYSTEM_MD: '~/system.md' }, files: { '~/system.md': '.' } },
      ...each('tool', tools, (name) => ({ tools: { exclude: [name] } })),
      ...each('agent', namesBetween(text, '<available_subagents>', '</available_subagents>', NAME_ELEMENT), (name) => ({
        agents: { overrides: { [name]: { enabled: false } } },
      })),
      ...each('skill', namesBetween(text, '<available_skills>', '</available_skills>', NAME_ELEMENT), (name) => ({
        skills: { disabled: [name] },
      })),
    }),
    check: ['to-do lists', 'plan mode', 'topic updates', 'skill instructions', 'tool:web_fetch'],
  },
};

import { stringify } from 'smol-toml';
import { LIST_ITEM, type Measuring, namesBetween, oneSetting, standardServer, switchEach } from '../measuring.ts';
import MEASURED from './measured.json' with { type: 'json' };

export const codexMeasuring: Measuring = {
  shipped: MEASURED,
  files: (settings, command) => ({
    '~/.codex/config.toml': stringify({
      ...settings,
      mcp_servers: command && { none: { ...standardServer(command), required: true } },
    }),
  }),
  // As in a project that the user has trusted.
  base: { settings: { sandbox_mode: 'workspace-write' } },
  // A conversation that is not saved gets no tools for goals.
  withoutArgs: ['--ephemeral'],
  switches: ({ text }) => ({
    servers: { servers: true },
    subagents: oneSetting('agents.enabled', false),
    'subagent tools': oneSetting('features.multi_agent', false),
    shell: oneSetting('features.shell_tool', false),
    images: oneSetting('features.view_image', false),
    sleep: oneSetting('features.sleep_tool', false),
    goals: oneSetting('features.goals', false),
    'model lookup': oneSetting('features.model_catalog_lookup', false),
    'web search': oneSetting('web_search', 'disabled'),
    'permission instructions': oneSetting('include_permissions_instructions', false),
    'environment context': oneSetting('include_environment_context', false),
    'full access': oneSetting('sandbox_mode', 'danger-full-access'),
    'read only': oneSetting('sandbox_mode', 'read-only'),
    'no escalation': oneSetting('approval_policy', 'never'),
    'skill instructions': oneSetting('skills.include_instructions', false),
    'base instructions': {
      settings: { model_instructions_file: 'instructions.md' },
      files: { '~/.codex/instructions.md': '.' },
    },
    ...switchEach('skill', namesBetween(text, '### Available skills\n', /\n[#<]/, LIST_ITEM), (name) => ({
      skills: { config: [{ name, enabled: false }] },
    })),
  }),
  split: ({ name, json }) =>
    name === 'exec'
      ? json.split(/(?=### `)/).map((text) => ({ name: /^### `(\w+)`/.exec(text)?.[1] ?? name, text }))
      : undefined,
  effortAt: ['reasoning', 'effort'],
  check: { args: ['features', 'list'], noise: /^WARNING: proceeding.*$/gm },
};

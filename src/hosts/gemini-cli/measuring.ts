import { stringifyJson } from '../../core/json.ts';
import { type Measuring, NAME_ELEMENT, namesBetween, oneSetting, standardServer, switchEach } from '../measuring.ts';
import MEASURED from './measured.json' with { type: 'json' };

export const geminiCliMeasuring: Measuring = {
  shipped: MEASURED,
  // With no model of its own it would first ask one to choose.
  model: ({ model }) => (model === undefined || model.startsWith('auto') ? Object.keys(MEASURED.models)[0] : model),
  files: (settings, command) => ({
    '~/.gemini/settings.json': stringifyJson({ ...settings, mcpServers: { none: command && standardServer(command) } }),
  }),
  switches: ({ text, tools }) => ({
    'git instructions': { repository: true },
    resources: { servers: 'resources' },
    'to-do lists': oneSetting('useWriteTodos', false),
    'plan mode': oneSetting('general.plan.enabled', false),
    'topic updates': oneSetting('general.topicUpdateNarration', false),
    subagents: oneSetting('experimental.enableAgents', false),
    'skill instructions': oneSetting('skills.enabled', false),
    'directory tree': oneSetting('context.includeDirectoryTree', false),
    'base instructions': { env: { GEMINI_SYSTEM_MD: '~/system.md' }, files: { '~/system.md': '.' } },
    ...switchEach('tool', tools, (name) => ({ tools: { exclude: [name] } })),
    ...switchEach(
      'agent',
      namesBetween(text, '<available_subagents>', '</available_subagents>', NAME_ELEMENT),
      (name) => ({
        agents: { overrides: { [name]: { enabled: false } } },
      }),
    ),
    ...switchEach('skill', namesBetween(text, '<available_skills>', '</available_skills>', NAME_ELEMENT), (name) => ({
      skills: { disabled: [name] },
    })),
  }),
  check: { args: ['mcp', 'list'], env: { GEMINI_CLI_NO_RELAUNCH: 'true' }, complaint: /Invalid configuration/ },
};

import { stringifyJson } from '../../core/json.ts';
import { LIST_ITEM, type Measuring, NAME_ELEMENT, namesBetween, switchEach } from '../measuring.ts';
import MEASURED from './measured.json' with { type: 'json' };
import MEASURED_2 from './measured-2.json' with { type: 'json' };

const NO_FETCH = { OPENCODE_DISABLE_MODELS_FETCH: '1' };

const denials = ({ tools, agents, skills }: Record<'tools' | 'agents' | 'skills', readonly string[]>) => ({
  ...switchEach('tool', [...new Set([...tools, 'edit'])], (name) => ({ permission: { [name]: 'deny' } })),
  ...switchEach('agent', agents, (name) => ({ permission: { task: { [name]: 'deny' } } })),
  ...switchEach('skill', skills, (name) => ({ permission: { skill: { [name]: 'deny' } } })),
});

export const opencodeMeasuring: Measuring = {
  shipped: MEASURED,
  files: (settings, command) => ({
    '~/.config/opencode/opencode.json': stringifyJson({
      ...settings,
      mcp: { none: command && { type: 'local', command } },
    }),
  }),
  // In a new home it would install packages.
  base: { env: { OPENCODE_DISABLE_DEFAULT_PLUGINS: '1', npm_config_offline: 'true' } },
  switches: ({ text, tools }) => ({
    resources: { servers: 'resources' },
    ...denials({
      tools,
      agents: namesBetween(text, 'they have access to:', '\n\n', LIST_ITEM),
      skills: namesBetween(text, '<available_skills>', '</available_skills>', NAME_ELEMENT),
    }),
  }),
  check: { args: ['debug', 'config', '--pure'], env: NO_FETCH },
};

export const opencode2Measuring: Measuring = {
  ...opencodeMeasuring,
  shipped: MEASURED_2,
  switches: ({ text, tools }) =>
    denials({
      // A rule on `edit` covers these two.
      tools: [...tools.filter((name) => name !== 'write' && name !== 'patch'), 'edit', 'opencode_*'],
      agents: namesBetween(text, 'Available subagents:', '\n\n', LIST_ITEM),
      skills: namesBetween(text, '<available_skills>', '</available_skills>', /<id>(.+)</g),
    }),
  // It passes over a wrong value, and says so only in its log. Its `debug config` would start the background service.
  check: {
    args: ['models', '--standalone', '--print-logs', '--log-level', 'warn'],
    env: NO_FETCH,
    complaint: /path=\S+ kind=(?:invalid|unsupported)/,
  },
};

import { stringifyJson } from '../../core/json.ts';
import { LIST_ITEM, type Measuring, NAME_ELEMENT, namesBetween, switchEach } from '../measuring.ts';
import MEASURED from './measured.json' with { type: 'json' };
import { isVersion2 } from './settings.ts';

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
    ...switchEach('tool', [...new Set([...tools, 'edit'])], (name) => ({ permission: { [name]: 'deny' } })),
    ...switchEach('agent', namesBetween(text, 'they have access to:', '\n\n', LIST_ITEM), (name) => ({
      permission: { task: { [name]: 'deny' } },
    })),
    ...switchEach('skill', namesBetween(text, '<available_skills>', '</available_skills>', NAME_ELEMENT), (name) => ({
      permission: { skill: { [name]: 'deny' } },
    })),
  }),
  // Version 2 asks its background service, and passes over a setting that it does not know.
  check: ({ site }) =>
    isVersion2(site) ? undefined : { args: ['debug', 'config', '--pure'], env: { OPENCODE_DISABLE_MODELS_FETCH: '1' } },
};

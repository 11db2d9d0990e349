import { stringifyJson } from '../../core/json.ts';
import { type Measuring, NAME_ELEMENT, namesBetween, oneSetting, standardServer, switchEach } from '../measuring.ts';
import MEASURED from './measured.json' with { type: 'json' };

export const copilotMeasuring: Measuring = {
  shipped: MEASURED,
  files: (settings, command) => ({
    '~/.copilot/settings.json': stringifyJson({ beep: false, ...settings }),
    '~/.copilot/mcp-config.json': stringifyJson({ mcpServers: { none: command && standardServer(command) } }),
  }),
  switches: ({ text }) => ({
    'co-author line': oneSetting('includeCoAuthoredBy', false),
    ...switchEach('skill', namesBetween(text, '<available_skills>\n', '</available_skills>', NAME_ELEMENT), (name) => ({
      disabledSkills: [name],
    })),
  }),
  // One wrong value makes it drop the whole file without a word. It then fails to read back a key that is in it.
  check: {
    args: ['config', 'beep'],
    env: { COPILOT_OFFLINE: 'true', COPILOT_AUTO_UPDATE: 'false' },
    noise: /^Package extraction.*$/gm,
  },
};

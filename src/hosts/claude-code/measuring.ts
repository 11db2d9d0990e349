import { stringifyJson } from '../../core/json.ts';
import { LIST_ITEM, type Measuring, namesBetween, oneSetting, standardServer, switchEach } from '../measuring.ts';
import { compareVersions } from '../versions.ts';
import MEASURED from './measured.json' with { type: 'json' };
import { chosenModel } from './own-load.ts';

/** From here on its tool search is on by default, and holds its own tools back too. */
const SEARCH_BY_DEFAULT = '2.1.69';

const style = (name: string, fields = '') => ({
  settings: { outputStyle: name },
  files: { [`~/.claude/output-styles/${name}.md`]: `---\nname: ${name}\n${fields}---\n.\n` },
});

export const claudeCodeMeasuring: Measuring = {
  shipped: MEASURED,
  model: chosenModel,
  files: (settings, command) => ({
    '~/.claude/settings.json': stringifyJson(settings),
    '~/.claude.json': stringifyJson({ mcpServers: { none: command && standardServer(command) } }),
  }),
  // With its tool search off, every tool is in the request.
  base: { settings: { env: { ENABLE_TOOL_SEARCH: 'false' } } },
  switches: ({ text, tools, version }) => ({
    'tool search': {
      settings: { env: { ENABLE_TOOL_SEARCH: compareVersions(version, SEARCH_BY_DEFAULT) >= 0 ? 'true' : '' } },
    },
    'git status': { repository: true },
    resources: { servers: 'resources' },
    'auto memory': oneSetting('autoMemoryEnabled', false),
    'git instructions': oneSetting('includeGitInstructions', false),
    workflows: oneSetting('disableWorkflows', true),
    'bundled skills': oneSetting('disableBundledSkills', true),
    'coding instructions': style('empty'),
    'output style': style('kept', 'keep-coding-instructions: true\n'),
    'Explanatory style': oneSetting('outputStyle', 'Explanatory'),
    'Learning style': oneSetting('outputStyle', 'Learning'),
    ...switchEach('tool', tools, (name) => ({ permissions: { deny: [name] } })),
    ...switchEach('agent', namesBetween(text, 'Available agent types', '\n\n', LIST_ITEM), (name) => ({
      permissions: { deny: [`Agent(${name})`] },
    })),
    ...switchEach('skill', namesBetween(text, 'use with the Skill tool:\n\n', '\n\n', LIST_ITEM), (name) => ({
      skillOverrides: { [name]: 'off' },
    })),
  }),
  effortAt: ['output_config', 'effort'],
  check: {
    args: ['doctor'],
    env: { CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: '1' },
    complaint: /Invalid settings/i,
  },
};

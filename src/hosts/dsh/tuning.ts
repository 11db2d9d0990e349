import { existsSync } from 'node:fs';
import { join } from 'node:path';
import type { JsonObject } from '../../core/json.ts';
import { shellWord } from '../../core/text.ts';
import { wholeFile } from '../hooks/fresh-start-setup.ts';
import { openReader } from '../reading/reader.ts';
import type { HostSetup } from '../setup.ts';
import { appendIn, type HostTuning, MINIMAL, type Switch } from '../tuning.ts';
import { dshHome, isMinimal, PATCH_FILE, patchesOf } from './profiles.ts';

/** The plugins that `minimal` switches off, with the tools that each brings. */
const DROPPED: Record<string, string[]> = {
  'plan-mode': ['exit_plan_mode'],
  'tool-fs-search': ['glob', 'grep'],
  'tool-goal': ['create_goal', 'get_goal', 'update_goal'],
  'tool-subagent': ['subagent'],
  'tool-subagent-control': ['interrupt_agent', 'send_message'],
  'tool-subagent-fork': ['subagent_fork'],
  'tool-subagent-list-agents': ['list_agents'],
  'tool-todo': ['todo_write'],
  'tool-web': ['web_fetch', 'web_search'],
  'tool-workflow': ['workflow'],
};
const MODEL_PLUGINS = ['agent-default-model', 'llm-deepseek'];

/** The home's patches come after the profile's, and a later one wins. */
const patch = ({ site }: HostSetup, change: JsonObject): Switch => ({
  ...appendIn({ path: join(dshHome(site), PATCH_FILE), format: 'yaml', reach: 'user' }, [], [change]),
  heading: '[]\n',
});

export const dshTuning: HostTuning = {
  features: [],
  history: {},
  // A patch finds a plugin by its id, which a server need not have.
  serverOff: (setup, { keys: [id] }) => (id ? patch(setup, { id, disabled: true }) : undefined),
  levers: {
    // Its own `sdk-minimal` has no skills, memory or stock prompt.
    minimal(setup) {
      const path = join(dshHome(setup.site), `${MINIMAL}.patch.yml`);
      if (existsSync(path) || isMinimal(setup.site)) return undefined;
      const patches = Object.keys(DROPPED).map((id) => `- { id: ${id}, disabled: true }\n`);
      return {
        command: `dsh --profile headless --patch ${shellWord(path, setup.site.platform)}`,
        givesUp: 'subagents, workflows, goals, the web, plan mode, the to-do list and its search tools',
        files: wholeFile(setup, path, patches.join('')),
        drops: Object.values(DROPPED).flat(),
      };
    },
    // A patch replaces a plugin's whole config, so none is made where the user has one for the model.
    effortOf: ({ site }) =>
      patchesOf(openReader(site, [])).some(({ patch }) => MODEL_PLUGINS.includes(String(patch.id)))
        ? undefined
        : 'high',
    effort: (setup, reasoningEffort) =>
      reasoningEffort === 'low' ? patch(setup, { id: 'llm-deepseek', config: { reasoningEffort } }) : undefined,
  },
};

import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { asText } from '../../core/json.ts';
import { wholeFile } from '../hooks/fresh-start-setup.ts';
import { measuredModel, tableOf } from '../own-load.ts';
import { valuesOf } from '../reading/config-file.ts';
import type { HostSetup } from '../setup.ts';
import { hasMinimalAgent, type Levers, MINIMAL, MINIMAL_DESCRIPTION } from '../tuning.ts';
import { isAtLeast } from '../versions.ts';
import MEASURED from './measured.json' with { type: 'json' };
import { modelId } from './own-load.ts';
import { toolName } from './sends.ts';
import { settingOf, settingsAmong, userFolder, variableOf } from './settings.ts';
import { deny, set, setAll } from './switches.ts';

/** The oldest versions on which these were seen to work. */
const SINCE = { agentWithStockPrompt: '2.1.129', effortByModel: '2.1.270' };

const KEPT_TOOLS = ['Bash', 'Read', 'Edit', 'Write', 'Skill'];
const EFFORT_VARIABLE = 'CLAUDE_CODE_EFFORT_LEVEL';
const SUBAGENT_VARIABLE = 'CLAUDE_CODE_SUBAGENT_MODEL';
/** These models ignore a plain `effortLevel` in the user's file. The others heed it. */
const IGNORES_PLAIN_EFFORT = /claude-(?:fable-5-[2-9]|[a-z]+-5-[5-9]|[a-z]+-[6-9])(?!\d)/;

/** The files beyond the user's that have a plain `effortLevel`, which beats the user's key for the model. */
const strongerEfforts = ({ files }: HostSetup) =>
  valuesOf(
    settingsAmong(files).filter(({ scope }) => scope !== 'user'),
    'effortLevel',
  );

export const claudeCodeLevers: Levers = {
  minimal(setup, ownTools) {
    const path = join(userFolder(setup.site), 'agents', `${MINIMAL}.md`);
    if (hasMinimalAgent(setup) || existsSync(path) || !isAtLeast(setup, SINCE.agentWithStockPrompt)) return undefined;
    const kept = setup.site.platform === 'win32' ? [...KEPT_TOOLS, 'PowerShell'] : KEPT_TOOLS;
    const servers = setup.servers.map(({ name }) => toolName(name, '').slice(0, -2));
    // With no body, an agent keeps the stock prompt.
    const agent = `---\nname: ${MINIMAL}\ndescription: ${MINIMAL_DESCRIPTION}\ntools: ${kept.join(', ')}\n---\n`;
    return {
      command: `claude --agent ${MINIMAL}`,
      givesUp: 'subagents, MCP servers, the web and plan mode',
      // The rule keeps it out of the list of subagents, which every other conversation would pay for.
      files: [wholeFile(setup, path, agent), deny(setup, [`Agent(${MINIMAL})`]) ?? []].flat(),
      asSettings: deny(setup, [...ownTools.filter((tool) => !kept.includes(tool)), ...servers]),
    };
  },

  subagentModel(setup, model) {
    const [, family] = /claude-([a-z]+)/.exec(model) ?? [];
    if (!family || variableOf(setup, SUBAGENT_VARIABLE)) return undefined;
    // A short name holds at any provider. Without the second variable, Explore stays on the main model.
    const moved = setAll(setup, [
      [['env', SUBAGENT_VARIABLE], family],
      [['env', `${SUBAGENT_VARIABLE}_FORCE`], '1'],
    ]);
    return moved && { ...moved, givesUp: 'the model that a subagent or its caller names' };
  },

  effortOf(setup) {
    const model = modelId(setup);
    const usual = measuredModel(tableOf(setup, MEASURED), model)?.effort;
    const stated =
      variableOf(setup, EFFORT_VARIABLE)?.value ??
      strongerEfforts(setup).at(-1)?.value ??
      settingOf(setup, 'modelSettings', model, 'effortLevel') ??
      (IGNORES_PLAIN_EFFORT.test(model) ? undefined : settingOf(setup, 'effortLevel'));
    return usual && (asText(stated) ?? usual);
  },

  effort(setup, level) {
    if (variableOf(setup, EFFORT_VARIABLE)) return set(setup, ['env', EFFORT_VARIABLE], level);
    if (strongerEfforts(setup).length > 0) return set(setup, ['effortLevel'], level);
    if (!isAtLeast(setup, SINCE.effortByModel)) return undefined;
    return set(setup, ['modelSettings', modelId(setup), 'effortLevel'], level);
  },

  standardTier: (setup) => (settingOf(setup, 'fastMode') === true ? set(setup, ['fastMode'], false) : undefined),
};

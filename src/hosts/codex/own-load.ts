import { sumBy } from '../../core/amounts.ts';
import { asNumber } from '../../core/json.ts';
import type { HistoryHabits, OwnLoad, RequestFacts } from '../host.ts';
import type { MeasuredModel } from '../measured-host.ts';
import { measuredLoad, measuredModel, switchesOf, tableOf } from '../own-load.ts';
import type { HostSetup } from '../setup.ts';
import { disabledSkills } from './files.ts';
import MEASURED from './measured.json' with { type: 'json' };
import { setting, trustLevel } from './settings.ts';

const DEFAULT_WINDOW = 272_000;
const COMPACTION_SHARE = 0.9;

export const modelId = (setup: HostSetup): string | undefined =>
  setup.model ?? Object.keys(tableOf(setup, MEASURED).models)[0];

/** A model that the table lacks and that can search is newer, so the default stands for it. */
function modelOf(setup: HostSetup): MeasuredModel | undefined {
  const table = tableOf(setup, MEASURED);
  if (setup.toolSearch.state !== 'on') return table.models.other;
  const model = measuredModel(table, setup.model);
  return model === table.models.other ? measuredModel(table, undefined) : model;
}

export const windowOf = (setup: HostSetup): number => setup.window ?? modelOf(setup)?.window ?? DEFAULT_WINDOW;

/** The table is measured with no descriptions of skills. These are the tokens of the bundled ones, on 0.177.3. */
const BUNDLED_DESCRIPTIONS = new Map(
  Object.entries({ imagegen: 110, 'openai-docs': 126, 'skill-creator': 17, 'skill-installer': 50 }),
);

export const describesSkills = (setup: HostSetup): boolean =>
  setting(setup, 'features', 'omit_skill_descriptions')?.value === false;

function withDescriptions(load: OwnLoad): OwnLoad {
  let added = 0;
  const parts = load.parts?.map((part) => {
    const more = part.everyTurn > 0 ? (BUNDLED_DESCRIPTIONS.get(part.skill ?? '') ?? 0) : 0;
    added += more;
    return { ...part, tokens: part.tokens + more, everyTurn: part.everyTurn + more };
  });
  return { ...load, everyTurn: load.everyTurn + added, parts };
}

function loadUnder(setup: HostSetup, servers: boolean): OwnLoad[] {
  const hasBundled = setting(setup, 'skills', 'bundled', 'enabled')?.value !== false;
  const hasOwn = setup.listed.some(({ kind, hidden }) => kind === 'skill' && !hidden);
  const disabled = disabledSkills(setup).map(({ name }) => name);
  const isOn = switchesOf(tableOf(setup, MEASURED), {
    valueAt: (keys) => setting(setup, ...keys)?.value,
    isOff: (kind, name) => kind === 'skill' && (!hasBundled || disabled.includes(name)),
    on: {
      servers,
      // In a distrusted project it asks before each command, so it does not explain how to ask for more rights.
      'no escalation': trustLevel(setup)?.value === 'untrusted' && !setting(setup, 'approval_policy'),
      'skill instructions': !hasBundled && !hasOwn,
      'base instructions': setting(setup, 'model_instructions_file') !== undefined,
    },
  });
  const loads = measuredLoad(tableOf(setup, MEASURED), modelOf(setup), isOn);
  return describesSkills(setup) ? loads.map(withDescriptions) : loads;
}

/** Whether the first request has this tool of Codex's own. */
export const sendsOwnTool = (setup: HostSetup, tool: string): boolean =>
  loadUnder(setup, false).some(({ parts }) => parts?.some(({ name, everyTurn }) => name === tool && everyTurn > 0));

/** Any MCP server brings the tools that read resources, unless the model has them anyway. */
export function ownLoad(setup: HostSetup, { hasServers }: RequestFacts): OwnLoad[] {
  const own = loadUnder(setup, false);
  if (!hasServers) return own;
  const withServers = loadUnder(setup, true);
  const total = (loads: OwnLoad[]) => sumBy(loads, ({ everyTurn }) => everyTurn);
  return [...own, { name: 'resource tools', everyTurn: Math.max(0, total(withServers) - total(own)) }];
}

export function historyHabits(setup: HostSetup): HistoryHabits {
  const stated = asNumber(setting(setup, 'model_auto_compact_token_limit')?.value) ?? Number.POSITIVE_INFINITY;
  return {
    compactsAt: Math.min(stated, windowOf(setup) * COMPACTION_SHARE),
    resultCap: asNumber(setting(setup, 'tool_output_token_limit')?.value),
  };
}

import type { HistoryHabits, OwnLoad, RequestFacts } from '../host.ts';
import type { MeasuredModel } from '../measured-host.ts';
import { measuredLoad, measuredModel, switchesOf, tableOf } from '../own-load.ts';
import { asNumber } from '../reading/values.ts';
import type { HostSetup } from '../setup.ts';
import { disabledSkills } from './files.ts';
import MEASURED from './measured.json' with { type: 'json' };
import { setting } from './settings.ts';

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

function loadUnder(setup: HostSetup, servers: boolean): OwnLoad[] {
  const hasBundled = setting(setup, 'skills', 'bundled', 'enabled')?.value !== false;
  const hasOwn = setup.listed.some(({ kind, hidden }) => kind === 'skill' && !hidden);
  const disabled = disabledSkills(setup).map(({ name }) => name);
  const isOn = switchesOf(tableOf(setup, MEASURED), {
    valueAt: (keys) => setting(setup, ...keys)?.value,
    isOff: (kind, name) => kind === 'skill' && (!hasBundled || disabled.includes(name)),
    on: {
      servers,
      'skill instructions': !hasBundled && !hasOwn,
      'base instructions': setting(setup, 'model_instructions_file') !== undefined,
    },
  });
  return measuredLoad(tableOf(setup, MEASURED), modelOf(setup), isOn);
}

/** Any MCP server brings the tools that read resources, unless the model has them anyway. */
export function ownLoad(setup: HostSetup, { hasServers }: RequestFacts): OwnLoad[] {
  const own = loadUnder(setup, false);
  if (!hasServers) return own;
  const withServers = loadUnder(setup, true);
  const total = (loads: OwnLoad[]) => loads.reduce((sum, { everyTurn }) => sum + everyTurn, 0);
  return [...own, { name: 'resource tools', everyTurn: Math.max(0, total(withServers) - total(own)) }];
}

export function historyHabits(setup: HostSetup): HistoryHabits {
  const stated = asNumber(setting(setup, 'model_auto_compact_token_limit')?.value) ?? Number.POSITIVE_INFINITY;
  return {
    compactsAt: Math.min(stated, windowOf(setup) * COMPACTION_SHARE),
    resultCap: asNumber(setting(setup, 'tool_output_token_limit')?.value),
  };
}

import { asNumber, asText, type Json, valueAt } from '../../core/json.ts';
import type { HistoryHabits, OwnLoad, RequestFacts } from '../host.ts';
import type { MeasuredModel } from '../measured-host.ts';
import { measuredLoad, measuredModel, switchesOf, tableOf } from '../own-load.ts';
import { projectRoot } from '../reading/places.ts';
import { isOn } from '../reading/values.ts';
import type { HostSetup } from '../setup.ts';
import MEASURED from './measured.json' with { type: 'json' };
import { styleSwitches } from './output-style.ts';
import { permissions, settingOf, settingsAmong, skillOverride, variableOf } from './settings.ts';

/** It compacts this far below its compaction window, which is 400,000 tokens at most unless a setting says otherwise. */
export const COMPACTION_RESERVE = 33_000;
const DEFAULT_COMPACTION_WINDOW = 400_000;
export const LEAST_COMPACTION_WINDOW = 100_000;
const CHARACTERS_PER_TOKEN = 4;

/** The model's name without the mark of the long window, or the id that a variable puts in its place. */
export function chosenModel(setup: HostSetup): string {
  const name = (setup.model ?? 'default').replace(/\[1m\]$/i, '').replace(/^opusplan$/, 'sonnet');
  return asText(variableOf(setup, `ANTHROPIC_DEFAULT_${name.toUpperCase()}_MODEL`)?.value) ?? name;
}

/** The id that a short name such as `opus` stands for. */
export function modelId(setup: HostSetup): string {
  const name = chosenModel(setup);
  return tableOf(setup, MEASURED).aliases[name] ?? name;
}

/** A model that is older than any in the table gets the long prompt. */
function modelOf(setup: HostSetup): MeasuredModel | undefined {
  const id = modelId(setup);
  const isOlder = /claude-(?:3|(?:opus|sonnet)-4(?:-[01]\b|-\d{8}|$))/.test(id);
  return measuredModel(tableOf(setup, MEASURED), isOlder ? 'claude-sonnet-4-5' : id);
}

export const windowOf = (setup: HostSetup): number =>
  setup.window ?? (/\[1m\]$/i.test(setup.model ?? '') ? 1_000_000 : (modelOf(setup)?.window ?? 200_000));

export function ownLoad(setup: HostSetup, { defers = false, hasResources }: Partial<RequestFacts> = {}): OwnLoad[] {
  const denied = new Set(permissions(setup, 'deny').map(({ rule }) => rule.replace(/^Task\b/, 'Agent')));
  const disabledBy = (name: string) => isOn(variableOf(setup, `CLAUDE_CODE_DISABLE_${name}`)?.value);
  const switches = switchesOf(tableOf(setup, MEASURED), {
    valueAt: (keys) => settingOf(setup, ...keys),
    isOff(kind, name) {
      if (kind === 'skill') return (skillOverride(setup, name) ?? 'on') !== 'on';
      return denied.has(kind === 'agent' ? `Agent(${name})` : name);
    },
    on: {
      'tool search': defers,
      // Its search holds these tools back too.
      resources: hasResources === true && !defers,
      'git status':
        projectRoot(setup.site) !== undefined &&
        settingOf(setup, 'includeGitInstructions') !== false &&
        !disabledBy('GIT_INSTRUCTIONS'),
      'auto memory': disabledBy('AUTO_MEMORY'),
      'git instructions': disabledBy('GIT_INSTRUCTIONS'),
      workflows: disabledBy('WORKFLOWS'),
      'bundled skills': disabledBy('BUNDLED_SKILLS'),
      ...styleSwitches(setup),
    },
  });
  return measuredLoad(tableOf(setup, MEASURED), modelOf(setup), switches);
}

/** In each file, a key under `modelSettings` for the model in use beats the plain one. */
export function modelSetting(setup: HostSetup, key: string): Json | undefined {
  return settingsAmong(setup.files)
    .map(({ value }) => valueAt(value, ['modelSettings', modelId(setup), key]) ?? value[key])
    .findLast((value) => value !== undefined);
}

export function historyHabits(setup: HostSetup): HistoryHabits {
  const variable = (name: string) => variableOf(setup, name)?.value;
  const setting = asNumber(modelSetting(setup, 'autoCompactWindow')) ?? 0;
  const stated = Number(variable('CLAUDE_CODE_AUTO_COMPACT_WINDOW')) || (setting >= LEAST_COMPACTION_WINDOW && setting);
  const window = stated ? Math.max(stated, LEAST_COMPACTION_WINDOW) : DEFAULT_COMPACTION_WINDOW;
  const lifetime = isOn(variable('ENABLE_PROMPT_CACHING_1H')) ? '1h' : settingOf(setup, 'promptCacheTtl');
  const characters =
    asNumber(settingOf(setup, 'bashOutputMaxChars')) ?? (Number(variable('BASH_MAX_OUTPUT_LENGTH')) || undefined);
  return {
    // Not held to the model's window: a conversation that grew past that ran on another model.
    compactsAt: window - COMPACTION_RESERVE,
    cacheLifetime: isOn(variable('FORCE_PROMPT_CACHING_5M'))
      ? '5m'
      : (['5m', '1h'] as const).find((known) => known === lifetime),
    resultCap: characters && characters / CHARACTERS_PER_TOKEN,
  };
}

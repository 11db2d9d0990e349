// The large levers. Each changes how well the agent may work, so only a person picks it, and a trial is its proof.
import { sumBy } from '../../../core/amounts.ts';
import { groupBy } from '../../../core/group-by.ts';
import { hostNamed } from '../../../hosts/registry.ts';
import { MINIMAL, type SwitchFor } from '../../../hosts/tuning.ts';
import { cheaperModel } from '../../../tokens/prices/cheaper-models.ts';
import { changeStatus } from '../../setup/change-status.ts';
import type { Change, TuneFacts } from '../change.ts';

const LOWER_EFFORT = new Map([
  ['max', 'medium'],
  ['xhigh', 'medium'],
  ['high', 'medium'],
  ['medium', 'low'],
]);

/** The model that the settings name, or else that of most recent conversations, or else the host's default. */
export function mainModel({ setup, threads }: Pick<TuneFacts, 'setup' | 'threads'>): string | undefined {
  const assumed = hostNamed(setup.host).wording(setup).model;
  if (setup.model !== undefined) return assumed ?? setup.model;
  const lastRequests = threads.flatMap(({ subagent, requests }) => (subagent ? [] : (requests.at(-1) ?? [])));
  const recent = lastRequests.sort((a, b) => b.at - a.at).slice(0, 20);
  const [usual] = [...groupBy(recent, ({ model }) => model)].sort(([, a], [, b]) => b.length - a.length);
  return usual?.[0] ?? assumed;
}

function minimalChange({ setup, tuning, items }: TuneFacts): Change[] {
  const parts = items.flatMap((item) => item.parts?.filter(({ tool }) => tool) ?? []);
  const ownTools = parts.map(({ name }) => name);
  const profile = tuning.levers?.minimal(setup, ownTools);
  if (!profile) return [];
  const dropped = parts.filter(({ name }) => profile.drops?.includes(name));
  return [
    {
      id: MINIMAL,
      kind: 'tradeoff',
      message: `Add a profile with shell, read, edit, write and skills, to choose by conversation: \`${profile.command}\``,
      evidence: 'if every conversation used it; the prompt, memory, permissions and hooks stay',
      givesUp: `${profile.givesUp}, in those conversations`,
      scope: 'user',
      apart: profile.drops
        ? { saves: sumBy(dropped, ({ everyTurn }) => everyTurn) }
        : { asSettings: (now) => [tuning.levers?.minimal(now, ownTools)?.asSettings ?? []].flat() },
      edits: () => profile.files,
    },
  ];
}

type Lever = Pick<Change, 'id' | 'message' | 'evidence' | 'givesUp' | 'apart'>;

function settingChange({ setup }: TuneFacts, lever: Lever, set: SwitchFor): Change[] {
  const made = set(setup);
  if (!made) return [];
  const givesUp = [lever.givesUp, made.givesUp].filter(Boolean).join(', and ');
  return [{ ...lever, kind: 'tradeoff', givesUp, scope: made.reach, edits: (now) => [set(now) ?? []].flat() }];
}

function subagentModelChange(facts: TuneFacts): Change[] {
  const model = cheaperModel(mainModel(facts) ?? '');
  if (!model) return [];
  const lever = {
    id: 'subagent-model',
    message: 'Run subagents on the next cheaper model',
    evidence: `the same tokens at the price of ${model}`,
    givesUp: "the main model's skill in subagents",
    apart: { price: { model, subagentsOnly: true } },
  } as const;
  return settingChange(facts, lever, (now) => facts.tuning.levers?.subagentModel?.(now, model));
}

function effortChange(facts: TuneFacts): Change[] {
  const { setup, tuning } = facts;
  const today = tuning.levers?.effortOf?.(setup);
  const level = LOWER_EFFORT.get(today ?? '');
  // A second `--apply effort` must not lower it again.
  if (!level || changeStatus(setup.host, setup.site).inForce.some(({ id }) => id === 'effort')) return [];
  const lever = {
    id: 'effort',
    message: `Lower the reasoning effort from ${today} to ${level}`,
    evidence: 'history cannot show what it saves',
    givesUp: 'thinking that hard tasks may need',
    apart: {},
  };
  return settingChange(facts, lever, (now) => tuning.levers?.effort?.(now, level));
}

function standardTierChange(facts: TuneFacts): Change[] {
  const lever = {
    id: 'standard-tier',
    message: 'Use the standard tier in place of the fast one',
    givesUp: 'faster answers',
    apart: { price: { standardTier: true } },
  } as const;
  return settingChange(facts, lever, (now) => facts.tuning.levers?.standardTier?.(now));
}

export const leverChanges = (facts: TuneFacts): Change[] => [
  ...minimalChange(facts),
  ...subagentModelChange(facts),
  ...effortChange(facts),
  ...standardTierChange(facts),
];

// The large levers. Each changes how well the agent may work, so only a person picks it, and a trial is its proof.
import { sumBy } from '../../../core/amounts.ts';
import { groupBy } from '../../../core/group-by.ts';
import { hostNamed } from '../../../hosts/registry.ts';
import { MINIMAL } from '../../../hosts/tuning.ts';
import { cheaperModel } from '../../../tokens/prices/cheaper-models.ts';
import { bySwitch, type Change, type TuneFacts } from '../change.ts';

/** The levels of reasoning effort to go down to, of which a model may lack the first. */
const lowerEfforts = (today = '') =>
  /^(?:max|xhigh|high)$/.test(today) ? ['medium', 'low'] : today === 'medium' ? ['low'] : [];

/** The model that the settings name, or else that of most recent conversations, or else the host's default. */
function mainModel({ setup, observed }: TuneFacts): string | undefined {
  const assumed = hostNamed(setup.host).wording(setup).model;
  if (setup.model !== undefined) return assumed ?? setup.model;
  const lastRequests = observed.recorded.flatMap(({ subagent, requests }) => (subagent ? [] : (requests.at(-1) ?? [])));
  const recent = lastRequests.sort((a, b) => b.at - a.at).slice(0, 20);
  const [usual] = [...groupBy(recent, ({ model }) => model)].sort(([, a], [, b]) => b.length - a.length);
  return usual?.[0] ?? assumed;
}

function minimalChange({ setup, tuning, items }: TuneFacts): Change | [] {
  const parts = items.flatMap((item) => item.parts?.filter(({ tool }) => tool) ?? []);
  const ownTools = parts.map(({ name }) => name);
  const profile = tuning.levers?.minimal?.(setup, ownTools);
  if (!profile) return [];
  const { command, givesUp, files, drops, args } = profile;
  return {
    id: MINIMAL,
    kind: 'tradeoff',
    message: `Add a profile with shell, read, edit, write and skills, to choose by conversation: \`${command}\``,
    evidence: 'if every conversation used it; the prompt, memory, permissions and hooks stay',
    givesUp: `${givesUp}, in those conversations`,
    scope: 'user',
    apart: drops
      ? { args, saves: sumBy(parts, ({ name, everyTurn }) => (drops.includes(name) ? everyTurn : 0)) }
      : { asSettings: (now) => [tuning.levers?.minimal?.(now, ownTools)?.asSettings ?? []].flat() },
    edits: () => files,
  };
}

export function leverChanges(facts: TuneFacts): Change[] {
  const { setup, tuning, inForce } = facts;
  const { subagentModel, effortOf, effort, standardTier } = tuning.levers ?? {};
  const model = cheaperModel(mainModel(facts) ?? '');
  const today = effortOf?.(setup);
  // A second `--apply effort` must not lower it again.
  const levels = inForce.some(({ id }) => id === 'effort') ? [] : lowerEfforts(today);
  const level = levels.find((each) => effort?.(setup, each));
  return [
    minimalChange(facts),
    bySwitch(setup, (now) => (model ? subagentModel?.(now, model) : undefined), {
      id: 'subagent-model',
      message: 'Run subagents on the next cheaper model',
      evidence: `the same tokens at the price of ${model}`,
      givesUp: "the main model's skill in subagents",
      apart: { price: { model, subagentsOnly: true } },
    }),
    bySwitch(setup, (now) => (level ? effort?.(now, level) : undefined), {
      id: 'effort',
      message: `Lower the reasoning effort from ${today} to ${level}`,
      evidence: 'history cannot show what it saves',
      givesUp: 'thinking that hard tasks may need',
      apart: {},
    }),
    bySwitch(setup, standardTier, {
      id: 'standard-tier',
      message: 'Use the standard tier in place of the fast one',
      givesUp: 'faster answers',
      apart: { price: { standardTier: true } },
    }),
  ].flat();
}

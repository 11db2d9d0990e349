import { sumBy } from '../core/amounts.ts';
import { groupBy } from '../core/group-by.ts';
import type { Json } from '../core/json.ts';
import type { OwnLoad, OwnPart } from './host.ts';
import type { MeasuredHost, MeasuredModel, MeasuredRequest, MeasuredText, TextChange } from './measured-host.ts';
import type { HostSetup } from './setup.ts';

/** The table that was measured on the user's own version of a host, or else the one that comes with tare. */
export const tableOf = ({ host, site }: Pick<HostSetup, 'host' | 'site'>, shipped: MeasuredHost): MeasuredHost =>
  site.releases?.[host]?.measured ?? shipped;

export type IsOn = (switchName: string) => boolean;

/** What a user's setup says of a host's switches. */
export interface SwitchStates {
  /** The value in force for a key of its settings. */
  valueAt(keys: readonly string[]): Json | undefined;
  /** Whether one of its own tools, skills or subagents is switched off. */
  isOff(kind: string, name: string): boolean;
  /** Switches that are on for a reason other than the table's settings, such as a variable. */
  on?: Readonly<Record<string, boolean>>;
}

export const switchesOf =
  ({ settings }: MeasuredHost, { valueAt, isOff, on = {} }: SwitchStates): IsOn =>
  (switchName) => {
    const [kind = '', name] = switchName.split(':');
    const setting = settings[switchName];
    if (name !== undefined) return isOff(kind, name);
    return on[switchName] === true || (setting !== undefined && valueAt(setting.keys) === setting.value);
  };

/** The longest measured id that a model's own holds, so that a provider's prefix or a date does not matter. */
function measuredId({ models }: MeasuredHost, model: string | undefined): string | undefined {
  const ids = Object.keys(models);
  if (model === undefined) return ids[0];
  return ids.filter((id) => model.toLowerCase().includes(id)).sort((a, b) => b.length - a.length)[0];
}

export const measuredModel = (host: MeasuredHost, model: string | undefined): MeasuredModel | undefined =>
  host.models[measuredId(host, model) ?? 'other'];

const isApplied = ({ by }: TextChange, isOn: IsOn) => by.some(isOn);
const sumOf = (changes: readonly TextChange[]) => sumBy(changes, ({ tokens }) => tokens);

const sizeUnder = ({ tokens, changes = [] }: MeasuredText, isOn: IsOn) =>
  tokens + sumOf(changes.filter((change) => isApplied(change, isOn)));

function partNamed(switchName: string): Pick<OwnPart, 'name' | 'skill' | 'agent'> {
  const [kind, name] = switchName.split(':');
  if (kind === 'skill') return { name: `skill ${name}`, skill: name };
  if (kind === 'agent') return { name: `subagent ${name}`, agent: name };
  return { name: name === undefined ? switchName : `notes on ${name}` };
}

/** Text that several switches remove is a part under the one that removes least. */
function promptParts(prompt: MeasuredText, extra: number, isOn: IsOn): OwnPart[] {
  const cuts = prompt.changes?.filter(({ tokens }) => tokens < 0) ?? [];
  const reach = (name: string) => -sumOf(cuts.filter((cut) => cut.by.includes(name)));
  const narrowest = ({ by }: TextChange) => by.toSorted((a, b) => reach(a) - reach(b))[0] ?? '';
  const parts = [...groupBy(cuts, narrowest)].map(([name, own]) => ({
    ...partNamed(name),
    tokens: Math.abs(sumOf(own)),
    everyTurn: Math.abs(sumOf(own.filter((cut) => !isApplied(cut, isOn)))),
  }));
  const rest = Math.max(0, sizeUnder(prompt, isOn) + extra - sumBy(parts, (part) => part.everyTurn));
  return [{ name: 'the rest of the prompt', tokens: rest, everyTurn: rest }, ...parts];
}

function loadOf(name: string, parts: readonly OwnPart[]): OwnLoad {
  const everyTurn = sumBy(parts, (part) => part.everyTurn);
  return { name, everyTurn, parts: parts.toSorted((a, b) => b.everyTurn - a.everyTurn) };
}

function toolParts(tools: MeasuredRequest['tools'], extra: Readonly<Record<string, number>>, isOn: IsOn): OwnPart[] {
  const offered = Object.entries(tools).filter(([, { onlyWith }]) => onlyWith?.some(isOn) ?? true);
  return offered.map(([name, tool]) => {
    const tokens = sizeUnder(tool, isOn) + (extra[name] ?? 0);
    const removed = [`tool:${name}`, ...(tool.removedBy ?? [])].some(isOn);
    return { name, tokens, everyTurn: removed ? 0 : tokens, tool: true };
  });
}

/** The item of a bill that a headless request lacks. */
export const INTERACTIVE_LOAD = 'terminal extras';

function interactiveLoad({ prompt, tools }: MeasuredRequest, isOn: IsOn): OwnLoad {
  const tokens = sizeUnder(prompt, isOn);
  return loadOf(INTERACTIVE_LOAD, [
    { name: 'more of the prompt', tokens, everyTurn: tokens },
    ...toolParts(tools, {}, isOn),
  ]);
}

/** A host's own prompt and tools for a model, under some switches, in an interactive session. */
export function measuredLoad(host: MeasuredHost, model: MeasuredModel | undefined, isOn: IsOn): OwnLoad[] {
  const profile = host.profiles[model?.profile ?? ''];
  if (!profile) return [];
  const extra = model?.extra ?? {};
  return [
    loadOf('prompt', promptParts(profile.prompt, extra.prompt ?? 0, isOn)),
    loadOf('tools', toolParts(profile.tools, extra, isOn)),
    ...(profile.interactive ? [interactiveLoad(profile.interactive, isOn)] : []),
  ];
}

import type { Edit } from '../../config/edit/edit.ts';
import { TareError } from '../../core/errors.ts';
import { writeFileAtomic } from '../../core/files.ts';
import { matchesGlob } from '../../core/globs.ts';
import { asObject, type JsonObject } from '../../core/json.ts';
import { hostNamed } from '../../hosts/registry.ts';
import { cheaperModel } from '../../tokens/prices/cheaper-models.ts';
import { TRIAL_KEYS } from '../compare/trial/trial-file.ts';
import { dataOf, editBytes, readBytes } from '../setup/changes.ts';
import { note } from '../setup/context.ts';
import type { Change } from './change.ts';
import { choosePlan, type Plan } from './choose.ts';
import type { Offers } from './plan.ts';
import { type PlannedHost, withEdits } from './planned-host.ts';

/** These write files that a run's copy of the host would not have. */
const NOT_IN_A_TRIAL = /^(?:gateway|read-budget|statusline|own-prompt|fresh-start.*|memory:.*)$/;

const HEADING = '# Put your own tasks here, then run `tare trial` on this file.\n';
const FIRST_TASK = { prompt: 'Say in one sentence what this project is for.', dir: '.', expect: ['\\w'] };

/** Writes arms into a trial's file, whose other arms and tasks stay. */
function writeTrialArms(path: string, arms: ReadonlyMap<string, JsonObject>): void {
  const before = readBytes(path);
  const keys = Object.keys(asObject(dataOf({ path, format: 'yaml' }, before)));
  if (keys.some((key) => !TRIAL_KEYS.includes(key))) {
    throw new TareError('usage', "is not a trial's file, and --trial would add arms to it. Name another file.", {
      path,
    });
  }
  const changes: Edit[] = [
    ...[...arms].map(([name, value]): Edit => ({ op: 'set', keys: ['arms', name], value })),
    ...(before ? [] : [{ op: 'set' as const, keys: ['tasks', 'example'], value: FIRST_TASK }]),
  ];
  writeFileAtomic(path, editBytes({ path, format: 'yaml', heading: HEADING, edits: changes }, before));
}

/** The host with some levers on top of its planned files. A run cannot choose a profile, so it gets the same as settings. */
function armOf(offers: Offers, host: PlannedHost, levers: readonly Change[] = []): JsonObject {
  const withLever = (now: PlannedHost, { apart, edits }: Change) =>
    apart?.args ? now : (withEdits(now, (apart?.asSettings ?? edits)?.(now.setup) ?? [], offers) ?? now);
  const edits = levers
    .reduce(withLever, host)
    .files.flatMap(({ path, edits }) => edits.map((edit) => ({ file: path, ...edit, keys: [...edit.keys] })));
  const args = levers.flatMap(({ apart }) => apart?.args ?? []);
  return { host: host.setup.host, inherit: true, ...(edits.length > 0 && { edits }), ...(args.length > 0 && { args }) };
}

/**
 * Puts the host as it is and with the chosen changes into a trial's file, in place of the host's own. Unless the person has
 * chosen among the large levers, each gets an arm on top of those changes, as does a cheaper model.
 */
export async function writeTrial(path: string, offers: Offers, plan: Plan, skip: readonly string[] = []) {
  const { setup, start } = offers;
  const { id, name, wording, loadHeadless } = hostNamed(setup.host);
  const possible = plan.lines.filter((line) => !NOT_IN_A_TRIAL.test(line.id));
  const chosen = possible.filter(({ shown }) => shown.chosen);
  const chosenLevers = chosen.filter(({ apart }) => apart);
  const apply = chosen.flatMap((line) => (line.apart ? [] : line.id));
  const { planned } = await choosePlan(offers, { apply, skip: ['*'] });

  const arms = new Map([[`${id} as it is`, armOf(offers, start)]]);
  if (chosen.length > 0) arms.set(`${id} tuned`, armOf(offers, planned, chosenLevers));
  const isWanted = (lever: string) => chosenLevers.length === 0 && !skip.some((each) => matchesGlob(each, lever));
  for (const line of possible) {
    if (line.apart && isWanted(line.id)) arms.set(`${id} ${line.id}`, armOf(offers, planned, [line]));
  }
  const model = cheaperModel(wording(setup).model ?? setup.model ?? '');
  const [provider = ''] = /^.*\//.exec(setup.model ?? '') ?? [];
  if (model && isWanted('cheaper-model')) {
    arms.set(`${id} cheaper-model`, {
      ...armOf(offers, planned),
      model: provider + (offers.tuning.levers?.nameOf?.(model) ?? model),
    });
  }
  if (arms.size === 1 || !loadHeadless)
    return note('trial-written', `No change of ${name} that a trial can make is chosen.`);
  writeTrialArms(path, arms);
  const meaning = chosen.length > 0 ? ` All but the first have ${chosen.map((line) => line.id).join(', ')}.` : '';
  return note(
    'trial-written',
    `${path} now has the arms ${[...arms.keys()].join(', ')}.${meaning} Each costs its own runs, so delete those that you do not need. No setting of ${name} was changed.`,
  );
}

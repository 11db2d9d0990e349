import { type Edit, parseSource } from '../../config/edit/edit.ts';
import { TareError } from '../../core/errors.ts';
import { writeFileAtomic } from '../../core/files.ts';
import type { Finding } from '../../core/findings.ts';
import { matchesGlob } from '../../core/globs.ts';
import type { JsonObject } from '../../core/json.ts';
import { asObject } from '../../hosts/reading/values.ts';
import { hostNamed } from '../../hosts/registry.ts';
import { cheaperModel } from '../../tokens/prices/cheaper-models.ts';
import { TRIAL_KEYS } from '../compare/trial/trial-file.ts';
import { editBytes, readBytes, sourceOf } from '../setup/changes.ts';
import type { Change } from './change.ts';
import { mainModel } from './changes/levers.ts';
import { choosePlan, type Offers, onlyThese, type Plan } from './choose.ts';
import { type PlannedHost, withEdits } from './planned-host.ts';

/** These write files that a run's copy of the host would not have. */
const NOT_IN_A_TRIAL = /^(?:gateway|read-budget|statusline|fresh-start.*|memory:.*)$/;

const HEADING = '# Put your own tasks here, then run `tare trial` on this file.\n';
const FIRST_TASK = { prompt: 'Say in one sentence what this project is for.', dir: '.', expect: ['\\w'] };

/** Writes arms into a trial's file, whose other arms and tasks stay. */
function writeTrialArms(path: string, arms: ReadonlyMap<string, JsonObject>): void {
  const before = readBytes(path);
  const keys = Object.keys(asObject(parseSource(sourceOf({ path, format: 'yaml' }, before))));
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

function armOf({ setup, files }: PlannedHost): JsonObject {
  const edits = files.flatMap(({ path: file, edits: own }) =>
    own.map((edit) => ({ file, ...edit, keys: [...edit.keys] })),
  );
  return { host: setup.host, inherit: true, ...(edits.length > 0 && { edits }) };
}

/** The next cheaper model, under the name that the host takes for it. */
function cheaperArm({ start }: Offers): string | undefined {
  const { setup } = start;
  const model = cheaperModel(mainModel({ setup, threads: [] }) ?? '');
  const [provider = ''] = /^.*\//.exec(setup.model ?? '') ?? [];
  return model && provider + model;
}

/**
 * Puts the host as it is and with the chosen changes into a trial's file, in place of the host's own. Unless the person has
 * chosen among the large levers, each gets an arm on top of those changes, as does a cheaper model.
 */
export async function writeTrial(
  path: string,
  offers: Offers,
  { lines }: Plan,
  skip: readonly string[] = [],
): Promise<Finding> {
  const { id, name, loadHeadless } = hostNamed(offers.start.setup.host);
  const possible = lines.filter(({ change }) => !NOT_IN_A_TRIAL.test(change.id) && change.apart?.saves === undefined);
  const chosen = possible.flatMap(({ shown, change }) => (shown.chosen ? change : []));
  const plain = chosen.flatMap((change) => (change.apart ? [] : change.id));
  // A run cannot choose a profile, so it gets the same as settings.
  const withLever = (host: PlannedHost, { apart, edits }: Change) =>
    withEdits(host, (apart?.asSettings ?? edits)?.(host.setup) ?? [], offers) ?? host;
  const chosenLevers = chosen.filter(({ apart }) => apart);
  const tuned = chosenLevers.reduce(withLever, (await choosePlan(offers, onlyThese(offers, plain))).planned);

  const arms = new Map([[`${id} as it is`, armOf(offers.start)]]);
  if (tuned.files.length > 0) arms.set(`${id} tuned`, armOf(tuned));
  const isWanted = (lever: string) => chosenLevers.length === 0 && !skip.some((each) => matchesGlob(each, lever));
  for (const { change } of possible) {
    if (change.apart && isWanted(change.id)) arms.set(`${id} ${change.id}`, armOf(withLever(tuned, change)));
  }
  const model = cheaperArm(offers);
  if (model && isWanted('cheaper-model')) arms.set(`${id} cheaper-model`, { ...armOf(tuned), model });

  const canRun = arms.size > 1 && loadHeadless;
  if (canRun) writeTrialArms(path, arms);
  const meaning = chosen.length > 0 ? ` All but the first have ${chosen.map((change) => change.id).join(', ')}.` : '';
  const message = canRun
    ? `${path} now has the arms ${[...arms.keys()].join(', ')}.${meaning} Each costs its own runs, so delete those that you do not need. No setting of ${name} was changed.`
    : `No change of ${name} that a trial can make is chosen.`;
  return { rule: 'trial-written', severity: 'info', message };
}

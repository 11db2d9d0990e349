import { type Edit, parseSource } from '../../config/edit/edit.ts';
import { TareError } from '../../core/errors.ts';
import { writeFileAtomic } from '../../core/files.ts';
import type { Finding } from '../../core/findings.ts';
import { asObject } from '../../hosts/reading/values.ts';
import { hostNamed } from '../../hosts/registry.ts';
import { TRIAL_KEYS } from '../compare/trial/trial-file.ts';
import { type EditedFile, editBytes, readBytes, sourceOf } from '../setup/changes.ts';
import { choosePlan, type Offers, onlyThese, type Plan } from './choose.ts';

/** These write files that a run's copy of the host would not have. */
const NOT_IN_A_TRIAL = /^(?:gateway|read-budget|statusline|memory:.*)$/;

const HEADING = '# Put your own tasks here, then run `tare trial` on this file.\n';
const FIRST_TASK = { prompt: 'Say in one sentence what this project is for.', dir: '.', expect: ['\\w'] };

/** Writes the host as it is and as tuned into a trial's file, whose other arms and tasks stay. */
function writeTrialArms(path: string, host: string, files: readonly EditedFile[]): void {
  const edits = files.flatMap(({ path: file, edits: own }) =>
    own.map((edit) => ({ file, ...edit, keys: [...edit.keys] })),
  );
  const before = readBytes(path);
  const keys = Object.keys(asObject(parseSource(sourceOf({ path, format: 'yaml' }, before))));
  if (keys.some((key) => !TRIAL_KEYS.includes(key))) {
    throw new TareError('usage', "is not a trial's file, and --trial would add arms to it. Name another file.", {
      path,
    });
  }
  const changes: Edit[] = [
    { op: 'set', keys: ['arms', `${host} as it is`], value: { host, inherit: true } },
    { op: 'set', keys: ['arms', `${host} tuned`], value: { host, inherit: true, edits } },
    ...(before ? [] : [{ op: 'set' as const, keys: ['tasks', 'example'], value: FIRST_TASK }]),
  ];
  writeFileAtomic(path, editBytes({ path, format: 'yaml', heading: HEADING, edits: changes }, before));
}

/** Puts the chosen changes into a trial's file, in place of the host's own. */
export async function writeTrial(path: string, offers: Offers, { lines }: Plan): Promise<Finding> {
  const { id, name, loadHeadless } = hostNamed(offers.start.setup.host);
  const apply = lines.flatMap(({ shown }) => (shown.chosen && !NOT_IN_A_TRIAL.test(shown.id) ? shown.id : []));
  const { planned } = await choosePlan(offers, onlyThese(offers, apply));
  const canRun = planned.files.length > 0 && loadHeadless;
  if (canRun) writeTrialArms(path, id, planned.files);
  const message = canRun
    ? `${path} now has ${name} as it is, and with ${apply.join(', ')}. None of its settings was changed.`
    : `No change of ${name} that a trial can make is chosen.`;
  return { rule: 'trial-written', severity: 'info', message };
}

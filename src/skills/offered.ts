// The skills that a config offers a model at run time.

import { existsSync, realpathSync } from 'node:fs';
import { basename, isAbsolute, join, relative, resolve, sep } from 'node:path';
import type { Config } from '../config/load.ts';
import { skillFolder } from '../config/skill-paths.ts';
import { TareError } from '../core/errors.ts';
import { readTextFile } from '../core/files.ts';
import { homeFolder, resolveWithHome } from '../core/locations.ts';
import { findSkills, type SkillLocation } from './find.ts';
import { DESCRIPTION_LENGTH, parseFrontMatter } from './front-matter.ts';

export interface OfferedSkill extends SkillLocation {
  name: string;
  summary: string;
}

const byConfig = new WeakMap<Config, OfferedSkill[]>();

function offerOf(location: SkillLocation): OfferedSkill[] {
  const {
    name = basename(location.dir),
    description = '',
    fields,
  } = parseFrontMatter(readTextFile(location.path).text);
  const summary = description.replace(/\s+/g, ' ').slice(0, DESCRIPTION_LENGTH).toWellFormed();
  return fields['disable-model-invocation'] === true ? [] : [{ ...location, name, summary }];
}

/**
 * Those under `skills`, then each flow's that has references, by name; the first of a name wins. They are found once for
 * a config, so that its tool list stays the same. Throws `bad-config` for a folder that is not there.
 */
export function offeredSkills(config: Config): readonly OfferedSkill[] {
  const known = byConfig.get(config);
  if (known) return known;
  const pathOf = (folder: string) => resolveWithHome(config.dir, folder, {});
  const missing = config.skills.findIndex((folder) => !existsSync(pathOf(folder)));
  if (missing !== -1)
    throw new TareError(
      'bad-config',
      `there is no folder ${config.skills[missing]}`,
      config.placeOf(['skills', missing]),
    );
  const ofFlows = [...config.flows.values()]
    .map(({ skill }) => skillFolder(skill, config.dir, homeFolder({})))
    .filter((dir) => existsSync(join(dir, 'references')));
  const found = [...config.skills.map(pathOf), ...ofFlows].flatMap((folder) =>
    findSkills(folder).skills.flatMap(offerOf),
  );
  const skills = [...new Map(found.reverse().map((skill) => [skill.name, skill])).values()].sort((a, b) =>
    a.name < b.name ? -1 : 1,
  );
  byConfig.set(config, skills);
  return skills;
}

/** A skill's body, or another text file inside its folder. Throws `refused`, in words for the model. */
export function readOfferedSkill({ name, dir, path }: OfferedSkill, file: string | undefined): string {
  if (file === undefined) {
    const { text } = readTextFile(path);
    return text.slice(parseFrontMatter(text).bodyStart).replace(/^(?:\r?\n)+/, '');
  }
  const target = resolve(dir, file.replaceAll('\\', '/').replace(/#.*/, ''));
  const inside = existsSync(target) ? relative(realpathSync(dir), realpathSync(target)) : '..';
  // A leading dot is the way out of the folder, or a file such as .env.
  if (inside === '' || isAbsolute(inside) || inside.split(sep).some((step) => step.startsWith('.')))
    throw new TareError(
      'refused',
      `The skill ${name} has no file ${file}. Give a path inside its folder, as its text names it.`,
    );
  const { text } = readTextFile(target);
  if (text.includes('\0')) throw new TareError('refused', `${file} is not text.`);
  return text;
}

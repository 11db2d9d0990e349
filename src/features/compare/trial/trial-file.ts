import { statSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import * as z from 'zod';
import { mistakesOf, wordIssue } from '../../../config/issues.ts';
import { prices } from '../../../config/sections/prices.ts';
import { count, name, named, oneOrMany, text, timeout } from '../../../config/sections/values.ts';
import { parseYaml } from '../../../config/yaml-source.ts';
import { messageOf, type Place, TareError } from '../../../core/errors.ts';
import { readTextFile } from '../../../core/files.ts';
import { type Env, resolveWithHome } from '../../../core/locations.ts';
import { hostsWith } from '../../../hosts/registry.ts';

const MOST_RUNS = 100_000;

const commandLine = z.array(text).min(1, { error: 'must name a program' });
const table = z.record(name, text).default({});
const keys = z.array(z.string()).min(1);

const server = z
  .strictObject({
    command: name.optional(),
    args: z.array(text).default([]),
    env: table,
    url: name.optional(),
    headers: table,
  })
  .refine(({ command, url }) => !command !== !url, { error: 'needs either `command` or `url`' });

const edit = z.union([
  z.strictObject({ file: name, op: z.enum(['set', 'append', 'drop']), keys, value: z.json() }),
  z.strictObject({ file: name, op: z.literal('remove'), keys }),
]);

const hostKeys = {
  model: name.optional(),
  skills: oneOrMany(name).optional(),
  servers: z.record(name, server).optional(),
  settings: z.record(name, z.json()).optional(),
  config: name.optional(),
  role: name.optional(),
  inherit: z.boolean().optional(),
  edits: z.array(edit).optional(),
  args: z.array(text).optional(),
};

const arm = z
  .strictObject({
    host: z.enum(hostsWith('loadHeadless')).optional(),
    command: commandLine.optional(),
    env: table,
    ...hostKeys,
  })
  .check(({ value, issues }) => {
    const refuse = (message: string, ...path: string[]) => issues.push({ code: 'custom', message, path, input: value });
    if (!value.host === !value.command) refuse('needs either `host` or `command`');
    for (const key of Object.keys(value))
      if (value.command && Object.hasOwn(hostKeys, key)) refuse('applies only with `host`', key);
    if (value.role && !value.config) refuse('applies only with `config`', 'role');
    if (value.edits && !value.inherit) refuse('applies only with `inherit: true`', 'edits');
  });

const IGNORE_CASE = '(?i)';
const pattern = text.transform((source, context) => {
  try {
    return source.startsWith(IGNORE_CASE)
      ? new RegExp(source.slice(IGNORE_CASE.length), 'im')
      : new RegExp(source, 'm');
  } catch (error) {
    context.addIssue({ code: 'custom', message: messageOf(error) });
    return z.NEVER;
  }
});

const task = z
  .strictObject({
    prompt: name,
    dir: name.optional(),
    expect: oneOrMany(pattern).default([]),
    check: commandLine.optional(),
  })
  .refine(({ expect, check }) => expect.length > 0 || check, { error: 'needs `expect` or `check`, to be scored' });

const schema = z.strictObject({
  version: z.literal(1).optional(),
  runs: count.default(3),
  timeout: timeout.prefault('10m'),
  seed: z.int().default(1),
  prices,
  arms: named(arm),
  tasks: named(task),
});

export const TRIAL_KEYS = Object.keys(schema.shape);

/** Its paths are absolute, and its variables still as written. */
export type Arm = z.output<typeof arm>;
export type Task = z.output<typeof task>;

export interface Trial extends z.output<typeof schema> {
  path: string;
  dir: string;
  placeOf(keys: readonly PropertyKey[]): Place;
}

/** `compare` reads names that differ only in case or spacing as one. */
function checkNames(trial: Trial, kind: 'arms' | 'tasks'): void {
  const refuse = (reason: string, ...keys: string[]) =>
    new TareError('bad-config', reason, trial.placeOf([kind, ...keys]));
  if (trial[kind].size === 0) throw refuse(`has no \`${kind}\``);
  const seen = new Set<string>();
  for (const given of trial[kind].keys()) {
    const plain = given.toLowerCase().replace(/\s+/g, ' ').trim();
    if (seen.has(plain)) throw refuse(`two ${kind} are named ${plain}, but for case or spacing`, given);
    seen.add(plain);
  }
}

/** Reads and checks a trial's file, and that what it names is there. Throws `bad-config` with the line. */
export function loadTrial(given: string, env: Env): Trial {
  const { value, lineOf } = parseYaml(readTextFile(given).text, given);
  const placeOf: Trial['placeOf'] = (at) => ({ path: given, line: lineOf(at) });
  const { data: settings, error } = schema.safeParse(value, { error: wordIssue });
  if (!settings) {
    const [mistake] = error.issues.flatMap((issue) => mistakesOf(issue));
    throw new TareError('bad-config', `${mistake?.path.join('.')}: ${mistake?.message}`, placeOf(mistake?.path ?? []));
  }
  const trial = { ...settings, path: resolve(given), dir: dirname(resolve(given)), placeOf };
  checkNames(trial, 'arms');
  checkNames(trial, 'tasks');
  if (trial.runs * trial.arms.size * trial.tasks.size > MOST_RUNS)
    throw new TareError('bad-config', `has more runs than the limit of ${MOST_RUNS}`, placeOf(['runs']));

  const absolute = (path: string) => resolveWithHome(trial.dir, path, env);
  function existing(path: string, kind: 'file' | 'folder' | 'skill', at: PropertyKey[]): string {
    const stats = statSync(kind === 'skill' ? join(absolute(path), 'SKILL.md') : absolute(path), {
      throwIfNoEntry: false,
    });
    if (kind === 'folder' ? stats?.isDirectory() : stats?.isFile()) return absolute(path);
    const wanted = kind === 'skill' ? 'folder with a SKILL.md' : kind;
    throw new TareError('bad-config', `${path} is no ${wanted}. Paths are relative to this file.`, placeOf(at));
  }
  for (const [id, each] of trial.arms) {
    each.skills &&= each.skills.map((path, i) => existing(path, 'skill', ['arms', id, 'skills', i]));
    each.config &&= existing(each.config, 'file', ['arms', id, 'config']);
    each.edits &&= each.edits.map((change) => ({ ...change, file: absolute(change.file) }));
  }
  for (const [id, each] of trial.tasks) each.dir &&= existing(each.dir, 'folder', ['tasks', id, 'dir']);
  return trial;
}

// The files and variables that a run depends on. A score is of these, and is not kept for others.
import * as fs from 'node:fs';
import { basename, dirname, join, relative, resolve } from 'node:path';
import { loadConfig } from '../../../config/load.ts';
import { codeOfServer, withImports } from '../../../config/server-code.ts';
import { skillFolder } from '../../../config/skill-paths.ts';
import { sha256 } from '../../../core/crypto.ts';
import { TareError } from '../../../core/errors.ts';
import { describeFileFault, isFile } from '../../../core/files.ts';
import { hashJson, type Json } from '../../../core/json.ts';
import { type Env, homeFolder, resolveWithHome } from '../../../core/locations.ts';
import { isSecretName, maskJson } from '../../../core/secrets.ts';
import { userSettings } from '../../../hosts/headless.ts';
import { isInside } from '../../../hosts/reading/places.ts';
import { discoverHost } from '../../../hosts/registry.ts';
import { filledIn } from './agent.ts';
import type { PlannedRun } from './schedule.ts';
import type { Trial } from './trial-file.ts';

/** Any other file that a command names may be one that it writes. */
const PROGRAM_OR_SETTINGS = /\.(?:[cm]?[jt]s|py|sh|bash|ps1|rb|pl|php|lua|go|jar|md|json|ya?ml|toml)$/i;
/** These change by being read or run. */
const NO_INPUT = new Set(['.git', '__pycache__', '.DS_Store']);
/** These say how to reach something, and differ from shell to shell. */
const CONNECTION_VARIABLE = /PATH$|HOME$|URL$|PORT$|PROXY$/i;
const LARGEST_HASHED = 64e6;

export interface RunInputs {
  id: string;
  /** The file that was edited last. */
  newest?: { path: string; at: number };
}

function namedFiles({ arm, task }: PlannedRun, trial: Trial): string[] {
  const servers = Object.values(arm.servers ?? {}).map(({ command = '', args }) => [command, ...args]);
  const isProgram = (word: string, i: number) => PROGRAM_OR_SETTINGS.test(word) || (i === 0 && word.startsWith('.'));
  return [arm.command ?? [], task.check ?? [], ...servers]
    .flatMap((words) => words.filter(isProgram))
    .map((word) => resolve(trial.dir, word))
    .filter(isFile)
    .flatMap(withImports);
}

/** A gateway's config, with the skills that it serves and the code of its servers. */
function filesOfGateway(path: string, env: Env): string[] {
  const config = loadConfig(path);
  return [
    path,
    ...config.skills.map((folder) => resolveWithHome(config.dir, folder, env)),
    ...[...config.flows.values()].map(({ skill }) => skillFolder(skill, config.dir, homeFolder(env))),
    ...[...config.servers.keys()].flatMap((server) => codeOfServer(config, server, env)),
  ];
}

/** What a host notes among its settings by being used. */
const HOSTS_OWN_NOTES = new Set(['projects', 'notice', 'tui', 'feedbackSurveyState']);

/** What an arm takes from the user: the model, and with `inherit` the memory files, skills, settings and servers. */
function takenFromUser({ arm, task }: PlannedRun, trial: Trial, env: Env): { paths: string[]; settings: Json[] } {
  if (!arm.host) return { paths: [], settings: [] };
  const setup = discoverHost(arm.host, { dir: task.dir ?? trial.dir, env, platform: process.platform });
  const model = arm.model ?? setup.model ?? null;
  if (!arm.inherit) return { paths: [], settings: [model] };
  const paths = [...setup.memory, ...setup.listed]
    .filter(({ scope }) => scope === 'user')
    .map(({ path }) => (basename(path) === 'SKILL.md' ? dirname(path) : path));
  // Claude Code rewrites this file at each start. Its servers are among the others.
  const files = setup.files.filter(({ path }) => basename(path) !== '.claude.json');
  const settings = Object.entries(userSettings(files)).filter(([key]) => !HOSTS_OWN_NOTES.has(key));
  const servers = setup.servers.filter(({ off }) => !off).map(({ name, entry }) => [name, entry]);
  // A key that was renewed changes no score.
  return { paths, settings: [model, maskJson([Object.fromEntries(settings), servers])] };
}

/** Gives the inputs of a run as they are now. A file is read again only once it was touched. `leftOut` has real paths. */
export function inputsReader(trial: Trial, env: Env, leftOut: readonly string[]): (run: PlannedRun) => RunInputs {
  const hashes = new Map<string, string>();

  function filesIn(path: string, above: readonly string[] = []): { path: string; at: number; hash: string }[] {
    if (!fs.existsSync(path)) return [];
    const real = fs.realpathSync(path);
    const stats = fs.statSync(real);
    if (leftOut.includes(real) || above.some((folder) => isInside(real, folder))) return [];
    if (stats.isDirectory()) {
      const names = fs.readdirSync(real).filter((name) => !NO_INPUT.has(name));
      return names.sort().flatMap((name) => filesIn(join(path, name), [...above, real]));
    }
    if (!stats.isFile()) return [];
    const version = `${real} ${stats.size} ${stats.ctimeMs}`;
    const hash =
      hashes.get(version) ??
      (stats.size > LARGEST_HASHED ? `${stats.size} ${stats.mtimeMs}` : sha256(fs.readFileSync(real)));
    hashes.set(version, hash);
    return [{ path, at: stats.mtimeMs, hash }];
  }

  function filesOf(root: string) {
    try {
      return filesIn(root);
    } catch (cause) {
      throw new TareError('bad-input', `cannot be read: ${describeFileFault(cause)}`, { path: root, cause });
    }
  }

  return (run) => {
    const { name, arm, task } = run;
    const taken = takenFromUser(run, trial, env);
    const ofGateway = arm.config ? filesOfGateway(arm.config, env) : [];
    const roots = [task.dir ?? [], arm.skills ?? [], ofGateway, namedFiles(run, trial), taken.paths];
    const files = roots.flat().flatMap(filesOf);
    const variables = Object.entries(filledIn(name.arm, arm, trial, env).env).filter(
      ([variable]) => !isSecretName(variable) && !CONNECTION_VARIABLE.test(variable),
    );
    const contents = files.map(({ path, hash }) => [relative(trial.dir, path), hash]);
    return {
      id: hashJson([contents, variables, taken.settings]).slice(0, 12),
      newest: files.toSorted((a, b) => b.at - a.at)[0],
    };
  };
}

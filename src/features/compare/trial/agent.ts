// An arm made ready to start in one run's folder.

import { existsSync, linkSync, mkdirSync, realpathSync, statSync, symlinkSync, writeFileSync } from 'node:fs';
import { basename, delimiter, dirname, isAbsolute, join, relative, resolve } from 'node:path';
import { applyEdit } from '../../../config/edit/edit.ts';
import { loadConfig } from '../../../config/load.ts';
import { expandVariables, resolveLaunch, secretsOf } from '../../../config/variables.ts';
import { isFile, readTextFile, writeFileAtomic } from '../../../core/files.ts';
import { isObject, tryParseJson } from '../../../core/json.ts';
import { builtEntry, type Env, tareHome } from '../../../core/locations.ts';
import { looksRandom, namedValues, SCHEME } from '../../../core/named-secrets.ts';
import { isSecretName, secretsInWords } from '../../../core/secrets.ts';
import type { ServerLaunch } from '../../../core/source.ts';
import { shellWord } from '../../../core/text.ts';
import type { Headless, HeadlessLaunch, HeadlessOutput, RunServer } from '../../../hosts/headless.ts';
import { literalSecrets, setVariables } from '../../../hosts/launch.ts';
import { isInside } from '../../../hosts/reading/places.ts';
import { discoverHost, hostNamed } from '../../../hosts/registry.ts';
import { withReleases } from '../../../hosts/releases.ts';
import { copyApart } from './copy-folder.ts';
import type { PlannedRun } from './schedule.ts';
import type { Arm, Trial } from './trial-file.ts';

export interface RunPlace {
  trial: Trial;
  /** The copy of the task's folder. */
  work: string;
  /** A private folder beside it. */
  home: string;
  env: Env;
}

export interface Agent {
  argv: string[];
  env: Env;
  /** The servers that are started for it, here or behind its gateway. */
  servers: ReadonlyMap<string, ServerLaunch>;
  /** What it or its servers are handed and no record may hold, longest first. */
  secrets: string[];
  readOutput(stdout: string): HeadlessOutput;
}

/** A program starts in the task's folder. A word that names a file beside the trial, and none there, means that file. */
export const withTrialPaths = (argv: readonly string[], { trial, work }: Pick<RunPlace, 'trial' | 'work'>): string[] =>
  argv.map((word, i) => {
    const isOnPath = i === 0 && !/[\\/]/.test(word);
    const isBeside = !isOnPath && !isAbsolute(word) && isFile(resolve(trial.dir, word)) && !isFile(resolve(work, word));
    return isBeside ? resolve(trial.dir, word) : word;
  });

/** An exported skill calls `tare`, which must be this one whether or not it is installed. */
export function withTareOnPath(env: Env, home: string): Env {
  const folder = join(home, 'bin');
  const command = [process.execPath, builtEntry('tare')].map((word) => shellWord(word)).join(' ');
  mkdirSync(folder);
  writeFileSync(join(folder, 'tare'), `#!/bin/sh\nexec ${command} "$@"\n`, { mode: 0o755 });
  const name = Object.keys(env).find((key) => key.toUpperCase() === 'PATH') ?? 'PATH';
  return { ...env, [name]: `${folder}${delimiter}${env[name] ?? ''}` };
}

/** The arm with its variables filled in. Throws where one is not set. */
export function filledIn(name: string, arm: Arm, trial: Trial, env: Env) {
  const fill = (text: string) => expandVariables(text, env, () => trial.placeOf(['arms', name]));
  const fillTable = (table: Record<string, string>) =>
    Object.fromEntries(Object.entries(table).map(([key, text]) => [key, fill(text)]));
  const servers = Object.entries(arm.servers ?? {}).map(([server, entry]): [string, RunServer] => [
    server,
    entry.url
      ? { url: fill(entry.url), headers: fillTable(entry.headers) }
      : { command: fill(entry.command ?? ''), args: entry.args.map(fill), env: fillTable(entry.env) },
  ]);
  return { env: fillTable(arm.env), servers: new Map(servers) };
}

/** Some hosts pass a server no variable that its entry does not name. */
function gatewayServer(config: string, role: string | undefined, env: Env): RunServer {
  const names = [...readTextFile(config).text.matchAll(/\$\{(\w+)/g)].map(([, name = '']) => name);
  const passed = [...names, 'TARE_RUN_STATE'].flatMap((name) => (env[name] === undefined ? [] : [[name, env[name]]]));
  return {
    command: process.execPath,
    args: [builtEntry('tare'), 'serve', '--config', config, ...(role ? ['--role', role] : [])],
    env: { ...Object.fromEntries(passed), TARE_HOME: tareHome(env) },
  };
}

/** Makes the arm's edits to files of the task's folder in the copy, and gives the edited texts of all others. */
function applyArmEdits({ arm, task }: PlannedRun, work: string): Map<string, string> {
  const planned = new Map<string, string>();
  for (const { file, ...edit } of arm.edits ?? []) {
    const path = task.dir && isInside(task.dir, file) ? join(work, relative(task.dir, file)) : file;
    const format = path.endsWith('.toml') ? 'toml' : 'json';
    const empty = format === 'json' ? '{}' : '';
    const text = planned.get(path) ?? (existsSync(path) ? readTextFile(path).text : empty);
    planned.set(path, applyEdit({ path: file, format, text }, edit));
  }
  for (const [path, text] of planned) if (isInside(work, path)) writeFileAtomic(path, text);
  return planned;
}

function furnish(home: string, { files, copies, links, skillFolder }: HeadlessLaunch, skills: readonly string[]): void {
  const place = (name: string) => {
    mkdirSync(dirname(join(home, name)), { recursive: true });
    return join(home, name);
  };
  for (const [name, from] of Object.entries(copies)) if (existsSync(from)) copyApart(from, place(name));
  for (const from of skills) copyApart(from, place(join(skillFolder, basename(from))));
  for (const [name, text] of Object.entries(files)) writeFileSync(place(name), text);
  for (const [name, from] of Object.entries(links)) {
    if (!existsSync(from)) continue;
    // Windows lets anyone make a hard link or a junction, and a symbolic link only in Developer Mode.
    const needsHardLink = process.platform === 'win32' && isFile(from) && statSync(from).dev === statSync(home).dev;
    if (needsHardLink) linkSync(realpathSync(from), place(name));
    else symlinkSync(realpathSync(from), place(name), isFile(from) ? 'file' : 'junction');
  }
}

/** Those of some variables or headers that may be secrets. */
const secretsInTable = (table: Env): string[] =>
  Object.entries(table).flatMap(([name, value = '']) =>
    isSecretName(name) ? value.replace(SCHEME, '') : secretsInWords([value]),
  );

/** A server's own variable or header is a secret under any name, if it looks like one. */
function secretsOfServer(server: RunServer): string[] {
  const table = 'url' in server ? server.headers : server.env;
  const words = 'url' in server ? [server.url] : server.args;
  const values = Object.values(table).map((value) => value.replace(SCHEME, ''));
  return [...secretsInTable(table), ...secretsInWords(words), ...values.filter(looksRandom)];
}

const longestFirst = (secrets: readonly string[]): string[] =>
  [...new Set(secrets)]
    .filter((secret) => !(isAbsolute(secret) && existsSync(secret)))
    .sort((a, b) => b.length - a.length);

export async function headlessOf(host: string): Promise<Headless> {
  const headless = await hostNamed(host).loadHeadless?.();
  if (!headless) throw new Error(`${host} cannot be run with no terminal`);
  return headless;
}

/** Writes what the arm needs into the run's folders, and says how to start it. */
export async function prepareAgent(run: PlannedRun, place: RunPlace): Promise<Agent> {
  const { name, arm, task } = run;
  const { trial, work, home } = place;
  const { servers, env: armEnv } = filledIn(name.arm, arm, trial, place.env);
  const env = { ...place.env, ...armEnv };
  if (!arm.host) {
    const argv = withTrialPaths(arm.command ?? [], place);
    const secrets = longestFirst([...secretsInTable(env), ...secretsInWords(argv)]);
    return { argv, env, servers: new Map(), secrets, readOutput: (stdout) => ({ answer: stdout.trim() }) };
  }

  const started = new Map<string, ServerLaunch>();
  for (const [id, server] of servers) {
    if ('url' in server) continue;
    const [command = '', ...args] = withTrialPaths([server.command, ...server.args], place);
    servers.set(id, { ...server, command, args });
    started.set(id, { transport: 'stdio', command, args, env: { ...setVariables(env), ...server.env }, cwd: work });
  }
  const config = arm.config === undefined ? undefined : loadConfig(arm.config);
  for (const [id, { url }] of config?.servers ?? []) {
    if (config && url === undefined) started.set(id, resolveLaunch(config, id, { ...env, TARE_CWD: work }));
  }
  if (arm.config) servers.set('tare', gatewayServer(arm.config, arm.role, env));
  const headless = await headlessOf(arm.host);
  const site = { dir: work, env, platform: process.platform, planned: applyArmEdits(run, work) };
  const { model, settings = {}, inherit = false } = arm;
  const setup = discoverHost(arm.host, await withReleases(site, [hostNamed(arm.host)]), model);
  const launch = headless.launch({ setup, original: task.dir, home, inherit, model, settings, servers });
  furnish(home, launch, arm.skills ?? []);
  const inSettings = Object.values(launch.files).flatMap((text) => namedValues(text).map(({ value }) => value));
  const inherited = inherit ? setup.servers.flatMap(({ spec }) => literalSecrets(spec)) : [];
  const secrets = longestFirst([
    ...secretsInTable({ ...env, ...launch.env }),
    ...[...servers.values()].flatMap(secretsOfServer),
    ...(config ? secretsOf(config, env) : []),
    ...[...inSettings, ...inherited].filter(looksRandom),
  ]);
  return {
    argv: [headless.command, ...launch.args, ...(arm.args ?? [])],
    env: { ...env, ...launch.env },
    servers: started,
    secrets,
    readOutput: (stdout) => headless.readOutput(stdout.split('\n').map(tryParseJson).filter(isObject)),
  };
}

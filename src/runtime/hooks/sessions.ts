import * as fs from 'node:fs';
import { join } from 'node:path';
import { DAY_MS } from '../../core/amounts.ts';
import { systemCode, TareError } from '../../core/errors.ts';
import { describeFileFault, writeFileAtomic } from '../../core/files.ts';
import { canonicalJson, isObject, type JsonObject, tryParseJson } from '../../core/json.ts';
import { type Env, tareHome } from '../../core/locations.ts';
import { newRunId } from '../flows/run-id.ts';
import type { FlowDigest } from './digest.ts';
import type { HostCall } from './events.ts';
import { fingerprint } from './fingerprint.ts';

// What a conversation is in the middle of. It is kept in small files, one a fact, so that an event can be judged
// without opening the store, and so that hooks which run side by side never overwrite each other.

const FORMAT = 1;
const IDLE_MS = 30 * DAY_MS;

/** Ties a run to a conversation. It is written before the run begins, so that a run which fails to begin still gates. */
export interface RunLink {
  run: string;
  flow: string;
  config: string;
  /** The ids and globs that its steps name, which the config may have dropped since. */
  tools: string[];
  expiresAt: number;
}

const rootOf = (env: Env) => join(tareHome(env), 'hooks', 'sessions');
export const sessionFolder = (session: string, env: Env): string => join(rootOf(env), fingerprint(session));

export function writeFact(folder: string, name: string, fields: JsonObject): void {
  orAbsent(folder, () => fs.mkdirSync(folder, { recursive: true, mode: 0o700 }));
  writeFileAtomic(join(folder, name), `${JSON.stringify({ version: FORMAT, ...fields })}\n`, 0o600);
}

function orAbsent<Value>(path: string, read: () => Value): Value | undefined {
  try {
    return read();
  } catch (cause) {
    if (systemCode(cause) === 'ENOENT') return undefined;
    throw new TareError('store-failed', describeFileFault(cause), { path, cause });
  }
}

/** Throws `store-failed`. */
export function readFact(folder: string, name: string): JsonObject | undefined {
  const path = join(folder, name);
  const text = orAbsent(path, () => fs.readFileSync(path, 'utf8'));
  const value = text === undefined ? undefined : tryParseJson(text);
  if (text === undefined || (isObject(value) && value.version === FORMAT)) return isObject(value) ? value : undefined;
  const newer = isObject(value) && Number(value.version) > FORMAT;
  throw new TareError('store-failed', newer ? 'was written by a newer tare' : 'is damaged', { path });
}

/** Removes a fact, and says whether it was there. */
export const takeFact = (folder: string, name: string): boolean =>
  orAbsent(folder, () => fs.unlinkSync(join(folder, name)) ?? true) ?? false;

/** Whether `claimant` is the first to ask for this name. It stays the first when it asks again. */
export function claimFact(folder: string, name: string, claimant: string): boolean {
  const text = `${JSON.stringify({ version: FORMAT, claimant })}\n`;
  try {
    fs.mkdirSync(folder, { recursive: true, mode: 0o700 });
    fs.writeFileSync(join(folder, name), text, { flag: 'wx', mode: 0o600 });
    return true;
  } catch (error) {
    // Where nothing can be written, twice is better than never.
    return systemCode(error) !== 'EEXIST' || fs.readFileSync(join(folder, name), 'utf8') === text;
  }
}

/** The links that have not expired, oldest first. Throws `store-failed`. */
export function readLinks(folder: string): RunLink[] {
  return (orAbsent(folder, () => fs.readdirSync(folder)) ?? [])
    .map((name) => (name.startsWith('run-') ? readFact(folder, name) : undefined))
    .filter((entry) => entry !== undefined)
    .map(({ run, flow, config, tools, expiresAt }) => ({
      run: String(run),
      flow: String(flow),
      config: String(config),
      tools: Array.isArray(tools) ? tools.map(String) : [],
      expiresAt: Number(expiresAt),
    }))
    .filter(({ expiresAt }) => expiresAt > Date.now())
    .sort((a, b) => a.expiresAt - b.expiresAt);
}

export const link = (folder: string, entry: RunLink): void => writeFact(folder, `run-${entry.run}.json`, { ...entry });

/** Links a run that has yet to begin, and gives its id. */
export function linkNewRun(folder: string, config: string, { name, tools, expires }: FlowDigest): string {
  const run = newRunId();
  link(folder, { run, flow: name, config, tools, expiresAt: Date.now() + expires });
  return run;
}

export const unlink = (folder: string, run: string): void => void takeFact(folder, `run-${run}.json`);

export const rememberStepFile = (folder: string, path: string): void => writeFact(folder, 'step.json', { path });

export function lastStepFile(folder: string): string | undefined {
  const path = readFact(folder, 'step.json')?.path;
  return typeof path === 'string' ? path : undefined;
}

const preselectedFile = (gateway: string) => `preselected-${fingerprint(gateway)}.json`;

export const rememberPreselected = (folder: string, gateway: string, tools: string[]): void =>
  writeFact(folder, preselectedFile(gateway), { tools });

/** The wire names that the conversation's prompts have chosen from a gateway, in their order. */
export function preselectedTools(folder: string, gateway: string): string[] {
  const tools = readFact(folder, preselectedFile(gateway))?.tools;
  return Array.isArray(tools) ? tools.map(String) : [];
}

export const hasWorkToReplay = (folder: string): boolean =>
  readLinks(folder).length > 0 || lastStepFile(folder) !== undefined;

/** Lets a conversation go on with another's runs and step, so that a fresh start opens no gate. */
export function carryRuns(from: string, to: string): void {
  for (const entry of readLinks(from)) link(to, entry);
  const stepFile = lastStepFile(from);
  if (stepFile !== undefined) rememberStepFile(to, stepFile);
}

/** Marks an admitted call, so that the event after it is not passed over. */
export const markCall = (folder: string, key: string): void => writeFact(folder, `call-${key}.json`, {});
export const isMarked = (folder: string, key: string): boolean => fs.existsSync(join(folder, `call-${key}.json`));
export const unmarkCall = (folder: string, key: string): void => void takeFact(folder, `call-${key}.json`);

/** What the main agent has missed: a step that was told to a subagent, or all that a compaction took. */
export type Owed = 'step' | 'all';
const OWED: readonly Owed[] = ['all', 'step'];

export const owe = (folder: string, what: Owed): void => writeFact(folder, `owed-${what}.json`, {});

export function takeOwed(folder: string): Owed | undefined {
  const owed = OWED.filter((what) => fs.existsSync(join(folder, `owed-${what}.json`)));
  for (const what of owed) takeFact(folder, `owed-${what}.json`);
  return owed[0];
}

/** Forgets the conversations that have long been idle and hold no run. */
export function sweepSessions(env: Env): void {
  const root = rootOf(env);
  for (const name of orAbsent(root, () => fs.readdirSync(root)) ?? []) {
    const folder = join(root, name);
    const changedAt = fs.statSync(folder, { throwIfNoEntry: false })?.mtimeMs ?? Date.now();
    if (changedAt < Date.now() - IDLE_MS && readLinks(folder).length === 0)
      fs.rmSync(folder, { recursive: true, force: true });
  }
}

/** Joins the events before and after one call, under one config. */
export const callKeyOf = (config: string, session: string, call?: Pick<HostCall, 'useId' | 'name' | 'args'>): string =>
  fingerprint(canonicalJson([config, session, call?.useId ?? [call?.name, call?.args]]));

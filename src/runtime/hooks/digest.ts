import { readFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { readTextFile, writeFileAtomic } from '../../core/files.ts';
import { asTexts, isObject, type Json, tryParseJson } from '../../core/json.ts';
import { type Env, tareHome } from '../../core/locations.ts';
import type { ToolId } from '../../core/tools.ts';
import type { FreshStartSettings, HostCall } from './events.ts';
import { fingerprint } from './fingerprint.ts';

const FORMAT = 1;

export interface FlowDigest {
  name: string;
  /** Of its skill. */
  folder: string;
  /** The ids and globs that its steps name. */
  tools: string[];
  expires: number;
}

/** As much of a config as tells whether an event concerns it. It holds names only, never a value or a rule. */
export interface Digest {
  /** The ids and globs that have a rule, a command, or an effect that cannot be undone. */
  ruled: string[];
  servers: string[];
  flows: FlowDigest[];
  /** The call log, where it lies outside the state folder. */
  logs: string[];
  /** The keys that the config sets. */
  freshStart?: Partial<FreshStartSettings>;
}

const fileOf = (config: string, env: Env) => join(tareHome(env), 'hooks', 'digests', `${fingerprint(config)}.json`);

/** Undefined where there is none for this text of the config, or none that this version reads. */
export function readDigest(config: string, text: string, env: Env): Digest | undefined {
  let value: Json | undefined;
  try {
    value = tryParseJson(readFileSync(fileOf(config, env), 'utf8'));
  } catch {
    return undefined;
  }
  if (!isObject(value) || value.version !== FORMAT || value.of !== fingerprint(text)) return undefined;
  const { ruled, servers, flows, logs } = value;
  if (!Array.isArray(flows) || ![ruled, servers, logs].every(Array.isArray)) return undefined;
  return {
    ruled: asTexts(ruled),
    servers: asTexts(servers),
    flows: flows.filter(isObject).map(({ name, folder, tools, expires }) => ({
      name: String(name),
      folder: String(folder),
      tools: asTexts(tools),
      expires: Number(expires),
    })),
    logs: asTexts(logs),
    freshStart: isObject(value.freshStart) ? value.freshStart : undefined,
  };
}

export function keepDigest(config: string, text: string, digest: Digest, env: Env): void {
  try {
    writeFileAtomic(fileOf(config, env), JSON.stringify({ version: FORMAT, of: fingerprint(text), ...digest }), 0o600);
  } catch {
    // It is only a cache: without it each event is slower, and answered the same.
  }
}

/** The name in a SKILL.md's front matter, found without loading a parser. */
export const declaredName = (text: string): string | undefined => /^name:[ \t]*['"]?([^\s'"#]+)/m.exec(text)?.[1];

function nameIn(folder: string): string | undefined {
  try {
    return declaredName(readTextFile(join(folder, 'SKILL.md')).text);
  } catch {
    return undefined;
  }
}

/** The flows whose skills have these names. A host knows a skill by its folder, or by the name that it declares. */
export function flowsLoadedBy({ flows }: Digest, skills: readonly string[]): FlowDigest[] {
  if (skills.length === 0) return [];
  const isLoaded = (name: string | undefined) => name !== undefined && skills.includes(name);
  return flows.filter(({ folder }) => isLoaded(basename(folder)) || isLoaded(nameIn(folder)));
}

export const steppedTools = ({ flows }: Digest): string[] => flows.flatMap(({ tools }) => tools);

/** Hosts write `_` for whatever their model's API does not take in a name. */
export const looseId = (name: string): string => name.replace(/[^A-Za-z\d*]+/g, '_');

/** A server's name may hold dots, so each dot of an id may be the divide. */
const serversOf = (id: string) => [...id.matchAll(/\./g)].map(({ index }) => id.slice(0, index));

/** No host cuts a name to fewer characters. */
const CUT_NAME = 64;

/** The whole names of those `known` ids that a host's shortened name may stand for. */
export function wholeNames({ name, stem }: HostCall, known: readonly string[]): string[] {
  if (stem === undefined) return [];
  const names = [...new Set(known)].map((id) => `mcp__${id.replace('.', '__')}`);
  if (names.some((whole) => looseId(whole) === looseId(name))) return [];
  const start = looseId(stem);
  return names.filter((whole) =>
    name.length >= CUT_NAME ? looseId(whole).startsWith(start) : looseId(whole) === start,
  );
}

/** The id of a tool as a host names it. `known` are ids and globs to recover the true spelling from. */
export function toolIdOf(hostName: string, known: readonly string[], servers: readonly string[]): ToolId {
  if (!hostName.startsWith('mcp__')) return `host.${hostName}`;
  const rest = hostName.slice('mcp__'.length);
  const spelled = (name: string) => name.replace(/[^A-Za-z\d]/g, '_');
  const owners = [...servers, ...known.flatMap(serversOf)];
  const candidates = owners.filter((name) => name && spelled(rest).startsWith(`${spelled(name)}__`));
  const [server = rest.split('__')[0] ?? ''] = candidates.sort(
    (a, b) => b.length - a.length || Number(rest.startsWith(b)) - Number(rest.startsWith(a)),
  );
  const id = `${server}.${rest.slice(server.length + 2)}`;
  if (known.includes(id)) return id;
  return known.find((other) => other.startsWith(`${server}.`) && spelled(other) === spelled(id)) ?? id;
}

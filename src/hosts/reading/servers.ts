import { TareError } from '../../core/errors.ts';
import { groupBy } from '../../core/group-by.ts';
import { asTexts, isObject, type Json, type JsonObject, valueAt } from '../../core/json.ts';
import type { ConfigFile, HostServer, ServerSource, ServerSpec, Setting, Template, ToolRule } from '../setup.ts';
import { settingAt } from './config-file.ts';
import type { Reader } from './reader.ts';
import type { Syntax } from './templates.ts';

export interface NamedSource extends ServerSource {
  name: string;
  plugin?: string;
}

/** Each host has its own name for the table, and says nothing of another's. */
function reportMisplaced(reader: Reader, file: ConfigFile, keys: readonly string[]): void {
  const other = ['mcpServers', 'mcp_servers', 'servers'].find((key) => isObject(file.value[key]));
  if (!other) return;
  reader.report(
    'config-ignored',
    `this host looks for servers under "${keys.join('.')}", not "${other}"`,
    settingAt(file, [other]),
  );
}

/** The entries of one table of servers. */
export function serverSources(reader: Reader, file: ConfigFile, keys = file.serversAt): NamedSource[] {
  const table = keys && valueAt(file.value, keys);
  if (keys && keys === file.serversAt && table === undefined) reportMisplaced(reader, file, keys);
  if (!keys || table === undefined || table === null) return [];
  const refuse = (at: readonly string[], expected: string): [] => {
    reader.report('config-unreadable', `${at.join('.')}: expected ${expected}`, settingAt(file, at));
    return [];
  };
  if (!isObject(table)) return refuse(keys, 'servers by name');
  return Object.entries(table).flatMap(([name, entry]) =>
    isObject(entry)
      ? { name, entry, scope: file.scope, format: file.format, ...settingAt(file, [...keys, name]) }
      : refuse([...keys, name], "a server's keys and values"),
  );
}

const mistake = (reason: string) => new TareError('bad-config', reason);

/** An entry's fields under the names that most hosts use. Throws `bad-config`, quoting no value. */
export function standardSpec(entry: JsonObject, syntax: Syntax): ServerSpec {
  const template = (key: string, value: Json | undefined): Template => {
    if (isObject(value) || Array.isArray(value)) throw mistake(`${key}: expected text`);
    return syntax(String(value));
  };
  const optional = (key: string) => (entry[key] ? template(key, entry[key]) : undefined);
  const table = (key: string) => {
    const given = entry[key] ?? {};
    if (!isObject(given)) throw mistake(`${key}: expected names and values`);
    const set = Object.entries(given).filter(([, value]) => value !== null);
    return Object.fromEntries(set.map(([name, value]) => [name, template(`${key}.${name}`, value)]));
  };

  const [command, url] = [optional('command'), optional('url')];
  if (url && !(command && (entry.type ?? 'stdio') === 'stdio')) {
    return { transport: entry.type === 'sse' ? 'sse' : 'http', url, headers: table('headers') };
  }
  if (!command) throw mistake('it has neither a command nor a URL');
  const args = entry.args ?? [];
  if (!Array.isArray(args)) throw mistake('args: expected a list');
  return {
    transport: 'stdio',
    command,
    args: args.map((arg) => template('args', arg)),
    env: table('env'),
    cwd: optional('cwd'),
    envFile: optional('envFile'),
  };
}

/** What a host makes of one server's entry. */
export type ServerReading = Pick<HostServer, 'spec'> &
  Partial<Pick<HostServer, 'rules' | 'off' | 'variables' | 'startTimeoutMs'>>;

export interface ServerDialect {
  /** For a host that merges entries of one name. Without it, the strongest wins whole. */
  merge?(weaker: JsonObject, stronger: JsonObject): JsonObject;
  /** `entry` is merged. It may throw `bad-config`, and gives undefined for an entry that the host passes over. */
  read(entry: JsonObject, source: NamedSource): ServerReading | undefined;
}

/** One server for each name, from sources that are ordered weakest first. */
export function resolveServers(reader: Reader, sources: readonly NamedSource[], dialect: ServerDialect): HostServer[] {
  return [...groupBy(sources, ({ name }) => name).values()].flatMap((group) => {
    const [source, ...overrides] = group.toReversed();
    if (!source) return [];
    const { merge } = dialect;
    const entry = merge ? overrides.reduce((strong, weak) => merge(weak.entry, strong), source.entry) : source.entry;
    const needsConsent = [source, ...(merge ? overrides : [])].some(({ scope }) => scope === 'project');
    try {
      const reading = dialect.read(entry, source);
      return reading ? { ...source, rules: [], needsConsent, overrides, ...reading } : [];
    } catch (error) {
      if (!(error instanceof TareError)) throw error;
      reader.report('config-unreadable', `server "${source.name}": ${error.reason}`, source);
      return [];
    }
  });
}

/** A key of a server's entry. */
export const keyOf = ({ path, line, keys }: ServerSource, key: string): Setting => ({
  path,
  line,
  keys: [...keys, key],
});

/** `off` for an entry that switches itself off. */
export function switchedOff(entry: JsonObject, source: ServerSource): HostServer['off'] {
  if (entry.enabled === false) return { ...keyOf(source, 'enabled'), reason: 'its entry has enabled: false' };
  return entry.disabled === true ? { ...keyOf(source, 'disabled'), reason: 'its entry has disabled: true' } : undefined;
}

/** Denials from an entry's own lists of the tools to keep and to leave out. They go last, since nothing undoes them. */
export function listRules(entry: JsonObject, source: ServerSource, keys: { only?: string; not: string }): ToolRule[] {
  const deny = (key: string, pattern: string): ToolRule => ({
    ...keyOf(source, key),
    pattern,
    qualified: false,
    action: 'deny',
  });
  const { only, not } = keys;
  const allowlist = only && Array.isArray(entry[only]) ? [{ ...deny(only, '*'), except: asTexts(entry[only]) }] : [];
  return [...allowlist, ...asTexts(entry[not]).map((tool) => deny(not, tool))];
}

/** The servers of a host whose strongest entry of a name wins whole, and has the usual keys. */
export const plainServers = (reader: Reader, syntax: Syntax): HostServer[] =>
  resolveServers(
    reader,
    reader.files.flatMap((file) => serverSources(reader, file)),
    { read: (entry, source) => ({ spec: standardSpec(entry, syntax), off: switchedOff(entry, source) }) },
  );

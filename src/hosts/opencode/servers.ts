import { dirname } from 'node:path';
import { TareError } from '../../core/errors.ts';
import { asNumber, asObject, isObject, type JsonObject } from '../../core/json.ts';
import { onlyKeys } from '../headless.ts';
import { resolveFrom } from '../reading/places.ts';
import type { Reader } from '../reading/reader.ts';
import { type NamedSource, resolveServers, serverSources, standardSpec, switchedOff } from '../reading/servers.ts';
import { syntaxOf } from '../reading/templates.ts';
import { mergeDeep } from '../reading/values.ts';
import type { ConfigFile, HostServer, ServerSpec, Site, ToolRule } from '../setup.ts';
import { isVersion2, permissions } from './settings.ts';

/** Servers stand under `mcp` or under `mcp.servers`, unless `servers` is one itself. */
function sourcesIn(reader: Reader, file: ConfigFile): NamedSource[] {
  const { servers } = asObject(file.value.mcp);
  if (!isObject(servers) || typeof servers.type === 'string') return serverSources(reader, file);
  const beside = serverSources(reader, file).filter(({ entry }) => typeof entry.type === 'string');
  return [...beside, ...serverSources(reader, file, ['mcp', 'servers'])];
}

function specOf({ command, environment, cwd, url, headers }: JsonObject, site: Site, path: string): ServerSpec {
  const syntax = syntaxOf(/\{(env|file):([^{}]+)\}/g, ([kind, name = '']) =>
    kind === 'env' ? { kind: 'variable', name } : { kind: 'file', name: resolveFrom(site, dirname(path), name) },
  );
  if (command === undefined) return standardSpec({ url, headers }, syntax);
  if (!Array.isArray(command))
    throw new TareError('bad-config', 'command: expected a list: the program, then its arguments');
  return standardSpec({ command: command[0], args: command.slice(1), env: environment, cwd }, syntax);
}

/** Version 2 has another key for an entry under `mcp.servers`, and passes over the wrong one. */
export const offSwitch = ({ keys }: Pick<HostServer, 'keys'>, site: Site): JsonObject =>
  isVersion2(site) && keys.length > 2 ? { disabled: true } : { enabled: false };

export function findServers(reader: Reader): HostServer[] {
  const rules = permissions(reader.files)
    .filter(({ subject }) => subject === '*')
    .map(({ tool, action, at }): ToolRule => ({ ...at, pattern: tool, qualified: true, action }));
  const isSecond = isVersion2(reader.site);
  const heeded = (entry: JsonObject, source: NamedSource) =>
    isSecond ? onlyKeys(entry, Object.keys(offSwitch(source, reader.site))) : entry;
  return resolveServers(
    reader,
    // Version 2 merges no entries, and passes over one that is not whole.
    reader.files.flatMap((file) => sourcesIn(reader, file)).filter(({ entry }) => !isSecond || entry.type),
    {
      merge: isSecond ? undefined : mergeDeep,
      // An entry with nothing but `enabled` is about a server that an organisation's remote config brings.
      read: (entry, source) =>
        Object.keys(entry).join() === 'enabled'
          ? undefined
          : {
              spec: specOf(entry, reader.site, source.path),
              off: switchedOff(heeded(entry, source), source),
              rules,
              startTimeoutMs: asNumber(entry.timeout),
            },
    },
  );
}

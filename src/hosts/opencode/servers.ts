import { dirname } from 'node:path';
import { TareError } from '../../core/errors.ts';
import { isObject, type JsonObject } from '../../core/json.ts';
import { resolveFrom } from '../reading/places.ts';
import type { Reader } from '../reading/reader.ts';
import { type NamedSource, resolveServers, serverSources, standardSpec, switchedOff } from '../reading/servers.ts';
import { syntaxOf } from '../reading/templates.ts';
import { asNumber, asObject, mergeDeep } from '../reading/values.ts';
import type { ConfigFile, HostServer, ServerSpec, Site, ToolRule } from '../setup.ts';
import { permissions } from './settings.ts';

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

export function findServers(reader: Reader): HostServer[] {
  const rules = permissions(reader.files)
    .filter(({ subject }) => subject === '*')
    .map(({ tool, action, at }): ToolRule => ({ ...at, pattern: tool, qualified: true, action }));
  return resolveServers(
    reader,
    reader.files.flatMap((file) => sourcesIn(reader, file)),
    {
      merge: mergeDeep,
      // An entry with nothing but `enabled` is about a server that an organisation's remote config brings.
      read: (entry, source) =>
        Object.keys(entry).join() === 'enabled'
          ? undefined
          : {
              spec: specOf(entry, reader.site, source.path),
              off: switchedOff(entry, source),
              rules,
              startTimeoutMs: asNumber(entry.timeout),
            },
    },
  );
}

import { dirname, resolve } from 'node:path';
import { asNumber, asObject, asText, isObject, type Json, type JsonObject } from '../../core/json.ts';
import { valuesOf } from '../reading/config-file.ts';
import type { Reader } from '../reading/reader.ts';
import {
  keyOf,
  listRules,
  type NamedSource,
  resolveServers,
  serverSources,
  standardSpec,
  switchedOff,
} from '../reading/servers.ts';
import { plainText } from '../reading/templates.ts';
import { mergeDeep } from '../reading/values.ts';
import type { HostServer, Placeholder, ServerSource, ServerSpec, ToolRule } from '../setup.ts';
import type { Plugin } from './plugins.ts';
import { activeFiles } from './settings.ts';

const variable = (name: string): Placeholder => ({ kind: 'variable', name, written: name });

/** Codex fills in nothing within a value. It has keys that name variables instead. */
function specOf(entry: JsonObject): ServerSpec {
  const spec = standardSpec({ ...entry, headers: entry.http_headers }, plainText);
  if (spec.transport === 'stdio') {
    const names = [entry.env_vars].flat().flatMap((item) => asText(isObject(item) ? item.name : item) ?? []);
    return { ...spec, env: { ...Object.fromEntries(names.map((name) => [name, [variable(name)]])), ...spec.env } };
  }
  const named = Object.entries(asObject(entry.env_http_headers)).map(([header, name]) => [
    header,
    [variable(String(name))],
  ]);
  const token = asText(entry.bearer_token_env_var);
  const bearer = token ? { Authorization: ['Bearer ', variable(token)] } : {};
  return { ...spec, headers: { ...spec.headers, ...Object.fromEntries(named), ...bearer } };
}

function rulesOf(entry: JsonObject, source: ServerSource): ToolRule[] {
  const approval = (key: string, pattern: string, mode: Json | undefined): ToolRule[] => {
    if (mode !== 'prompt' && mode !== 'approve') return [];
    return [{ ...keyOf(source, key), pattern, qualified: false, action: mode === 'prompt' ? 'ask' : 'allow' }];
  };
  return [
    ...approval('default_tools_approval_mode', '*', entry.default_tools_approval_mode),
    ...Object.entries(asObject(entry.tools)).flatMap(([tool, own]) =>
      approval('tools', tool, asObject(own).approval_mode),
    ),
    ...listRules(entry, source, { only: 'enabled_tools', not: 'disabled_tools' }),
  ];
}

/** A plugin's servers are in JSON, and a folder that one names is within the plugin. */
function pluginSources(reader: Reader, { id, servers: path }: Plugin): NamedSource[] {
  const file = reader.config({ path, scope: 'plugin', format: 'json' });
  const sources = file ? serverSources(reader, file, file.value.mcpServers ? ['mcpServers'] : []) : [];
  return sources.map((source) => {
    // The user's settings may switch one server of a plugin off, or narrow it.
    const own = valuesOf(activeFiles(reader), 'plugins', id, 'mcp_servers', source.name);
    return { ...source, plugin: id, entry: own.map(({ value }) => asObject(value)).reduce(mergeDeep, source.entry) };
  });
}

export const findServers = (reader: Reader, plugins: readonly Plugin[]): HostServer[] =>
  resolveServers(
    reader,
    [
      ...plugins.flatMap((plugin) => pluginSources(reader, plugin)),
      ...activeFiles(reader).flatMap((file) => serverSources(reader, file)),
    ],
    {
      merge: mergeDeep,
      read(entry, source) {
        const { cwd } = entry;
        const placed =
          source.scope === 'plugin' && typeof cwd === 'string'
            ? { ...entry, cwd: resolve(dirname(source.path), cwd) }
            : entry;
        const seconds = asNumber(entry.startup_timeout_sec);
        return {
          spec: specOf(placed),
          off: switchedOff(entry, source),
          rules: rulesOf(entry, source),
          startTimeoutMs: seconds === undefined ? asNumber(entry.startup_timeout_ms) : Math.round(seconds * 1000),
        };
      },
    },
  );

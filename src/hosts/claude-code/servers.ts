import { resolve } from 'node:path';
import { matchesGlob } from '../../core/globs.ts';
import { asObject, asText, asTexts, isObject, type Json, type JsonObject } from '../../core/json.ts';
import type { Env } from '../../core/locations.ts';
import { type SetValue, valuesOf } from '../reading/config-file.ts';
import type { Reader } from '../reading/reader.ts';
import { type NamedSource, resolveServers, serverSources, standardSpec } from '../reading/servers.ts';
import { type Syntax, shellSyntax, syntaxOf } from '../reading/templates.ts';
import type { ConfigFile, HostServer, Scope, ToolRule } from '../setup.ts';
import { dataFolder, type Plugin, pluginFile } from './plugins.ts';
import { permissions, projectChoice, projectState, settingOf, settingsAmong, variableOf } from './settings.ts';

function pluginSources(reader: Reader, { id, name, root, manifest, listing }: Plugin): NamedSource[] {
  const declared = [manifest?.value.mcpServers, listing?.entry.mcpServers];
  const paths = new Set(['.mcp.json', ...declared.flatMap(asTexts)].map((path) => resolve(root, path)));
  const files = [...paths].flatMap((path) => (path.endsWith('.json') && pluginFile(reader, path)) || []);
  const inline = [manifest, listing && { ...listing.file, value: listing.entry }].flatMap((file) =>
    file && isObject(file.value.mcpServers) ? file : [],
  );
  return [...files, ...inline]
    .flatMap((file) => serverSources(reader, file, file.value.mcpServers ? ['mcpServers'] : []))
    .map((source) => ({ ...source, name: `plugin:${name}:${source.name}`, plugin: id }));
}

/** A plugin's entries may name its folders, and the options that its user gave it. */
function pluginSyntax(reader: Reader, plugin: Plugin): Syntax {
  const shell = shellSyntax(
    new Map([
      ['CLAUDE_PLUGIN_ROOT', plugin.root],
      ['CLAUDE_PLUGIN_DATA', dataFolder(reader, plugin)],
      ['CLAUDE_PROJECT_DIR', reader.site.dir],
    ]),
  );
  const options = syntaxOf(/\$\{(user_config\.\w+)\}/g, ([name = '']) => ({ kind: 'variable', name }));
  return (text) => options(text).flatMap((piece) => (typeof piece === 'string' ? shell(piece) : piece));
}

function pluginOptions(reader: Reader, { id, manifest }: Plugin): Env {
  const defaults = Object.entries(asObject(manifest?.value.userConfig)).map(([key, field]) => [
    key,
    asObject(field).default,
  ]);
  const given = Object.entries(asObject(settingOf(reader, 'pluginConfigs', id, 'options')));
  const set = [...defaults, ...given].filter(([, value]) => value !== undefined);
  return Object.fromEntries(set.map(([key, value]) => [`user_config.${key}`, String(value)]));
}

/** Weakest first. An administrator's file shuts out all others. */
function sources(reader: Reader, plugins: readonly Plugin[]): NamedSource[] {
  const ofScope = (scope: Scope) => reader.files.filter((file) => file.serversAt && file.scope === scope);
  const read = (files: ConfigFile[]) => files.flatMap((file) => serverSources(reader, file));
  if (ofScope('managed').length > 0) return read(ofScope('managed'));
  const state = projectState(reader);
  const local = state ? serverSources(reader, state.file, [...state.keys, 'mcpServers']) : [];
  return [
    ...plugins.flatMap((plugin) => pluginSources(reader, plugin)),
    ...read(ofScope('user')),
    ...read(ofScope('project')),
    ...local.map((source): NamedSource => ({ ...source, scope: 'local' })),
  ];
}

/** A deny wins over an ask and an ask over an allow, whichever file holds them. `mcp__srv` means all its tools. */
const toolRules = (reader: Reader): ToolRule[] =>
  (['allow', 'ask', 'deny'] as const).flatMap((action) =>
    permissions(reader, action)
      .filter(({ rule }) => !rule.includes('(') && (rule.startsWith('mcp__') || rule.includes('*')))
      .map(({ rule, at }) => {
        const wholeServer = rule.split('__').length === 2 && !rule.endsWith('*');
        return { ...at, pattern: wholeServer ? `${rule}__*` : rule, qualified: true, action };
      }),
  );

/** Whether an entry of `allowedMcpServers` or `deniedMcpServers` means this server. */
function policyMatches(policy: Json, name: string, entry: JsonObject): boolean {
  const { serverName, serverCommand, serverUrl } = asObject(policy);
  if (typeof serverUrl === 'string') return matchesGlob(serverUrl, asText(entry.url) ?? '');
  if (Array.isArray(serverCommand)) return String(serverCommand) === String([entry.command, ...asTexts(entry.args)]);
  return serverName === name;
}

function whyOff(reader: Reader, { name, scope }: NamedSource, entry: JsonObject): HostServer['off'] {
  const settings = settingsAmong(reader.files);
  const naming = (lists: (SetValue | undefined)[]) => lists.find((list) => asTexts(list?.value).includes(name));
  const matching = ({ value }: SetValue) => [value].flat().some((policy) => policyMatches(policy, name, entry));
  const rejected = [projectChoice(reader, 'disabledMcpjsonServers'), ...valuesOf(settings, 'disabledMcpjsonServers')];
  const denial =
    naming([projectChoice(reader, 'disabledMcpServers'), ...(scope === 'project' ? rejected : [])]) ??
    valuesOf(settings, 'deniedMcpServers').find(matching);
  if (denial) return { ...denial.at, reason: `it is in ${denial.at.keys.at(-1)}` };
  const allowlists = valuesOf(settings, 'allowedMcpServers');
  const [allowlist] = allowlists;
  return allowlist && !allowlists.some(matching)
    ? { ...allowlist.at, reason: 'it is not in allowedMcpServers' }
    : undefined;
}

/** A project's settings fill in only the project's own servers, which start with consent. */
function variablesFor(reader: Reader, scope: Scope): Env {
  const files = settingsAmong(reader.files).filter(
    (file) => scope === 'project' || ['user', 'managed'].includes(file.scope),
  );
  return Object.fromEntries(
    files.flatMap(({ value }) => Object.entries(asObject(value.env)).map(([name, text]) => [name, String(text)])),
  );
}

export function findServers(reader: Reader, plugins: readonly Plugin[]): HostServer[] {
  const rules = toolRules(reader);
  return resolveServers(reader, sources(reader, plugins), {
    read(entry, source) {
      const plugin = plugins.find(({ id }) => id === source.plugin);
      return {
        // It starts every server in the project's folder, and reads no file of variables.
        spec: standardSpec(
          { ...entry, cwd: null, envFile: null },
          plugin ? pluginSyntax(reader, plugin) : shellSyntax(),
        ),
        variables: { ...variablesFor(reader, source.scope), ...(plugin && pluginOptions(reader, plugin)) },
        off: whyOff(reader, source, entry),
        rules,
        startTimeoutMs: Number(variableOf(reader, 'MCP_TIMEOUT')?.value) || undefined,
      };
    },
  });
}

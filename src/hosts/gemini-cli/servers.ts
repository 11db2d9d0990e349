import { dirname, join, sep } from 'node:path';
import { parseEnv } from 'node:util';
import { isFile } from '../../core/files.ts';
import { matchesGlob } from '../../core/globs.ts';
import { asNumber, asObject, asText, asTexts, type JsonObject } from '../../core/json.ts';
import { type Env, foldersUpward } from '../../core/locations.ts';
import { strongest, valuesOf } from '../reading/config-file.ts';
import type { Reader } from '../reading/reader.ts';
import { listRules, type NamedSource, resolveServers, serverSources, standardSpec } from '../reading/servers.ts';
import { type Syntax, syntaxOf } from '../reading/templates.ts';
import type { ConfigFile, HostServer, Scope, ToolRule } from '../setup.ts';
import { isConditional, policyTiers } from './policies.ts';
import { extensionEnvFile, extensionName, geminiHome, userFolder } from './settings.ts';

const syntaxIn = (reader: Reader, extension: NamedSource | undefined): Syntax =>
  syntaxOf(/\$(?:(\w+)|\{([^${}:]+)(?::-([^}]*))?\})/g, ([bare, name = bare ?? '', fallback]) => {
    if (extension && name === 'extensionPath') return { kind: 'folder', name: dirname(extension.path) };
    if (extension && name === 'workspacePath') return { kind: 'folder', name: reader.site.dir };
    return extension && (name === '/' || name === 'pathSeparator') ? sep : { kind: 'variable', name, fallback };
  });

/** Settings change an extension's server field by field, and can only narrow its tools. */
function overExtension(extension: JsonObject, settings: JsonObject): JsonObject {
  const [first, second] = [extension.includeTools, settings.includeTools];
  return {
    ...extension,
    ...settings,
    env: { ...asObject(extension.env), ...asObject(settings.env) },
    excludeTools: [...asTexts(extension.excludeTools), ...asTexts(settings.excludeTools)],
    includeTools: first && second ? asTexts(first).filter((tool) => asTexts(second).includes(tool)) : (first ?? second),
  };
}

/** `includeTools` takes `tool(args)` for `tool`. */
const withBareNames = (entry: JsonObject): JsonObject =>
  Array.isArray(entry.includeTools)
    ? { ...entry, includeTools: asTexts(entry.includeTools).map((tool) => tool.replace(/\(.*/s, '')) }
    : entry;

const DECISIONS = new Map<unknown, ToolRule['action']>([
  ['allow', 'allow'],
  ['ask_user', 'ask'],
  ['deny', 'deny'],
]);

/** The rules of the policy engine that hold whatever the arguments and the mode, by tier and then by priority. */
function policyRules(reader: Reader): (server: string) => ToolRule[] {
  const rules = policyTiers(reader).flatMap((tier) =>
    tier
      .filter(({ rule }) => !isConditional(rule))
      .sort((a, b) => (asNumber(a.rule.priority) ?? 0) - (asNumber(b.rule.priority) ?? 0)),
  );
  return (server) =>
    rules.flatMap(({ rule, at }) => {
      const [action, mcpName] = [DECISIONS.get(rule.decision), asText(rule.mcpName)];
      if (!action || !matchesGlob(mcpName ?? '*', server)) return [];
      return asTexts(rule.toolName ?? '*').map((pattern) => ({
        ...at,
        pattern,
        qualified: mcpName === undefined,
        action,
      }));
    });
}

/** `tools.exclude` takes a tool by either of its names. */
const excludedTools = ({ files }: Reader): ToolRule[] =>
  valuesOf(files, 'tools', 'exclude').flatMap(({ value, at }) =>
    asTexts(value).map((pattern) => ({ ...at, pattern, qualified: pattern.startsWith('mcp_'), action: 'deny' })),
  );

function whyOff({ files }: Reader, switches: readonly ConfigFile[], name: string): HostServer['off'] {
  const excluded = valuesOf(files, 'mcp', 'excluded').find(({ value }) => asTexts(value).includes(name));
  if (excluded) return { ...excluded.at, reason: 'it is in mcp.excluded' };
  const allowed = valuesOf(files, 'mcp', 'allowed').find(({ value }) => !asTexts(value).includes(name));
  if (allowed) return { ...allowed.at, reason: 'it is not in mcp.allowed' };
  const enabled = strongest(switches, name.toLowerCase(), 'enabled');
  return enabled?.value === false ? { ...enabled.at, reason: 'it was disabled with `gemini mcp disable`' } : undefined;
}

/** The first .env file upward gives the variables that the environment lacks. A project's serves only its own servers. */
function variablesFor(reader: Reader, scope: Scope): Env {
  const { site } = reader;
  const path = [...(scope === 'project' ? foldersUpward(site.dir) : []), geminiHome(site)]
    .flatMap((folder) => [join(folder, '.gemini', '.env'), join(folder, '.env')])
    .find(isFile);
  const variables = Object.entries(parseEnv((path && reader.text(path)) ?? ''));
  return Object.fromEntries(variables.filter(([name]) => site.env[name] === undefined));
}

export function findServers(reader: Reader, extensions: readonly ConfigFile[]): HostServer[] {
  const fromExtensions = extensions.flatMap((file) =>
    serverSources(reader, file, ['mcpServers']).map((source) => ({ ...source, plugin: extensionName(file) })),
  );
  const ownVariables = (plugin?: string) =>
    parseEnv((plugin && reader.text(extensionEnvFile(reader.site, plugin))) ?? '');
  const path = join(userFolder(reader.site), 'mcp-server-enablement.json');
  const switches = [reader.config({ path, scope: 'user', format: 'json' }) ?? []].flat();
  const policies = policyRules(reader);
  const rulesOf = (entry: JsonObject, source: NamedSource) => [
    ...policies(source.name),
    ...listRules(withBareNames(entry), source, { only: 'includeTools', not: 'excludeTools' }),
    ...excludedTools(reader),
  ];
  return resolveServers(reader, [...fromExtensions, ...reader.files.flatMap((file) => serverSources(reader, file))], {
    read(written, source) {
      const extension = fromExtensions.find(({ name }) => name === source.name);
      const entry = extension ? overExtension(extension.entry, written) : written;
      return {
        spec: standardSpec({ ...entry, url: entry.httpUrl ?? entry.url }, syntaxIn(reader, extension)),
        off: whyOff(reader, switches, source.name),
        variables: { ...variablesFor(reader, source.scope), ...ownVariables(extension?.plugin) },
        rules: rulesOf(entry, source),
        startTimeoutMs: asNumber(entry.timeout),
      };
    },
  });
}

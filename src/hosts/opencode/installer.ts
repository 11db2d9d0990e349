import { join } from 'node:path';
import { matchesGlob } from '../../core/globs.ts';
import { asNumber, asObject, isObject, type JsonObject, stringifyJson } from '../../core/json.ts';
import { envTable, type HostInstaller, type ServerAllowance, SIGNS_IN, type ToolList } from '../installer.ts';
import { strongest, valuesOf } from '../reading/config-file.ts';
import type { HostSetup } from '../setup.ts';
import { pluginText } from './plugin.ts';
import { preselectPluginText } from './preselect-plugin.ts';
import { toolName } from './sends.ts';
import { offSwitch } from './servers.ts';
import { userFolder } from './settings.ts';

const DIRECT = { codemode: false };

/** What the agent that it starts with is granted counts as a limit: it would reach the other agents through the role. */
function agentLists(name: string, agent: JsonObject, path: string, isDefault: boolean): ToolList[] {
  return ['tools', 'permission'].flatMap((key) =>
    Object.entries(asObject(agent[key])).map(([glob, value]) => ({
      what: `\`${key}.${glob}\` of the agent ${name}`,
      path,
      withholds: isDefault || (value !== true && value !== 'allow'),
      matches: (hostName: string) => matchesGlob(glob, hostName),
    })),
  );
}

function toolLists({ files, listed }: HostSetup): ToolList[] {
  const first = strongest(files, 'default_agent')?.value ?? 'build';
  const inSettings = [...valuesOf(files, 'agent'), ...valuesOf(files, 'mode')].flatMap(({ value, at }) =>
    Object.entries(asObject(value)).map(([name, agent]) => ({
      name,
      frontMatter: asObject(agent),
      path: at.path ?? '',
    })),
  );
  return [...inSettings, ...listed.filter(({ kind }) => kind === 'agent')].flatMap(({ name, frontMatter, path }) =>
    agentLists(name, frontMatter, path, name === first),
  );
}

/** The last rule that matches decides, so each server is switched off first. */
function serializeTools(servers: readonly ServerAllowance[]): string {
  const entries = (key: 'allowed' | 'asked', value: boolean | string) =>
    servers.flatMap((each) => each[key].map((tool) => [toolName(each.server, tool), value]));
  const off = servers.map(({ server }) => [`${toolName(server, '')}*`, false]);
  const asks = entries('asked', 'ask');
  const permission = asks.length > 0 ? Object.fromEntries(asks) : undefined;
  return stringifyJson({ tools: Object.fromEntries([...off, ...entries('allowed', true)]), permission }, 2);
}

export const opencodeInstaller: HostInstaller = {
  command: (argv) => ({ type: 'local', command: [...argv] }),
  environment: envTable(undefined, 'environment'),
  disabled: (server, { site }) => offSwitch(server, site),
  hostOnlyKeys: { oauth: SIGNS_IN },
  timeoutsOf: ({ entry, startTimeoutMs }) => ({ call: asNumber(entry.timeout), start: startTimeoutMs }),
  settings: (servers, { call, start }) => ({
    timeout: Math.max(call, start),
    ...(servers.length > 0 && servers.every(({ entry }) => entry.codemode === false) && DIRECT),
  }),
  directEntry: DIRECT,
  runsUnasked: () => true,

  approve({ name, path, format }, { files }) {
    // `permission` is read after `tools`, and may be one word for all tools.
    const given = files.find((file) => file.path === path)?.value.permission ?? {};
    const rule = `${toolName(name, '')}*`;
    const edit = isObject(given)
      ? ({ op: 'set', keys: ['permission', rule], value: 'allow' } as const)
      : ({ op: 'set', keys: ['permission'], value: { '*': given, [rule]: 'allow' } } as const);
    return { edits: [{ path, format, edits: [edit] }], overridesDeny: true };
  },

  closed: ({ site: { env } }) =>
    env.OPENCODE_PERMISSION ? 'OPENCODE_PERMISSION holds rules that tare does not read' : undefined,
  toolLists,
  knownProjects: async ({ site }) => (await import('./transcripts.ts')).projectsOpened(site.env),
  hooks: {
    file: ({ site }, scope) =>
      join(scope === 'user' ? userFolder(site) : join(site.dir, '.opencode'), 'plugins', 'tare.js'),
    plugin: pluginText,
    preselection: preselectPluginText,
  },
  allowlist: { file: 'opencode.json', asks: true, serialize: serializeTools },
};

import { join } from 'node:path';
import { asNumber, asObject, asTexts, stringifyJson } from '../../core/json.ts';
import {
  commandAndArgs,
  envTable,
  type HostInstaller,
  type ServerAllowance,
  SIGNS_IN,
  type Slot,
} from '../installer.ts';
import { valuesOf } from '../reading/config-file.ts';
import type { HostSetup } from '../setup.ts';
import { allowRecall, modFolder } from './fresh-start-setup.ts';
import { toolName } from './sends.ts';
import { permissions, projectChoice, settingsAmong, userFolder, variableOf } from './settings.ts';

/** It waits for hours by default, which tare's minute would cut short. */
const CALL_TIMEOUT_MS = 30 * 60_000;

/** For a project it is the file that is not committed: what goes there is about this machine and this user. */
const settingsFile = ({ site }: HostSetup, scope: Slot['scope']) =>
  scope === 'user' ? join(userFolder(site), 'settings.json') : join(site.dir, '.claude', 'settings.local.json');

const appendTo = (path: string, keys: readonly string[], value: string) =>
  ({ path, format: 'json', edits: [{ op: 'append', keys, value }] }) as const;

const wholeServer = (server: string) => toolName(server, '').slice(0, -2);
const named = (servers: readonly ServerAllowance[], pick: (server: ServerAllowance) => readonly string[]) =>
  servers.flatMap((each) => pick(each).map((tool) => toolName(each.server, tool)));

/** A denial wins over any allow, so the other tools are denied one by one. */
function serializePermissions(servers: readonly ServerAllowance[]): string {
  const allow = named(servers, ({ allowed, asked }) => allowed.filter((tool) => !asked.includes(tool)));
  const ask = named(servers, ({ asked }) => asked);
  const deny = servers.flatMap((each) =>
    each.allowed.length === 0 ? wholeServer(each.server) : named([each], ({ others }) => others),
  );
  return stringifyJson({ permissions: { allow, ask: ask.length > 0 ? ask : undefined, deny } }, 2);
}

export const claudeCodeInstaller: HostInstaller = {
  command: (argv) => ({ type: 'stdio', ...commandAndArgs(argv) }),
  environment: envTable(),
  hostOnlyKeys: {
    oauth: SIGNS_IN,
    headersHelper: 'the host runs its headersHelper',
    alwaysLoad: 'you have the host keep all its tools loaded',
  },
  directEntry: { alwaysLoad: true },
  timeoutsOf: ({ entry }, setup) => ({
    call: asNumber(entry.timeout) ?? (Number(variableOf(setup, 'MCP_TOOL_TIMEOUT')?.value) || CALL_TIMEOUT_MS),
  }),

  approve: (slot, setup) => ({
    edits: [appendTo(settingsFile(setup, slot.scope), ['permissions', 'allow'], wholeServer(slot.name))],
  }),

  allowTools: (slot, setup, tools) => ({
    edits: tools.map((tool) =>
      appendTo(settingsFile(setup, slot.scope), ['permissions', 'allow'], toolName(slot.name, tool)),
    ),
  }),
  toolMarks: {
    prefix: 'anthropic/',
    alwaysAsk: ['anthropic/requiresUserInteraction'],
    harmless: ['anthropic/alwaysLoad', 'anthropic/maxResultSizeChars', 'anthropic/searchHint'],
  },

  admit(slot, setup, servers) {
    const key = 'enabledMcpjsonServers';
    const approved = [projectChoice(setup, key), ...valuesOf(settingsAmong(setup.files), key)].flatMap((list) =>
      asTexts(list?.value),
    );
    const wereApproved = slot.scope === 'project' && servers.every(({ name }) => approved.includes(name));
    return wereApproved ? [appendTo(settingsFile(setup, slot.scope), [key], slot.name)] : [];
  },

  closed({ files }) {
    const [list] = valuesOf(settingsAmong(files), 'allowedMcpServers');
    return list && `${list.at.path} allows only the servers that it names`;
  },

  toolLists: (setup) =>
    [...permissions(setup, 'deny'), ...permissions(setup, 'ask')]
      .filter(({ rule }) => /^mcp__.*\(/.test(rule))
      .map(({ rule, at }) => ({
        what: `The rule ${rule}`,
        path: at.path ?? '',
        withholds: true,
        matches: (name) => name.startsWith(rule.replace(/[*(].*/, '')),
      })),

  knownProjects: ({ files }) => valuesOf(files, 'projects').flatMap(({ value }) => Object.keys(asObject(value))),
  hooks: {
    file: settingsFile,
    mods: (setup) => [join(modFolder(setup), 'hooks', 'register.js')],
    allowRecall: (setup, scope, recall) => allowRecall(setup, settingsFile(setup, scope), recall),
  },
  notes: ({ name, scope }) =>
    scope === 'project' ? [`Claude Code may ask once whether to use the server ${name}.`] : [],
  allowlist: { file: '.claude/settings.json', asks: true, serialize: serializePermissions },

  subagent(role, servers) {
    const tools = named(servers, ({ allowed }) => allowed);
    const name = role.toLowerCase().replace(/[^a-z\d]+/g, '-');
    const description = JSON.stringify(`Does the work of the role ${role}.`);
    const lines = [`name: ${name}`, `description: ${description}`, `tools: ${tools.join(', ') || '[]'}`];
    return {
      file: `.claude/agents/${name}.md`,
      text: ['---', ...lines, '---', '', 'Do the task with these tools.'].join('\n'),
    };
  },
};

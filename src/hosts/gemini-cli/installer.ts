import { join, sep } from 'node:path';
import { matchesGlob } from '../../core/globs.ts';
import { asNumber, asObject, asText, asTexts, stringifyJson } from '../../core/json.ts';
import { shellWord } from '../../core/text.ts';
import { powerShellWord } from '../hooks/dialect.ts';
import { commandAndArgs, envTable, type HostInstaller, SIGNS_IN, type ToolList } from '../installer.ts';
import { valuesOf } from '../reading/config-file.ts';
import { openReader } from '../reading/reader.ts';
import type { HostSetup } from '../setup.ts';
import { allowRecall, recallPolicy } from './fresh-start-setup.ts';
import { isConditional, policyTiers } from './policies.ts';
import { userFolder } from './settings.ts';

const DEFAULT_TIMEOUT_MS = 10 * 60_000;

const policyRules = ({ site }: HostSetup) => policyTiers(openReader(site, [])).flat();

/** A policy with a condition is judged by the host on each call, by the tool's own name and arguments. */
const conditionalPolicies = (setup: HostSetup): ToolList[] =>
  policyRules(setup)
    .filter(({ rule }) => isConditional(rule))
    .map(({ rule, at: { path = '' } }) => {
      const server = asText(rule.mcpName);
      const globs = asTexts(rule.toolName ?? '*').map((tool) => (server ? `mcp_${server}_${tool}` : tool));
      const readsCall = rule.argsPattern !== undefined || rule.toolAnnotations !== undefined;
      return {
        what: `A policy for ${globs.join(', ')}`,
        path,
        withholds: rule.decision !== 'allow',
        // Through the gateway a call has other arguments and annotations, even where the name would match.
        matches: (name) => globs.some((glob) => matchesGlob(glob, name)) && !(readsCall && name.startsWith('mcp_tare')),
      };
    });

/**
 * Lets a command go on only below `root`, where that is the nearest folder with tare's hooks: two hooks under one config
 * would judge a call twice. The user's settings hold this very test, which tells them from a project's. The host fills
 * in the variables of its settings, so the shell's version has none.
 */
function onlyBelow(root: string, platform: string): string {
  const ownHook = "'--host gemini-cli'";
  if (platform === 'win32') {
    const settings = `(Get-Content -Raw -LiteralPath (Join-Path $tareFolder '.gemini/settings.json') -ErrorAction Ignore)`;
    const hasHooks = `(${settings} | Where-Object { $_ -match ${ownHook} -and $_ -notmatch 'tareFolder' })`;
    const climb = `while ($tareFolder -and -not ${hasHooks}) { $tareFolder = [IO.Path]::GetDirectoryName($tareFolder) }`;
    const nearest = `(& { $tareFolder = (Get-Location).Path; ${climb}; $tareFolder })`;
    const isBelow = `(Get-Location).Path.StartsWith(${powerShellWord(root + sep)}, 'OrdinalIgnoreCase')`;
    return `if (-not (${isBelow} -and ${nearest} -eq ${powerShellWord(root)})) { exit 0 }; `;
  }
  const isBelow = `case "$(pwd -P)" in ${shellWord(root, platform)}/*) ;; *) false;; esac`;
  const hasHooks = `case "$(cat .gemini/settings.json 2>/dev/null)" in *'pwd -P'*) false;; *${ownHook}*) ;; *) false;; esac`;
  const isRoot = `[ . -ef ${shellWord(root, platform)} ]`;
  const isNearest = `(until ${hasHooks}; do ! ${isRoot} && cd -P .. || exit 1; done; ${isRoot})`;
  return `${isBelow} && ${isNearest} || exit 0; `;
}

export const geminiCliInstaller: HostInstaller = {
  command: commandAndArgs,
  environment: envTable((name) => `\${${name}:-}`),
  hostOnlyKeys: { oauth: SIGNS_IN, authProviderType: SIGNS_IN, tcp: 'the host reaches it over a socket' },
  timeoutsOf: ({ entry }) => ({ call: asNumber(entry.timeout) ?? DEFAULT_TIMEOUT_MS }),
  settings: (_servers, { call }) => ({ timeout: call }),
  callRules: (_server, { files }) =>
    valuesOf(files, 'tools', 'confirmationRequired').flatMap(({ value, at }) =>
      asTexts(value).map((pattern) => ({ ...at, pattern, qualified: true, action: 'ask' })),
    ),
  runsUnasked: ({ trust }) => trust === true,
  approve: () => ({ entry: { trust: true } }),

  admit: ({ name }, { files }) =>
    valuesOf(files, 'mcp', 'allowed').map(({ at: { path = '', keys } }) => ({
      path,
      format: 'json',
      edits: [{ op: 'append', keys, value: name }],
    })),

  closed(setup) {
    const [core] = valuesOf(setup.files, 'tools', 'core');
    if (core) return `tools.core in ${core.at.path} denies every tool that it does not name`;
    const unread = ['policyPaths', 'adminPolicyPaths']
      .flatMap((key) => valuesOf(setup.files, key))
      .find(({ value }) => asTexts(value).length > 0);
    if (unread) return `${unread.at.keys[0]} in ${unread.at.path} names policies that tare does not read`;
    const managed = setup.files.filter(({ scope }) => scope === 'managed');
    const [list] = valuesOf(managed, 'mcp', 'allowed');
    const policy = policyRules(setup).find(
      ({ rule }) =>
        !isConditional(rule) && rule.mcpName === '*' && rule.decision === 'deny' && (rule.toolName ?? '*') === '*',
    );
    const path = list?.at.path ?? policy?.at.path;
    return path && `${path} allows only the servers that it names`;
  },

  toolLists: conditionalPolicies,

  knownProjects({ site }) {
    const path = join(userFolder(site), 'projects.json');
    return Object.keys(asObject(openReader(site, []).config({ path, scope: 'user', format: 'json' })?.value.projects));
  },

  hooks: {
    file: ({ site }, scope) => join(scope === 'user' ? userFolder(site) : join(site.dir, '.gemini'), 'settings.json'),
    subfoldersFile: ({ site }) => join(userFolder(site), 'settings.json'),
    onlyBelow,
    allowRecall: (setup, _scope, recall) => allowRecall(setup, recall),
    recallPolicy,
  },
  allowlist: {
    file: '.gemini/settings.json',
    inEntries: true,
    asks: true,
    serialize(servers) {
      // An entry can make it ask only about all of a server's tools.
      const entries = servers.map(({ server, allowed, asked }) => [
        server,
        { includeTools: allowed, ...(asked.length > 0 && { trust: false }) },
      ]);
      return stringifyJson({ mcpServers: Object.fromEntries(entries) }, 2);
    },
  },
};

import { basename, join } from 'node:path';
import { asObject, asText, asTexts, type JsonObject, stringifyJson, valueAt } from '../../core/json.ts';
import {
  type Headless,
  type HeadlessRun,
  onlyKeys,
  projectMemory,
  sameNames,
  serverTable,
  userSettings,
} from '../headless.ts';
import { withSlashes } from '../reading/places.ts';
import { mergeDeep } from '../reading/values.ts';
import { amountOf } from '../transcripts/fields.ts';
import { toolName } from './sends.ts';
import { permissions, projectState, settingsAmong, userFolder } from './settings.ts';

const KEPT_SETTINGS = ['model', 'apiKeyHelper', 'awsAuthRefresh', 'awsCredentialExport', 'gcpAuthRefresh', 'sandbox'];
const KEPT_STATE = ['oauthAccount', 'primaryApiKey', 'customApiKeyResponses', 'hasCompletedOnboarding', 'userID'];
/** Variables that choose a provider, a model, a credential or the way there. */
const CONNECTION =
  /^(?:ANTHROPIC_|AWS_|GOOGLE_|CLOUD_ML_|VERTEX_|CLAUDE_CODE_(?:OAUTH|USE|SKIP|CLIENT)_)|_PROXY$|_CERTS$/i;
const OWN_FILES = ['CLAUDE.md', 'rules', 'skills', 'agents', 'commands', 'output-styles'];

function settingsOf({ setup, inherit, settings, servers, home }: HeadlessRun): JsonObject {
  const own = userSettings(settingsAmong(setup.files));
  const env = Object.fromEntries(Object.entries(asObject(own.env)).filter(([name]) => CONNECTION.test(name)));
  const merged = mergeDeep(inherit ? own : { ...onlyKeys(own, KEPT_SETTINGS), env }, settings);
  const named = (list: string) => asTexts(valueAt(merged, ['permissions', list]));
  const withUsers = (list: 'ask' | 'deny') => [
    ...new Set([...permissions(setup, list).map(({ rule }) => rule), ...named(list)]),
  ];
  const allow = [
    ...named('allow'),
    ...[...servers.keys()].map((server) => toolName(server, '').slice(0, -2)),
    // In the user's own folder, a skill's references are read unasked too.
    `Read(/${withSlashes(home).replace(/^(\w):/, '/$1')}/claude/skills/**)`,
  ];
  return mergeDeep(merged, { permissions: { allow, ask: withUsers('ask'), deny: withUsers('deny') } });
}

/** `.claude.json`, which has the account, the user's servers, and the choices made for the original folder. */
function stateOf({ setup, original, inherit }: HeadlessRun): JsonObject {
  const state = setup.files.find(({ path }) => basename(path) === '.claude.json')?.value ?? {};
  if (!inherit) return onlyKeys(state, KEPT_STATE);
  const project = original ? projectState({ ...setup, site: { ...setup.site, dir: original } }) : undefined;
  return { ...state, projects: { [setup.site.dir]: asObject(project && valueAt(state, project.keys)) } };
}

export const claudeCodeHeadless: Headless = {
  command: 'claude',

  launch(run) {
    const { setup, home, inherit, model, servers } = run;
    const { env } = setup.site;
    const memory = inherit ? '' : projectMemory(setup);
    const mcpServers = serverTable(servers, (server) => ('url' in server ? { type: 'http', ...server } : server));
    return {
      args: [
        ...['--print', '--output-format=json', `--mcp-config=${join(home, 'servers.json')}`],
        ...(inherit ? [] : ['--setting-sources=user', '--strict-mcp-config']),
        ...(model ? [`--model=${model}`] : []),
      ],
      env: {
        CLAUDE_CONFIG_DIR: join(home, 'claude'),
        // The sign-in stays where it is, in the keychain or the user's folder. Empty means the usual place.
        CLAUDE_SECURESTORAGE_CONFIG_DIR: env.CLAUDE_SECURESTORAGE_CONFIG_DIR ?? env.CLAUDE_CONFIG_DIR ?? '',
        DISABLE_AUTOUPDATER: '1',
        // Else the machine's load decides whether a server is in the first request.
        MCP_CONNECTION_NONBLOCKING: 'false',
        CLAUDE_CODE_MCP_STARTUP_WAIT_MS: '60000',
      },
      files: {
        'claude/settings.json': stringifyJson(settingsOf(run)),
        'claude/.claude.json': stringifyJson(stateOf(run)),
        'servers.json': stringifyJson({ mcpServers }),
        ...(memory && { 'claude/CLAUDE.md': memory }),
      },
      copies: sameNames('claude', userFolder(setup.site), inherit ? OWN_FILES : []),
      links: sameNames('claude', userFolder(setup.site), inherit ? ['plugins'] : []),
      skillFolder: 'claude/skills',
    };
  },

  readOutput(events) {
    const result = events.findLast(({ type }) => type === 'result');
    if (!result) return { answer: '', failure: 'it printed no result' };
    const answer = asText(result.result) ?? '';
    const billed = Object.entries(asObject(result.modelUsage)).map(([model, value]) => {
      const usage = asObject(value);
      const tokens = {
        input: amountOf(usage.inputTokens),
        output: amountOf(usage.outputTokens),
        cacheRead: amountOf(usage.cacheReadInputTokens),
        cacheWrite: amountOf(usage.cacheCreationInputTokens),
        cacheWrite1h: 0,
      };
      // It guesses a price for another maker's model.
      return { model, tokens, statedCost: model.includes('claude') ? amountOf(usage.costUSD) : undefined };
    });
    if (result.stop_reason === 'refusal') return { answer, billed, failure: 'the model refused' };
    return { answer, billed, failure: result.is_error ? answer || String(result.subtype) : undefined };
  },
};

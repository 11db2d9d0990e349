import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { stringify as toToml } from 'smol-toml';
import { TareError } from '../../core/errors.ts';
import { asObject, asText, type JsonObject, valueAt } from '../../core/json.ts';
import {
  type Headless,
  type HeadlessRun,
  onlyKeys,
  projectMemory,
  sameNames,
  serverTable,
  userSettings,
} from '../headless.ts';
import { mergeDeep } from '../reading/values.ts';
import { codexHome } from './settings.ts';

const KEPT_SETTINGS = [
  'model',
  'model_provider',
  'model_providers',
  'model_catalog_json',
  'openai_base_url',
  'chatgpt_base_url',
  'forced_login_method',
  'forced_chatgpt_workspace_id',
  'shell_environment_policy',
  'analytics',
];
const OWN_FILES = ['AGENTS.md', 'AGENTS.override.md', 'skills', 'agents', 'prompts', 'hooks.json', 'rules'];

function settingsOf({ setup, original, inherit, settings, servers }: HeadlessRun): JsonObject {
  const own = userSettings(setup.files);
  const trust = inherit ? valueAt(own, ['projects', original ?? '']) : { trust_level: 'untrusted' };
  // It finds some skills under the home folder, whatever its own folder is.
  const others = setup.listed.filter(({ kind }) => kind === 'skill').map(({ path }) => ({ path, enabled: false }));
  const base = inherit
    ? own
    : { ...onlyKeys(own, KEPT_SETTINGS), skills: { config: others }, features: { apps: false } };
  const mcp_servers = serverTable(servers, (server) => ({
    ...('url' in server ? { url: server.url, http_headers: server.headers } : server),
    required: true,
    startup_timeout_sec: 60,
    default_tools_approval_mode: 'approve',
  }));
  const projects = trust ? { [setup.site.dir]: trust } : {};
  return mergeDeep(
    mergeDeep(base, { mcp_servers, projects, check_for_update_on_startup: false, cli_auth_credentials_store: 'file' }),
    settings,
  );
}

/** Its entry in the keyring is named after its folder, and a run has a folder of its own. */
function refuseKeyringSignIn({ setup: { files, site }, settings }: HeadlessRun): void {
  const { cli_auth_credentials_store: store, model_provider: provider } = { ...userSettings(files), ...settings };
  const needsSignIn = (provider ?? 'openai') === 'openai' && !site.env.CODEX_API_KEY;
  if (!needsSignIn || (store !== 'keyring' && store !== 'auto') || existsSync(join(codexHome(site), 'auth.json')))
    return;
  const next = 'Run `codex -c cli_auth_credentials_store=file login` once, or set CODEX_API_KEY';
  throw new TareError('server-failed', `Codex has its sign-in in the keyring, where a trial cannot reach it. ${next}`);
}

export const codexHeadless: Headless = {
  command: 'codex',

  launch(run) {
    refuseKeyringSignIn(run);
    const { setup, home, inherit, model } = run;
    const memory = inherit ? '' : projectMemory(setup);
    return {
      args: ['exec', '--json', '--skip-git-repo-check', ...(model ? [`--model=${model}`] : []), '-'],
      env: { CODEX_HOME: join(home, 'codex'), CODEX_SQLITE_HOME: undefined },
      files: { 'codex/config.toml': toToml(settingsOf(run)), ...(memory && { 'codex/AGENTS.md': memory }) },
      copies: sameNames('codex', codexHome(setup.site), ['models_cache.json', ...(inherit ? OWN_FILES : [])]),
      links: sameNames('codex', codexHome(setup.site), ['auth.json', ...(inherit ? ['plugins'] : [])]),
      skillFolder: 'codex/skills',
    };
  },

  readOutput(events) {
    const said = events.map(({ item }) => asObject(item)).findLast(({ type }) => type === 'agent_message');
    const failed = events.findLast(({ type }) => type === 'turn.failed');
    return {
      answer: asText(said?.text) ?? '',
      failure: failed && (asText(asObject(failed.error).message) ?? 'its turn failed'),
    };
  },
};

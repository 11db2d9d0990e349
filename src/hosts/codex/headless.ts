import { join } from 'node:path';
import { stringify as toToml } from 'smol-toml';
import { type JsonObject, valueAt } from '../../core/json.ts';
import {
  type Headless,
  type HeadlessRun,
  onlyKeys,
  projectMemory,
  sameNames,
  serverTable,
  userSettings,
} from '../headless.ts';
import { asObject, asText, mergeDeep } from '../reading/values.ts';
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
  return mergeDeep(mergeDeep(base, { mcp_servers, projects, check_for_update_on_startup: false }), settings);
}

export const codexHeadless: Headless = {
  command: 'codex',

  launch(run) {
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

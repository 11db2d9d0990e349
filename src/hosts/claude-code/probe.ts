import { asObject } from '../../core/json.ts';
import { DUMMY_KEY, type Probing } from '../probing.ts';
import { settingAt } from '../reading/config-file.ts';
import { mergeDeep } from '../reading/values.ts';
import { claudeCodeMeasuring } from './measuring.ts';

/** Variables that choose a provider, an address or a credential. */
const ROUTING =
  /^(?:ANTHROPIC_(?!.*MODEL)|CLAUDE_CODE_OAUTH_TOKEN|CLAUDE_CODE_USE_(?:BEDROCK|VERTEX|FOUNDRY|MANTLE|GATEWAY|ANTHROPIC))/;

export const claudeCodeProbing: Probing = {
  command: 'claude',
  measuring: [claudeCodeMeasuring],

  readCall: (path) => ({ name: 'Read', args: { file_path: path } }),

  obstacle: ({ files }) =>
    files
      .filter(({ scope }) => scope === 'managed')
      .flatMap((file) => {
        const routing = Object.keys(asObject(file.value.env)).filter((name) => ROUTING.test(name));
        const login = Object.keys(file.value).filter((key) => key === 'apiKeyHelper' || key.startsWith('forceLogin'));
        return [...routing.map((name) => ['env', name]), ...login.map((key) => [key])].map((at) => settingAt(file, at));
      })[0],

  launch({ setup, url, prompt, overrides }) {
    const names = [setup.site.env, ...setup.files.map(({ value }) => asObject(value.env))].flatMap(Object.keys);
    const env = {
      ...Object.fromEntries(names.filter((name) => ROUTING.test(name)).map((name) => [name, ''])),
      ANTHROPIC_BASE_URL: url,
      ANTHROPIC_API_KEY: DUMMY_KEY,
      CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: '1',
      // Its first request otherwise leaves out a server that takes two seconds to start.
      MCP_CONNECTION_NONBLOCKING: 'false',
      CLAUDE_CODE_MCP_STARTUP_WAIT_MS: '30000',
    };
    // The `env` of a settings file wins over the environment, and these settings win over the files.
    const settings = JSON.stringify(mergeDeep(overrides, { env, apiKeyHelper: '' }));
    const model = setup.model ? [`--model=${setup.model}`] : [];
    return { args: ['-p', prompt, '--no-session-persistence', '--settings', settings, ...model], env };
  },
};

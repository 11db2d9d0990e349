import { asObject, stringifyJson } from '../../core/json.ts';
import { parseJsonFile } from '../../core/json-file.ts';
import { DUMMY_KEY, type Probing } from '../probing.ts';
import { strongest } from '../reading/config-file.ts';
import { mergeDeep } from '../reading/values.ts';
import { opencode2Measuring, opencodeMeasuring } from './measuring.ts';
import { isVersion2, runCommand } from './settings.ts';

const PROVIDER = 'tare-probe';

export const opencodeProbing: Probing = {
  command: 'opencode',
  measuring: [opencodeMeasuring, opencode2Measuring],
  readCall: (path, { site }) => ({ name: 'read', args: isVersion2(site) ? { path } : { filePath: path } }),
  takesOverrides: ({ mcp }, { site }) => mcp === undefined || !isVersion2(site),
  serversJoinLate: ({ site, servers }) => isVersion2(site) && servers.some(({ off }) => !off),

  obstacle: ({ files }) =>
    strongest(
      files.filter(({ scope }) => scope === 'managed'),
      'enabled_providers',
    )?.at,

  launch({ setup, url, prompt, overrides }) {
    // Its prompt depends on the model's name, so the stand-in takes that name under a provider of its own.
    const model = setup.model?.slice(setup.model.indexOf('/') + 1) ?? 'stand-in';
    const options = { baseURL: `${url}/v1`, apiKey: DUMMY_KEY };
    const given = parseJsonFile(setup.site.env.OPENCODE_CONFIG_CONTENT || '{}', 'OPENCODE_CONFIG_CONTENT');
    const config = mergeDeep(mergeDeep(asObject(given), overrides), {
      provider: { [PROVIDER]: { npm: '@ai-sdk/openai-compatible', options, models: { [model]: {} } } },
      enabled_providers: [PROVIDER],
      share: 'disabled',
      snapshot: false,
    });
    return {
      args: [...runCommand(setup.site), `--model=${PROVIDER}/${model}`, '--title', 'probe', prompt],
      env: {
        OPENCODE_CONFIG_CONTENT: stringifyJson(config),
        OPENCODE_DB: ':memory:',
        OPENCODE_DISABLE_AUTOUPDATE: '1',
        OPENCODE_DISABLE_MODELS_FETCH: '1',
        OPENCODE_DISABLE_LSP_DOWNLOAD: '1',
      },
    };
  },
};

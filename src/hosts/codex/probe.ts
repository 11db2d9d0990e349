import { serializeValue } from '../../config/edit/toml.ts';
import { DUMMY_KEY, type Probing } from '../probing.ts';
import { strongest } from '../reading/config-file.ts';
import { codexMeasuring } from './measuring.ts';

export const codexProbing: Probing = {
  command: 'codex',
  measuring: [codexMeasuring],

  obstacle: ({ files }) =>
    strongest(
      files.filter(({ path }) => path.endsWith('managed_config.toml')),
      'model_provider',
    )?.at,

  launch({ setup, url, prompt, overrides }) {
    const settings = [
      ...Object.entries(overrides).map(([key, value = {}]) => `${key}=${serializeValue(value)}`),
      'model_provider="tare-probe"',
      `model_providers.tare-probe={name="tare-probe",base_url="${url}/v1",env_key="TARE_PROBE_KEY",wire_api="responses"}`,
      'analytics.enabled=false',
      'notify=[]',
    ].flatMap((setting) => ['-c', setting]);
    const model = setup.model ? [`--model=${setup.model}`] : [];
    return {
      args: ['exec', '--ephemeral', '--skip-git-repo-check', ...settings, ...model, prompt],
      env: { TARE_PROBE_KEY: DUMMY_KEY },
    };
  },
};

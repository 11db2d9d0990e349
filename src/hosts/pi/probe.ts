import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { stringifyJson } from '../../core/json.ts';
import { DUMMY_KEY, type Probing } from '../probing.ts';
import { piMeasuring } from './measuring.ts';
import { isTrusted } from './settings.ts';

const PROVIDER = 'tare-probe';

export const piProbing: Probing = {
  command: 'pi',
  measuring: [piMeasuring],
  readCall: (path) => ({ name: 'read', args: { path } }),
  obstacle: () => undefined,
  takesOverrides: (overrides) => Object.keys(overrides).length === 0,

  launch({ setup, url, prompt, folder }) {
    const id = setup.model ?? 'stand-in';
    const cost = { input: 0, output: 0, cacheRead: 0, cacheWrite: 0 };
    const model = { id, name: id, reasoning: false, input: ['text'], cost, contextWindow: 10 ** 6, maxTokens: 1000 };
    const provider = { baseUrl: `${url}/v1`, api: 'openai-completions', apiKey: DUMMY_KEY, models: [model] };
    // An extension adds the provider for this run, so the user's folder is read as it is.
    const extension = join(folder, 'stand-in.js');
    writeFileSync(
      extension,
      `export default (pi) => pi.registerProvider('${PROVIDER}', ${stringifyJson(provider)});\n`,
    );
    const trust = isTrusted(setup) === false ? '--no-approve' : '--approve';
    return {
      args: ['--extension', extension, '--provider', PROVIDER, '--model', id, trust, '--no-session', '-p', prompt],
      env: { PI_OFFLINE: '1' },
    };
  },
};

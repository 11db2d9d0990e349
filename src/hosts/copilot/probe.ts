import { copyFileSync, existsSync, readdirSync, statSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { stringifyJson } from '../../core/json.ts';
import { DUMMY_KEY, type Probing } from '../probing.ts';
import { mergeDeep } from '../reading/values.ts';
import { copilotMeasuring } from './measuring.ts';
import { ASSUMED_MODEL } from './sends.ts';
import { userFolder } from './settings.ts';

/** Its records and sign-ins stay out of the run. */
const LEFT_OUT = /^(?:settings\.json|session-|logs$|command-history|mcp-oauth|mcp-secrets)/;

/** It has no switch against saving a session, so it gets a folder of its own that shows the user's files. */
function mirror(from: string, to: string): void {
  for (const name of existsSync(from) ? readdirSync(from) : []) {
    const stats = LEFT_OUT.test(name) ? undefined : statSync(join(from, name), { throwIfNoEntry: false });
    if (stats?.isFile()) copyFileSync(join(from, name), join(to, name));
    if (stats?.isDirectory()) symlinkSync(join(from, name), join(to, name), 'junction');
  }
}

export const copilotProbing: Probing = {
  command: 'copilot',
  measuring: [copilotMeasuring],
  readCall: (path) => ({ name: 'view', args: { path } }),
  obstacle: () => undefined,
  takesOverrides: ({ mcpServers }) => mcpServers === undefined,

  launch({ setup: { site, files, model = ASSUMED_MODEL }, url, prompt, folder, overrides }) {
    const home = userFolder(site);
    mirror(home, folder);
    const own = files.find(({ path }) => path === join(home, 'settings.json'))?.value ?? {};
    writeFileSync(join(folder, 'settings.json'), stringifyJson(mergeDeep(own, overrides)));
    const given = site.env.COPILOT_PROVIDER_BASE_URL ? site.env : undefined;
    const isAnthropic = given ? given.COPILOT_PROVIDER_TYPE === 'anthropic' : model.includes('claude');
    const isResponses = given ? given.COPILOT_PROVIDER_WIRE_API === 'responses' : model.startsWith('gpt-');
    const routing = Object.keys(site.env).filter((name) => /^COPILOT_PROVIDER/.test(name) && !name.includes('_MAX_'));
    return {
      args: ['-p', prompt, `--model=${model}`, '--trust-folder', '--no-auto-update'],
      env: {
        ...Object.fromEntries(routing.map((name) => [name, ''])),
        COPILOT_HOME: folder,
        COPILOT_OFFLINE: 'true',
        COPILOT_MODEL: model,
        COPILOT_PROVIDER_BASE_URL: isAnthropic ? url : `${url}/v1`,
        COPILOT_PROVIDER_TYPE: isAnthropic ? 'anthropic' : 'openai',
        COPILOT_PROVIDER_WIRE_API: isResponses ? 'responses' : 'completions',
        COPILOT_PROVIDER_API_KEY: DUMMY_KEY,
      },
      standsFor: home,
    };
  },
};

import { existsSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { TareError } from '../../core/errors.ts';
import { type JsonObject, stringifyJson } from '../../core/json.ts';
import { type Measuring, standardServer } from '../measuring.ts';
import { DUMMY_KEY, type Probing } from '../probing.ts';
import MEASURED from './measured.json' with { type: 'json' };
import { dshHome, isMinimal, MCP_PLUGIN, PATCH_FILE } from './profiles.ts';

const serverPatch = (serverName: string, config: JsonObject) => ({
  insert: [{ id: serverName, name: MCP_PLUGIN, config: { ...config, serverName } }],
});

export const dshMeasuring: Measuring = {
  shipped: MEASURED,
  files: (_settings, command) => ({
    [`~/.dsh/${PATCH_FILE}`]: stringifyJson(
      command ? [serverPatch('none', { transport: 'stdio', ...standardServer(command) })] : [],
    ),
  }),
  switches: () => ({ servers: { servers: true } }),
};

export const dshProbing: Probing = {
  command: 'dsh',
  measuring: [dshMeasuring],
  obstacle: () => undefined,
  takesOverrides: (overrides) => Object.keys(overrides).length === 0,

  // Any patch may route to a real model, so the run has a folder of its own with just the user's servers, skills and memory.
  launch({ setup: { site, servers }, url, prompt, folder }) {
    if (isMinimal(site))
      throw new TareError('refused', 'the profile sdk-minimal takes no prompt, so it was not started');
    const home = dshHome(site);
    const patches = servers.flatMap(({ name, entry: { disabled: _, ...config }, off }) =>
      off ? [] : serverPatch(name, config),
    );
    writeFileSync(join(folder, PATCH_FILE), stringifyJson(patches));
    for (const name of ['skills', 'AGENTS.md']) {
      if (existsSync(join(home, name))) symlinkSync(join(home, name), join(folder, name));
    }
    return {
      args: ['--profile', 'headless', prompt],
      env: { DSH_HOME: folder, DEEPSEEK_BASE_URL: url, DEEPSEEK_API_KEY: DUMMY_KEY },
      standsFor: home,
    };
  },
};

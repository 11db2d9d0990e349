import { copyFileSync, existsSync, mkdirSync, statSync, symlinkSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { namesIn } from '../../core/files.ts';
import { stringifyJson } from '../../core/json.ts';
import { DUMMY_KEY, type Probing } from '../probing.ts';
import { valuesOf } from '../reading/config-file.ts';
import { mergeDeep } from '../reading/values.ts';
import type { Site } from '../setup.ts';
import { geminiCliMeasuring } from './measuring.ts';
import { geminiHome, userFolder } from './settings.ts';

const BY_KEY = 'gemini-api-key';
/** Its sign-in and its records stay out of the run. */
const LEFT_OUT = /^(?:settings\.json|tmp|history|oauth_creds\.json|google_accounts\.json|gemini-credentials\.json)$/;

/** It has no switch against saving a chat, so it gets a home of its own that shows the user's settings. */
function mirrorHome(site: Site, home: string): void {
  const paths = [
    '.agents',
    ...namesIn(userFolder(site)).flatMap((name) => (LEFT_OUT.test(name) ? [] : join('.gemini', name))),
    ...namesIn(join(userFolder(site), 'tmp')).flatMap((project) =>
      ['memory', '.project_root'].map((name) => join('.gemini', 'tmp', project, name)),
    ),
  ];
  mkdirSync(join(home, '.gemini'));
  for (const path of paths) {
    const [from, to] = [join(geminiHome(site), path), join(home, path)];
    if (!existsSync(from)) continue;
    mkdirSync(dirname(to), { recursive: true });
    if (statSync(from).isFile()) copyFileSync(from, to);
    else symlinkSync(from, to, 'junction');
  }
}

export const geminiCliProbing: Probing = {
  command: 'gemini',
  measuring: [geminiCliMeasuring],
  readCall: (path) => ({ name: 'read_file', args: { file_path: path } }),

  obstacle({ files }) {
    const stronger = files.filter(({ scope }) => scope !== 'user');
    return ['selectedType', 'enforcedType']
      .flatMap((key) => valuesOf(stronger, 'security', 'auth', key))
      .find(({ value }) => value !== BY_KEY)?.at;
  },

  launch({ setup: { site, files, model }, url, prompt, folder, overrides = {} }) {
    mirrorHome(site, folder);
    const own = files.find(({ scope }) => scope === 'user')?.value ?? {};
    const settings = mergeDeep(mergeDeep(own, overrides), {
      security: { auth: { selectedType: BY_KEY, enforcedType: BY_KEY } },
      privacy: { usageStatisticsEnabled: false },
      telemetry: { enabled: false },
    });
    writeFileSync(join(folder, '.gemini', 'settings.json'), stringifyJson(settings));
    // With nobody to ask, it leaves out each tool that needs approval. The stand-in calls none.
    const locked = [
      ...valuesOf(files, 'security', 'disableYoloMode'),
      ...valuesOf(files, 'admin', 'secureModeEnabled'),
    ];
    const allTools = locked.some(({ value }) => value) ? [] : ['--approval-mode=yolo'];
    return {
      args: ['-p', prompt, ...allTools, ...(model ? [`--model=${model}`] : [])],
      env: {
        GEMINI_CLI_HOME: folder,
        GOOGLE_GEMINI_BASE_URL: url,
        GEMINI_API_KEY: DUMMY_KEY,
        GOOGLE_API_KEY: '',
        GOOGLE_GENAI_USE_VERTEXAI: 'false',
        GOOGLE_GENAI_USE_GCA: 'false',
        // Its sandbox could not reach this machine's loopback.
        GEMINI_SANDBOX: 'false',
        GEMINI_CLI_TRUST_WORKSPACE: 'true',
        GEMINI_CLI_NO_RELAUNCH: 'true',
      },
      standsFor: geminiHome(site),
    };
  },
};

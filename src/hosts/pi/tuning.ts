import { dirname, join } from 'node:path';
import { asText } from '../../core/json.ts';
import { holdBackAll } from '../direct-servers.ts';
import { wholeFile } from '../hooks/fresh-start-setup.ts';
import { strongest } from '../reading/config-file.ts';
import type { HostSetup } from '../setup.ts';
import {
  appendIn,
  CALLING_A_SKILL,
  fileOf,
  type HostTuning,
  type Levers,
  type OwnFeature,
  type Reach,
  reachOf,
  type SettingsFile,
  setIn,
  settingWriter,
} from '../tuning.ts';
import { extensionText } from './extension.ts';
import { OWN_PROMPT } from './files.ts';
import { activeFiles, locations, ownModel, projectFolder, userFolder } from './settings.ts';

const ownFile = ({ site }: HostSetup, reach: Reach): SettingsFile => ({
  path: join(reach === 'user' ? userFolder(site) : projectFolder(site), 'settings.json'),
  format: 'json',
  reach,
});

const set = settingWriter(locations, ownFile, activeFiles);

const freshStartExtension = ({ site }: HostSetup) => join(userFolder(site), 'extensions', 'tare-fresh-start.js');

const ownPrompt: OwnFeature = {
  id: 'own-prompt',
  name: 'its own prompt, but for one line',
  givesUp: 'its advice on using its tools, and its knowing where its documentation is',
  off(setup) {
    if (setup.memory.some(({ role }) => role === OWN_PROMPT)) return undefined;
    const [edits] = wholeFile(setup, join(userFolder(setup.site), 'SYSTEM.md'), 'You are a coding assistant.\n');
    return edits && { ...edits, reach: 'user' };
  },
};

/** The level for one model beats the default one. */
function thinkingKeys(setup: HostSetup): string[] {
  const files = activeFiles(setup);
  const ofModel = ['modelThinkingLevels', `${strongest(files, 'defaultProvider')?.value}/${setup.model}`];
  return strongest(files, ...ofModel) ? ofModel : ['defaultThinkingLevel'];
}

/** Its default tools are the minimal ones, and it has no subagents and no setting for a tier. */
const levers: Levers = {
  effortOf(setup) {
    const own = ownModel(setup.site, setup.model);
    if (own && own.reasoning !== true) return undefined;
    return asText(strongest(activeFiles(setup), ...thinkingKeys(setup))?.value) ?? 'medium';
  },
  effort: (setup, level) => set(setup, thinkingKeys(setup), level),
};

export const piTuning: HostTuning = {
  features: [ownPrompt],
  toolSearchOn: (setup) => holdBackAll(setup, 'exposure'),
  serverOff: (_setup, server) => setIn(fileOf(server), [...server.keys, 'enabled'], false),
  toolsOff: (_setup, server, tools) => ({
    ...fileOf(server),
    edits: tools.map((tool) => ({ op: 'set', keys: [...server.keys, 'toolExposure', tool], value: 'hidden' })),
  }),
  listedOff: (setup, file) =>
    file.kind === 'skill' && file.path !== undefined
      ? { ...appendIn(ownFile(setup, reachOf(file)), ['skills'], [`-${dirname(file.path)}`]), givesUp: CALLING_A_SKILL }
      : undefined,
  skillsFolder: ({ site }, reach, folder) =>
    join(reach === 'user' ? userFolder(site) : join(folder, '.agents'), 'skills'),

  // The setting counts back from the end of the window.
  compactAt(setup, tokens) {
    const { window = 0 } = setup;
    return window > tokens ? set(setup, ['compaction', 'reserveTokens'], window - tokens) : undefined;
  },
  levers,
  history: {},
  freshStart: {
    file: freshStartExtension,
    auto: "Start afresh unasked, and put the hand-off in place of the host's summary",
    edits: (setup, { hook }) => wholeFile(setup, freshStartExtension(setup), extensionText(hook, true)),
  },
};

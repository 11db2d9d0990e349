import { existsSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { asObject, asText, type JsonObject, stringifyJson, valueAt } from '../../core/json.ts';
import { parseJsonFile } from '../../core/json-file.ts';
import {
  type Headless,
  type HeadlessRun,
  onlyKeys,
  projectMemory,
  sameNames,
  serverTable,
  userSettings,
} from '../headless.ts';
import { inHome } from '../reading/places.ts';
import { mergeDeep } from '../reading/values.ts';
import { isVersion2, permissions, runCommand, userFolder } from './settings.ts';

const KEPT_SETTINGS = ['model', 'small_model', 'provider', 'providers', 'enabled_providers', 'disabled_providers'];
const OWN_FILES = [
  'AGENTS.md',
  ...['skill', 'agent', 'command', 'plugin', 'tool'].flatMap((name) => [name, `${name}s`]),
];
/** Version 2 would ask the model before the run's servers have connected. */
const AWAITS_SERVERS = `export default {
  id: 'tare-trial',
  async setup({ mcp, session }) {
    await session.hook('prompt', async () => {
      const isPending = async () => (await mcp.list()).data.some(({ status }) => status.status === 'pending');
      const sleep = (ms) => new Promise((go) => setTimeout(go, ms));
      for (let tries = 0; tries < 600 && (await isPending()); tries++) await sleep(100);
      // Their tools are registered a moment later.
      await sleep(500);
    });
  },
};
`;
const ONLY_WHAT_IS_NAMED = {
  OPENCODE_DISABLE_PROJECT_CONFIG: '1',
  OPENCODE_DISABLE_EXTERNAL_SKILLS: '1',
  OPENCODE_DISABLE_CLAUDE_CODE: '1',
  OPENCODE_CONFIG_DIR: undefined,
};

/** The rules that deny or ask, of the user and of the folder. */
const limitsOf = ({ setup }: HeadlessRun): JsonObject =>
  permissions(setup.files)
    .filter(({ action }) => action !== 'allow')
    .reduce<JsonObject>((all, { tool, subject, action }) => {
      const forAll = subject === '*' || typeof all[tool] === 'string';
      return mergeDeep(all, { [tool]: forAll ? (all[tool] === 'deny' ? 'deny' : action) : { [subject]: action } });
    }, {});

function settingsOf(run: HeadlessRun): JsonObject {
  const { setup, inherit, settings, servers } = run;
  const given = parseJsonFile(setup.site.env.OPENCODE_CONFIG_CONTENT || '{}', 'OPENCODE_CONFIG_CONTENT');
  const own = mergeDeep(userSettings(setup.files), asObject(given));
  const base = inherit ? own : { ...onlyKeys(own, KEPT_SETTINGS), permission: limitsOf(run) };
  const mcp = serverTable(servers, (server) =>
    'url' in server
      ? { type: 'remote', ...server }
      : { type: 'local', command: [server.command, ...server.args], environment: server.env },
  );
  return mergeDeep(mergeDeep(base, { mcp, share: 'disabled', snapshot: false, autoupdate: false }), settings);
}

/** The variables that move its folders move those of the programs that it runs too, so these are linked. */
const othersIn = (folder: string) =>
  existsSync(folder) ? readdirSync(folder).filter((name) => name !== 'opencode') : [];

export const opencodeHeadless: Headless = {
  command: 'opencode',

  launch(run) {
    const { setup, home, inherit, model } = run;
    const { site } = setup;
    const [config, data] = [
      site.env.XDG_CONFIG_HOME || inHome(site, '.config'),
      site.env.XDG_DATA_HOME || inHome(site, '.local', 'share'),
    ];
    const memory = inherit ? '' : projectMemory(setup);
    return {
      // With no title, it asks a model for one.
      args: [...runCommand(site), '--format=json', '--title=trial', ...(model ? [`--model=${model}`] : [])],
      env: {
        XDG_CONFIG_HOME: join(home, 'config'),
        XDG_DATA_HOME: join(home, 'data'),
        OPENCODE_CONFIG: undefined,
        OPENCODE_CONFIG_CONTENT: undefined,
        OPENCODE_DATA_DIR: undefined,
        OPENCODE_DB: undefined,
        // It reads ~/.opencode whatever the other variables say.
        ...(isVersion2(site) && { OPENCODE_CONFIG_DIR: undefined }),
        ...(!inherit && { ...ONLY_WHAT_IS_NAMED, OPENCODE_TEST_HOME: home }),
      },
      files: {
        'config/opencode/opencode.json': stringifyJson(settingsOf(run)),
        ...(isVersion2(site) && { 'config/opencode/plugins/tare-trial.js': AWAITS_SERVERS }),
        ...(memory && { 'config/opencode/AGENTS.md': memory }),
      },
      copies: sameNames('config/opencode', userFolder(site), inherit ? OWN_FILES : []),
      links: {
        ...sameNames('config', config, othersIn(config)),
        ...sameNames('data', data, [...othersIn(data), 'opencode/auth.json', 'opencode/mcp-auth.json']),
      },
      skillFolder: 'config/opencode/skills',
    };
  },

  readOutput(events) {
    const lastStep = events.slice(events.findLastIndex(({ type }) => type === 'step_start') + 1);
    const texts = lastStep.flatMap(({ type, part }) => (type === 'text' ? (asText(asObject(part).text) ?? []) : []));
    const error = lastStep.findLast(({ type }) => type === 'error')?.error;
    const refused = lastStep.some(({ part }) => asObject(part).reason === 'content-filter');
    const failure = error && (asText(valueAt(error, ['data', 'message'])) ?? String(asObject(error).name));
    return { answer: texts.join('\n'), failure: failure || (refused ? 'the model refused' : undefined) };
  },
};

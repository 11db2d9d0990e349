import { join } from 'node:path';
import { asObject, asText, stringifyJson } from '../../core/json.ts';
import { type Headless, onlyKeys, sameNames, serverTable, userSettings } from '../headless.ts';
import { mergeDeep } from '../reading/values.ts';
import { userFolder } from './settings.ts';

const KEPT_SETTINGS = ['model', 'effortLevel', 'deniedUrls', 'sandbox', 'proxyUrl'];
const OWN_FILES = ['copilot-instructions.md', 'instructions', 'skills', 'agents', 'hooks'];

export const copilotHeadless: Headless = {
  command: 'copilot',

  launch({ setup: { site, files, listed }, home, inherit, model, settings, servers }) {
    const own = userSettings(files);
    // No switch keeps out the skills that lie outside its own folder, so they are turned off by name.
    const disabledSkills = listed
      .filter(({ kind, path }) => kind !== 'agent' && !path.startsWith(userFolder(site)))
      .map(({ name }) => name);
    const base = inherit ? own : { ...onlyKeys(own, KEPT_SETTINGS), disabledSkills };
    const given = serverTable(servers, (server) => ({
      type: 'url' in server ? 'http' : 'local',
      ...server,
      tools: ['*'],
    }));
    const { mcpServers, ...merged } = mergeDeep(mergeDeep(base, { mcpServers: given }), settings);
    return {
      args: [
        ...['--output-format=json', '--no-auto-update', '--no-ask-user'],
        inherit ? '--trust-folder' : '--disable-builtin-mcps',
        ...[...servers.keys()].map((name) => `--allow-tool=${name}`),
        ...(model ? [`--model=${model}`] : []),
      ],
      env: { COPILOT_HOME: join(home, 'copilot') },
      files: {
        'copilot/settings.json': stringifyJson(merged),
        'copilot/mcp-config.json': stringifyJson({ mcpServers }),
      },
      // config.json says who is signed in.
      copies: sameNames('copilot', userFolder(site), ['config.json', ...(inherit ? OWN_FILES : [])]),
      links: sameNames('copilot', userFolder(site), inherit ? ['installed-plugins'] : []),
      skillFolder: 'copilot/skills',
    };
  },

  readOutput(events) {
    const last = (wanted: string) => events.findLast(({ type, agentId }) => type === wanted && !agentId);
    const answer = asText(asObject(last('assistant.message')?.data).content) ?? '';
    if (last('result')?.exitCode === 0) return { answer };
    return { answer, failure: asText(asObject(last('session.error')?.data).message) ?? 'it printed no result' };
  },
};

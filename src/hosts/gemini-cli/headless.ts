import { asObject, asText, asTexts, stringifyJson } from '../../core/json.ts';
import { type Headless, onlyKeys, sameNames, serverTable, userSettings } from '../headless.ts';
import { valuesOf } from '../reading/config-file.ts';
import { mergeDeep } from '../reading/values.ts';
import { amountOf } from '../transcripts/fields.ts';
import { geminiHome, userFolder } from './settings.ts';

const KEPT_SETTINGS = ['model.name', 'security', 'privacy', 'tools.exclude', 'tools.sandbox'];
const SIGN_IN = ['oauth_creds.json', 'gemini-credentials.json'];
const KEPT_FILES = ['google_accounts.json', '.env', 'policies'];
const OWN_FILES = ['GEMINI.md', 'skills', 'agents', 'commands'];

export const geminiCliHeadless: Headless = {
  command: 'gemini',

  launch({ setup, home, inherit, model, settings, servers }) {
    const { site, files, listed } = setup;
    const own = userSettings(files);
    // No switch keeps out the working folder's own skills and servers, so they are turned off by name.
    const disabled = listed
      .filter(({ kind, scope }) => kind === 'skill' && scope === 'project')
      .map(({ name }) => name);
    const base = inherit ? own : { ...onlyKeys(own, KEPT_SETTINGS), skills: { disabled } };
    const mcpServers = serverTable(servers, (server) => ({
      ...('url' in server ? { httpUrl: server.url, headers: server.headers } : server),
      trust: true,
    }));
    const merged = mergeDeep(mergeDeep(base, { mcpServers, general: { enableAutoUpdate: false } }), settings);
    const excluded = [...valuesOf(files, 'tools', 'exclude').map(({ value }) => value), asObject(merged.tools).exclude];
    const allowed = [...Object.keys(asObject(merged.mcpServers)), 'none'].join(',');
    return {
      args: [
        '--output-format=stream-json',
        ...(inherit ? [] : [`--allowed-mcp-server-names=${allowed}`]),
        ...(model ? [`--model=${model}`] : []),
      ],
      // In a folder that it does not trust it starts no server and reads no skill.
      env: { GEMINI_CLI_HOME: home, GEMINI_CLI_TRUST_WORKSPACE: 'true', GEMINI_CLI_NO_RELAUNCH: 'true' },
      files: {
        '.gemini/settings.json': stringifyJson(mergeDeep(merged, { tools: { exclude: excluded.flatMap(asTexts) } })),
      },
      copies: {
        ...sameNames('.gemini', userFolder(site), [...KEPT_FILES, ...(inherit ? OWN_FILES : [])]),
        ...sameNames('.', geminiHome(site), inherit ? ['.agents'] : []),
      },
      links: sameNames('.gemini', userFolder(site), [...SIGN_IN, ...(inherit ? ['extensions'] : [])]),
      skillFolder: '.gemini/skills',
    };
  },

  readOutput(events) {
    const lastStep = events.slice(events.findLastIndex(({ type }) => type === 'tool_result') + 1);
    const answer = lastStep.flatMap(({ role, content }) => (role === 'assistant' ? asTexts(content) : [])).join('');
    const result = events.findLast(({ type }) => type === 'result');
    const billed = Object.entries(asObject(asObject(result?.stats).models)).map(([model, value]) => {
      const { total_tokens: total, input_tokens: prompt, cached } = asObject(value);
      // The total has the tokens of thought, which `output_tokens` leaves out.
      const [input, output] = [amountOf(prompt) - amountOf(cached), amountOf(total) - amountOf(prompt)];
      return { model, tokens: { input, output, cacheRead: amountOf(cached), cacheWrite: 0, cacheWrite1h: 0 } };
    });
    if (result?.status === 'success') return { answer, billed };
    return { answer, billed, failure: asText(asObject(result?.error).message) ?? 'it printed no result' };
  },
};

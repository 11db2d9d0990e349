import { join } from 'node:path';
import { asObject, asText, stringifyJson } from '../../core/json.ts';
import { type Headless, onlyKeys, sameNames, serverTable, userSettings } from '../headless.ts';
import { mergeDeep } from '../reading/values.ts';
import { textsOf } from '../transcripts/fields.ts';
import { userFolder } from './settings.ts';

const KEPT_SETTINGS = ['defaultProvider', 'defaultModel', 'defaultThinkingLevel', 'defaultTools'];
const OWN_FILES = [
  'AGENTS.override.md',
  'AGENTS.md',
  'CLAUDE.md',
  'SYSTEM.md',
  'APPEND_SYSTEM.md',
  'skills',
  'prompts',
];
const PROGRAMS = ['extensions', 'npm', 'git'];

export const piHeadless: Headless = {
  command: 'pi',

  launch({ setup: { site, files }, home, inherit, model, settings, servers }) {
    const { mcpServers: ownServers, ...own } = userSettings(files);
    const base = inherit ? { ...own, mcpServers: ownServers } : onlyKeys(own, KEPT_SETTINGS);
    const given = serverTable(servers, (server) => ({ ...server, exposure: 'direct' }));
    const { mcpServers, sessionDir: _, ...merged } = mergeDeep(mergeDeep(base, { mcpServers: given }), settings);
    const onlyWhatIsNamed = ['--no-approve', '--no-skills', '--skill', join(home, 'agent', 'skills')];
    return {
      args: [
        '--mode',
        'json',
        ...(inherit ? ['--approve'] : onlyWhatIsNamed),
        ...(model ? ['--model', model] : []),
        '-p',
      ],
      env: { PI_CODING_AGENT_DIR: join(home, 'agent'), PI_CODING_AGENT_SESSION_DIR: join(home, 'sessions') },
      files: { 'agent/settings.json': stringifyJson(merged), 'agent/mcp.json': stringifyJson({ mcpServers }) },
      copies: sameNames('agent', userFolder(site), ['models.json', ...(inherit ? OWN_FILES : [])]),
      links: sameNames('agent', userFolder(site), ['auth.json', 'mcp-auth.json', ...(inherit ? PROGRAMS : [])]),
      skillFolder: 'agent/skills',
    };
  },

  readOutput(events) {
    const last = events
      .flatMap(({ type, message }) => (type === 'message_end' ? [asObject(message)] : []))
      .findLast(({ role }) => role === 'assistant');
    if (!last) return { answer: '', failure: 'it printed no answer' };
    const hasFailed = last.stopReason === 'error' || last.stopReason === 'aborted';
    const failure = hasFailed ? (asText(last.errorMessage) ?? String(last.stopReason)) : undefined;
    return { answer: textsOf(last.content).join('\n'), failure };
  },
};

// What memory, skills, subagents, settings and flows name. They count on it, however rarely it is used.
import type { Config } from '../../config/load.ts';
import { isObject, type Json, stringifyJson } from '../../core/json.ts';
import type { HostSetup, ListedFile } from '../../hosts/setup.ts';
import { HOST_SERVER } from '../../hosts/transcripts/events.ts';
import { entryOf } from '../usage/tally.ts';
import { usedKey } from '../usage/tool-ids.ts';

/** A skill, command or subagent that names something. What else does is no file's, and so has neither field. */
export type Mentioner = Partial<Pick<ListedFile, 'path' | 'plugin'>>;

/** Whether any of these, by `usedKey`, is named by anything but the files that would go with it. */
export type IsMentioned = (keys: readonly string[], goesWithIt?: (by: Mentioner) => boolean) => boolean;

const WORD = /[\p{L}\p{N}_]+(?:[.:-]+[\p{L}\p{N}_]+)*/gu;
/** A bare word may be any word, so a name counts only where it is marked as one. */
const MARK_BEFORE = /(?:[`"'/@$]|\b(?:skills?|agents?|subagents?|subagent_type|servers?|MCP)[\s:=(*]{1,4})$/i;
const NOUN_AFTER = /^\W{1,4}(?:skill|(?:sub-?)?agent|server|MCP|tool|plugin)/i;
const FIELDS = ['skills', 'agent', 'agents', 'tools', 'allowed-tools', 'allowedTools', 'mcpServers', 'mcp_servers'];
const MAIN_AGENT_SETTINGS = ['agent', 'default_agent'];

/** All that a name may stand for. A server's tool may be named alone, or after its server in any host's way. */
function keysOf(name: string): string[] {
  const plain = name.replace(/^(?:mcp_+|agent-)/, '');
  const starts = Array.from(plain.matchAll(plain === name ? /__|\./g : /_+|\./g), ({ index }) => plain.slice(0, index));
  const servers = [plain, ...starts].map((server) => usedKey('server', server));
  return [usedKey('skill', name), usedKey('agent', name), usedKey('agent', plain), usedKey('tool', plain), ...servers];
}

/** The host's own tools have common words as names, so these keep their case, and need a stronger mark. */
export const ownToolMention = (name: string): string => `${HOST_SERVER}.${name}`;

function keysInProse(text: string): Set<string> {
  const names = new Set<string>();
  const keys = new Set<string>();
  for (const { 0: word, index } of text.matchAll(WORD)) {
    if (word.length > 200) continue;
    const before = text.slice(Math.max(0, index - 18), index);
    const after = text.slice(index + word.length, index + word.length + 13);
    if (/[_-]/.test(word) || NOUN_AFTER.test(after) || MARK_BEFORE.test(before)) names.add(word);
    if (before.endsWith('`') || /^(?:\(|\W{1,3}tool)/.test(after)) keys.add(ownToolMention(word));
  }
  for (const name of names) for (const key of keysOf(name)) keys.add(key);
  return keys;
}

/** A field's names: a text, a list, or a table in which `false` forbids one. */
function keysInField(value: Json | undefined): string[] {
  const allowed = isObject(value) ? Object.keys(value).filter((name) => value[name] !== false) : (value ?? '');
  const text = typeof allowed === 'string' ? allowed : stringifyJson(allowed);
  return (text.match(WORD) ?? []).flatMap((name) => [...keysOf(name), ownToolMention(name)]);
}

export function mentionsIn({ memory, listed, files }: HostSetup, config: Config | undefined): IsMentioned {
  const mentioners = new Map<string, Mentioner[]>();
  function add(keys: Iterable<string>, by: Mentioner = {}): void {
    for (const key of keys) entryOf(mentioners, key, () => []).push(by);
  }
  for (const { text } of memory) add(keysInProse(text));
  add(keysInProse(JSON.stringify([...(config?.flows ?? [])])));
  for (const { value } of files) {
    for (const name of MAIN_AGENT_SETTINGS.map((key) => value[key]))
      if (typeof name === 'string') add([usedKey('agent', name)]);
  }
  for (const { kind, name, path, plugin, text, frontMatter } of listed) {
    const keys = keysInProse(text);
    // It speaks of itself, and not of another that has its name.
    keys.delete(usedKey(kind === 'agent' ? kind : 'skill', name));
    add(keys, { path, plugin });
    add(
      FIELDS.flatMap((field) => keysInField(frontMatter[field])),
      { path, plugin },
    );
  }
  return (keys, goesWithIt = () => false) => keys.some((key) => mentioners.get(key)?.some((by) => !goesWithIt(by)));
}

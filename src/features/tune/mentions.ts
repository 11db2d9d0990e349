// What memory, skills, subagents, settings and flows name. They count on it, however rarely it is used.
import type { Config } from '../../config/load.ts';
import { isObject, type Json, stringifyJson } from '../../core/json.ts';
import { readingsOf } from '../../hosts/reading/reader.ts';
import { firstOfEach } from '../../hosts/reading/values.ts';
import { discoverHost } from '../../hosts/registry.ts';
import type { HostSetup, ListedFile } from '../../hosts/setup.ts';
import { HOST_SERVER } from '../../hosts/transcripts/events.ts';
import { entryOf } from '../usage/tally.ts';
import { usedKey } from '../usage/tool-ids.ts';

/** A skill, command or subagent that names something. What else does is no file's, and so has neither field. */
export type Mentioner = Partial<Pick<ListedFile, 'path' | 'plugin'>>;

/** Whether any of these, by `usedKey`, is named by anything but the files that would go with it. */
export type IsMentioned = (keys: readonly string[], goesWithIt?: (by: Mentioner) => boolean) => boolean;

const NAME = String.raw`[\w\u00c0-\uffff]+(?:[.:-][\w\u00c0-\uffff]+){0,12}`;
const WORD = new RegExp(NAME, 'g');
const NOUN = '(?:[Ss]kill|(?:[Ss]ub-?)?[Aa]gent|[Ss]erver|MCP|[Tt]ool|[Pp]lugin)';
/**
 * A bare word may be any word, so a name counts where it is marked as one: by a sign before it, by a noun beside it, or
 * by a dash or an underscore within. Each pattern begins with its mark, which is quick to find in megabytes of skills.
 */
const MARKED = [
  new RegExp(`[\`"'/@$](${NAME})`, 'g'),
  new RegExp(String.raw`${NOUN}(?:s|_type)?(?=[\s:=(*]{1,4}(${NAME}))`, 'g'),
  new RegExp(String.raw`${NOUN}(?<=(${NAME})\W{1,4}${NOUN})`, 'g'),
  /[_-](?<=([\w:-]{1,200}))([\w:-]*\w)/g,
];
const OWN_TOOL = [/`(\w+)[`(]/g, /tool\b(?<=(\w+)\W{1,3}tool)/g, /\((?=subagent_type)(?<=(\w+)\()/g];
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

function namesIn(text: string, patterns: readonly RegExp[]): Set<string> {
  const names = new Set<string>();
  for (const pattern of patterns) {
    for (const [, start = '', rest = ''] of text.matchAll(pattern))
      if (start.length + rest.length <= 200) names.add(start + rest);
  }
  return names;
}

/** A field's names: a text, a list, or a table in which `false` forbids one. */
function keysInField(value: Json | undefined): string[] {
  const allowed = isObject(value) ? Object.keys(value).filter((name) => value[name] !== false) : (value ?? '');
  const text = typeof allowed === 'string' ? allowed : stringifyJson(allowed);
  return (text.match(WORD) ?? []).flatMap((name) => [...keysOf(name), ownToolMention(name)]);
}

/** A switch in the user's settings holds in the other `folders` too, so their files count. */
export function mentionsIn(setup: HostSetup, folders: readonly string[], config: Config | undefined): IsMentioned {
  const site = { ...setup.site, readings: readingsOf(setup) };
  const others = folders.filter((dir) => dir !== site.dir).map((dir) => discoverHost(setup.host, { ...site, dir }));
  const setups = [setup, ...others];
  const once = <File extends { path: string }>(of: (each: HostSetup) => readonly File[]) =>
    firstOfEach(setups.flatMap(of), ({ path }) => path);
  const memory = once((each) => each.memory);
  const listed = once((each) => each.listed);
  const files = once((each) => each.files);
  const mentioners = new Map<string, Mentioner[]>();
  const known = new Map<string, string[]>();
  function keysInProse(text: string): Set<string> {
    const keys = new Set([...namesIn(text, OWN_TOOL)].map(ownToolMention));
    for (const name of namesIn(text, MARKED)) for (const key of entryOf(known, name, () => keysOf(name))) keys.add(key);
    return keys;
  }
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

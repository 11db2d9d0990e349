// What was offered to the model on enough recent days and never used, as changes that the host's own settings make.

import { statSync } from 'node:fs';
import { basename, dirname } from 'node:path';
import { DAY_MS } from '../../../core/amounts.ts';
import { groupBy } from '../../../core/group-by.ts';
import { stringifyJson } from '../../../core/json.ts';
import { hostNamed } from '../../../hosts/registry.ts';
import type { HostServer, HostSetup, ListedFile } from '../../../hosts/setup.ts';
import { isGateway } from '../../../hosts/slots.ts';
import { HOST_SERVER } from '../../../hosts/transcripts/events.ts';
import { type OwnFeature, type Reach, reachOf, type SwitchFor } from '../../../hosts/tuning.ts';
import { plural } from '../../../render/terminal.ts';
import type { BillItem } from '../../audit/bill.ts';
import { isTracked } from '../../setup/shared.ts';
import { isEnough, sizeInWords } from '../../usage/enough-history.ts';
import { entryOf } from '../../usage/tally.ts';
import { usedKey } from '../../usage/tool-ids.ts';
import { type About, type Change, LEAST_SAVING, type TuneFacts } from '../change.ts';
import type { Offered } from '../history.ts';
import { type IsMentioned, mentionsIn, ownToolMention } from '../mentions.ts';
import { whyKept } from '../role/verdicts.ts';

/** A deferred tool costs a few tokens, which is no reason to lose it. */
const LEAST_ALLOWLIST_SAVING = 200;
const NOUNS = { skill: 'skill', command: 'command', agent: 'subagent' };

/** The facts, with what is worked out once for all changes. */
interface Facts extends TuneFacts {
  isMentioned: IsMentioned;
  /** By server. */
  tools: ReadonlyMap<string, readonly BillItem[]>;
  /** Since when a file has been there. `asItIs` asks since when it has had its present content. */
  presentSince(path: string, asItIs?: boolean): number;
  isInGit(path: string): boolean;
}

/** What a change takes away. */
interface Loss {
  /** By `usedKey`. Any use of one keeps it. */
  keys: readonly string[];
  /** Each must have been offered on enough days. */
  things: readonly Offered[];
  /** The projects in which it is offered. */
  where?: Reach;
  /** What the person loses too, beyond what the switch says. */
  personLoses?: string;
}

/**
 * No change where the thing was used. It is `unused` with proof, and a trade-off where the person loses something too.
 * Without proof it is a trade-off where `doubt` says why, and otherwise not offered.
 */
function ifUnused(
  { setup, history, isInGit }: Facts,
  offer: About,
  loss: Loss,
  off: SwitchFor,
  doubt?: string,
): Change[] {
  const { keys, things, where = 'user' } = loss;
  const setting = off(setup);
  if (!setting) return [];
  // A file above the project serves its neighbours too.
  const { used, unreadable } = history[history.isHere(dirname(setting.path)) ? setting.reach : 'user'];
  if (keys.some((key) => used.has(key))) return [];
  const witnesses = history[where === 'project' ? where : setting.reach];
  const [least] = things
    .map(witnesses.offered)
    .sort((a, b) => Number(isEnough(a)) - Number(isEnough(b)) || a.days - b.days);
  const isProved = least !== undefined && isEnough(least) && unreadable.length === 0;
  if (!isProved && doubt === undefined) return [];
  // One person's history says nothing of what the others use.
  const isTeams = setting.reach === 'project' && isInGit(setting.path);
  const personLoses = isTeams
    ? `the same for your team, since git tracks ${basename(setting.path)}`
    : (setting.givesUp ?? loss.personLoses);
  return [
    {
      leastSaving: LEAST_SAVING.any,
      ...offer,
      kind: isProved && !personLoses ? 'unused' : 'tradeoff',
      scope: setting.reach,
      evidence: isProved ? `offered and never used in ${sizeInWords(least)}` : doubt || undefined,
      givesUp: personLoses ? `${offer.givesUp}, and ${personLoses}` : offer.givesUp,
      edits: (changed) => [off(changed) ?? []].flat(),
    },
  ];
}

/** Where the host's own folder is no older than a file, all was copied at once, and only the time of its content tells. */
function fileAges(setup: HostSetup): Facts['presentSince'] {
  const now = Date.now();
  const statOf = (path: string | undefined) => (path ? statSync(path, { throwIfNoEntry: false }) : undefined);
  const folderBorn = statOf(hostNamed(setup.host).marks(setup.site)[0])?.birthtimeMs ?? 0;
  return (path, asItIs = false) => {
    const { birthtimeMs: born = now, mtimeMs: written = now } = statOf(path) ?? {};
    if (born - folderBorn < DAY_MS) return written;
    return asItIs ? Math.max(born, written) : born;
  };
}

const bundledSkills = ({ items }: TuneFacts): string[] =>
  items.flatMap(({ parts = [] }) => parts).flatMap(({ skill, everyTurn }) => (skill && everyTurn > 0 ? skill : []));

function featureChange(facts: Facts, feature: OwnFeature): Change[] {
  const { id, name, givesUp, tools = [], skills = [], since, coversBundledSkills, off } = feature;
  const offer = { id, message: `Switch off ${name}`, givesUp, leastSaving: LEAST_SAVING.feature };
  const toolKeys = tools.map((tool) => usedKey('tool', `${HOST_SERVER}.${tool}`));
  const skillKeys = (coversBundledSkills ? bundledSkills(facts) : skills).map((skill) => usedKey('skill', skill));
  const keys = [...toolKeys, ...skillKeys];
  if (keys.length === 0) return ifUnused(facts, offer, { keys, things: [] }, off, '');
  if (facts.isMentioned([...tools.map(ownToolMention), ...(coversBundledSkills ? skillKeys : [])]))
    return ifUnused(facts, offer, { keys, things: [] }, off, 'not used, but memory, a skill or a subagent names it');
  const thing: Offered = coversBundledSkills
    ? { kind: 'skill', keys }
    : { kind: 'own-tool', keys: toolKeys, leastVersion: since };
  const personLoses = coversBundledSkills ? 'calling them yourself' : undefined;
  return ifUnused(facts, offer, { keys, things: [thing], personLoses }, off, 'too little history');
}

type Listed = Pick<ListedFile, 'kind' | 'name' | 'scope' | 'plugin'> & { path?: string };

/** A host may know a skill by its folder, and may call a subagent as a tool of that name. */
function keysOfListed({ kind, name, path }: Listed): string[] {
  if (kind === 'agent') return [usedKey(kind, name), usedKey('tool', `${HOST_SERVER}.${name}`), usedKey('tool', name)];
  const folder = kind === 'skill' && path ? [basename(dirname(path))] : [];
  return [name, ...folder].map((each) => usedKey('skill', each));
}

const offeredFile = ({ presentSince }: Facts, file: Listed): Offered => ({
  kind: file.kind === 'agent' ? 'agent' : 'skill',
  keys: keysOfListed(file),
  since: file.path === undefined ? undefined : presentSince(file.path),
});

const keyOfTool = (server: string, tool: string) => usedKey('tool', `${server}.${tool}`);

/** A host that writes `server_tool` may have been read with another server, so its tools' keys stand for it too. */
const keysOfServer = ({ tools }: Facts, { name }: HostServer): string[] => [
  usedKey('server', name),
  ...(tools.get(name) ?? []).map((tool) => keyOfTool(name, tool.name)),
];

/** Where no transcript lists it, a server was there at least since it was first used, or its settings last changed. */
function offeredServer(facts: Facts, server: HostServer, keys = [usedKey('server', server.name)]): Offered {
  const { used } = facts.history[reachOf(server)];
  const firstUse = keysOfServer(facts, server).reduce(
    (first, key) => Math.min(first, used.get(key) ?? first),
    Number.POSITIVE_INFINITY,
  );
  return { kind: 'server', keys, since: Math.min(firstUse * DAY_MS, facts.presentSince(server.path, true)) };
}

/** A person types these, and most hosts do not record that. */
const hasPrompts = ({ catalogs }: Facts, { name }: HostServer): boolean =>
  catalogs.some((catalog) => catalog.server === name && catalog.hasPrompts);

function pluginChanges(facts: Facts): Change[] {
  const { setup, tuning, items } = facts;
  const byPlugin = <Each extends { plugin?: string }>(all: readonly Each[]) =>
    groupBy(all, ({ plugin = '' }) => plugin);
  const listedOf = byPlugin(setup.listed);
  const serversOf = byPlugin(setup.servers);
  const active = new Set(setup.activePlugins);
  return [...byPlugin(items)].flatMap(([id, own]) => {
    if (id === '' || active.has(id) || own.some(({ kind }) => kind === 'memory')) return [];
    const listed = listedOf.get(id) ?? [];
    const servers = serversOf.get(id) ?? [];
    const keys = [...listed.flatMap(keysOfListed), ...servers.flatMap((server) => keysOfServer(facts, server))];
    if (facts.isMentioned(keys, ({ plugin }) => plugin === id)) return [];
    const holds = [
      listed.length > 0 && plural(listed.length, 'skill or subagent', 'skills and subagents'),
      servers.length > 0 && plural(servers.length, 'server'),
    ];
    const offer = {
      id: `plugin:${id}`,
      message: `Switch off the plugin ${id}`,
      givesUp: `its ${holds.filter(Boolean).join(' and ')}`,
      batch: { group: 'plugins', owner: `plugin ${id}` },
    };
    const things = [
      ...listed.filter(({ hidden }) => !hidden).map((file) => offeredFile(facts, file)),
      ...servers.filter(({ name }) => facts.tools.has(name)).map((server) => offeredServer(facts, server)),
    ];
    const prompts = servers.some((server) => hasPrompts(facts, server)) ? 'its prompts' : undefined;
    const personLoses = listed.some(({ kind }) => kind !== 'agent') ? 'calling its skills yourself' : prompts;
    return ifUnused(facts, offer, { keys, things, personLoses }, (changed) => tuning.pluginOff?.(changed, id));
  });
}

/** A hook, a status line or a permission prompt may call a server with no turn of the model. */
function calledByHost({ files }: HostSetup): Set<string> {
  const text = stringifyJson(files.map(({ value }) => [value.hooks ?? {}, value.tui ?? {}]));
  return new Set(Array.from(text.matchAll(/"server":("(?:[^"\\]|\\.)*")/g), ([, name = '']) => name));
}

function serverChanges(facts: Facts, server: HostServer): Change[] {
  const { tuning, history, config, isMentioned } = facts;
  const { name } = server;
  const tools = facts.tools.get(name) ?? [];
  const where = reachOf(server);
  const idle = tools
    .map((tool) => tool.name)
    .filter(
      (tool) =>
        !history[where].used.has(keyOfTool(name, tool)) &&
        !isMentioned([keyOfTool(name, tool), usedKey('tool', tool)]) &&
        !whyKept(config, `${name}.${tool}`),
    );
  if (idle.length === 0) return [];
  const batch = { group: 'servers', owner: `server ${name}` };
  const about = { server: name, batch, partOf: server.plugin && `plugin:${server.plugin}` };
  // Most hosts do not record which servers they offered, so the person may know more than the history.
  const doubt = isEnough(history[where].recent)
    ? 'never used, but the history does not show that it was offered'
    : undefined;
  const isIdle = idle.length === tools.length;
  if (isIdle && isMentioned([usedKey('server', name)])) return [];
  if (isIdle && !hasPrompts(facts, server)) {
    const message = `Switch off the server ${name}`;
    const offer = { ...about, id: `server:${name}`, message, givesUp: `its ${plural(tools.length, 'tool')}` };
    const loss = { keys: keysOfServer(facts, server), things: [offeredServer(facts, server)], where };
    return ifUnused(facts, offer, loss, (now) => tuning.serverOff?.(now, server), doubt);
  }
  const whole = offeredServer(facts, server);
  const thingOf = (tool: string): Offered => ({ ...whole, keys: [keyOfTool(name, tool)] });
  // A tool that the server has gained lately stays.
  const proved = idle.filter((tool) => isEnough(history[where].offered(thingOf(tool))));
  const names = proved.length > 0 ? proved : idle;
  const kept = tools.length - names.length;
  const offer = {
    ...about,
    id: `allowlist:${name}`,
    partOf: `server:${name}`,
    message:
      kept > 0
        ? `Narrow ${name} from ${plural(tools.length, 'tool')} to the ${kept} that you use`
        : `Switch off the tools of ${name}, and keep its prompts`,
    givesUp: `its ${kept > 0 ? 'other ' : ''}${plural(names.length, 'tool')}`,
    leastSaving: LEAST_ALLOWLIST_SAVING,
  };
  const keys = isIdle ? keysOfServer(facts, server) : names.map((tool) => keyOfTool(name, tool));
  const loss = { keys, things: names.map(thingOf), where };
  return ifUnused(facts, offer, loss, (now) => tuning.toolsOff?.(now, server, names), doubt);
}

function listedChange(facts: Facts, file: Listed): Change[] {
  const { kind, name, path, plugin } = file;
  const keys = keysOfListed(file);
  if (facts.isMentioned(keys, (by) => path !== undefined && by.path === path)) return [];
  const isBundled = path === undefined;
  const offer = {
    id: `${kind}:${name}`,
    message: `Stop listing the ${isBundled ? 'bundled ' : ''}${NOUNS[kind]} ${name}`,
    givesUp: `the model's own use of it`,
    // A bundled one is weighed alone, since the host may answer its loss with more text elsewhere.
    batch: isBundled ? undefined : { group: 'listed', owner: `${kind} ${name}` },
    partOf: isBundled ? 'bundled-skills' : plugin && `plugin:${plugin}`,
    leastSaving: isBundled ? LEAST_SAVING.feature : LEAST_SAVING.any,
  };
  const loss = { keys, things: [offeredFile(facts, file)], where: reachOf(file) };
  return ifUnused(facts, offer, loss, (changed) => facts.tuning.listedOff?.(changed, file));
}

/** Wholes come before their parts, so that a part is offered only where the whole stays. */
export function unusedChanges(given: TuneFacts): Change[] {
  const { setup, items, config, tuning } = given;
  if (!tuning.serverOff) return [];
  const sent = items.filter(({ kind, loading }) => kind === 'tool' && loading !== 'off');
  const tracked = new Map<string, boolean>();
  const facts: Facts = {
    ...given,
    isMentioned: mentionsIn(setup, given.history.folders, config),
    tools: groupBy(sent, ({ server = '' }) => server),
    presentSince: fileAges(setup),
    isInGit: (path) => entryOf(tracked, path, () => isTracked(path, setup.site)),
  };
  const called = calledByHost(setup);
  const servers = setup.servers.filter(
    (server) =>
      !(server.off || server.scope === 'managed' || isGateway(server) || called.has(JSON.stringify(server.name))),
  );
  const listed: Listed[] = [
    ...setup.listed.filter(({ hidden, scope }) => !hidden && scope !== 'managed'),
    ...bundledSkills(facts).map((name): Listed => ({ kind: 'skill', name, scope: 'user' })),
  ];
  return [
    ...tuning.features.flatMap((feature) => featureChange(facts, feature)),
    ...pluginChanges(facts),
    ...servers.flatMap((server) => serverChanges(facts, server)),
    ...listed.flatMap((file) => listedChange(facts, file)),
  ];
}

// What history shows no use of, as changes that the host's own settings make.
import { statSync } from 'node:fs';
import { groupBy } from '../../../core/group-by.ts';
import { stringifyJson } from '../../../core/json.ts';
import { hostNamed } from '../../../hosts/registry.ts';
import type { HostServer, HostSetup, ListedFile } from '../../../hosts/setup.ts';
import { isGateway } from '../../../hosts/slots.ts';
import { HOST_SERVER } from '../../../hosts/transcripts/events.ts';
import { type OwnFeature, type Reach, reachOf, type Switch } from '../../../hosts/tuning.ts';
import { plural } from '../../../render/terminal.ts';
import { ENOUGH, isEnough, sizeInWords } from '../../usage/enough-history.ts';
import { usedKey } from '../../usage/tool-ids.ts';
import { type Change, LEAST_SAVING, LEAST_SAVING_FOR_A_FEATURE, type TuneFacts } from '../change.ts';
import { DAY_MS } from '../history.ts';
import { whyKept } from '../role/verdicts.ts';

/** A deferred tool costs a few tokens, which is no reason to lose it. */
const LEAST_ALLOWLIST_SAVING = 200;
const NOUNS = { skill: 'skill', command: 'command', agent: 'subagent' };

type Offer = Pick<Change, 'id' | 'rule' | 'message' | 'givesUp' | 'server' | 'batch' | 'partOf' | 'leastSaving'>;

/** A change, where none of `keys` was used in enough history of the projects that the setting covers. */
function ifUnused(
  { setup, history }: TuneFacts,
  offer: Offer,
  { keys, where = 'user' }: { keys: readonly string[]; where?: Reach },
  off: (setup: HostSetup) => Switch | undefined,
): Change[] {
  const reach = off(setup)?.reach;
  if (!reach || keys.some((key) => history[reach].used.has(key))) return [];
  const seen = history[where === 'project' ? where : reach];
  if (!isEnough(seen)) return [];
  const edits = (changed: HostSetup) => [off(changed) ?? []].flat();
  const evidence = `never used in ${sizeInWords(seen)}`;
  return [{ leastSaving: LEAST_SAVING, ...offer, kind: 'unused', scope: reach, evidence, edits }];
}

const bornAt = (path: string | undefined) => (path && statSync(path, { throwIfNoEntry: false })?.birthtimeMs) || 0;

/** Whether a file came too lately to have been used. Where the host's own folder is as new, all was copied at once. */
function isNew({ setup, now }: TuneFacts, path: string): boolean {
  const [ownFolder] = hostNamed(setup.host).marks(setup.site);
  const born = bornAt(path);
  return now - born < ENOUGH.days * DAY_MS && born - bornAt(ownFolder) > DAY_MS;
}

const ownParts = ({ items }: TuneFacts) => items.flatMap(({ parts = [] }) => parts);
const bundledSkills = (facts: TuneFacts) =>
  ownParts(facts).flatMap(({ skill, everyTurn }) => (skill && everyTurn > 0 ? { name: skill, everyTurn } : []));

function featureChange(facts: TuneFacts, { id, name, givesUp, tools, coversBundledSkills, off }: OwnFeature): Change[] {
  const offer = {
    id,
    rule: 'own-feature',
    message: `Switch off ${name}`,
    givesUp,
    leastSaving: LEAST_SAVING_FOR_A_FEATURE,
  };
  const keys = [
    ...(tools ?? []).map((tool) => usedKey('tool', `${HOST_SERVER}.${tool}`)),
    ...(coversBundledSkills ? bundledSkills(facts).map((skill) => usedKey('skill', skill.name)) : []),
  ];
  const reach = off(facts.setup)?.reach;
  if (!reach || keys.some((key) => facts.history[reach].used.has(key))) return [];
  const unused = keys.length > 0 ? ifUnused(facts, offer, { keys }, off) : [];
  const evidence = keys.length > 0 ? 'too little history' : undefined;
  return unused.length > 0
    ? unused
    : [{ ...offer, kind: 'tradeoff', scope: reach, evidence, edits: (setup) => [off(setup) ?? []].flat() }];
}

const keyOfListed = ({ kind, name }: Pick<ListedFile, 'kind' | 'name'>) =>
  usedKey(kind === 'agent' ? kind : 'skill', name);

/** Memory, a subagent or a flow that names a skill counts on it, however rarely. */
function isCountedOn(
  { setup, config }: TuneFacts,
  { name, path }: Pick<ListedFile, 'name'> & { path?: string },
): boolean {
  const escaped = name.replace(/[^\p{L}\p{N}_]/gu, '.');
  const mention = new RegExp(`[\`"'/]${escaped}(?![\\w-])|(?<![\\w-])${escaped}\\W+(?:skill|(?:sub)?agent)`, 'iu');
  const preloads = setup.listed.flatMap((file) =>
    file.path === path ? [] : stringifyJson(file.frontMatter.skills ?? []),
  );
  const texts = [...setup.memory.map(({ text }) => text), ...preloads, JSON.stringify([...(config?.flows ?? [])])];
  return texts.some((text) => mention.test(text));
}

function pluginChanges(facts: TuneFacts): Change[] {
  const { setup, tuning, items } = facts;
  const brought = groupBy(items, ({ plugin = '' }) => plugin);
  return [...brought].flatMap(([id, own]) => {
    const listed = setup.listed.filter(({ plugin }) => plugin === id);
    const servers = setup.servers.filter(({ plugin }) => plugin === id);
    const isKept =
      setup.activePlugins?.includes(id) ||
      own.some(({ kind }) => kind === 'memory') ||
      [...listed, ...servers].some(({ path }) => isNew(facts, path)) ||
      listed.some((file) => isCountedOn(facts, file));
    if (id === '' || isKept) return [];
    const holds = [
      listed.length > 0 && plural(listed.length, 'skill or subagent', 'skills and subagents'),
      servers.length > 0 && plural(servers.length, 'server'),
    ];
    const givesUp = `its ${holds.filter(Boolean).join(' and ')}`;
    const offer = {
      id: `plugin:${id}`,
      rule: 'unused-plugin',
      message: `Switch off the plugin ${id}`,
      givesUp,
      batch: { group: 'plugins', owner: `plugin ${id}` },
    };
    const keys = [...listed.map(keyOfListed), ...servers.map(({ name }) => usedKey('server', name))];
    return ifUnused(facts, offer, { keys }, (changed) => tuning.pluginOff?.(changed, id));
  });
}

/** A hook, a status line or a permission prompt may call a server with no turn of the model. */
const isCalledByHost = ({ files }: HostSetup, { name }: HostServer) =>
  files.some(({ value }) =>
    stringifyJson([value.hooks ?? {}, value.tui ?? {}]).includes(`"server":${JSON.stringify(name)}`),
  );

function serverChanges(facts: TuneFacts, server: HostServer): Change[] {
  const { setup, tuning, items, history, config } = facts;
  const { name } = server;
  const tools = items.filter((item) => item.kind === 'tool' && item.server === name && item.loading !== 'off');
  if (server.off || server.scope === 'managed' || isGateway(server) || isCalledByHost(setup, server)) return [];
  const where = reachOf(server);
  const idle = tools.filter(
    (tool) =>
      !history[where].used.has(usedKey('tool', `${name}.${tool.name}`)) && !whyKept(config, `${name}.${tool.name}`),
  );
  if (idle.length === 0) return [];
  const batch = { group: 'servers', owner: `server ${name}` };
  const about = { rule: 'heavy-server', server: name, batch, partOf: server.plugin && `plugin:${server.plugin}` };
  if (idle.length === tools.length) {
    const message = `Switch off the server ${name}`;
    const offer = { ...about, id: `server:${name}`, message, givesUp: `its ${plural(tools.length, 'tool')}` };
    return ifUnused(facts, offer, { keys: [usedKey('server', name)], where }, (now) => tuning.serverOff(now, server));
  }
  const offer = {
    ...about,
    id: `allowlist:${name}`,
    partOf: `server:${name}`,
    message: `Narrow ${name} from ${plural(tools.length, 'tool')} to the ${tools.length - idle.length} that you use`,
    givesUp: `its other ${plural(idle.length, 'tool')}`,
    leastSaving: LEAST_ALLOWLIST_SAVING,
  };
  const names = idle.map((tool) => tool.name);
  const keys = names.map((tool) => usedKey('tool', `${name}.${tool}`));
  return ifUnused(facts, offer, { keys, where }, (now) => tuning.toolsOff(now, server, names));
}

function listedChanges(facts: TuneFacts): Change[] {
  const { setup, tuning } = facts;
  const own = setup.listed
    .filter(({ hidden, scope, path }) => !hidden && scope !== 'managed' && !isNew(facts, path))
    .map((file) => ({ ...file, partOf: file.plugin && `plugin:${file.plugin}`, batched: true }));
  // Each of these is weighed alone, since the host may answer its loss with more text elsewhere.
  const bundled = bundledSkills(facts).map(({ name }) => {
    return { kind: 'skill', name, scope: 'user', partOf: 'bundled-skills', batched: false } as const;
  });
  return [...own, ...bundled].flatMap((file) => {
    if (isCountedOn(facts, file)) return [];
    const { kind, name, partOf } = file;
    const offer = {
      id: `${kind}:${name}`,
      rule: 'many-skills',
      message: `Stop listing the ${file.batched ? '' : 'bundled '}${NOUNS[kind]} ${name}`,
      givesUp: `the model's own use of it`,
      batch: file.batched ? { group: 'listed', owner: `${kind} ${name}` } : undefined,
      partOf,
      leastSaving: file.batched ? LEAST_SAVING : LEAST_SAVING_FOR_A_FEATURE,
    };
    const evidence = { keys: [keyOfListed(file)], where: reachOf(file) };
    return ifUnused(facts, offer, evidence, (changed) => tuning.listedOff(changed, file));
  });
}

/** Wholes come before their parts, so that a part is offered only where the whole stays. */
export const unusedChanges = (facts: TuneFacts): Change[] => [
  ...facts.tuning.features.flatMap((feature) => featureChange(facts, feature)),
  ...pluginChanges(facts),
  ...facts.setup.servers.flatMap((server) => serverChanges(facts, server)),
  ...listedChanges(facts),
];

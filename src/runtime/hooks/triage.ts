import { basename, resolve } from 'node:path';
import { findConfig } from '../../config/access/find.ts';
import { messageOf } from '../../core/errors.ts';
import { readTextFile } from '../../core/files.ts';
import { matchesGlob } from '../../core/globs.ts';
import { type Env, homeFolder, tareHome } from '../../core/locations.ts';
import {
  type Digest,
  type FlowDigest,
  flowsLoadedBy,
  keepDigest,
  looseId,
  readDigest,
  steppedTools,
  toolIdOf,
  wholeNames,
} from './digest.ts';
import type { Fits, HookAnswer, HookEvent, HostCall } from './events.ts';
import { isFlowMove, type SaidDone, stepSaidDone } from './flow-moves.ts';
import { guardRefusal, type PlacedCall, PROOF, readsOrMends, realPath } from './guard.ts';
import * as sessions from './sessions.ts';
import { filesPrinted, shellCommands } from './shell.ts';
import { skillOfStepFile, stepFileReplay } from './split-skills.ts';

/** An event that a rule or a run concerns, with what has been learnt of it. */
export interface HookMatch {
  event: HookEvent;
  config: string;
  digest: Digest;
  /** The conversation's folder, and its runs under this config. */
  folder: string;
  links: readonly sessions.RunLink[];
  /** The flows whose skill it loads. */
  loads: readonly FlowDigest[];
  /** The step that the model says is done. */
  done?: SaidDone;
  owed?: sessions.Owed;
  /** Joins the events before and after one call. */
  callKey: string;
  fits: Fits;
}

/** The part that needs the parser, the rules and the store. It is loaded only for an event that needs it. */
export interface HookEvaluator {
  /** Rejects where the config cannot be read, or a rule of it does not parse. */
  digest(text: string, config: string): Promise<Digest>;
  decide(found: HookMatch): Promise<HookAnswer>;
}

export interface HookOptions {
  env: Env;
  /** The config that was named. */
  config?: string;
  /** Where else to look for one, in order. */
  folders: readonly string[];
  /** Whether a role or scopes were given, which concern every call. */
  restricted: boolean;
  fits: Fits;
  loadEvaluator(): Promise<HookEvaluator>;
}

/** `init` names the gateway's entry so. */
const GATEWAY_TOOL = /^mcp__tare(?:[-_](?:user|project|local))?__/;

function place(call: HostCall, cwd: string, env: Env): PlacedCall {
  const expand = (word: string) =>
    word.replace(/^~(?=\/|$)/, () => homeFolder(env)).replace(/\$\{?(\w+)\}?/g, (whole, name) => env[name] ?? whole);
  return { ...call, cwd, commands: shellCommands(call.shell ?? '', cwd, expand) };
}

/** Rejects where the config cannot be read. */
export async function digestOf(config: string, { env, loadEvaluator }: HookOptions): Promise<Digest> {
  const { text } = readTextFile(config);
  const known = readDigest(config, text, env);
  if (known) return known;
  const digest = await (await loadEvaluator()).digest(text, config);
  keepDigest(config, text, digest, env);
  return digest;
}

function isRuled({ name }: HostCall, digest: Digest, links: readonly sessions.RunLink[] | undefined): boolean {
  const inRuns = links?.flatMap(({ tools }) => tools) ?? steppedTools(digest);
  const inFlows = steppedTools(digest).filter((pattern) => name.startsWith('mcp__') && !pattern.startsWith('host.'));
  const patterns = [...digest.ruled, ...inRuns, ...inFlows];
  const id = toolIdOf(name, patterns, digest.servers);
  return patterns.some((pattern) => matchesGlob(looseId(pattern), looseId(id)));
}

/** `links` is undefined where they cannot be read, and then any flow may have a run. */
function concerns(found: HookMatch, links: HookMatch['links'] | undefined, { restricted }: HookOptions): boolean {
  const { event, digest, loads, done, folder, callKey } = found;
  const hasRuns = links?.length !== 0 && (links !== undefined || digest.flows.length > 0);
  if (found.owed) return true;
  if (event.kind === 'session') return event.restored && hasRuns;
  if (event.kind === 'prompt') return loads.length > 0 || hasRuns;
  const { name } = event.call;
  if (event.kind === 'before') return !GATEWAY_TOOL.test(name) && (restricted || isRuled(event.call, digest, links));
  if (GATEWAY_TOOL.test(name)) return name.endsWith('__start_flow');
  return loads.length > 0 || (done !== undefined && hasRuns) || sessions.isMarked(folder, callKey);
}

/** The names of one tool that the config uses. A glob that takes in all of them chooses none. */
function namesInConfig(names: readonly string[] = [], digest: Digest): string[] {
  const patterns = [...digest.ruled, ...steppedTools(digest)];
  const matches = patterns.map((pattern) => names.filter((name) => matchesGlob(pattern, toolIdOf(name, [], []))));
  return names.filter((name) => matches.some((some) => some.length < names.length && some.includes(name)));
}

function caseOf(
  event: HookEvent,
  call: PlacedCall | undefined,
  base: Omit<HookMatch, 'event' | 'loads' | 'callKey'>,
): HookMatch {
  const succeeded = event.kind === 'after' && !event.failed ? call : undefined;
  const skills = event.kind === 'prompt' ? event.skills : (succeeded?.skills ?? []);
  const canHear = event.kind !== 'before' && !event.subagent && base.links.length > 0;
  return {
    ...base,
    event,
    owed: canHear ? sessions.takeOwed(base.folder) : undefined,
    loads: flowsLoadedBy(base.digest, skills),
    done: succeeded?.commands.map(stepSaidDone).find(Boolean),
    callKey: sessions.callKeyOf(base.config, event.session, call),
  };
}

function unreadableConfig(event: HookEvent, call: PlacedCall | undefined, config: string, error: unknown): HookAnswer {
  const fault = `tare cannot read its config: ${messageOf(error)}`;
  if (event.kind === 'session') return { warning: fault };
  if (event.kind !== 'before' || (call && readsOrMends(call, config))) return {};
  return { deny: `${fault}\nEvery call is refused until that is mended, but for one that reads or edits ${config}.` };
}

function ownFault(event: HookEvent, error: unknown): HookAnswer {
  const fault = `tare's hook failed: ${messageOf(error)}`;
  if (event.kind === 'before')
    return { deny: `${fault}\nA rule or a flow concerns this call, so it is refused. Tell the user.` };
  return { warning: fault, context: `${fault}\nA flow may be under way that cannot go on. Stop, and tell the user.` };
}

async function judged(found: HookMatch, { loadEvaluator }: HookOptions): Promise<HookAnswer> {
  const { event, folder, config, loads } = found;
  try {
    // Linked before anything else can fail, so that a run which does not begin still shuts its gates.
    for (const flow of loads)
      if (!found.links.some((link) => link.flow === flow.name)) sessions.linkNewRun(folder, config, flow);
    const links = sessions.readLinks(folder).filter((link) => link.config === config);
    return await (await loadEvaluator()).decide({ ...found, links });
  } catch (error) {
    return ownFault(event, error);
  }
}

/** With no flow for a split skill, its step files are the only sign of where the work stands. */
function followSplitSkill(event: HookEvent, call: PlacedCall | undefined, folder: string, digest?: Digest): void {
  if (event.kind !== 'after' || event.failed || event.subagent || !call) return;
  const read = [
    ...(call.reads ? call.files.map((file) => resolve(call.cwd, file)) : []),
    ...filesPrinted(call.commands),
  ];
  const path = read.findLast((file) => {
    const skill = skillOfStepFile(file);
    return skill && !(digest && flowsLoadedBy(digest, [basename(skill), basename(realPath(skill))]).length > 0);
  });
  if (path) sessions.rememberStepFile(folder, path);
}

function withStepFile(answer: HookAnswer, folder: string, fits: Fits): HookAnswer {
  const before = answer.context ? `${answer.context}\n\n` : '';
  const text = stepFileReplay(sessions.lastStepFile(folder), (candidate) => fits(before + candidate))?.text;
  return text && fits(before + text) ? { ...answer, context: before + text } : answer;
}

/** What an event leaves the main agent without: a replay that failed, or a step that the gateway may have told a subagent. */
function missedBy(event: HookEvent, { warning }: HookAnswer): sessions.Owed | undefined {
  if (event.kind === 'session') return event.restored && warning ? 'all' : undefined;
  const atGateway = event.kind === 'after' && GATEWAY_TOOL.test(event.call.name) && event.call.args.run !== undefined;
  return event.subagent && atGateway ? 'step' : undefined;
}

function tryLinks(folder: string): sessions.RunLink[] | undefined {
  try {
    return sessions.readLinks(folder);
  } catch {
    return undefined;
  }
}

/** Answers one event of a host. It never rejects: on a fault of its own it refuses the calls that it should judge. */
export async function answerEvent(event: HookEvent, options: HookOptions): Promise<HookAnswer> {
  const { env, fits } = options;
  const folder = sessions.sessionFolder(event.session, env);
  const allLinks = tryLinks(folder);
  const call = 'call' in event ? place(event.call, event.cwd, env) : undefined;
  // A run keeps its config, so that leaving the project's folder opens no gate.
  const path = options.config ?? allLinks?.[0]?.config ?? options.folders.map(findConfig).find(Boolean);
  const config = path === undefined ? undefined : realPath(resolve(path));
  const links = allLinks?.filter((link) => link.config === config);

  let digest: Digest | undefined;
  let answer: HookAnswer = {};
  try {
    digest = config === undefined ? undefined : await digestOf(config, options);
  } catch (error) {
    answer = unreadableConfig(event, call, config ?? '', error);
  }
  if (event.kind === 'before' && call?.files.some((file) => basename(file) === PROOF.file))
    return { deny: PROOF.refusal };
  if (event.kind === 'before' && call && !answer.deny) {
    const state = [tareHome(env), ...(digest?.logs ?? [])].map(realPath);
    answer.deny = guardRefusal(call, { config: digest && config, searched: !options.config, state });
  }
  const [renamed, secondName] = digest ? namesInConfig(call?.names, digest) : [];
  const [whole, secondWhole] = digest && call ? wholeNames(call, [...digest.ruled, ...steppedTools(digest)]) : [];
  const name = renamed ?? whole ?? (digest && namesInConfig(call?.otherNames, digest)[0]);
  if (event.kind === 'before' && secondWhole)
    answer.deny ??= `${call?.name} may be ${whole} or ${secondWhole}, and ${config} names both. Tell the user to put the server behind the gateway, with \`tare init --force\`.`;
  if (event.kind === 'before' && secondName)
    answer.deny ??= `${config} names host.${renamed} and host.${secondName}, which are one tool. Tell the user to keep one name.`;
  if (config !== undefined && digest && !answer.deny) {
    const named = name && 'call' in event ? { ...event, call: { ...event.call, name } } : event;
    const found = caseOf(named, call && { ...call, name: name ?? call.name }, {
      config,
      digest,
      folder,
      links: links ?? [],
      fits,
    });
    const passes = event.kind === 'before' && call && isFlowMove(call, digest, found.links);
    if (!passes && concerns(found, links, options)) answer = await judged(found, options);
  }
  try {
    const missed = links?.length ? missedBy(event, answer) : undefined;
    if (missed) sessions.owe(folder, missed);
    followSplitSkill(event, call, folder, digest);
    if (event.kind === 'session' && event.restored) return withStepFile(answer, folder, fits);
    if (event.kind === 'session') sessions.sweepSessions(env);
    return answer;
  } catch (error) {
    return { ...answer, warning: `tare's hook failed: ${messageOf(error)}` };
  }
}

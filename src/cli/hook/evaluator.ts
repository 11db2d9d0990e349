import { buildCatalog } from '../../catalog/catalog.ts';
import { type Config, loadConfig, parseConfig } from '../../config/load.ts';
import { matchesGlob } from '../../core/globs.ts';
import { groupBy } from '../../core/group-by.ts';
import type { Env } from '../../core/locations.ts';
import type { Tool } from '../../core/tools.ts';
import { openState } from '../../gateway/state.ts';
import { visibleTools } from '../../policy/access.ts';
import { openRuns } from '../../runtime/flows/runs.ts';
import { digestOf } from '../../runtime/hooks/evaluator/digest-of.ts';
import { decide } from '../../runtime/hooks/evaluator/evaluator.ts';
import { type HookContext, idOf } from '../../runtime/hooks/evaluator/host-calls.ts';
import { replayOf } from '../../runtime/hooks/evaluator/replay.ts';
import { standingsOf } from '../../runtime/hooks/evaluator/session-runs.ts';
import type { Fits, HookAnswer } from '../../runtime/hooks/events.ts';
import type { RunLink } from '../../runtime/hooks/sessions.ts';
import type { Replay } from '../../runtime/hooks/split-skills.ts';
import type { HookEvaluator, HookMatch } from '../../runtime/hooks/triage.ts';
import type { Journal } from '../../runtime/log/journal.ts';
import { openPipeline } from '../../runtime/pipeline/pipeline.ts';
import { hasConsent, localCaller, untrusted } from '../config-access.ts';
import type { CallerFlags, ConfigFlags } from '../flags.ts';
import { warn } from '../output.ts';
import type { HookFlags } from './flags.ts';

/** The host is waiting, so a server that is slow to list its tools is done without. */
const START_MS = 5000;

/**
 * The tools of the config's servers that an event may need: a read is never gated, and a step brings its signatures.
 * They come from the gateway's cache. A server that is not cached yet is started once, to list them.
 */
async function toolsFor(named: readonly string[], config: Config, env: Env): Promise<readonly Tool[]> {
  const isNamed = (server: string) => named.some((id) => id.startsWith(`${server}.`) || matchesGlob(id, `${server}.`));
  const needed = [...config.servers].filter(([name]) => isNamed(name));
  if (needed.length === 0) return [];
  const { openServers } = await import('../../mcp/upstream/pool/pool.ts');
  const entries = needed.map(([name, entry]) => [name, { ...entry, startTimeout: START_MS }] as const);
  const servers = openServers({ config: { ...config, servers: new Map(entries) }, env, warn });
  try {
    await servers.ready();
    return buildCatalog(servers.catalogs(), config).tools;
  } finally {
    await servers.close();
  }
}

/** Opens a config's rules and runs for one use. `named` are the ids and globs of the tools that it may need. */
async function underConfig<Result>(
  path: string,
  named: readonly string[],
  { flags, env }: { flags: ConfigFlags & CallerFlags; env: Env },
  use: (hookContext: HookContext, journal: Journal) => Promise<Result>,
): Promise<Result> {
  const config = loadConfig(path);
  if (!hasConsent(config, flags)) throw untrusted(config);
  const caller = localCaller(config, flags);
  const tools = await toolsFor(named, config, env);
  const toolsOf = () => visibleTools(config, caller, tools);
  const { store, journal, close } = await openState(config, env, warn);
  try {
    const pipeline = await openPipeline({ config, env, store, journal, toolsOf });
    const context = await openRuns({ config, store, approvals: pipeline.approvals, toolsOf });
    return await use({ pipeline, context, caller, tools }, journal);
  } finally {
    await close();
  }
}

const toolsOfRuns = (links: readonly RunLink[]) => links.flatMap(({ tools }) => tools);

function decideUnder(found: HookMatch, flags: HookFlags, env: Env): Promise<HookAnswer> {
  const { event, links, config } = found;
  const named = [...toolsOfRuns(links), ...('call' in event ? [idOf(found, event.call)] : [])];
  return underConfig(config, named, { flags, env }, async (hookContext, journal) => {
    const answer = await decide(hookContext, found);
    // With no gateway beside it, nothing else would log the calls whose end never came.
    if (event.kind !== 'before') await journal.tidy(undefined);
    return answer;
  });
}

/** The skeleton and step of each of these runs that is active, for each config. */
export async function describeRuns(
  links: readonly RunLink[],
  flags: ConfigFlags & CallerFlags,
  env: Env,
  fits: Fits,
): Promise<Replay[]> {
  const replays: Replay[] = [];
  for (const [config, ofConfig] of groupBy(links, (link) => link.config)) {
    const replay = await underConfig(config, toolsOfRuns(ofConfig), { flags, env }, async ({ context, caller }) => {
      const standings = await standingsOf(context, caller, ofConfig);
      const runs = standings.map(({ run }) => run).filter(({ status }) => status === 'active');
      return replayOf(context, caller, { notices: [], runs, withSkeleton: true }, fits);
    });
    replays.push(replay);
  }
  return replays;
}

export const openEvaluator = (flags: HookFlags, env: Env): HookEvaluator => ({
  digest: (text, path) => digestOf(parseConfig(text, path), env),
  decide: (found) => decideUnder(found, flags, env),
});

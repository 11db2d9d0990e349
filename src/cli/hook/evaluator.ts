import { buildCatalog } from '../../catalog/catalog.ts';
import { type Config, loadConfig, parseConfig } from '../../config/load.ts';
import { matchesGlob } from '../../core/globs.ts';
import type { Env } from '../../core/locations.ts';
import type { Tool } from '../../core/tools.ts';
import { openState } from '../../gateway/state.ts';
import { visibleTools } from '../../policy/access.ts';
import { openRuns } from '../../runtime/flows/runs.ts';
import { digestOf } from '../../runtime/hooks/evaluator/digest-of.ts';
import { decide } from '../../runtime/hooks/evaluator/evaluator.ts';
import { idOf } from '../../runtime/hooks/evaluator/host-calls.ts';
import type { HookAnswer } from '../../runtime/hooks/events.ts';
import type { HookEvaluator, HookMatch } from '../../runtime/hooks/triage.ts';
import { openPipeline } from '../../runtime/pipeline/pipeline.ts';
import { hasConsent, localCaller, untrusted } from '../config-access.ts';
import { warn } from '../output.ts';
import type { HookFlags } from './flags.ts';

/** The host is waiting, so a server that is slow to list its tools is done without. */
const START_MS = 5000;

/**
 * The tools of the config's servers that an event may need: a read is never gated, and a step brings its signatures.
 * They come from the gateway's cache. A server that is not cached yet is started once, to list them.
 */
async function toolsFor(found: HookMatch, config: Config, env: Env): Promise<readonly Tool[]> {
  const { event, links } = found;
  const named = [...links.flatMap(({ tools }) => tools), ...('call' in event ? [idOf(found, event.call)] : [])];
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

async function decideUnder(config: Config, found: HookMatch, flags: HookFlags, env: Env): Promise<HookAnswer> {
  if (!hasConsent(config, flags)) throw untrusted(config);
  const caller = localCaller(config, flags);
  const tools = await toolsFor(found, config, env);
  const toolsOf = () => visibleTools(config, caller, tools);
  const { store, journal, close } = await openState(config, env, warn);
  try {
    const pipeline = await openPipeline({ config, env, store, journal, toolsOf });
    const context = await openRuns({ config, store, approvals: pipeline.approvals, toolsOf });
    const answer = await decide({ pipeline, context, caller, tools }, found);
    // With no gateway beside it, nothing else would log the calls whose end never came.
    if (found.event.kind !== 'before') await journal.tidy(undefined);
    return answer;
  } finally {
    await close();
  }
}

export const openEvaluator = (flags: HookFlags, env: Env): HookEvaluator => ({
  digest: (text, path) => digestOf(parseConfig(text, path), env),
  decide: (found) => decideUnder(loadConfig(found.config), found, flags, env),
});

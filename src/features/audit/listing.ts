import { type Place, TareError } from '../../core/errors.ts';
import { hashJson } from '../../core/json.ts';
import { LONGEST_TIMER_MS } from '../../core/limits.ts';
import type { Env } from '../../core/locations.ts';
import { maskText } from '../../core/secrets.ts';
import type { ServerCatalog } from '../../core/tools.ts';
import type { FilledLaunch } from '../../hosts/launch.ts';
import { listServer } from '../../mcp/upstream/list-server.ts';
import type { BillFinding } from './bill.ts';

const AT_ONCE = 8;
const DEFAULT_TIMEOUT_MS = 15_000;
/** A host's one timeout may be meant for calls that take minutes. */
const LONGEST_START_MS = 60_000;

/** The time for a host's server: the default, or more where the host's settings allow more. */
export const timeToList = (hostsOwnMs = 0): number =>
  Math.min(Math.max(Math.round(hostsOwnMs), DEFAULT_TIMEOUT_MS), LONGEST_START_MS);

export interface ListingProgress {
  done: number;
  total: number;
  /** The names of the servers that have not answered yet. */
  waiting: string[];
}

type Runner = <Result>(work: () => Promise<Result>) => Promise<Result>;

export interface Stopping {
  /** Ends the servers that are running; the audit then throws the signal's reason. */
  signal?: AbortSignal;
  /** Runs long synchronous work, which writes nothing and may be killed at any point. */
  killable?: Runner;
  /** Runs a part of such work that starts programs, which a signal must end first. */
  guarded?: Runner;
}

export interface ListingOptions extends Stopping {
  /** For each server, to start and to list its tools. */
  timeoutMs?: number;
  onProgress?: (progress: ListingProgress) => void;
}

/** A server to list. */
export interface Wanted extends Place {
  name: string;
  host?: string;
  timeoutMs: number;
  /** It may throw, as for a variable that is not set. */
  fill(): FilledLaunch;
}

export interface Listed {
  catalog?: ServerCatalog;
  findings: BillFinding[];
}

type ListOutcome = Awaited<ReturnType<typeof listServer>> | TareError;

function asValue(error: unknown): TareError {
  if (error instanceof TareError) return error;
  throw error;
}

/** Hosts pass on different parts of their environment, which does not make another server. */
function identityOf({ launch }: FilledLaunch, env: Env): string {
  if (launch.transport !== 'stdio') return hashJson(launch);
  return hashJson({
    ...launch,
    env: Object.fromEntries(Object.entries(launch.env).filter(([name, value]) => env[name] !== value)),
  });
}

const WAIT_LONGER = 'If it is only slow, as when npx first fetches it, pass a longer --timeout.';

function outcomeOf(
  { name, host, path, line }: Wanted,
  answer: ListOutcome,
  filled?: FilledLaunch,
  late = false,
): Listed {
  const about = { severity: 'warn', host, server: name, path, line } as const;
  const safe = (text: string) => maskText(text, filled?.secrets);
  if (answer instanceof TareError) {
    const unfilled = filled?.unfilled.join(', ');
    const reason = safe(answer.path === path ? answer.reason : answer.message);
    const fix = unfilled ? `Its entry has no value for ${unfilled} here.` : late ? WAIT_LONGER : undefined;
    return { findings: [{ rule: 'server-failed', ...about, message: `${name} is not in the bill: ${reason}`, fix }] };
  }
  const { problems, ...catalog } = answer;
  return {
    catalog: { ...catalog, server: name },
    findings: problems.map((problem) => ({ rule: 'server-problem', ...about, message: `${name}: ${safe(problem)}` })),
  };
}

/** Lists servers side by side, each distinct launch once. When it settles, none of them is running. */
export async function listAll(
  wanted: readonly Wanted[],
  env: Env,
  options: ListingOptions,
): Promise<Map<Wanted, Listed>> {
  const { signal, onProgress } = options;
  const results = new Map<Wanted, Listed>();
  const sharing = new Map<string, { server: Wanted; filled: FilledLaunch }[]>();
  for (const server of wanted) {
    try {
      const filled = server.fill();
      const identity = identityOf(filled, env);
      sharing.set(identity, [...(sharing.get(identity) ?? []), { server, filled }]);
    } catch (error) {
      results.set(server, outcomeOf(server, asValue(error)));
    }
  }

  const queue = [...sharing.values()];
  const pending = new Set(queue);
  const report = () => {
    const waiting = [...pending].flatMap(([first]) => first?.server.name ?? []);
    onProgress?.({ done: sharing.size - pending.size, total: sharing.size, waiting });
  };
  async function work(): Promise<void> {
    for (let group = queue.shift(); group?.[0] && !signal?.aborted; group = queue.shift()) {
      // Of the hosts that share it, the one that hands over most has the best chance to start it.
      const size = ({ launch }: FilledLaunch) => (launch.transport === 'stdio' ? Object.keys(launch.env).length : 0);
      const { server, filled } = group.reduce((a, b) => (size(b.filled) > size(a.filled) ? b : a));
      const timeoutMs = options.timeoutMs ?? Math.max(...group.map((member) => member.server.timeoutMs));
      const deadline = AbortSignal.timeout(Math.min(timeoutMs, LONGEST_TIMER_MS));
      const answer = await listServer(server.name, filled.launch, { env, timeoutMs, signal }).catch(asValue);
      for (const member of group)
        results.set(member.server, outcomeOf(member.server, answer, member.filled, deadline.aborted));
      pending.delete(group);
      report();
    }
  }
  if (queue.length > 0) report();
  await Promise.all(Array.from({ length: AT_ONCE }, work));
  signal?.throwIfAborted();
  return results;
}

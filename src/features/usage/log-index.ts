import { crc32 } from 'node:zlib';
import { groupBy } from '../../core/group-by.ts';
import type { ToolId } from '../../core/tools.ts';
import type { LoggedCall, SeenCall } from '../../hosts/transcripts/events.ts';
import { GATEWAY, isGatewayTool, looseName } from './tool-ids.ts';

/** The call log, from which each call that a transcript holds too is taken once. */
export interface LogIndex {
  /** The line of a transcript's call, made in the turn at `at`. */
  take(call: SeenCall, at: number): LoggedCall | undefined;
  /** Whether any line has the id of a transcript's call. */
  hasIds: boolean;
  /** The lines that calls would take by their ids, which are given by `hashOfId`. It may give a few more. */
  withIds(hashes: readonly number[]): LoggedCall[];
  /** The calls that a program made. */
  madeBy(call: LoggedCall): readonly LoggedCall[];
  /** The calls that were not taken, oldest first, without those of programs. */
  rest(): LoggedCall[];
  /** Likewise, taken or not. */
  between(from: number, to: number): LoggedCall[];
  /** A line that is added here is not given out. */
  taken: Set<LoggedCall>;
}

/** For the clocks of two machines. */
const SLACK_MS = 10_000;
/** Where a transcript does not say when a call ended. */
const LONGEST_CALL_MS = 120_000;

/** What the host asked the gateway for: a wire name, an id or a bare name. */
export const askedOfGateway = ({ tool, target }: SeenCall): string =>
  (/^call_(?:readonly_)?tool$/.test(tool) && target) || tool;

/** It fits V8's small integers. */
export const hashOfId = (id: string): number => crc32(id) >>> 2;

function firstFrom(calls: readonly LoggedCall[], at: number): number {
  let [low, high] = [0, calls.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if ((calls[middle]?.at ?? at) < at) low = middle + 1;
    else high = middle;
  }
  return low;
}

/** The ids that a name may stand for: itself in another spelling, else a bare name, else a wire name cut short. */
function idsNamed(name: string, ids: readonly ToolId[]): ToolId[] {
  const whole = ids.filter((id) => looseName(id) === looseName(name));
  if (whole.length > 0) return whole;
  const cut = /^(.*?)__(.+)_[\da-f]{6,32}$/.exec(name);
  const [head = '', tail = ''] = cut?.slice(1).map(looseName) ?? [];
  return ids.filter(
    (id) => id.endsWith(`.${name}`) || (cut && looseName(id).startsWith(head) && looseName(id).includes(tail)),
  );
}

export function indexLog(lines: readonly LoggedCall[]): LogIndex {
  const programs = new Set(lines.map(({ id }) => id ?? ''));
  const inProgram = ({ parent }: LoggedCall) => parent !== undefined && programs.has(parent);
  const children = groupBy(lines.filter(inProgram), ({ parent }) => parent ?? '');
  // A hook and the gateway may both have logged one call. The gateway knows more of it.
  const byUseId = new Map<string, LoggedCall>();
  for (const call of lines) {
    if (call.toolUseId && !inProgram(call) && (call.via !== 'hook' || !byUseId.has(call.toolUseId)))
      byUseId.set(call.toolUseId, call);
  }
  const calls = lines
    .filter(
      (call) => !inProgram(call) && !(call.via === 'hook' && call.toolUseId && byUseId.get(call.toolUseId) !== call),
    )
    .sort((a, b) => a.at - b.at);
  // Only Claude Code sends its id of a call. The others' calls are known by their tool and time.
  const waiting = groupBy(
    calls.filter(({ toolUseId, via }) => !toolUseId && via !== 'cli'),
    ({ tool }) => tool,
  );
  const byHash = groupBy([...byUseId.values()], ({ toolUseId = '' }) => String(hashOfId(toolUseId)));
  const meanings = new Map<string, ToolId[]>();
  const taken = new Set<LoggedCall>();

  function takeByTime(call: SeenCall, at: number): LoggedCall | undefined {
    const viaGateway = call.server === GATEWAY || call.tool.includes('__') || isGatewayTool(call.tool);
    const name = viaGateway ? askedOfGateway(call) : `${call.server}.${call.tool}`;
    const ids = meanings.get(name) ?? idsNamed(name, [...waiting.keys()]);
    meanings.set(name, ids);
    const latest = (call.endedAt ?? at + LONGEST_CALL_MS) + SLACK_MS;
    for (const id of ids) {
      const candidates = waiting.get(id) ?? [];
      let index = firstFrom(candidates, Math.min(at, call.startedAt ?? at) - SLACK_MS);
      for (let line = candidates[index]; line && line.at <= latest; line = candidates[++index])
        if (!taken.has(line)) return line;
    }
    return undefined;
  }

  return {
    take(call, at) {
      const line = byUseId.get(call.id) ?? (waiting.size > 0 ? takeByTime(call, at) : undefined);
      if (!line || taken.has(line)) return undefined;
      taken.add(line);
      return line;
    },
    hasIds: byHash.size > 0,
    withIds: (hashes) => hashes.flatMap((hash) => byHash.get(String(hash)) ?? []),
    madeBy: ({ id }) => (id === undefined ? [] : (children.get(id) ?? [])),
    rest: () => calls.filter((call) => !taken.has(call)),
    between: (from, to) => calls.slice(firstFrom(calls, from), firstFrom(calls, to)),
    taken,
  };
}

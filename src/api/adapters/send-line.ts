// A run spends an irreversible call when it is admitted, which is before it waits for its server. A kill would so
// strand every call of a batch that was only waiting. In this line they wait unspent.

import type { Json } from '../../core/json.ts';
import type { Channel } from '../../core/source.ts';
import { errorResult, type Tool, type ToolResult } from '../../core/tools.ts';
import type { TareInternals } from '../tare.ts';

interface Line {
  free: number;
  waiting: Set<() => void>;
}

const lines = new WeakMap<TareInternals['gateway'], Map<string, Line>>();

function lineAt(gateway: TareInternals['gateway'], server: string): Line {
  const byServer = lines.get(gateway) ?? new Map<string, Line>();
  const line = byServer.get(server) ?? {
    free: gateway.config.servers.get(server)?.concurrency ?? 1,
    waiting: new Set(),
  };
  lines.set(gateway, byServer.set(server, line));
  return line;
}

/** False where the signal aborts first. */
function enter(line: Line, signal?: AbortSignal): boolean | Promise<boolean> {
  if (signal?.aborted) return false;
  if (line.free > 0) {
    line.free--;
    return true;
  }
  return new Promise((settle) => {
    const admit = () => {
      signal?.removeEventListener('abort', giveUp);
      settle(true);
    };
    const giveUp = () => {
      line.waiting.delete(admit);
      settle(false);
    };
    signal?.addEventListener('abort', giveUp, { once: true });
    line.waiting.add(admit);
  });
}

function leave(line: Line): void {
  const [admit] = line.waiting;
  if (admit && line.waiting.delete(admit)) admit();
  else line.free++;
}

/** The server of an irreversible tool, given any of its names. A program's own tool waits for no server. */
export const irreversibleServer = (tools: readonly Tool[], name: Json | undefined): string | undefined =>
  tools.find(
    ({ effect, id, wireName, definition, inProcess }) =>
      !inProcess && effect === 'irreversible' && [id, wireName, definition.name].includes(String(name)),
  )?.server;

/** Sends once fewer than the server's `concurrency` are on their way. A call gives its place up while a person is asked. */
export async function inTurn(
  { gateway, channel }: TareInternals,
  server: string,
  send: (channel: Channel) => Promise<ToolResult>,
  signal?: AbortSignal,
): Promise<ToolResult> {
  const line = lineAt(gateway, server);
  async function approve(question: string, id: string): Promise<boolean> {
    leave(line);
    try {
      return (await channel.approve?.(question, id)) === true;
    } finally {
      await enter(line);
    }
  }
  if (!(await enter(line, signal))) return errorResult('The call was cancelled, and did not run.');
  try {
    return await send(channel.approve ? { ...channel, approve } : channel);
  } finally {
    leave(line);
  }
}

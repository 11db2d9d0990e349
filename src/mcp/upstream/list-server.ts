import { formatDuration } from '../../core/amounts.ts';
import { TareError } from '../../core/errors.ts';
import type { Env } from '../../core/locations.ts';
import type { ServerLaunch } from '../../core/source.ts';
import type { ServerCatalog } from '../../core/tools.ts';
import { secretsOfLaunch } from './masking.ts';
import { within } from './waiting.ts';

const PROMPTS_WAIT_MS = 2000;

export interface ListOptions {
  env: Env;
  /** For starting and listing together. */
  timeoutMs: number;
  signal?: AbortSignal;
}

/**
 * Starts or reaches one server, lists its tools and leaves nothing running.
 * Throws `server-failed`, with a reason that is safe to print and does not name the server.
 */
export async function listServer(
  name: string,
  launch: ServerLaunch,
  { env, timeoutMs, signal }: ListOptions,
): Promise<ServerCatalog & { problems: string[] }> {
  const [{ Connection }, { listOffers, listTools }] = await Promise.all([
    import('./connection/connection.ts'),
    import('./connection/listing.ts'),
  ]);
  const notices: string[] = [];
  const connection = new Connection({
    name,
    launch,
    env,
    secrets: secretsOfLaunch(launch),
    notice: (text) => notices.push(text),
  });
  try {
    const listing = connection.open().then(() => listTools(connection));
    const listed = await within(timeoutMs, listing, signal);
    if (signal?.aborted) throw new Error('the listing was cancelled');
    if (!listed) throw new Error(`it did not list its tools within ${formatDuration(timeoutMs)}`);
    const problems = [...new Set([...listed.problems, ...notices])];
    // One that does not answer may have some.
    const prompts = await within(PROMPTS_WAIT_MS, listOffers(connection, 'prompts', timeoutMs), signal).catch(() => {});
    await connection.close();
    return { server: name, ...listed, ...(prompts?.offers.length !== 0 && { hasPrompts: true }), problems };
  } catch (error) {
    await connection.close();
    throw new TareError('server-failed', connection.explain(error));
  }
}

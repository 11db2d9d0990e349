import { onTestFinished } from 'vitest';
import { defineConfig } from '../../../src/config/load.ts';
import { textOf } from '../../../src/core/tools.ts';
import { openServers } from '../../../src/mcp/upstream/pool/pool.ts';
import { scratch } from '../../support/scratch.js';
import { fixtureServer } from '../../support/servers/index.js';

/** A pool over these entries, closed when the test ends. `use` calls a tool of the server `s`. */
export function poolOf(place, servers, { env, refresh } = {}) {
  const warnings = [];
  const pool = openServers({
    config: defineConfig({ servers }, place.dir),
    env: { ...place.env, ...env },
    refresh,
    warn: (text) => warnings.push(text),
  });
  onTestFinished(() => pool.close());
  const use = (tool, args = {}, channel = {}, timeoutMs = undefined) =>
    pool.call({ server: 's', tool, args, timeoutMs }, channel);
  return { pool, warnings, use };
}

/** One fixture server, named `s`, behind a pool that is ready. `over` is `stdio`, `http` or `sse`. */
export async function onePool(script = {}, { over = 'stdio', ...settings } = {}) {
  const place = scratch();
  const server = fixtureServer(place, script);
  const remote = over === 'stdio' ? undefined : await server.listen();
  const address = remote && (over === 'sse' ? { url: remote.sseUrl, transport: 'sse' } : { url: remote.url });
  const entry = { ...(address ?? server.entry), ...settings };
  const opened = poolOf(place, { s: entry });
  await opened.pool.ready();
  return { place, server, remote, entry, ...opened };
}

/** The text of an answered call; anything else is shown whole, so that a failed expectation explains itself. */
export const said = (delivery) => (delivery.kind === 'answered' ? textOf(delivery.result) : JSON.stringify(delivery));

export const toolNames = (pool) => pool.catalogs().flatMap(({ tools }) => tools.map(({ name }) => name));

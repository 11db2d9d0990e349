import { type Catalog, nearestTools } from '../catalog/catalog.ts';
import type { Config } from '../config/load.ts';
import { TareError } from '../core/errors.ts';
import { matchesGlob } from '../core/globs.ts';

/**
 * A warning for each guard under `tools` that misses the tool it was meant for, which then runs unguarded. An id that
 * is like no known tool's may be one of a host's or of the library's, and passes.
 */
export function idleRules(config: Config, { servers, tools }: Catalog): string[] {
  const isOf = (key: string) => (server: string) => key.startsWith(`${server}.`);
  const listed = servers.map(({ server }) => server);
  const unlisted = ['host', ...config.servers.keys()].filter((server) => !listed.includes(server));
  return [...config.tools].flatMap(([key, { require, once, ask, before, after, scope, manual }]) => {
    if (!(require || once || ask || before || after || scope || manual)) return [];
    if (unlisted.some(isOf(key)) || tools.some(({ id }) => matchesGlob(key, id))) return [];
    // A glob may stand guard against a tool that comes later.
    if (key.includes('*') && !listed.some((server) => key.startsWith(`${server}__`))) return [];
    const meant = listed.includes(key) ? `${key}.*` : nearestTools(key, tools)[0]?.id;
    if (!meant && !key.includes('*') && !listed.some(isOf(key))) return [];
    const advice = meant && !key.includes('*') ? `Did you mean ${meant}?` : 'An id is server.tool.';
    const reason = `${key} under \`tools\` matches no tool, so its rules bind nothing. ${advice}`;
    return new TareError('bad-config', reason, config.placeOf(['tools', key])).message;
  });
}

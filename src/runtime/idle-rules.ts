import { type Catalog, nearestTools } from '../catalog/catalog.ts';
import { looseName } from '../catalog/prose.ts';
import type { Config } from '../config/load.ts';
import { TareError } from '../core/errors.ts';
import { matchesGlob } from '../core/globs.ts';
import { editDistance } from '../core/nearest.ts';
import type { Tool, ToolId } from '../core/tools.ts';

/** A guard under `tools` that matches no tool. */
export interface IdleRule {
  message: string;
  /** The tools that it is plainly meant for. They would run unguarded, so they are refused until it is mended. */
  meantFor: ToolId[];
}

/** Whether a key is another spelling of a tool's id, that id with one slip, or the name of its server alone. */
function isMeantFor(key: string, { id, server, wireName, definition }: Tool): boolean {
  const unprefixed = key.replace(/^mcp__/, '');
  if (key.includes('*')) return matchesGlob(unprefixed, wireName);
  if ([server, wireName, definition.name].includes(unprefixed)) return true;
  return editDistance(looseName(unprefixed), looseName(id), 1) <= 1;
}

/** An id that is like no known tool's may be one of a host's or of another program's, and passes. */
export function idleRules(config: Config, { servers, tools }: Catalog): IdleRule[] {
  const isOf = (key: string) => (server: string) => key.startsWith(`${server}.`);
  const listed = servers.map(({ server }) => server);
  const unlisted = [...config.servers.keys()].filter((server) => !listed.includes(server));
  return [...config.tools].flatMap(([key, { require, once, ask, before, after, scope, manual, effect }]) => {
    if (!(require || once || ask || before || after || scope || manual || effect === 'irreversible')) return [];
    if (unlisted.some(isOf(key)) || tools.some(({ id }) => matchesGlob(key, id))) return [];
    // A tool with an entry of its own is not the one that was meant.
    const meantFor = tools.filter((tool) => !config.tools.has(tool.id) && isMeantFor(key, tool)).map(({ id }) => id);
    const isGlob = key.includes('*');
    if (meantFor.length === 0) {
      // A glob may stand guard against a tool that comes later, and another conversation may have a `host.` tool.
      if (isGlob ? !listed.some((server) => key.startsWith(`${server}__`)) : key.startsWith('host.')) return [];
    }
    const meant = listed.includes(key) ? `${key}.*` : (meantFor[0] ?? nearestTools(key, tools)[0]?.id);
    if (!meant && !isGlob && !listed.some(isOf(key))) return [];
    const advice = meant && !isGlob ? `Did you mean ${meant}?` : 'An id is server.tool.';
    const reason = `${key} under \`tools\` matches no tool, so its rules bind nothing. ${advice}`;
    return { message: new TareError('bad-config', reason, config.placeOf(['tools', key])).message, meantFor };
  });
}

import type { Config } from '../config/load.ts';
import { toolFields } from '../config/lookup.ts';
import { groupBy } from '../core/group-by.ts';
import { moduleEffectOf } from '../core/module-server.ts';
import { editDistance } from '../core/nearest.ts';
import type { ArgumentChecks, InProcessCatalog, ServerCatalog, Tool, ToolDefinition } from '../core/tools.ts';
import { byCodeUnits, firstSentence, looseName } from './prose.ts';
import { wireNames } from './wire-names.ts';

export interface Catalog {
  /** By name. */
  servers: readonly ServerCatalog[];
  /** By server, then by name, whatever order the servers gave. */
  tools: readonly Tool[];
  /** The tools with this id, else the one with this wire name, else all with this bare name. */
  named(name: string): readonly Tool[];
}

type ModuleChecks = (server: string, tool: string) => ArgumentChecks;

function toolsOf(
  catalog: ServerCatalog,
  config: Config,
  own: readonly InProcessCatalog[],
  moduleChecks?: ModuleChecks,
): Omit<Tool, 'wireName'>[] {
  const { server, tools, seenAsWrite } = catalog;
  const ownTools = own.find((each) => each.server === server)?.inProcess;
  const isModule = config.servers.get(server)?.module !== undefined;
  const writes = new Set(seenAsWrite);
  const firstOfEachName = new Map<string, ToolDefinition>(tools.toReversed().map((tool) => [tool.name, tool]));
  return [...firstOfEachName.values()]
    .sort((a, b) => byCodeUnits(a.name, b.name))
    .map((definition) => {
      const id = `${server}.${definition.name}`;
      const fields = toolFields(config, id);
      const reads = definition.annotations?.readOnlyHint === true && !writes.has(definition.name);
      const inProcess = ownTools?.get(definition.name);
      const checks = isModule ? moduleChecks?.(server, definition.name) : inProcess;
      const declared = isModule ? moduleEffectOf(definition) : (inProcess?.effect ?? (reads ? 'read' : 'write'));
      const { effect = declared, detail = 'full', manual = false } = fields;
      const given = definition.description ?? '';
      const description = fields.description ?? (detail === 'brief' ? firstSentence(given) : given);
      const scope = fields.scope ?? (effect === 'read' ? 'read' : 'write');
      return { id, server, definition, description, detail, effect, scope, manual, inProcess, checks };
    });
}

/** Joins what servers and the program offer with what the config says of it. */
export function buildCatalog(
  catalogs: readonly ServerCatalog[],
  config: Config,
  own: readonly InProcessCatalog[] = [],
  moduleChecks?: ModuleChecks,
): Catalog {
  const servers = [...groupBy([...own, ...catalogs], ({ server }) => server)]
    .map(([server, parts]) => ({ ...parts[0], server, tools: parts.flatMap(({ tools }) => tools) }))
    .sort((a, b) => byCodeUnits(a.server, b.server));
  const unnamed = servers.flatMap((server) => toolsOf(server, config, own, moduleChecks));
  const names = wireNames(
    unnamed.map(({ server, definition }) => ({
      server,
      name: definition.name,
      prefix: (config.servers.get(server) ?? own.find((each) => each.server === server))?.prefix ?? true,
    })),
  );
  const tools = unnamed.map((tool, i): Tool => ({ ...tool, wireName: names[i] ?? tool.id }));
  const byId = groupBy(tools, ({ id }) => id);
  const byWireName = groupBy(tools, ({ wireName }) => wireName);
  const byBareName = groupBy(tools, ({ definition }) => definition.name);
  return { servers, tools, named: (name) => byId.get(name) ?? byWireName.get(name) ?? byBareName.get(name) ?? [] };
}

/** The tools that a name which matches none may have meant, nearest first. */
export function nearestTools(name: string, tools: readonly Tool[], most = 3): Tool[] {
  const whole = looseName(name.slice(0, 200));
  const last = looseName(
    name
      .slice(0, 200)
      .split(/\.|__|\//)
      .at(-1) ?? '',
  );
  const limit = Math.max(2, Math.floor(last.length / 4));
  const distance = ({ id, definition }: Tool) => {
    const bare = looseName(definition.name);
    const overlaps = Math.min(last.length, bare.length) >= 4 && (bare.includes(last) || last.includes(bare));
    // The right name under another server comes after a slip within the right one.
    const alone = Math.min(editDistance(last, bare, limit), overlaps ? limit : limit + 1) + 0.5;
    return Math.min(editDistance(whole, looseName(id), limit), alone);
  };
  return tools
    .map((tool) => ({ tool, distance: distance(tool) }))
    .filter(({ distance }) => distance < limit + 1)
    .sort((a, b) => a.distance - b.distance || a.tool.id.length - b.tool.id.length)
    .slice(0, most)
    .map(({ tool }) => tool);
}

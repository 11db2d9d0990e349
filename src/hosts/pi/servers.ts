import { matchesGlob } from '../../core/globs.ts';
import { asObject, asText, type JsonObject } from '../../core/json.ts';
import { inHome } from '../reading/places.ts';
import type { Reader } from '../reading/reader.ts';
import { keyOf, resolveServers, serverSources, standardSpec, switchedOff } from '../reading/servers.ts';
import { syntaxOf } from '../reading/templates.ts';
import type { HostServer, ServerSource, ServerSpec, Site, ToolRule } from '../setup.ts';
import { activeFiles } from './settings.ts';

/** A value that starts with `!` is a command, which only the host runs. */
const valueSyntax = syntaxOf(/^!(.+)$|\$\{(\w+)\}|\$(\w+)/gs, ([command, braced, bare = '']) =>
  command ? { kind: 'input', name: command } : { kind: 'variable', name: braced ?? bare },
);

/** Variables are filled in only in `env` and `headers`. */
function specOf(entry: JsonObject, site: Site): ServerSpec {
  const plain = standardSpec(
    entry,
    syntaxOf(/^~(?=\/)/g, () => inHome(site)),
  );
  const filled = standardSpec(entry, valueSyntax);
  if (plain.transport === 'stdio') return filled.transport === 'stdio' ? { ...plain, env: filled.env } : plain;
  return filled.transport === 'stdio' ? plain : { ...plain, headers: filled.headers };
}

/** A server's patterns with what each gives, strongest first: exact names, then globs in their order, then the server's own. */
function exposures(entry: JsonObject): { pattern: string; exposure: string; key: string }[] {
  const ofTools = Object.entries(asObject(entry.toolExposure))
    .map(([pattern, exposure]) => ({ pattern, exposure: String(exposure), key: 'toolExposure' }))
    .sort((a, b) => Number(a.pattern.includes('*')) - Number(b.pattern.includes('*')));
  return [...ofTools, { pattern: '*', exposure: asText(entry.exposure) ?? 'codemode', key: 'exposure' }];
}

export const exposureOf = ({ entry }: HostServer, tool: string): string | undefined =>
  exposures(entry).find(({ pattern }) => matchesGlob(pattern, tool))?.exposure;

/** Whether any of a server's tools reach the model in this way. */
export const exposes = ({ entry }: HostServer, way: string): boolean =>
  exposures(entry).some(({ exposure }) => exposure.startsWith(way));

export const isDirect = (server: HostServer): boolean =>
  server.entry.exposure === 'direct' && !exposes(server, 'codemode') && !exposes(server, 'deferred');

function rulesOf(entry: JsonObject, source: ServerSource): ToolRule[] {
  const all = exposures(entry).toReversed();
  if (!all.some(({ exposure }) => exposure === 'hidden')) return [];
  return all.map(({ pattern, exposure, key }) => ({
    ...keyOf(source, key),
    pattern,
    qualified: false,
    action: exposure === 'hidden' ? 'deny' : 'allow',
  }));
}

export function findServers(reader: Reader): HostServer[] {
  const merged = new Map<string, JsonObject>();
  const servers = resolveServers(
    reader,
    activeFiles(reader).flatMap((file) => serverSources(reader, file)),
    {
      // A project's entry that starts nothing only changes how the user's is offered.
      merge: (weaker, stronger) => {
        const { enabled, exposure, toolExposure } = { ...weaker, ...stronger };
        const isWhole = stronger.command ?? stronger.url ?? stronger.type;
        return isWhole ? stronger : { ...weaker, enabled, exposure, toolExposure };
      },
      read(entry, source) {
        merged.set(source.name, entry);
        return { spec: specOf(entry, reader.site), off: switchedOff(entry, source), rules: rulesOf(entry, source) };
      },
    },
  );
  return servers.map((server) => ({ ...server, entry: merged.get(server.name) ?? server.entry }));
}

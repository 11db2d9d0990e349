// What a gateway's `preselect` adds to a host's requests, where a plugin carries it out.
import { dirname, join } from 'node:path';
import { modelText } from '../../catalog/definitions.ts';
import { addedInstructions, instructionsFor, listedDefinition, type ShownTools } from '../../catalog/shown-tools.ts';
import type { Config } from '../../config/load.ts';
import { listingSettings } from '../../config/lookup.ts';
import { sumBy } from '../../core/amounts.ts';
import { isFile } from '../../core/files.ts';
import type { ServerCatalog, Tool } from '../../core/tools.ts';
import type { HostInstaller } from '../../hosts/installer.ts';
import { GENERIC_HOST, hostNamed } from '../../hosts/registry.ts';
import type { HostSetup, Scope } from '../../hosts/setup.ts';
import type { Counter } from '../../tokens/counter.ts';

/** For the gateway of this scope. Undefined for a host whose plugins cannot choose tools, or are switched off. */
export function preselectPluginPath(setup: HostSetup, { hooks }: HostInstaller, scope: Scope): string | undefined {
  if (!hooks?.preselection || hostNamed(setup.host).hooksOff?.(setup, 'user')) return undefined;
  return join(dirname(hooks.file(setup, scope === 'user' ? 'user' : 'project')), 'tare-preselect.js');
}

export async function hasPreselectPlugin(setup: HostSetup, gateway: string): Promise<boolean> {
  const installer = await hostNamed(setup.host).loadInstaller?.();
  const entry = setup.servers.find(({ name }) => name === gateway);
  const path = installer && entry && preselectPluginPath(setup, installer, entry.scope);
  return path !== undefined && isFile(path);
}

/** A gateway that is not installed counts as `init` would install it. A generic host stands for a program, which can choose. */
export async function preselectsFor(setup: HostSetup, gateway: string): Promise<boolean> {
  if (setup.servers.some(({ name }) => name === gateway)) return hasPreselectPlugin(setup, gateway);
  const installer = await hostNamed(setup.host).loadInstaller?.();
  return installer ? preselectPluginPath(setup, installer, 'user') !== undefined : setup.host === GENERIC_HOST;
}

/** What a request carries once a prompt has chosen. Tools of average size stand for its choice: the median is too low. */
export function withPreselected(
  shown: ShownTools,
  config: Config,
  role: string | undefined,
  counter: Counter,
  servers: readonly ServerCatalog[] = [],
): ShownTools {
  const settings = listingSettings(config, role);
  if (settings.preselect === 0 || !shown.own.has('search_tools')) return shown;
  const sized = shown.onDemand
    .map((tool) => ({ tool, definition: listedDefinition(tool, config, settings) }))
    .map((each) => ({ ...each, tokens: counter.count(modelText(each.definition)) }))
    .filter(({ tokens }) => tokens <= settings.budget);
  const mean = sumBy(sized, ({ tokens }) => tokens) / sized.length;
  sized.sort((a, b) => Math.abs(a.tokens - mean) - Math.abs(b.tokens - mean));
  const definitions = [...shown.definitions];
  const chosen: Tool[] = [];
  let room = settings.budget;
  for (const { tool, definition, tokens } of sized.slice(0, settings.preselect)) {
    if (tokens + counter.count(addedInstructions(shown, [...chosen, tool], servers)) > room) continue;
    room -= tokens;
    chosen.push(tool);
    definitions.push(definition);
  }
  return {
    ...shown,
    definitions,
    instructions: instructionsFor([...shown.listed, ...chosen], servers) || shown.instructions,
  };
}

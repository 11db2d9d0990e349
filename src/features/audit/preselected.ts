// What a gateway's `preselect` adds to a host's requests, where a plugin carries it out.
import { dirname, join } from 'node:path';
import { modelText } from '../../catalog/definitions.ts';
import { listedDefinition, type ShownTools } from '../../catalog/shown-tools.ts';
import type { Config } from '../../config/load.ts';
import { listingSettings } from '../../config/lookup.ts';
import { isFile } from '../../core/files.ts';
import type { HostInstaller } from '../../hosts/installer.ts';
import { hostNamed } from '../../hosts/registry.ts';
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

/** What a request carries once a prompt has chosen. The tools of middle size stand for its choice. */
export function withPreselected(
  shown: ShownTools,
  config: Config,
  role: string | undefined,
  counter: Counter,
): ShownTools {
  const settings = listingSettings(config, role);
  if (settings.preselect === 0 || !shown.own.has('search_tools')) return shown;
  const bySize = shown.onDemand
    .map((tool) => listedDefinition(tool, config, settings))
    .map((definition) => ({ definition, tokens: counter.count(modelText(definition)) }))
    .sort((a, b) => a.tokens - b.tokens);
  const start = Math.max(0, Math.floor((bySize.length - settings.preselect) / 2));
  const definitions = [...shown.definitions];
  let room = settings.budget;
  for (const { definition, tokens } of bySize.slice(start, start + settings.preselect)) {
    room -= tokens;
    if (room >= 0) definitions.push(definition);
  }
  return { ...shown, definitions };
}

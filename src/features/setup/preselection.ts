// Installs the plugin by which a host carries out a gateway's `preselect`.
import type { FileEdits } from '../../config/edit/edit.ts';
import { type Config, loadConfig, parseConfig } from '../../config/load.ts';
import { listingSettings } from '../../config/lookup.ts';
import { unlessFaulty } from '../../core/errors.ts';
import { wholeFile } from '../../hosts/hooks/fresh-start-setup.ts';
import type { Slot } from '../../hosts/installer.ts';
import { pathIdentity } from '../../hosts/reading/places.ts';
import { installedGateways, serveArgs, sharedCommand } from '../../hosts/slots.ts';
import { preselectPluginPath } from '../audit/preselected.ts';
import { type EditedFile, sourceOf } from './changes.ts';
import type { InitContext } from './context.ts';

export const canPreselect = ({ installer, setup, hooks, plugins = hooks }: InitContext): boolean =>
  plugins !== false && preselectPluginPath(setup, installer, 'user') !== undefined;

/** A config as the plan leaves it. Undefined for one that is gone or broken, which the survey reports. */
export function plannedConfig(path: string, planned: readonly EditedFile[]): Config | undefined {
  const file = planned.find((each) => pathIdentity(each.path) === pathIdentity(path));
  return unlessFaulty(() => (file ? parseConfig(sourceOf(file, file.after).text, path) : loadConfig(path)));
}

/** A gateway as it will be once the plan is carried out. */
interface FinalGateway {
  slot: Pick<Slot, 'name' | 'scope'>;
  role: string;
  settings: Config;
  shared?: boolean;
}

function pluginFor(context: InitContext, { slot, role, settings, shared }: FinalGateway): FileEdits[] {
  const { installer, setup, tare } = context;
  const { expose, preselect } = listingSettings(settings, role);
  const searches = expose === 'search' || expose === 'auto';
  const path = preselectPluginPath(setup, installer, slot.scope);
  if (!path || !installer.hooks?.preselection || preselect === 0 || !searches) return [];
  const flags = shared ? sharedCommand(role).slice(2) : serveArgs(settings.path, role).slice(1);
  const command = [...(shared ? ['tare'] : tare), 'hook', '--host', setup.host, ...flags, '--preselect', slot.name];
  const edits = wholeFile(setup, path, installer.hooks.preselection(command, slot.name));
  return edits.map((file) => ({ ...file, personal: slot.scope !== 'user' && !shared }));
}

/** The plugins that the host's gateways lack once `planned` is written, whoever put `preselect` into their configs. */
export function planPreselection(
  context: InitContext,
  drafts: readonly { slot: Slot; role: string; config: string; installed?: object }[],
  planned: readonly EditedFile[],
): FileEdits[] {
  if (!canPreselect(context)) return [];
  const installed = installedGateways(context.setup).filter(({ server }) => !server.off);
  const gateways = [
    ...installed.map(({ server, ...gateway }) => ({ ...gateway, slot: server })),
    ...drafts.filter((draft) => !draft.installed),
  ];
  return gateways.flatMap(({ slot, role, config, ...gateway }) => {
    const shared = slot.scope === 'project' && (context.shared || 'shared' in gateway);
    const settings = plannedConfig(config, planned);
    return settings ? pluginFor(context, { slot, role, settings, shared }) : [];
  });
}

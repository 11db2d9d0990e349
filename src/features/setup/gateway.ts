import type { ShownTools } from '../../catalog/shown-tools.ts';
import type { FileEdits } from '../../config/edit/edit.ts';
import { type Edit, parseSource } from '../../config/edit/edit.ts';
import { type Config, loadConfig, parseConfig } from '../../config/load.ts';
import type { Finding } from '../../core/findings.ts';
import type { Json } from '../../core/json.ts';
import type { Slot } from '../../hosts/installer.ts';
import { type Installed, serveArgs, sharedCommand } from '../../hosts/slots.ts';
import { roleHas } from '../../policy/access.ts';
import { hasPreselectPlugin, withPreselected } from '../audit/preselected.ts';
import { type Candidate, staysDirect } from './candidates.ts';
import { type Carried, carryRules } from './carry-rules.ts';
import { dataOf, editBytes, readBytes, sourceOf } from './changes.ts';
import { type InitContext, warning } from './context.ts';
import { additions, gatewayTimeouts, retired, variablesOf } from './host-entry.ts';
import { type Move, type Moved, moveServers, neededVariables } from './move-servers.ts';
import { canPreselect } from './preselection.ts';
import { plainName } from './server-entry.ts';

const HEADING = `# The servers behind tare's gateway. Each host starts it with a role, and gets the tools of that role alone.
# A \${TARE_...} variable stands for a value that stayed in the host's own file, such as a secret.
`;

/** Where one scope's gateway goes. */
export interface GatewayTarget {
  slot: Slot;
  installed?: Installed;
  config: string;
  role: string;
}

/** One gateway, worked out in full. Nothing is written yet. */
export interface GatewayDraft extends GatewayTarget {
  moved: readonly Moved[];
  /** tare.yaml as it would be. */
  settings: Config;
  shownTools: ShownTools;
  /** tare.yaml first, so that a host never starts a gateway that has no config. */
  files: FileEdits[];
}

interface GatewayConfigFile {
  file: Omit<FileEdits, 'edits'>;
  bytes: Uint8Array | undefined;
  value: Json;
  /** Absent where there is no file yet. */
  settings?: Config;
}

async function openConfig(context: InitContext, { config: path, slot }: GatewayTarget): Promise<GatewayConfigFile> {
  const file = { path, format: 'yaml', heading: HEADING, private: slot.scope !== 'project' } as const;
  const bytes = readBytes(path);
  const settings = bytes && loadConfig(path);
  if (settings && slot.scope === 'project') await context.trust(settings);
  return { file, bytes, settings, value: dataOf(file, bytes) };
}

/** A role that a person wrote does not grow. A server outside it moves only where the user has just named that role. */
function withinRole(
  context: InitContext,
  { role }: GatewayTarget,
  { settings }: GatewayConfigFile,
  candidates: readonly Candidate[],
) {
  const given = role === context.host.id ? undefined : settings?.roles.get(role);
  const outside = candidates.filter(
    ({ server, catalog }) =>
      given && !catalog.tools.some(({ name }) => roleHas(given, `${plainName(server.name)}.${name}`)),
  );
  const why = `the role ${role} has none of its tools`;
  if (context.role !== role) {
    return {
      kept: candidates.filter((each) => !outside.includes(each)),
      findings: outside.map(({ server }) => staysDirect(server, why)),
    };
  }
  const lost = ({ server }: Candidate) =>
    warning('outside-role', `The host loses ${server.name}: ${why}.`, settings?.path);
  return { kept: candidates, findings: outside.map(lost) };
}

async function shownToolsOf(
  context: InitContext,
  { role, slot }: GatewayTarget,
  was: Config | undefined,
  is: Config,
  moved: readonly Moved[],
) {
  const earlier = was?.roles.has(role) ? await context.list(was) : [];
  const catalogs = [...earlier, ...moved.map(({ id, catalog }) => ({ ...catalog, server: id }))];
  const shown = await context.shownTools(is, [...new Map(catalogs.map((each) => [each.server, each])).values()], role);
  const hasPlugin = canPreselect(context) || (await hasPreselectPlugin(context.setup, slot.name));
  return hasPlugin ? withPreselected(shown, is, role, context.counter) : shown;
}

/** The edits to the host's files: the gateway's entry, what lets it run, and the end of the servers' own entries. */
function hostEdits(
  context: InitContext,
  draft: Omit<GatewayDraft, 'files'>,
  config: Json,
  { held }: Move,
  carried: Carried,
): FileEdits[] {
  const { setup, installer, tare } = context;
  const { slot, installed, role, moved, shownTools } = draft;
  const servers = moved.map(({ server }) => server);
  const reached = [
    ...moved.map(({ id }) => id),
    ...[...shownTools.listed, ...shownTools.onDemand].map(({ server }) => server),
  ];
  const given = [...Object.keys(held), ...variablesOf(installed?.server)];
  const passed = neededVariables(context, config, reached).filter((name) => !given.includes(name));
  const isShared = context.shared && slot.scope === 'project';
  const allowed = shownTools.listed.flatMap(({ id, wireName }) => (carried.allowed.includes(id) ? wireName : []));
  const approval = allowed.length > 0 ? installer.allowTools?.(slot, setup, allowed) : carried.approval;
  const entry = {
    ...(!installed && installer.command(isShared ? sharedCommand(role) : [...tare, ...serveArgs(draft.config, role)])),
    ...installer.environment({ held, passed }),
    ...installer.settings?.(servers, gatewayTimeouts(draft.settings, reached)),
    ...context.smallWindow?.directEntry,
    ...approval?.entry,
  };
  return [
    { path: slot.path, format: slot.format, edits: additions(slot.keys, installed?.server.entry, entry) },
    ...((!installed && installer.admit?.(slot, setup, servers)) || []),
    ...(approval?.edits ?? []),
    ...servers.map((server) => retired(context, server)),
  ];
}

/** Puts servers of one scope behind a gateway. There is no draft where none of them can move. */
export async function draftGateway(
  context: InitContext,
  target: GatewayTarget,
  candidates: readonly Candidate[],
): Promise<{ draft?: GatewayDraft; findings: Finding[] }> {
  const { slot, role } = target;
  const installed = target.installed?.server;
  const config = await openConfig(context, target);
  const { kept, findings } = withinRole(context, target, config, candidates);
  const move = moveServers(context, kept, slot, { path: target.config, value: config.value }, variablesOf(installed));
  const { moved } = move;
  findings.push(...move.findings);
  if (moved.length === 0) return { findings };
  const carried = carryRules(context, { moved, slot, installed, role, config: config.value });
  if (typeof carried === 'string') {
    return { findings: [...findings, ...moved.map(({ server }) => staysDirect(server, carried))] };
  }

  const entries = moved.flatMap(({ id, entry }): Edit[] =>
    entry ? [{ op: 'set', keys: ['servers', id], value: entry }] : [],
  );
  const model: Edit[] = context.embeddings ? [{ op: 'set', keys: ['embeddings'], value: context.embeddings }] : [];
  const file = { ...config.file, edits: [...entries, ...carried.edits, ...model] };
  const edited = sourceOf(file, editBytes(file, config.bytes));
  const settings = parseConfig(edited.text, file.path);
  const draft = {
    ...target,
    moved,
    settings,
    shownTools: await shownToolsOf(context, target, config.settings, settings, moved),
  };
  const files = [file, ...hostEdits(context, draft, parseSource(edited), move, carried)];
  return { draft: { ...draft, files }, findings: [...findings, ...carried.findings] };
}

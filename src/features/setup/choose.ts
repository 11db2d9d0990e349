import { join } from 'node:path';
import type { Finding } from '../../core/findings.ts';
import type { ServerCatalog } from '../../core/tools.ts';
import { firstOfEach } from '../../hosts/reading/values.ts';
import { configPathOf, installedGateway, newSlot, type OwnScope, SCOPES } from '../../hosts/slots.ts';
import type { BillItem } from '../audit/bill.ts';
import { asCatalog } from '../audit/gateway-bill.ts';
import { everyTurnOf } from '../audit/totals.ts';
import { TOOL_CATALOGUE, weighHost } from '../audit/weigh-host.ts';
import { readBackups } from './backups.ts';
import { type Candidate, findCandidates, type HostView, projectViews, staysDirect } from './candidates.ts';
import type { InitContext } from './context.ts';
import { draftGateway, type GatewayDraft, type GatewayTarget } from './gateway.ts';
import { brokenNames, notesOn } from './notes.ts';
import { projectFolderOf } from './shared.ts';

/** The gateways chosen so far, with what the host would then list. */
interface GatewayChoice {
  drafts: GatewayDraft[];
  catalogs: readonly ServerCatalog[];
}

/** The names that an entry of this scope would clash with. A user's entry meets those of every project. */
function namesInUse(
  { setup }: InitContext,
  scope: OwnScope,
  views: readonly HostView[],
  drafts: readonly GatewayDraft[],
): Set<string> {
  const recorded = readBackups(setup.site.env).flatMap(({ host, gateways }) => (host === setup.host ? gateways : []));
  const elsewhere = [
    ...views.flatMap((view) => view.setup.servers),
    ...recorded.filter((each) => each.scope !== 'user'),
  ];
  const all = [...setup.servers, ...drafts.map(({ slot }) => slot), ...(scope === 'user' ? elsewhere : [])];
  return new Set(all.map(({ name }) => name));
}

function targetOf(
  context: InitContext,
  scope: OwnScope,
  group: readonly Candidate[],
  inUse: Set<string>,
  named?: string,
): GatewayTarget | string {
  const { setup, role } = context;
  const installed = installedGateway(setup, scope);
  if (installed?.server.off) return `the gateway's entry is off, since ${installed.server.off.reason}`;
  if (installed) return { slot: installed.server, installed, config: installed.config, role: installed.role };
  const servers = group.map(({ server }) => server);
  const slot = newSlot(setup, servers, inUse);
  if (!slot) return `other entries have the names tare and tare-${scope}`;
  const isShared = context.shared && scope === 'project';
  const config = isShared
    ? join(projectFolderOf(setup.site, slot.path), 'tare.yaml')
    : configPathOf(scope, setup.site, named);
  return { slot, config, role: role ?? setup.host };
}

/** What the host would list once a gateway stands in for some of its servers. */
function withGateway(catalogs: readonly ServerCatalog[], { slot, moved, shownTools }: GatewayDraft): ServerCatalog[] {
  const replaced = [slot.name, ...moved.map(({ server }) => server.name)];
  const behind = catalogs.filter(({ server }) => replaced.includes(server));
  const gateway = asCatalog(slot.name, shownTools, behind);
  return [...catalogs.filter(({ server }) => !replaced.includes(server)), gateway];
}

/** Tokens a turn. OpenCode 2 sends most of its catalogue only where servers connect late, so that is no ground for a second search. */
function weigh({ setup, counter }: InitContext, catalogs: readonly ServerCatalog[]): number {
  const isCatalogue = ({ kind, name }: BillItem) => kind === 'builtin' && name === TOOL_CATALOGUE;
  const items = weighHost(setup, catalogs, counter);
  return everyTurnOf(setup.toolSearch.state === 'on' ? items.filter((item) => !isCatalogue(item)) : items);
}

/** A project's file serves its folder and all below. Moved to another folder's, a server would be lost to some, or reach more. */
function splitByFolder({ setup }: InitContext, { slot }: GatewayTarget, group: readonly Candidate[]) {
  const folderOf = ({ path }: { path: string }) => projectFolderOf(setup.site, path);
  const beside = group.filter(({ server }) => slot.scope !== 'project' || folderOf(server) === folderOf(slot));
  const elsewhere = group
    .filter((candidate) => !beside.includes(candidate))
    .map(({ server }) => staysDirect(server, `it serves ${folderOf(server)}, and the gateway ${folderOf(slot)}`));
  return { beside, elsewhere };
}

/** Tries a gateway for one scope's servers. `next` is set where it is to go in. */
async function tryScope(
  context: InitContext,
  now: GatewayChoice,
  scope: OwnScope,
  group: readonly Candidate[],
  views: readonly HostView[],
): Promise<{ next?: GatewayChoice; findings: Finding[] }> {
  const named = now.drafts.some(({ config }) => config === context.config) ? undefined : context.config;
  const target = targetOf(context, scope, group, namesInUse(context, scope, views, now.drafts), named);
  if (typeof target === 'string') return { findings: group.map(({ server }) => staysDirect(server, target)) };
  const { beside, elsewhere } = splitByFolder(context, target, group);
  if (beside.length === 0) return { findings: elsewhere };
  const { draft, findings: ofDraft } = await draftGateway(context, target, beside);
  const findings = [...elsewhere, ...ofDraft];
  if (!draft) return { findings };
  const catalogs = withGateway(now.catalogs, draft);
  const objection = context.objection({
    scope,
    isInstalled: draft.installed !== undefined,
    replacesSearch: context.smallWindow?.directEntry !== undefined,
    before: weigh(context, now.catalogs),
    after: weigh(context, catalogs),
  });
  if (objection) return { findings: [objection] };
  return {
    next: { drafts: [...now.drafts, draft], catalogs },
    findings: [...findings, ...brokenNames(context, draft, views), ...notesOn(context, draft)],
  };
}

/** The gateways that the plan wants, at most one for each scope. */
export async function chooseGateways(context: InitContext) {
  const { setup, installer, catalogs } = context;
  const views = await projectViews(setup, installer);
  const { candidates, findings } = await findCandidates(context, views);
  const verdicts = new Map<OwnScope, Finding[]>();
  let now: GatewayChoice = { drafts: [], catalogs };
  // A saving that is a small share of the bill may be a large one once another gateway is in.
  for (let chosen = -1; chosen < now.drafts.length; ) {
    chosen = now.drafts.length;
    for (const scope of SCOPES) {
      const group = candidates.filter(({ server }) => server.scope === scope);
      if (group.length === 0 || now.drafts.some(({ slot }) => slot.scope === scope)) continue;
      const verdict = await tryScope(context, now, scope, group, views);
      verdicts.set(scope, verdict.findings);
      now = verdict.next ?? now;
    }
  }
  const all = [...findings, ...[...verdicts.values()].flat()];
  return { ...now, findings: firstOfEach(all, (each) => JSON.stringify(each)) };
}

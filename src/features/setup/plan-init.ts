import { resolve } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { isTrusted } from '../../config/access/trust.ts';
import type { FileEdits } from '../../config/edit/edit.ts';
import { type Config, loadConfig } from '../../config/load.ts';
import { TareError } from '../../core/errors.ts';
import type { Finding } from '../../core/findings.ts';
import type { Expose, ServerCatalog } from '../../core/tools.ts';
import { ownCommands } from '../../hosts/own-commands.ts';
import { GENERIC_HOST, hostNamed } from '../../hosts/registry.ts';
import type { Scope } from '../../hosts/setup.ts';
import { type Installed, installedGateways } from '../../hosts/slots.ts';
import { hasMoved } from '../audit/broken-installs.ts';
import { type Counters, gatewayCatalogs, shownToolsOf } from '../audit/gateway-bill.ts';
import { type Survey, type SurveyedHost, type SurveyOptions, survey } from '../audit/survey.ts';
import { everyTurnOf } from '../audit/totals.ts';
import { weighHost } from '../audit/weigh-host.ts';
import type { Observed } from '../usage/observed.ts';
import { type EditedFile, planEdits, setupAfter } from './changes.ts';
import { chooseGateways } from './choose.ts';
import { type InitChoices, type InitContext, note, type Objection, thisTare } from './context.ts';
import { type HooksPlan, planHooks } from './hooks.ts';
import { repointed } from './host-entry.ts';
import { planPreselection } from './preselection.ts';
import { refitGateways, smallWindowOf } from './small-window.ts';

export interface InitOptions extends InitChoices, Omit<SurveyOptions, 'from' | 'model'> {
  /** The context window in tokens. The default is the model's. */
  window?: number;
}

export interface PlannedGateway {
  /** The host's name for it. */
  name: string;
  scope: Scope;
  config: string;
  role: string;
  expose: Expose;
  /** The host's names of the servers that move behind it. */
  servers: string[];
}

/** What init would do to one host. With no `changes`, it would do nothing. */
export interface InitPlan {
  /** The tokens that the host sends on each turn, and would send. */
  before: number;
  after: number;
  /** What its servers, the gateways among them, would then offer. */
  catalogs: readonly ServerCatalog[];
  gateways: PlannedGateway[];
  /** The gateways that were there, and named an install or a config that is not this one's. */
  mended: Installed[];
  /** The names of the gateways that were there, and get tools listed for a small window. */
  refitted: string[];
  hooks: HooksPlan['state'];
  changes: EditedFile[];
  findings: Finding[];
}

/** A file that cannot be read may hold a denial, which would then not carry over. */
function refuseUnreadable({ setup }: InitContext): void {
  const broken = setup.findings.find(
    ({ rule, path }) => rule === 'config-unreadable' && !setup.files.some((file) => file.path === path),
  );
  if (broken) throw new TareError('bad-input', `${broken.message}. Mend it, then run init again.`, broken);
}

/** The host's denials live in the role that the gateway has, so another role would drop them. */
function refuseOtherRole({ role }: InitContext, installed: readonly Installed[]): void {
  const [first] = installed;
  if (role === undefined || !first || installed.some((each) => each.role === role)) return;
  const reason = `the gateway has the role ${first.role}, which holds the host's denials. Run \`tare undo\`, then init with --role ${role}.`;
  throw new TareError('conflict', reason, first.server);
}

const mendedNote = ({ server: { name, path } }: Installed) =>
  note(
    'gateway-mended',
    `The entry ${name} named paths that do not hold here or for others, and is written anew.`,
    path,
  );

/** Whether the hooks' own edits replace the plugin or the group that a repointing would. */
const supersedes = (hooks: FileEdits, { path, edits: [first] }: FileEdits): boolean =>
  hooks.path === path && (first === undefined || hooks.edits.some((edit) => isDeepStrictEqual(edit, first)));

async function requireTrust(config: Config, { trust, consent, env, config: named }: InitOptions): Promise<void> {
  const { path, hash } = config;
  if (trust || named || isTrusted({ path, content: hash }, env) || (await consent?.config(config))) return;
  throw new TareError('untrusted', 'would be run by the host from now on. Read it, then pass --trust.', { path });
}

/** Works out the cheapest set-up of one host. It writes nothing. */
export async function planInit(
  surveyedHost: SurveyedHost,
  surveyed: Survey,
  counters: Counters,
  options: InitOptions & { objection: Objection; observed?: Observed; model?: string },
): Promise<InitPlan> {
  const { setup } = surveyedHost;
  const host = hostNamed(setup.host);
  const installer = await host.loadInstaller?.();
  if (!installer) throw new TareError('usage', `the host ${host.id} has no file to edit`);
  if (options.role?.trim() === '') throw new TareError('usage', 'a role needs a name');
  if (options.shared && options.config) {
    throw new TareError(
      'usage',
      "a shared entry finds the project's own tare.yaml, so --shared does not go with --config.",
    );
  }
  const context: InitContext = {
    ...options,
    host,
    installer,
    setup,
    config: options.config && resolve(options.config),
    smallWindow: smallWindowOf(setup, installer, options),
    catalogs: [...surveyedHost.catalogs, ...(await gatewayCatalogs(surveyedHost, counters))],
    counter: counters.counter,
    tare: thisTare(),
    trust: (config) => requireTrust(config, options),
    async list({ path }) {
      const within = (found: Survey) => found.gateways.find(({ config }) => config.path === path)?.catalogs;
      return within(surveyed) ?? within(await survey({ ...options, hosts: [GENERIC_HOST], config: path })) ?? [];
    },
    shownTools: (config, catalogs, role) => shownToolsOf({ config, catalogs }, { role }, counters),
  };
  const installed = installedGateways(setup);
  refuseUnreadable(context);
  refuseOtherRole(context, installed);
  const mended = installed.filter((each) => repointed(context, each).length > 0);
  for (const { server, config } of mended) if (server.scope === 'project') await context.trust(loadConfig(config));
  const { drafts, findings, ...chosen } = await chooseGateways(context);
  const { refits, findings: refitNotes } = await refitGateways(context);
  const catalogs = chosen.catalogs.map(
    (now) => refits.find(({ catalog }) => catalog.server === now.server)?.catalog ?? now,
  );
  const configured = planEdits([...drafts, ...refits].flatMap(({ files }) => files));
  const plugins = planPreselection(context, drafts, configured);
  const hooks = await planHooks(context, drafts);
  const repoints = ownCommands(setup, installer)
    .filter(hasMoved)
    .map(({ repoint }) => repoint(context.tare))
    .filter((repoint) => ![...hooks.files, ...plugins].some((file) => supersedes(file, repoint)));
  return {
    before: everyTurnOf(weighHost(setup, context.catalogs, context.counter)),
    after: everyTurnOf(weighHost(setupAfter(setup, configured, options.model), catalogs, context.counter)),
    catalogs,
    gateways: drafts.map(({ slot: { name, scope }, config, role, shownTools, moved }) => ({
      name,
      scope,
      config,
      role,
      expose: shownTools.expose,
      servers: moved.map(({ server }) => server.name),
    })),
    mended,
    hooks: hooks.state,
    refitted: refits.map(({ catalog }) => catalog.server),
    changes: planEdits(
      [...mended.flatMap((each) => repointed(context, each)), ...repoints, ...hooks.files, ...plugins],
      configured,
    ),
    findings: [...findings, ...refitNotes, ...mended.map(mendedNote), ...hooks.findings],
  };
}

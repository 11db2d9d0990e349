import { resolve } from 'node:path';
import type { Config } from '../../config/load.ts';
import { TareError } from '../../core/errors.ts';
import type { Env } from '../../core/locations.ts';
import type { ServerCatalog } from '../../core/tools.ts';
import { isInside } from '../../hosts/reading/places.ts';
import { discoverHost, hostNamed } from '../../hosts/registry.ts';
import type { HostSetup } from '../../hosts/setup.ts';
import { readLoggedCalls } from '../../hosts/transcripts/call-log.ts';
import type { LoggedCall, TranscriptSource } from '../../hosts/transcripts/events.ts';
import { readerOf, smallestCut, TRANSCRIPT_HOSTS } from '../../hosts/transcripts/readers.ts';
import { OWN_LOOP, readTurnRecords } from '../../hosts/transcripts/turn-records.ts';
import { type HostTuning, RESULT_CAP } from '../../hosts/tuning.ts';
import type { PriceBook } from '../../tokens/prices/price-book.ts';
import { installedFreshStart } from '../handoff/installed.ts';
import { startAccounting } from './accounting.ts';
import { type AccountingOptions, periodOf } from './accounts.ts';
import { addUp, type Resuming } from './ledger/checkpoint.ts';
import { ledgerFile } from './ledger/database.ts';
import type { Entry } from './ledger/entry.ts';
import { type Ledger, openLedger } from './ledger/ledger.ts';
import { inOrder, planReplay, type Replaying } from './ledger/replay.ts';
import { updateLedger } from './ledger/update.ts';
import type { Observed } from './observed.ts';
import type { Policy } from './replay.ts';
import { entryOf } from './tally.ts';
import { toldLimits } from './told-limits.ts';
import { withToolIds } from './tool-ids.ts';
import type { Grouping } from './usage.ts';

export interface ObserveOptions {
  /** Says where the home folder and each host's files are. */
  env: Env;
  /** The project's folder, whose settings name a host's servers. The default is the working folder. */
  dir?: string;
  /** A host whose files have been read already. */
  setup?: HostSetup;
  /** Gives the prices, the tools to keep and the call log. */
  config?: Config;
  /** A call log in place of the config's; `false` reads none. */
  log?: string | false;
  /** Whose transcripts to read; the default is all. A call of the config's log then counts only if they hold it. */
  hosts?: readonly string[];
  by?: Grouping;
  since?: Date;
  /** Only turns before this time count. */
  until?: Date;
  /** Only conversations that began in this folder or below it count. */
  project?: string;
  /** Files of turn records. They take the place of the transcripts, unless `hosts` names some. */
  turns?: readonly string[];
  /** `false` leaves the ledger alone: only transcripts that exist count, and nothing is stored. */
  ledger?: boolean;
  /** Replays the history under other settings. */
  whatIf?: boolean;
  /** Told of each file that cannot be read. */
  warn?: (message: string) => void;
  /** The servers' definitions. A log's bare names are matched to them. */
  catalogs?: readonly ServerCatalog[];
}

/** A log is only read, unless it takes a variable or a connection to reach it. */
export const logNeedsConsent = ({ log, store }: Config): boolean => log?.includes('${') ?? store !== undefined;

const NO_CALL = 'holds no call: it must be JSON Lines, each line with `ts`, `tool` and `outcome`';
const NO_PRICES: PriceBook = { rates: () => undefined, isConfigured: () => false, window: () => undefined };

async function readLog({ config, env, log }: ObserveOptions, since: number) {
  if (typeof log === 'string') return readLoggedCalls({ files: [log] }, since);
  if (log === false || !config) return undefined;
  const { readCallLog } = await import('./read-call-log.ts');
  return readLoggedCalls(readCallLog(config, env, since), since);
}

/** Transcripts name few folders, and each is looked up once. */
function projectTest(project: string | undefined): AccountingOptions['inProject'] {
  if (project === undefined) return () => true;
  const known = new Map<string, boolean>();
  return (folder) => folder !== undefined && entryOf(known, folder, () => isInside(project, folder));
}

function policyToday(setup: HostSetup, tuning: HostTuning | undefined): Policy {
  const installed = tuning?.freshStart && installedFreshStart(setup, tuning.freshStart);
  const freshStart = installed?.mode === 'off' ? undefined : installed;
  return { ...hostNamed(setup.host).historyHabits?.(setup), cuts: tuning?.history['cap-2k']?.cuts, freshStart };
}

/** A host's clock may differ from the log's, and a call may take long. */
const LOG_SLACK_MS = 86_400_000;

/** Only the whole history is resumed, and only where no prompt's label would go into the stored sums. */
function resumingOf(
  { config, since, until, project, ledger }: ObserveOptions,
  { by, servers, onTurn }: AccountingOptions,
  { requestsFrom, calls, habits }: { requestsFrom?: number; calls: readonly LoggedCall[]; habits: unknown },
): Resuming | undefined {
  if (requestsFrom === undefined || ledger === false || since || until || project !== undefined) return undefined;
  if (onTurn || by === 'task' || by === 'session') return undefined;
  const prices = [...(config?.prices ?? [])];
  // A rate that the config leaves out follows today's listed one.
  const day = prices.length > 0 && new Date().toISOString().slice(0, 10);
  const zone = periodOf(by, 0) && Intl.DateTimeFormat().resolvedOptions().timeZone;
  const turnsFrom = calls.reduce((first, { at }) => Math.min(first, at - LOG_SLACK_MS), requestsFrom);
  return { settings: [by, zone, servers, prices, day, habits], turnsFrom };
}

interface UpdatedHost {
  traits: Replaying['traits'];
  isOurs(entry: Entry): boolean;
}

interface Observing {
  /** Counts logged calls that no transcript holds. */
  wholeLog: boolean;
  /** Those of the options' config. */
  prices?: PriceBook;
  onTurn?: AccountingOptions['onTurn'];
  /** The caller needs no evidence, and only the requests from this time on. So the sums may come from a checkpoint. */
  requestsFrom?: number;
}

/** Brings the ledger up to date, and adds it up with the log. */
export async function observe(
  options: ObserveOptions,
  { wholeLog, prices = NO_PRICES, onTurn, requestsFrom }: Observing,
): Promise<{ observed: Observed; sources: TranscriptSource[] }> {
  const { env, dir = process.cwd(), config, turns = [], by = 'tool', warn = () => {} } = options;
  const hosts = options.hosts ?? (turns.length > 0 ? [] : TRANSCRIPT_HOSTS);
  const setups = new Map<string, HostSetup>(options.setup && [[options.setup.host, options.setup]]);
  const setupOf = (host: string) =>
    entryOf(setups, host, () => discoverHost(host, { dir, env, platform: process.platform }));
  const tunings = new Map<string, HostTuning | undefined>();
  for (const host of options.whatIf ? hosts : []) tunings.set(host, await hostNamed(host).loadTuning?.());
  const habits = new Map<string, Policy>();
  const habitsOf = (host: string): Policy =>
    entryOf(habits, host, () =>
      host === OWN_LOOP ? { cuts: { keeps: RESULT_CAP.tokens } } : policyToday(setupOf(host), tunings.get(host)),
    );
  const since = options.since?.getTime() ?? 0;
  const log = await readLog(options, since);
  if (log && log.source.read === 0 && log.source.skipped > 0) {
    // A config's own log may hold just a torn line, and must not hide the transcripts.
    if (typeof options.log === 'string') throw new TareError('bad-input', NO_CALL, { path: options.log });
    warn(`the call log ${NO_CALL}`);
  }
  const accountingOptions: AccountingOptions = {
    by,
    since,
    until: options.until?.getTime() ?? Number.POSITIVE_INFINITY,
    inProject: projectTest(options.project && resolve(dir, options.project)),
    prices,
    servers: [...(config?.servers.keys() ?? [])],
    habitsOf: options.whatIf ? habitsOf : undefined,
    onTurn,
  };
  const accounting = startAccounting(accountingOptions, withToolIds(log?.calls ?? [], options.catalogs ?? []));
  const sources = log ? [log.source] : [];

  function addUpHosts(ledger: Ledger, updated: readonly UpdatedHost[]): () => void {
    const read = updated.map(({ traits, isOurs }) => ({ traits, entries: ledger.entries(traits.host).filter(isOurs) }));
    const used = read.flatMap(({ traits, entries }) => (entries.length > 0 ? traits.host : []));
    const habits = used.map((host) => [host, accountingOptions.habitsOf?.(host)]);
    const resuming = resumingOf(options, accountingOptions, { requestsFrom, calls: log?.calls ?? [], habits });
    const contentOf = resuming ? (id: string) => ({ ...ledger.content(id), labels: [] }) : ledger.content;
    const steps = read.flatMap(({ traits, entries }) => {
      const { host } = traits;
      const noted = entries.flatMap(({ summary }) => summary.notes.filter((note) => note.kind === 'limit'));
      if (options.project === undefined) accounting.addLimits(host, [...noted, ...toldLimits(env, host, warn)]);
      const servers = () => setupOf(host).servers.map(({ name }) => name);
      const planned = planReplay(entries, { traits, since, servers, contentOf, prices });
      sources.push(planned.source);
      return planned.steps;
    });
    return addUp(inOrder(steps), accounting, ledger, resuming);
  }

  const unread: string[] = [];
  const onUnread = (why: string) => unread.push(why);
  const ledger = await openLedger(options.ledger === false || hosts.length === 0 ? undefined : ledgerFile(env), warn);
  try {
    const updated: UpdatedHost[] = [];
    for (const host of hosts) {
      const reader = await readerOf(host);
      const traits = { host, cutsAt: reader.cutsAt, compactsUnmarked: reader.compactsUnmarked };
      updated.push({ traits, isOurs: await updateLedger(ledger, host, reader, { env, warn, onUnread }) });
    }
    const storeCheckpoint = ledger.inSnapshot(() => addUpHosts(ledger, updated));
    storeCheckpoint();
  } finally {
    ledger.close();
  }
  for (const path of turns) sources.push(readTurnRecords(path, accounting.listener, warn));
  // The log does not say which project a call came from.
  if (wholeLog && options.project === undefined) accounting.postRestOfLog(await smallestCut());
  return { observed: { ...accounting.close(), unread }, sources };
}

import { resolve } from 'node:path';
import type { Config } from '../../config/load.ts';
import { TareError } from '../../core/errors.ts';
import type { Env } from '../../core/locations.ts';
import type { ServerCatalog } from '../../core/tools.ts';
import { isInside } from '../../hosts/reading/places.ts';
import { discoverHost, hostNamed } from '../../hosts/registry.ts';
import type { HostSetup } from '../../hosts/setup.ts';
import { readLoggedCalls } from '../../hosts/transcripts/call-log.ts';
import type { TranscriptSource } from '../../hosts/transcripts/events.ts';
import { readerOf, SMALLEST_CUT, TRANSCRIPT_HOSTS } from '../../hosts/transcripts/readers.ts';
import { OWN_LOOP, readTurnRecords } from '../../hosts/transcripts/turn-records.ts';
import { type HostTuning, RESULT_CAP } from '../../hosts/tuning.ts';
import type { PriceBook } from '../../tokens/prices/price-book.ts';
import { installedFreshStart } from '../handoff/installed.ts';
import type { LoggedOffer } from '../handoff/offer-state.ts';
import { startAccounting } from './accounting.ts';
import { type AccountingOptions, periodOf } from './accounts.ts';
import { addUp } from './ledger/batches.ts';
import { ledgerFile, type StoredSums } from './ledger/database.ts';
import type { Entry } from './ledger/entry.ts';
import { failedReading, type Ledger, openLedger } from './ledger/ledger.ts';
import { inOrder, planReplay, type Replaying } from './ledger/replay.ts';
import { updateLedger } from './ledger/update.ts';
import type { Observed, TurnDetail } from './observed.ts';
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
  /** By the path of a pipe in `log` or `turns`: the file that is read in its place. */
  copies?: ReadonlyMap<string, string>;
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

async function readLog({ config, env, log, copies }: ObserveOptions, since: number) {
  if (typeof log === 'string') return readLoggedCalls({ files: [copies?.get(log) ?? log] }, since);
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

/** What the sums of every batch depend on, as JSON. */
function settingsOf(
  { config }: ObserveOptions,
  { by, servers, prices: book }: AccountingOptions,
  habits: unknown,
): unknown {
  const prices = book === NO_PRICES ? undefined : [...(config?.prices ?? [])];
  // A rate that the config leaves out follows today's listed one.
  const day = prices?.length && new Date().toISOString().slice(0, 10);
  // A zone that TZ spells out, such as JST-9, has no name.
  const zone = periodOf(by, 0) && [Intl.DateTimeFormat().resolvedOptions().timeZone, process.env.TZ];
  return [by, zone, servers, prices, day, habits];
}

interface UpdatedHost {
  traits: Replaying['traits'];
  isOurs(entry: Entry): boolean;
}

export interface Observing {
  /** Counts logged calls that no transcript holds. */
  wholeLog: boolean;
  /** Those of the options' config. */
  prices?: PriceBook;
  /** The sessions whose turns are wanted. The default is none. */
  needsTurnsOf?(session: string): boolean;
  /** Which of their turns. The default is all. */
  needsTurn?(turn: TurnDetail): boolean;
  /** The caller needs no evidence and no requests, so the sums that the ledger has stored will do. */
  onlySums?: boolean;
  /** Of a fresh start, oldest first. */
  offers?: readonly LoggedOffer[];
}

interface Observation {
  observed: Observed;
  sources: TranscriptSource[];
  /** The turns that were wanted. */
  details: TurnDetail[];
}

/**
 * Brings the ledger up to date, and adds it up with the log. To check the whole ledger first would cost each run more
 * as the history grows, so a run that fails begins again without it.
 */
export async function observe(options: ObserveOptions, observing: Observing): Promise<Observation> {
  try {
    return await observeOnce(options, observing);
  } catch (error) {
    if (error instanceof TareError || options.ledger === false) throw error;
    const withoutLedger = await observeOnce({ ...options, ledger: false }, observing);
    options.warn?.(failedReading(ledgerFile(options.env), error));
    return withoutLedger;
  }
}

async function observeOnce(
  options: ObserveOptions,
  { wholeLog, prices = NO_PRICES, needsTurnsOf, needsTurn = () => true, onlySums = false, offers = [] }: Observing,
): Promise<Observation> {
  const { env, dir = process.cwd(), config, turns = [], by = 'tool', warn = () => {} } = options;
  const hosts = options.hosts ?? (turns.length > 0 ? [] : TRANSCRIPT_HOSTS);
  const setups = new Map<string, HostSetup>(options.setup && [[options.setup.host, options.setup]]);
  const setupOf = (host: string) =>
    entryOf(setups, host, () => discoverHost(host, { dir, env, platform: process.platform, settingsOnly: true }));
  const tunings = new Map<string, HostTuning | undefined>();
  const habits = new Map<string, Policy>();
  const habitsOf = (host: string): Policy =>
    entryOf(habits, host, () =>
      host === OWN_LOOP ? { cuts: { keeps: RESULT_CAP.tokens } } : policyToday(setupOf(host), tunings.get(host)),
    );
  const points = new Map<string, { compactsAt?: number }>();
  const compactionPointOf = (host: string) =>
    entryOf(points, host, () => hostNamed(host).historyHabits?.(setupOf(host)) ?? {}).compactsAt;
  const since = options.since?.getTime() ?? 0;
  const log = await readLog(options, since);
  if (log && log.source.read === 0 && log.source.skipped > 0) {
    // A config's own log may hold just a torn line, and must not hide the transcripts.
    if (typeof options.log === 'string') throw new TareError('bad-input', NO_CALL, { path: options.log });
    warn(`the call log ${NO_CALL}`);
  }
  const details: TurnDetail[] = [];
  const accountingOptions: AccountingOptions = {
    by,
    since,
    until: options.until?.getTime() ?? Number.POSITIVE_INFINITY,
    inProject: projectTest(options.project && resolve(dir, options.project)),
    prices,
    servers: [...(config?.servers.keys() ?? [])],
    habitsOf: options.whatIf ? habitsOf : undefined,
    onlySums,
    offers: offers.flatMap((offer) =>
      offer.to !== undefined && hosts.includes(offer.host)
        ? { ...offer, compactsAt: compactionPointOf(offer.host) }
        : [],
    ),
    onTurn: needsTurnsOf && ((turn) => needsTurnsOf(turn.session) && needsTurn(turn) && details.push(turn)),
  };
  const accounting = startAccounting(accountingOptions, withToolIds(log?.calls ?? [], options.catalogs ?? []));
  const sources = log ? [log.source] : [];

  function addUpHosts(ledger: Ledger, updated: readonly UpdatedHost[]): StoredSums[] {
    const all = ledger.entries();
    const read = updated.map(({ traits, isOurs }) => ({ traits, entries: all.filter(isOurs) }));
    const used = read.flatMap(({ traits, entries }) => (entries.length > 0 ? traits.host : []));
    const habits = used.map((host) => [host, accountingOptions.habitsOf?.(host)]);
    const settings = settingsOf(options, accountingOptions, habits);
    const storing = onlySums && options.ledger !== false ? { settings, needsTurnsOf } : undefined;
    const steps = read.flatMap(({ traits, entries }) => {
      const { host } = traits;
      const noted = entries.flatMap(({ summary }) => summary.notes.filter((note) => note.kind === 'limit'));
      if (options.project === undefined) accounting.addLimits(host, [...noted, ...toldLimits(env, host, warn)]);
      const servers = () => setupOf(host).servers.map(({ name }) => name);
      const planned = planReplay(entries, { traits, since, servers, contentOf: ledger.content, prices });
      sources.push(planned.source);
      return planned.steps;
    });
    return addUp(inOrder(steps), accounting, ledger, storing);
  }

  const unread: string[] = [];
  const onUnread = (why: string) => unread.push(why);
  const ledger = await openLedger(options.ledger === false || hosts.length === 0 ? undefined : ledgerFile(env), warn);
  try {
    const updated: UpdatedHost[] = [];
    const known = ledger.entries();
    for (const host of hosts) {
      const { cutsAt, compactsUnmarked } = readerOf(host);
      const traits = { host, cutsAt, compactsUnmarked };
      const { isOurs, hasAny } = await updateLedger(ledger, known, host, { env, warn, onUnread });
      updated.push({ traits, isOurs });
      if (hasAny && options.whatIf) tunings.set(host, await hostNamed(host).loadTuning?.());
    }
    ledger.saveSums(ledger.inSnapshot(() => addUpHosts(ledger, updated)));
  } finally {
    ledger.close();
  }
  if (turns.length > 0) sources.push(...(await readTurnRecords(turns, accounting.listener, { ...options, warn })));
  // The log does not say which project a call came from.
  if (wholeLog && options.project === undefined) accounting.postRestOfLog(SMALLEST_CUT);
  return { observed: { ...accounting.close(), unread }, sources, details };
}

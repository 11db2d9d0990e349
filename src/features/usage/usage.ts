import type { Json } from '../../core/json.ts';
import type { ToolId } from '../../core/tools.ts';
import type { TranscriptSource } from '../../hosts/transcripts/events.ts';

export const GROUPINGS = [
  'tool',
  'server',
  'skill',
  'session',
  'task',
  'day',
  'model',
  'project',
  'week',
  'month',
] as const;
export type Grouping = (typeof GROUPINGS)[number];

/** What a context window holds. `results` are those of the host's own tools, and `text` is the model's. */
export const PARTS = [
  'fixed',
  'results',
  'mcpResults',
  'toolInputs',
  'text',
  'thinking',
  'user',
  'summary',
  'other',
] as const;
export type PartName = (typeof PARTS)[number];

/** `idle` is a pause longer than the cache's lifetime, `model` a change of model, and `history` a shortened history. */
export const MISS_CAUSES = ['idle', 'model', 'history', 'unknown'] as const;
export type MissCause = (typeof MISS_CAUSES)[number];

export type PolicyId =
  'fresh-start' | `compact-${number}k` | 'trim-batched' | 'trim-every-turn' | 'cap-2k' | 'cache-1h' | 'cache-5m';

/** Tokens sent to models, and what they cost in US dollars. */
export interface Spend {
  tokens: number;
  cost: number;
}

/** `weighted` is in uncached input tokens, each token counted by its rate. A model with no price has it too. */
export interface Share extends Spend {
  weighted: number;
}

export interface CountedShare extends Share {
  count: number;
}

/** A file or a command, with what its results cost over all the turns that held them. */
export interface DearSubject extends Share {
  kind: 'file' | 'command';
  name: string;
  calls: number;
  /** Each result once. */
  resultTokens: number;
}

/** Where the money went. The costs of `parts` and `output` add up to the total; the rest are other views of it. */
export interface Breakdown {
  /** Their tokens add up to the prompts of all turns. */
  parts: Record<PartName, Share>;
  output: Share;
  /** What tokens that a warm cache would have held cost over a read of them. */
  cacheMisses: CountedShare & { causes: Record<MissCause, CountedShare> };
  /** `count` is their turns. */
  subagents: CountedShare;
  /** Whole turns that only asked again whether a command or a subagent had finished. */
  polling: CountedShare;
  dearest: { files: DearSubject[]; commands: DearSubject[] };
}

/** The same tokens at a cheaper model's price. Only a trial can say whether that model would have done the work. */
export interface CheaperModel {
  model: string;
  instead: string;
  /** US dollars. */
  saves: number;
}

/** A simulated saving, which may be negative: against history as it was, and against the host's settings of today. */
export interface WhatIf {
  id: PolicyId;
  what: string;
  saves: number;
  savesNow: number;
  weighted: number;
  weightedNow: number;
  /** What it saves now, of the bill under today's settings, as in `tune`. */
  share: number;
  /** What brings it about. Absent where no command does. */
  command?: string;
  /** For a fresh start: the offers, each taken as accepted, and the context's sizes at which they come. */
  offers?: number;
  thresholds?: { coldAbove: number; above: number };
}

/**
 * `fixed-load` compares the first requests of conversations before and after a change, and `cost-per-turn` what their
 * turns cost beyond that. `replay` prices the requests since the change as they would have been without it, and
 * `fresh-starts` those after each fresh start as they would have been with the old history.
 */
export type ProofMethod = 'fixed-load' | 'cost-per-turn' | 'replay' | 'fresh-starts';

/** One change that is in force. Changes of one tune and one method divide their saving by their promises. */
export interface ChangeOutcome {
  id: string;
  message: string;
  method: ProofMethod;
  verdict: 'paid' | 'did-not-pay' | 'too-little';
  conversations: { before: number; after: number };
  /** The changes of other tunes that came too close to be told apart, and that share in the saving likewise. */
  sharedWith?: string[];
  /** Of fixed load a turn: `promised` in o200k_base tokens, and `saved` in the provider's. */
  promised: number;
  saved?: number;
  /** In US dollars. Absent where the tune knew no price. */
  promisedAMonth?: number;
  /** Since the change, and at that pace. Absent until there is something to compare. */
  dollars?: number;
  dollarsAMonth?: number;
  /** The 95% interval of `dollarsAMonth`, under `cost-per-turn`. */
  interval?: [low: number, high: number];
}

/** What one run of `tare tune` promised, and what the conversations before and after it show. */
export interface TuneOutcome {
  host: string;
  at: string;
  /** The conversations whose fixed load was compared, and what it shrank by in the provider's tokens. */
  before: number;
  after: number;
  saved?: number;
  /** All its changes, over the turns since. */
  dollars?: number;
  changes: ChangeOutcome[];
}

export type CauseId =
  | 'fixed-load'
  | 'results'
  | 'mcp-results'
  | 'tool-inputs'
  | 'text'
  | 'thinking'
  | 'user'
  | 'summary'
  | 'other'
  | 'output'
  | 'cache-misses'
  | 'subagents'
  | 'polling';

export interface Cause {
  id: CauseId;
  cost: number;
  weighted: number;
}

/** A subscription's windows of one length. */
export interface Limit {
  host: string;
  minutes: number;
  /** Of each window's highest percentage: the highest, and the median. */
  peak: number;
  median: number;
  windows: number;
  ranOut: number;
  /** Of the turns in the windows that ran out, or else in the fullest. */
  causes: Cause[];
}

/** What some calls and turns add up to. Tokens of turns are the provider's; a result weighs what the prompt grew by. */
export interface Amounts {
  calls: number;
  ok: number;
  errors: number;
  denied: number;
  /** Calls whose arguments were rejected; they are among the errors or the denied too. */
  invalid: number;
  invalidRate: number;
  /** Each result once. */
  resultTokens: number;
  /** Results sent again, on the turns after the one that first read them. */
  resentTokens: number;
  /** For sending the results, first and again. It is part of `cost` in the totals. */
  resultCost: number;
  /** `resultCost` as a weight: see `Share`. */
  resultWeight: number;
  /** Requests to a model. */
  turns: number;
  /** Without cached tokens. */
  input: number;
  output: number;
  cacheRead: number;
  /** Both kinds. */
  cacheWrite: number;
  cacheWrite1h: number;
  /** In US dollars, without the `unpriced` models. */
  cost: number;
  /** All turns as a weight, and those of the `unpriced` models alone: see `Share`. */
  weighted: number;
  unpricedWeight: number;
  /** The largest prompt. */
  peak: number;
  compactions: number;
  /** The parts of `cost` that cache misses and subagents took. */
  missCost: number;
  subagentCost: number;
  /** The parts of `cost`. `unsplit` is a host's own figure. */
  costs: Record<'input' | 'output' | 'cacheRead' | 'cacheWrite5m' | 'cacheWrite1h' | 'unsplit', number>;
  /** What a conversation sends before its first prompt, paid on each turn. */
  fixed: Spend;
  /** All the rest: prompts, results and answers. */
  own: Spend;
  unpriced: string[];
}

export interface UsageRow extends Amounts {
  id: string;
  /** The start of the prompt, for a task or a session. */
  label?: string;
}

/** Against what the host would have sent with no gateway. A saving is positive, a cost negative. */
export interface GatewaySaving {
  calls: number;
  /** Calls that no transcript holds. Their results count once, with no price. */
  logOnlyCalls: number;
  /** Calls that the log does not hold. What was withheld of their results is not known. */
  unloggedCalls: number;
  /** Absent where the servers' definitions or the turns are not known. */
  definitions?: Spend;
  /** Results that were shortened or kept within programs, less what the programs returned. */
  results: Spend;
  searches: Spend;
  rereads: Spend;
  /** Whole turns that did nothing but search or read again. */
  extraTurns: Spend;
  net: Spend;
  /** Whether all that the host would have sent is known. If not, `net` holds only the parts that are. */
  complete: boolean;
}

/** How a model came to know of a tool: its definition was `listed` or `found` by a search, or it was only `named`. */
export type Shown = 'listed' | 'found' | 'named' | 'never' | 'unknown';

/** One line of the table that joins the bill to the calls. */
export interface Verdict {
  kind: 'tool' | 'skill';
  id: string;
  /** Of its definition or its file, where that is known. */
  tokens?: number;
  everyTurn?: number;
  calls: number;
  verdict: 'keep' | 'defer' | 'drop';
  reason: string;
  /** For a tool with no calls. */
  shown?: Shown;
  /** For a tool with no calls: searches that seem to have looked for it, and did not find it. */
  missedBy?: string[];
}

/** The fewest tools of servers that make 80% of their calls. */
export interface Concentration {
  tools: ToolId[];
  /** Of all the tools that were called. */
  of: number;
  share: number;
}

/** The offers of a fresh start, and what those that were taken have saved against going on. */
export interface FreshStarts {
  offers: number;
  taken: number;
  /** US dollars, net of the hand-offs and of what was read again or recalled, with its turns. */
  saved: number;
  /** The tokens of those results. */
  readAgain: number;
}

/** The answer of `tare usage`. */
export interface Usage extends Breakdown {
  /** The first and the last turn or call, in ISO 8601. Absent where there is none. */
  span?: { from: string; to: string; days: number };
  totals: Amounts & { sessions: number; tasks: number };
  /** Most calls first. */
  tools: UsageRow[];
  by: Grouping;
  groups: UsageRow[];
  concentration?: Concentration;
  gateway?: GatewaySaving;
  /** Where the tools' definitions are known. */
  verdicts?: Verdict[];
  suggestion?: Suggestion;
  /** Where it was asked for. */
  whatIf?: WhatIf[];
  /** Comes with `whatIf`, and belongs in no total. */
  cheaperModels?: CheaperModel[];
  /** Where `tare tune` has changed a host whose transcripts were read. */
  tuned?: TuneOutcome[];
  /** Where a fresh start has been offered. */
  freshStarts?: FreshStarts;
  /** Empty without a subscription, and for one project, since a limit is the whole account's. */
  limits: Limit[];
  /** Those of the hosts with turns that `tare tune` can change. */
  tunable: string[];
  priceList: { name: string; version: string; date: string };
  sources: TranscriptSource[];
  skipped: number;
}

/** The table that `tare audit` shows for one host. */
export interface HostUsage extends Pick<Usage, 'span' | 'concentration'> {
  host: string;
  verdicts: Verdict[];
}

/** One proposed change to tare.yaml. */
export interface SuggestedChange {
  kind: 'drop' | 'brief' | 'full' | 'role';
  /** A tool's id, a glob or a role's name. */
  subject: string;
  reason: string;
  /** Tokens a turn, after the changes before it; negative where it costs. Absent where definitions are not known. */
  saves?: number;
  /** The values to set, by their keys in the file. */
  sets: { keys: string[]; value: Json }[];
  /** Set where the diff leaves it out, since the file shares that value with another key. */
  byHand?: boolean;
}

/** A server that only wraps local commands, and what would decide between it and a skill. */
export interface ServerQuestions {
  server: string;
  /** Of all its definitions. */
  tokens: number;
  questions: string[];
}

export interface Suggestion {
  /** The file that `diff` applies to. */
  path: string;
  /** A unified diff, empty where there is nothing to change. */
  diff: string;
  changes: SuggestedChange[];
  servers: ServerQuestions[];
  /** Set where no gateway would read the file, so that the diff alone saves nothing. */
  unread?: true;
}

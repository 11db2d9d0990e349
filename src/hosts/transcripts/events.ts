import type { Outcome } from '../../core/calls.ts';
import type { ToolId } from '../../core/tools.ts';
import type { Charge, Rates, TokenCounts } from '../../tokens/prices/rates.ts';

/** The server of a host's own tools, as in `host.Bash`. */
export const HOST_SERVER = 'host';

export interface ToolName {
  server: string;
  tool: string;
}

/** A search for tools, by the host or by the gateway. */
export interface Search {
  query: string;
  /** Absent where the transcript has it as prose only. */
  found?: ToolName[];
}

/** A tool call in a transcript, without its text. Times here are milliseconds since 1970. */
export interface SeenCall extends ToolName {
  id: string;
  outcome: Outcome;
  fault?: 'arguments' | 'unknown-tool';
  /** UTF-8 bytes of the result's text as the model got it. */
  resultBytes: number;
  /** About as many bytes as its arguments take. */
  inputBytes: number;
  /** Its result holds an image or a definition, whose tokens no count of bytes foretells. */
  opaque?: boolean;
  /** The file that it worked on, or the program that it ran with its subcommand. Never another argument. */
  subject?: { kind: 'file' | 'command'; name: string };
  /** The server whose resources it read. */
  resourcesOf?: string;
  /** The skills whose files it names, by their folders. */
  skillFolders?: string[];
  /** The subagent that it started. */
  agent?: string;
  /** The host's tools that its script names, where a host lets the model call tools from code. */
  inner?: string[];
  /** Where it began before its turn was written down. */
  startedAt?: number;
  endedAt?: number;
  /** Its `name` argument, which is the real tool where this one is the gateway's `call_tool`. */
  target?: string;
  /** Its name as `server_tool`, where only the host's list of servers tells where to split it. */
  joinedName?: string;
  /** It only waited for a command or a subagent that was already running. */
  polls?: boolean;
  /** The skill that it loaded. */
  skill?: string;
  search?: Search;
}

/** One request to a model, and the calls in its answer. */
export interface Turn {
  kind: 'turn';
  /** Equal for all copies of it, in any file. */
  key: string;
  at: number;
  session: string;
  model: string;
  provider?: string;
  tokens: TokenCounts;
  /** US dollars, where the host wrote down a price of its own. */
  statedCost?: number;
  /** Rates that follow from the host's own figure for the model. They are set in replay, and stand in where no list has it. */
  hostRates?: Rates;
  /** A surcharge on the listed rates, as for inference within one region. */
  priceFactor?: number;
  /** The folder that the host ran in, and the host's version. */
  project?: string;
  version?: string;
  /** Bytes of the answer's visible text. */
  textBytes?: number;
  /** The output tokens that were thinking; `true` where only the fact is recorded. */
  thinking?: number | true;
  calls: SeenCall[];
  /** What a copy of it has too, where a fork gives its copies new keys. */
  fingerprint?: string;
  /** It stands where a fork's copy of its parent's history may, or must. */
  inherited?: 'maybe' | 'surely';
  /** Set in replay, on a copy in a resumed or forked conversation: the output tokens that it has beyond those counted before. */
  copy?: { moreOutput: number };
  /** A request beside the conversation, such as an advisor's, whose prompt is not this thread's window. */
  aside?: boolean;
}

export type ThreadEvent =
  | Turn
  /** `resourcesOf` are the servers whose resources it names, as `@server:URI`. */
  | { kind: 'prompt'; at: number; title: string; bytes: number; resourcesOf?: string[] }
  /** A skill that the user loaded, with no call. */
  | { kind: 'skill'; name: string; bytes: number }
  /** Tools that the model was told of: whole, or by name only. */
  | { kind: 'shown'; how: 'listed' | 'named'; tools: ToolName[] }
  /** Skills or subagents that the model was told of. */
  | { kind: 'offered'; what: 'skill' | 'agent'; names: string[] }
  /** A use that no call shows, such as the agent that a conversation runs as. A tool has the host's name for it. */
  | { kind: 'used'; what: 'skill' | 'agent' | 'server' | 'tool'; name: string }
  | { kind: 'compaction' }
  | { kind: 'end' };

/** One context window: a conversation, or one subagent within it. */
export interface Thread {
  host: string;
  /** Near how many bytes the host cuts a result. */
  cutsAt: number;
  /** The host leaves no mark of a compaction but the smaller prompt. */
  compactsUnmarked?: boolean;
  subagent: boolean;
  /** For a host whose transcripts name only the thread next above: its own id, and the one that it is a subagent of. */
  id?: string;
  parent?: string;
  /** The thread whose history it may begin with, and when it was forked, where the copies keep their times. */
  forkOf?: string;
  forkedAt?: number;
  /** It ran with nobody at a terminal. */
  unattended?: boolean;
  /** It begins with history that its transcript does not hold. */
  continued?: boolean;
  /** Set in replay, where some of its transcript could not be read. */
  damage?: Damage;
}

export interface Damage {
  path: string;
  /** When the transcript last changed. */
  at: number;
  /** The names of tools, skills and subagents that stand in its torn lines. */
  names: string[];
  /** Set where more than single lines is lost, so that anything may have been used in it. */
  isUnreadable?: boolean;
}

/** What a reader knows of a thread. */
export type OpenedThread = Omit<Thread, 'host' | 'cutsAt' | 'compactsUnmarked' | 'damage'>;

/** How full one window of a subscription was at a time. */
export interface LimitReading {
  at: number;
  minutes: number;
  percent: number;
  resetsAt: number;
  /** Tells apart limits of one length, such as a model's own. */
  name?: string;
}

/** What a transcript says beside its threads. All notes are known before the first event is replayed. */
export type TranscriptNote =
  /** What the host charged a conversation for a model. */
  | ({ kind: 'charge'; session: string } & Charge)
  | ({ kind: 'limit' } & LimitReading)
  | ({ kind: 'damage' } & Damage)
  /** An id that a model gateway gave to several answers. */
  | { kind: 'reused-key'; key: string };

/** Gives the listener for one thread's events. A conversation is read before its subagents. */
export type ThreadListener = (thread: Thread) => (event: ThreadEvent) => void;

/** A line of the gateway's call log, without its arguments. */
export interface LoggedCall extends Pick<SeenCall, 'outcome' | 'fault'> {
  at: number;
  tool: ToolId;
  caller: string;
  role?: string;
  via: string;
  /** UTF-8 bytes of the result's text as the server gave it, and as the gateway passed it on. */
  resultBytes: number;
  shownBytes: number;
  /** Set on a program, whose calls name it as their `parent`. */
  id?: string;
  parent?: string;
  toolUseId?: string;
  search?: { query: string; found: ToolId[] };
}

/** What was read of one host's transcripts or of the call log, in lines or rows. */
export interface TranscriptSource {
  name: string;
  files: number;
  /** Transcripts that the host has deleted, and that count from the ledger. */
  gone?: number;
  read: number;
  /** Of kinds that hold nothing for tare, known or not. */
  ignored: number;
  /** Torn or otherwise unreadable. */
  skipped: number;
  /** Takes each line that is no JSON, while a transcript is read. */
  onTorn?(text: string): void;
}

/** What a host tells its status line of the conversation. Tokens are the provider's. */
export interface SessionStatus {
  host: string;
  /** The windows of a subscription, shortest first. */
  limits: LimitReading[];
  model: string;
  folder?: string;
  /** Of the last request; 0 before the first. */
  prompt: number;
  output: number;
  /** Of the window that is in use; not finite where the window is not known. */
  share: number;
  isCold: boolean;
  longCache: boolean;
  /** When the cache expires, in milliseconds since 1970. */
  coldAt?: number;
  /** The conversation's first request, and the bytes of the user's words in it. */
  first?: { prompt: number; userBytes: number };
  /** The rates that follow from the host's own figures. */
  hostRates(): Rates | undefined;
}

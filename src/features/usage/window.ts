// Rebuilds what each turn's context window held, so that the parts add up to the provider's count of the prompt.
import { sumBy } from '../../core/amounts.ts';
import {
  HOST_SERVER,
  type SeenCall,
  type Thread,
  type ThreadEvent,
  type Turn,
} from '../../hosts/transcripts/events.ts';
import { hasEarlierTokenizer, isClaude } from '../../tokens/estimates/claude.ts';
import { promptTokens } from './pricing.ts';
import type { MissCause, PartName } from './usage.ts';

export type Parts = Record<PartName, number>;

/** A request's window, and how it differs from the one before. */
export interface TurnWindow {
  prompt: number;
  parts: Parts;
  /** The start of the prompt that the last request had too, and that a warm cache would hold. */
  carried: number;
  /** Milliseconds since the last request. */
  pause: number;
  compacted: boolean;
  /** Tokens of results that the host took out since the last request, without a compaction. */
  dropped: number;
  /** Each result that this request is the first to hold, with the tool that gave it. */
  arrived: { tokens: number; server: string; tool: string }[];
  /** Whether the thread writes to the one-hour cache. */
  longCache: boolean;
  model: string;
  /** Whether it is the first request for a prompt that a person sent. */
  prompted: boolean;
  miss?: { cause: MissCause; tokens: number };
}

/** A turn with its window, which an aside or a turn with no usage lacks, and with the tokens of each call's result. */
export type WeighedTurn = Turn & { window?: TurnWindow; resultTokens: number[] };
export type WeighedEvent = Exclude<ThreadEvent, Turn> | WeighedTurn;

export const CACHE_LIFETIME_MS = { '5m': 300_000, '1h': 3_600_000 };
const LEAST_MISS = { tokens: 5000, share: 0.1 };
/** No text takes more tokens than one for so few bytes, or fewer than one for so many. */
const BYTES_PER_TOKEN = { densest: 1.2, loosest: 8 };
/** What an API puts around a result or a message, at most. */
const FRAMING_TOKENS = 60;

const densities = new Map<string, number>();

/** As measured on the tool results of Claude and GPT. It weighs what no later prompt shows. */
export function bytesPerToken(model: string): number {
  let density = densities.get(model);
  if (density === undefined) {
    if (isClaude(model)) density = hasEarlierTokenizer(model) ? 2.9 : 2.1;
    else density = /gpt-/.test(model) ? 3.7 : 4;
    densities.set(model, density);
  }
  return density;
}

export const noParts = (): Parts => ({
  fixed: 0,
  results: 0,
  mcpResults: 0,
  toolInputs: 0,
  text: 0,
  thinking: 0,
  user: 0,
  summary: 0,
  other: 0,
});

// These two run for each of a million turns, where a loop or a spread costs several times what named fields do.

const copyOf = ({ fixed, results, mcpResults, toolInputs, text, thinking, user, summary, other }: Parts): Parts => ({
  fixed,
  results,
  mcpResults,
  toolInputs,
  text,
  thinking,
  user,
  summary,
  other,
});

const sizeOf = ({ fixed, results, mcpResults, toolInputs, text, thinking, user, summary, other }: Parts): number =>
  fixed + results + mcpResults + toolInputs + text + thinking + user + summary + other;

/** An answer's tokens are its text, its calls' arguments and its thinking. Hidden thinking is what the others leave. */
function addAnswer(parts: Parts, { model, tokens: { output }, textBytes = 0, thinking, calls }: Turn): void {
  const bytes = textBytes + sumBy(calls, ({ inputBytes }) => inputBytes);
  const hidden = thinking === true ? output - bytes / bytesPerToken(model) : (thinking ?? 0);
  const visible = output - Math.min(output, Math.max(0, hidden));
  const text = bytes > 0 ? (visible * textBytes) / bytes : visible;
  parts.text += text;
  parts.toolInputs += visible - text;
  parts.thinking += output - visible;
}

const RESULTS: PartName[] = ['results', 'mcpResults'];
const WORDS: PartName[] = ['toolInputs', 'text', 'user', 'summary', 'other'];

/**
 * Takes tokens out in the order in which hosts drop things, and gives how many of them were results. A host that
 * clears old results does so in bulk, so they go early only where the prompt `fell`.
 */
function shrink(parts: Parts, tokens: number, fell: boolean): number {
  const before = parts.results + parts.mcpResults;
  let left = tokens;
  const groups: PartName[][] = fell
    ? [['thinking'], RESULTS, WORDS, ['fixed']]
    : [['thinking'], WORDS, ['fixed'], RESULTS];
  for (const group of groups) {
    const held = sumBy(group, (name) => parts[name]);
    const taken = Math.min(left, held);
    for (const name of taken > 0 ? group : []) parts[name] *= 1 - taken / held;
    left -= taken;
  }
  return before - parts.results - parts.mcpResults;
}

function missOf(
  last: Turn,
  turn: Turn,
  { carried, pause, prompt, longCache }: Pick<TurnWindow, 'carried' | 'pause' | 'prompt' | 'longCache'>,
): TurnWindow['miss'] {
  const tokens = carried - turn.tokens.cacheRead;
  const before = promptTokens(last.tokens);
  if (tokens <= LEAST_MISS.tokens || tokens <= before * LEAST_MISS.share) return undefined;
  if (last.model !== turn.model) return { cause: 'model', tokens };
  if (pause > CACHE_LIFETIME_MS[longCache ? '1h' : '5m']) return { cause: 'idle', tokens };
  return { cause: prompt < before ? 'history' : 'unknown', tokens };
}

/**
 * Passes a thread's events on one request late, since only the next prompt shows what a result weighed. `fixedLoads`
 * holds each host's latest fixed load, for a thread that begins with history that its transcript lacks.
 */
export function weighThread(
  thread: Thread,
  fixedLoads: Map<string, number>,
  emit: (event: WeighedEvent) => void,
): (event: ThreadEvent) => void {
  let held: WeighedEvent[] = [];
  /** The calls and the bytes of the user's words since the last request. */
  let waiting: { call: SeenCall; turn: WeighedTurn; index: number }[] = [];
  let userBytes = 0;
  let last: Turn | undefined;
  let parts = noParts();
  let compacted = false;
  let longCache = false;
  let hasPrompt = false;

  /** The first request less the user's words. After a compaction, what is not fixed load is the summary. */
  function begin(turn: Turn, prompt: number): void {
    const user = Math.min(prompt, userBytes / bytesPerToken(turn.model));
    const isFresh = !last && !compacted && !thread.continued;
    const known = last ? parts.fixed : fixedLoads.get(thread.host);
    const fixed = Math.round(Math.min(prompt - user, isFresh ? prompt : (known ?? prompt)));
    if (isFresh && !thread.subagent) fixedLoads.set(thread.host, fixed);
    parts = { ...noParts(), fixed, user };
    parts[compacted ? 'summary' : isFresh ? 'user' : 'other'] += prompt - fixed - user;
  }

  /** What the prompt grew by, less the last answer, is the results and the user's words between the two requests. */
  function grow(before: Turn, prompt: number): Pick<TurnWindow, 'arrived' | 'dropped'> {
    parts = copyOf(parts);
    addAnswer(parts, before);
    const room = prompt - sizeOf(parts);
    let bytes = userBytes;
    let messages = userBytes > 0 ? 1 : 0;
    let opaque = 0;
    for (const { call } of waiting) {
      bytes += call.resultBytes;
      if (call.resultBytes > 0) messages++;
      if (call.opaque) opaque++;
    }
    const usual = bytes / bytesPerToken(before.model);
    const most = bytes / BYTES_PER_TOKEN.densest + FRAMING_TOKENS * messages;
    // Less room than any text could take means that the host dropped something else at the same time.
    const ofText = room < bytes / BYTES_PER_TOKEN.loosest ? usual : Math.min(room, opaque > 0 ? usual : most);
    const rest = room - ofText;
    const arrived = waiting.map(({ call, turn, index }) => {
      const tokens = (ofText * call.resultBytes) / (bytes || 1) + (call.opaque ? Math.max(0, rest) / opaque : 0);
      turn.resultTokens[index] = tokens;
      parts[call.server === HOST_SERVER ? 'results' : 'mcpResults'] += tokens;
      return { tokens, server: call.server, tool: call.tool };
    });
    parts.user += (ofText * userBytes) / (bytes || 1);
    if (opaque === 0) parts.other += Math.max(0, rest);
    return { arrived, dropped: rest < 0 ? shrink(parts, -rest, prompt < promptTokens(before.tokens)) : 0 };
  }

  function windowOf(turn: Turn, prompt: number): TurnWindow {
    const before = last ? promptTokens(last.tokens) : 0;
    compacted ||= thread.compactsUnmarked === true && prompt < before / 2;
    longCache ||= turn.tokens.cacheWrite1h > 0;
    const previous = compacted ? undefined : last;
    const { arrived, dropped } = previous ? grow(previous, prompt) : { arrived: [], dropped: 0 };
    if (!previous) begin(turn, prompt);
    const carried = previous ? Math.min(before, prompt) : 0;
    const pause = last ? turn.at - last.at : 0;
    const { model } = turn;
    const prompted = hasPrompt && !thread.subagent && !thread.unattended;
    const miss = previous && missOf(previous, turn, { carried, pause, prompt, longCache });
    return { prompt, parts, carried, pause, compacted, longCache, model, prompted, arrived, dropped, miss };
  }

  function release(): void {
    for (const event of held) emit(event);
    held = [];
    waiting = [];
  }

  function addTurn(turn: Turn): void {
    const prompt = turn.aside ? 0 : promptTokens(turn.tokens);
    const resultTokens = turn.calls.map(({ resultBytes }) => resultBytes / bytesPerToken(turn.model));
    const weighed: WeighedTurn = Object.assign(turn, { resultTokens });
    if (prompt > 0) {
      weighed.window = windowOf(turn, prompt);
      release();
      last = turn;
      userBytes = 0;
      hasPrompt = false;
      compacted = false;
    }
    held.push(weighed);
    turn.calls.forEach((call, index) => void waiting.push({ call, turn: weighed, index }));
  }

  return (event) => {
    if (event.kind === 'turn') return addTurn(event);
    held.push(event);
    if (event.kind === 'prompt' || event.kind === 'skill') userBytes += event.bytes;
    if (event.kind === 'prompt') hasPrompt = true;
    if (event.kind === 'compaction') compacted = true;
    if (event.kind === 'end') release();
  };
}

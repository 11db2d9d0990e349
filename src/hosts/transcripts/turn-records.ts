import { TareError } from '../../core/errors.ts';
import { isObject, type Json, type JsonObject } from '../../core/json.ts';
import type { TokenCounts } from '../../tokens/prices/rates.ts';
import type { SeenCall, ThreadListener, TranscriptSource, Turn } from './events.ts';
import { amountOf, hostTool, newCall, objectOf, promptEvent, stringOf, timeOf } from './fields.ts';
import { newSource, visitLines } from './records.ts';

/** Stands where a host's id would, for a program's own loop. */
export const OWN_LOOP = 'turns';

const OUTCOMES = ['ok', 'error', 'denied'] as const;

type Counts = Pick<Turn, 'tokens' | 'thinking'>;

/** For APIs whose count of the prompt holds the cached tokens too. */
function within(prompt: unknown, read: unknown, written: unknown, output: number, thinking: unknown): Counts {
  const [cacheRead, cacheWrite] = [amountOf(read), amountOf(written)];
  const input = Math.max(0, amountOf(prompt) - cacheRead - cacheWrite);
  return { tokens: { input, output, cacheRead, cacheWrite, cacheWrite1h: 0 }, thinking: amountOf(thinking) };
}

/** Anthropic's usage, whose input leaves the cached tokens out. */
export function anthropicTokens(usage: JsonObject): TokenCounts {
  const tiers = objectOf(usage.cache_creation);
  const cacheWrite1h = amountOf(tiers.ephemeral_1h_input_tokens);
  const written = amountOf(usage.cache_creation_input_tokens);
  return {
    input: amountOf(usage.input_tokens),
    output: amountOf(usage.output_tokens),
    cacheRead: amountOf(usage.cache_read_input_tokens),
    cacheWrite: Math.max(amountOf(tiers.ephemeral_5m_input_tokens), written - cacheWrite1h),
    cacheWrite1h,
  };
}

function openAiCounts(usage: JsonObject, input: string, output: string): Counts {
  const { cached_tokens, cache_write_tokens } = objectOf(usage[`${input}_details`]);
  const thinking = objectOf(usage[`${output}_details`]).reasoning_tokens;
  return within(usage[input], cached_tokens, cache_write_tokens, amountOf(usage[output]), thinking);
}

/** The usage of Anthropic's, OpenAI's two or Gemini's API, or of the AI SDK. Undefined for any other object. */
export function countsOfUsage(usage: JsonObject): Counts | undefined {
  if ('prompt_tokens' in usage) return openAiCounts(usage, 'prompt_tokens', 'completion_tokens');
  if ('input_tokens_details' in usage) return openAiCounts(usage, 'input_tokens', 'output_tokens');
  if ('input_tokens' in usage) return { tokens: anthropicTokens(usage) };
  if ('inputTokens' in usage) {
    const { cacheReadTokens = usage.cachedInputTokens, cacheWriteTokens } = objectOf(usage.inputTokenDetails);
    const thinking = objectOf(usage.outputTokenDetails).reasoningTokens;
    return within(usage.inputTokens, cacheReadTokens, cacheWriteTokens, amountOf(usage.outputTokens), thinking);
  }
  // Gemini's Python SDK spells its fields in snake case.
  const field = (name: string) => usage[name] ?? usage[name.replace(/[A-Z]/g, (letter) => `_${letter.toLowerCase()}`)];
  if (field('promptTokenCount') === undefined) return undefined;
  const thinking = amountOf(field('thoughtsTokenCount'));
  const output = amountOf(field('candidatesTokenCount')) + thinking;
  return within(field('promptTokenCount'), field('cachedContentTokenCount'), 0, output, thinking);
}

/** A call is its tool's id, or an object with `tool`, and perhaps `outcome` and `resultBytes`. */
function callOf(written: Json, id: string): SeenCall[] {
  const { tool, name = tool, outcome, resultBytes } = isObject(written) ? written : objectOf({ tool: written });
  if (typeof name !== 'string') return [];
  const [, server, own] = /^(.+?)(?:\.|__)(.+)$/.exec(name) ?? [];
  const call = newCall(id, server && own ? { server, tool: own } : hostTool(name), {});
  call.outcome = OUTCOMES.find((known) => known === outcome) ?? 'unknown';
  call.resultBytes = amountOf(resultBytes);
  call.opaque = resultBytes === undefined;
  return [call];
}

/** Streams a file of turn records, in which the lines of several sessions may be mixed. */
export function readTurnRecords(path: string, listener: ThreadListener): TranscriptSource {
  const source = newSource(path);
  const sessions = new Map<string, { write: ReturnType<ThreadListener>; task?: string }>();
  visitLines(path, source, (record) => {
    const [at, counts] = [timeOf(record.ts), countsOfUsage(objectOf(record.usage))];
    if (at === undefined || !counts) return 'skipped';
    const session = String(record.session ?? 'unnamed');
    const open = sessions.get(session) ?? {
      write: listener({ host: OWN_LOOP, cutsAt: Number.POSITIVE_INFINITY, subagent: false }),
    };
    sessions.set(session, open);
    const task = stringOf(record.task);
    if (task && task !== open.task) open.write({ ...promptEvent(at, [task]), bytes: 0 });
    open.task = task ?? open.task;
    const key = `${path} ${source.read}`;
    const calls = [record.calls ?? []].flat().flatMap((call, i) => callOf(call, `${key} ${i}`));
    // Python's time.time() counts seconds.
    const time = at < 1e11 ? at * 1000 : at;
    open.write({ kind: 'turn', key, at: time, session, model: stringOf(record.model) ?? 'unknown', ...counts, calls });
    return 'read';
  });
  for (const { write } of sessions.values()) write({ kind: 'end' });
  if (source.read === 0 && source.skipped > 0) {
    const reason =
      "holds no turn record: it must be JSON Lines, each line with `ts`, `session`, `model` and the provider's `usage`";
    throw new TareError('bad-input', reason, { path });
  }
  return source;
}

import { readdirSync, statSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { systemCode } from '../../core/errors.ts';
import { asObject, type JsonObject } from '../../core/json.ts';
import type { Rates } from '../../tokens/prices/rates.ts';
import type { LimitReading, SessionStatus } from '../transcripts/events.ts';
import { amountOf, areCounts, bytesOf, epochTimeOf, stringOf, textsOf } from '../transcripts/fields.ts';
import { fileHead } from '../transcripts/lines.ts';
import { parseRecord } from '../transcripts/records.ts';
import { anthropicTokens } from '../transcripts/usage-objects.ts';
import { recordedRates } from './transcript-costs.ts';

const HEAD_BYTES = 1024 * 1024;
const NEIGHBOURS_READ = 8;

function promptOf(usage: unknown): number {
  const { input, cacheRead, cacheWrite, cacheWrite1h } = anthropicTokens(asObject(usage));
  return input + cacheRead + cacheWrite + cacheWrite1h;
}

/** The transcript may not be written yet, and the line must be printed all the same. */
function unlessMissing<Value>(read: () => Value): Value | undefined {
  try {
    return read();
  } catch (error) {
    if (systemCode(error)) return undefined;
    throw error;
  }
}

function firstRequest(path: string): SessionStatus['first'] {
  let userBytes = 0;
  for (const line of fileHead(path, HEAD_BYTES).split('\n')) {
    const { type, message, isSidechain, isMeta } = (line.includes('"message"') && parseRecord(line)) || {};
    const { usage, content } = asObject(message);
    if (isSidechain) continue;
    if (type === 'user' && !isMeta) userBytes += bytesOf(textsOf(content));
    if (type === 'assistant' && promptOf(usage) > 0) return { prompt: promptOf(usage), userBytes };
  }
  return undefined;
}

/** What the host charged for the model in this conversation or the latest ones beside it. */
function chargedRates(path: string, model: string): Rates | undefined {
  const latest = readdirSync(dirname(path))
    .filter((name) => name.endsWith('.jsonl'))
    .map((name) => join(dirname(path), name))
    .map((file) => ({ file, at: statSync(file).mtimeMs }))
    .sort((a, b) => b.at - a.at);
  for (const { file } of latest.slice(0, NEIGHBOURS_READ)) {
    const rates = recordedRates(file, model);
    if (rates) return rates;
  }
  return undefined;
}

const WINDOW_MINUTES = { five_hour: 300, seven_day: 10_080 };

const limitsIn = (windows: JsonObject): LimitReading[] =>
  Object.entries(WINDOW_MINUTES).flatMap(([name, minutes]) => {
    const { used_percentage, resets_at } = asObject(windows[name]);
    const [at, resetsAt] = [Date.now(), epochTimeOf(resets_at)];
    // An idle conversation repeats what it was last told, also after that window has ended.
    const isKnown =
      used_percentage !== undefined && areCounts(used_percentage) && resetsAt !== undefined && resetsAt > at;
    return isKnown ? { at, minutes, percent: amountOf(used_percentage), resetsAt } : [];
  });

export function claudeCodeStatus(input: JsonObject): SessionStatus {
  const [window, cache] = [asObject(input.context_window), asObject(input.prompt_cache)];
  const model = (stringOf(asObject(input.model).id) ?? 'claude').replace(/\[\w+\]$/, '');
  const path = stringOf(input.transcript_path);
  const prompt = promptOf(window.current_usage) || amountOf(window.total_input_tokens);
  return {
    host: 'claude-code',
    limits: limitsIn(asObject(input.rate_limits)),
    model,
    folder: stringOf(asObject(input.workspace).project_dir ?? input.cwd),
    prompt,
    output: amountOf(asObject(window.current_usage).output_tokens),
    // The host's own share is of the window that it compacts in, which may be smaller than the model's.
    share: amountOf(window.used_percentage) / 100 || prompt / amountOf(window.context_window_size),
    isCold: cache.warm === false,
    longCache: cache.ttl === '1h',
    coldAt: epochTimeOf(cache.expires_at),
    first: path === undefined ? undefined : unlessMissing(() => firstRequest(path)),
    hostRates: () => (path === undefined ? undefined : unlessMissing(() => chargedRates(path, model))),
  };
}

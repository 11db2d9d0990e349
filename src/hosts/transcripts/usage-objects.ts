// The `usage` objects that providers and agent frameworks return, as tare's kinds of token.
import { sumBy } from '../../core/amounts.ts';
import { asObject, asObjects, isObject, type Json, type JsonObject } from '../../core/json.ts';
import type { TokenCounts } from '../../tokens/prices/rates.ts';
import type { Speed } from '../../tokens/prices/speeds.ts';
import { amountOf, isCount, stringOf } from './fields.ts';

export interface Counts {
  tokens: TokenCounts;
  thinking?: number;
}

/** One of the requests that a usage object accounts for. */
export interface CountedRequest extends Counts {
  /** Set where it is not the model of the answer, as for an advisor. */
  model?: string;
  /** It wrote a summary, which took the place of the history. */
  compacts?: boolean;
}

/** Anthropic's usage, whose input leaves the cached tokens out. */
export function anthropicTokens(usage: JsonObject): TokenCounts {
  const tiers = asObject(usage.cache_creation);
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

/** Anthropic's SDKs write `null` for a cache that was not used. */
export const hasAnthropicCounts = (usage: JsonObject): boolean =>
  isCount(usage.input_tokens) &&
  isCount(usage.output_tokens) &&
  isCount(usage.cache_read_input_tokens ?? 0) &&
  isCount(usage.cache_creation_input_tokens ?? 0);

/**
 * The requests behind one answer of Anthropic's API, where it took several: the one that wrote the answer, and those
 * before it. The top of such a usage adds some of them up, and leaves an advisor and a compaction out.
 */
export function anthropicIterations(usage: JsonObject): { answer: Counts; before: CountedRequest[] } | undefined {
  if (!Array.isArray(usage.iterations) || usage.iterations.length < 2) return undefined;
  const steps = asObjects(usage.iterations);
  const last = steps.findLast(({ type }) => type !== 'advisor_message' && type !== 'compaction');
  const whole = anthropicTokens(usage);
  function tokensOf(step: JsonObject): TokenCounts {
    const tokens = anthropicTokens(step);
    // A step may leave out which cache it wrote to.
    const wroteForAnHour = !isObject(step.cache_creation) && whole.cacheWrite1h > whole.cacheWrite;
    return wroteForAnHour ? { ...tokens, cacheWrite: 0, cacheWrite1h: tokens.cacheWrite } : tokens;
  }
  return {
    answer: { tokens: last ? tokensOf(last) : whole },
    before: steps
      .filter((step) => step !== last)
      .map((step) => ({ tokens: tokensOf(step), model: stringOf(step.model), compacts: step.type === 'compaction' })),
  };
}

/** Inference that is kept within the United States costs this much more. */
const US_ONLY = 1.1;

/** What a usage says of its price beside the counts. Anthropic names the speed, and LangChain counts by tier. */
export function tierOf(usage: JsonObject): { speed?: Speed; priceFactor?: number } {
  const { speed, inference_geo } = isObject(usage.raw) ? usage.raw : usage;
  const { priority, flex } = asObject(usage.input_token_details);
  return {
    speed: speed === 'fast' || typeof priority === 'number' ? 'fast' : typeof flex === 'number' ? 'flex' : undefined,
    priceFactor: inference_geo === 'us' ? US_ONLY : undefined,
  };
}

// The names of each count, in lower case and without underscores, at any depth. The first that a usage has wins.
const PROMPT = ['prompttokens', 'inputtokens', 'inputtokens.total', 'prompttokencount', 'requesttokens'];
const OUTPUT = ['completiontokens', 'outputtokens', 'outputtokens.total', 'candidatestokencount', 'responsetokens'];
const THINKING = ['reasoningtokens', 'reasoning', 'thoughtstokencount'];
const CACHE_READ = [
  'cachedtokens',
  'cachereadtokens',
  'cacheread',
  'cachedinputtokens',
  'cachereadinputtokens',
  'cachedcontenttokencount',
  'cachedcontenttokens',
  'promptcachehittokens',
  'numcachedtokens',
];
const CACHE_WRITE = [
  'cachewritetokens',
  'cachewrite',
  'cachecreation',
  'cachecreationtokens',
  'cachecreationinputtokens',
  'cachewriteinputtokens',
];
/** The writes of the provider's usual lifetime. */
const SHORT_WRITE = ['ephemeral5minputtokens', 'cachewrite5mtokens', 'ttl30mtokens'];
const LONG_WRITE = ['ephemeral1hinputtokens', 'cachewrite1htokens'];
const KNOWN = new Set([...CACHE_READ, ...CACHE_WRITE, ...SHORT_WRITE, ...LONG_WRITE]);
/** Fields that repeat or divide a count that is read elsewhere. */
const REPEATS =
  /nocache|uncached|cachemiss|cacheaudio|cachetokensdetails|cachedtokensdetails|cachedetails|cachereadinputtokencount|cachewriteinputtokencount|compactioncache|cost/;
/** At the top of a usage, these stand beside a count of the input that leaves them out: Anthropic's and Bedrock's. */
const BESIDE_INPUT = ['cachereadinputtokens', 'cachecreationinputtokens', 'cachewriteinputtokens', 'cachecreation'];
/** They hold whole usages of their own. */
const INNER_USAGES = new Set(['iterations', 'requestusageentries']);

interface Field {
  /** As it was written. */
  path: string;
  /** The path and its last part, in lower case and without underscores. */
  plainPath: string;
  name: string;
  value: Json | undefined;
}

const plainNames = new Map<string, string>();
/** LangChain puts the service tier before a count's name. */
function plain(key: string): string {
  const name = plainNames.get(key) ?? key.replace(/^(?:priority|flex)_|_/g, '').toLowerCase();
  plainNames.set(key, name);
  return name;
}

function collectFields(object: JsonObject, fields: Field[], above?: Field, depth = 4): Field[] {
  for (const [key, value] of Object.entries(object)) {
    const name = plain(key);
    const field = above
      ? { path: `${above.path}.${key}`, plainPath: `${above.plainPath}.${name}`, name, value }
      : { path: key, plainPath: name, name, value };
    if (typeof value !== 'object' || value === null) fields.push(field);
    else if (depth > 0 && !INNER_USAGES.has(name))
      for (const inner of [value].flat()) {
        if (isObject(inner)) collectFields(inner, fields, field, depth - 1);
        else if (field.plainPath.includes('cach')) fields.push({ ...field, value: inner });
      }
  }
  return fields;
}

/** A list of details has one entry for each request, so fields of one path add up. */
function countNamed(fields: readonly Field[], names: readonly string[]): number {
  const first = fields.find(({ name, value }) => names.includes(name) && amountOf(value) > 0);
  return first ? sumBy(fields, ({ path, value }) => (path === first.path ? amountOf(value) : 0)) : 0;
}

/** The tokens of one request, or why they cannot be told. A count is never guessed, and a cache never passed over. */
export function countsOfUsage(usage: JsonObject): Counts | { fault: string } {
  const fields = collectFields(usage, []);
  const atTop = (names: readonly string[]) => fields.find(({ plainPath }) => names.includes(plainPath));
  const [prompt, output] = [atTop(PROMPT), atTop(OUTPUT)];
  if (!prompt) return { fault: 'its usage has no count of the prompt that tare knows' };
  const cached = fields.filter(({ name, value }) => KNOWN.has(name) && value !== null);
  // Gemini's SDK writes `null` for an answer that was all thought.
  const isAllThought = output?.name === 'candidatestokencount' && output.value === null;
  const unreadable = [prompt, isAllThought ? undefined : output, ...cached].find((field) => !isCount(field?.value));
  if (unreadable) return { fault: `usage.${unreadable.path} is no count` };
  const unknown = fields.find(
    ({ plainPath, name, value }) =>
      plainPath.includes('cach') && !KNOWN.has(name) && !REPEATS.test(plainPath) && amountOf(value) > 0,
  );
  if (unknown) return { fault: `tare does not know what usage.${unknown.path} counts` };

  const cacheRead = countNamed(cached, CACHE_READ);
  const longOnBedrock = asObjects(usage.cacheDetails).find(({ ttl }) => ttl === '1h');
  const cacheWrite1h = countNamed(cached, LONG_WRITE) || amountOf(longOnBedrock?.inputTokens);
  const cacheWrite = Math.max(countNamed(cached, SHORT_WRITE), countNamed(cached, CACHE_WRITE) - cacheWrite1h);
  const ofCache = cacheRead + cacheWrite + cacheWrite1h;
  const isBeside =
    ofCache > amountOf(prompt.value) ||
    (prompt.name === 'inputtokens' && Object.keys(usage).some((key) => BESIDE_INPUT.includes(plain(key))));
  // Gemini counts its thoughts and its own tools' results apart.
  const [thoughts, ofTools] = [atTop(['thoughtstokencount']), atTop(['tooluseprompttokencount'])];
  return {
    tokens: {
      input: amountOf(prompt.value) - (isBeside ? 0 : ofCache) + amountOf(ofTools?.value),
      output: amountOf(output?.value) + amountOf(thoughts?.value),
      cacheRead,
      cacheWrite,
      cacheWrite1h,
    },
    thinking: countNamed(fields, THINKING),
  };
}

/** All the requests that a usage accounts for: the one that wrote the answer, and those before it. */
export function requestsOfUsage(usage: JsonObject): { answer: Counts; before: CountedRequest[] } | { fault: string } {
  const whole = countsOfUsage(usage);
  if ('fault' in whole) return whole;
  // The usage of a run of OpenAI's Agents SDK lists its requests, and each has a context and a price tier of its own.
  const entries = asObjects(usage.request_usage_entries ?? usage.requestUsageEntries).map(countsOfUsage);
  const requests = entries.filter((entry) => 'tokens' in entry);
  const last = requests.pop();
  if (last && entries.length === amountOf(usage.requests) && requests.length + 1 === entries.length)
    return { answer: last, before: requests };
  // The AI SDK keeps the provider's own usage under `raw`.
  return anthropicIterations(usage) ?? anthropicIterations(asObject(usage.raw)) ?? { answer: whole, before: [] };
}

import { causeMessageOf, TareError } from '../../core/errors.ts';
import { asObject, isObject, stringifyJson, tryParseJson } from '../../core/json.ts';
import type { Env } from '../../core/locations.ts';
import { maskText } from '../../core/secrets.ts';
import type { ToolDefinition } from '../../core/tools.ts';

const TIMEOUT_MS = 60_000;

export interface CountRequest {
  model: string;
  tools: readonly ToolDefinition[];
  texts: readonly string[];
}

/** The API takes only unique names of its own alphabet, and an object with no union at the top of a schema. */
function acceptable(tools: readonly ToolDefinition[]) {
  const taken = new Set<string>();
  return tools.map(({ name, description, inputSchema: { anyOf: _, oneOf: __, allOf: ___, ...schema } }, i) => {
    const legal = name.replace(/[^\w-]/g, '_').slice(0, 120);
    const unique = taken.has(legal) ? `${legal}_${i}` : legal;
    taken.add(unique);
    return { name: unique, description, input_schema: { ...schema, type: 'object' } };
  });
}

/** Throws `usage` where there is no key. */
export function anthropicKey(env: Env): string {
  if (env.ANTHROPIC_API_KEY) return env.ANTHROPIC_API_KEY;
  throw new TareError('usage', "the official count needs a key for Anthropic's API in ANTHROPIC_API_KEY.");
}

/** Sends the tools and texts to Anthropic's counting endpoint, and gives its count. Throws `server-failed`. */
export async function countOfficially(
  { model, tools, texts }: CountRequest,
  env: Env,
  signal?: AbortSignal,
): Promise<number> {
  const key = anthropicKey(env);
  const fail = (reason: string) => new TareError('server-failed', maskText(reason, [key]).slice(0, 300));
  const base = (env.ANTHROPIC_BASE_URL || 'https://api.anthropic.com').replace(/\/+$/, '');
  const system = texts.join('').trim();
  const { fetchPatiently } = await import('../../core/network.ts');
  const response = await fetchPatiently(env, `${base}/v1/messages/count_tokens`, {
    method: 'POST',
    headers: { 'content-type': 'application/json', 'anthropic-version': '2023-06-01', 'x-api-key': key },
    body: stringifyJson({
      model,
      system: system || undefined,
      tools: tools.length > 0 ? acceptable(tools) : undefined,
      messages: [{ role: 'user', content: 'hello' }],
    }),
    // A redirect would carry the key to another host.
    redirect: 'error',
    signal: AbortSignal.any([AbortSignal.timeout(TIMEOUT_MS), ...(signal ? [signal] : [])]),
  }).catch((error) => {
    throw fail(`it could not be reached: ${causeMessageOf(error)}`);
  });
  const answer = tryParseJson(await response.text().catch(() => ''));
  const { input_tokens: tokens, error } = asObject(answer);
  if (response.ok && typeof tokens === 'number') return tokens;
  throw fail(`it answered ${response.status}${isObject(error) ? `: ${error.message}` : ', with no count'}`);
}

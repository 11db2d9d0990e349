import * as z from 'zod';
import { causeMessageOf } from '../core/errors.ts';
import { tryParseJson } from '../core/json.ts';
import { fetchPatiently } from '../core/network.ts';
import { maskText } from '../core/secrets.ts';
import type { Embedder, EmbedderOptions, Endpoint } from './embedder.ts';
import { habitsByName } from './model-habits.ts';

/** A local server may have to load its model first. */
const TIMEOUT_MS = 120_000;
const ERROR_SHOWN = 200;
const BATCH_SIZE = 32;
/** How services refuse a request with more texts than they take. */
const TOO_MANY = [400, 413, 422];

const answerSchema = z.object({
  data: z.array(z.object({ index: z.number().optional(), embedding: z.array(z.number()).min(1) })),
});

/** `url` is the API's base, such as `http://localhost:11434/v1`, or the route itself. */
export function endpointEmbedder({ url, model, headers = {} }: Endpoint, { env, signal }: EmbedderOptions): Embedder {
  if (!/^https?:/i.test(url) || !URL.canParse(url)) throw new Error('its `url` must start with http:// or https://');
  const route = new URL(url);
  if (route.username || route.password) throw new Error('its `url` holds a password; send that in `headers`');
  route.pathname = route.pathname.replace(/(?:\/embeddings)?\/*$/, '/embeddings');
  // The query may hold a key.
  const address = route.origin + route.pathname;
  const secrets = [...Object.values(headers), ...route.searchParams.values()].map((value) =>
    value.replace(/^\w+ /, ''),
  );
  const fault = (what: string) => new Error(`${address} ${maskText(what, secrets).slice(0, ERROR_SHOWN)}`);

  async function post(input: readonly string[]): Promise<{ status: number; text: string }> {
    try {
      const response = await fetchPatiently(env, route, {
        method: 'POST',
        headers: { 'content-type': 'application/json', ...headers },
        body: JSON.stringify({ model, input }),
        // A redirect would take the headers to another address.
        redirect: 'error',
        signal: AbortSignal.any([signal, AbortSignal.timeout(TIMEOUT_MS)]),
      });
      return { status: response.status, text: await response.text() };
    } catch (error) {
      throw fault(`did not answer: ${causeMessageOf(error)}`);
    }
  }

  let mostTexts = BATCH_SIZE;

  async function embed(texts: readonly string[]): Promise<Float32Array[]> {
    if (texts.length > mostTexts) {
      const first = await embed(texts.slice(0, mostTexts));
      return [...first, ...(await embed(texts.slice(first.length)))];
    }
    const { status, text } = await post(texts);
    if (TOO_MANY.includes(status) && texts.length > 1) {
      mostTexts = Math.ceil(texts.length / 2);
      return embed(texts);
    }
    if (status !== 200) throw fault(`answered ${status}: ${text.replace(/\s+/g, ' ')}`);
    const rows = answerSchema.safeParse(tryParseJson(text)).data?.data;
    if (rows?.length !== texts.length) throw fault('did not answer with one embedding for each text');
    return rows.sort((a, b) => (a.index ?? 0) - (b.index ?? 0)).map(({ embedding }) => Float32Array.from(embedding));
  }

  return { id: `${address} ${model}`, habits: habitsByName(model), batchSize: BATCH_SIZE, embed };
}

import { join } from 'node:path';
import { limitConcurrency } from '../core/concurrency.ts';
import { sha256 } from '../core/crypto.ts';
import { tareHome } from '../core/locations.ts';
import type { EmbedderOptions, ModelSource } from './embedder.ts';
import { endpointEmbedder } from './endpoint.ts';
import { localEmbedder } from './local/local-embedder.ts';
import { addVectors, readVectors } from './vector-cache.ts';

const PROGRESS_MS = 5000;

/** A model with its cache. Vectors have length 1, or are empty where the model cannot read the text. */
export interface Embeddings {
  /** For tools' texts, whose vectors are kept in memory and on disk. */
  ofTools(texts: readonly string[]): Promise<Float32Array[]>;
  /** A query may be private, so nothing of it is kept. */
  ofQuery(text: string): Promise<Float32Array>;
}

function toLengthOne(vector: Float32Array): Float32Array {
  const length = Math.hypot(...vector);
  return length > 0 ? vector.map((value) => value / length) : new Float32Array();
}

/** Downloads and loads the model where need be. Rejects with the cause in words. */
export async function openEmbeddings(source: ModelSource, options: EmbedderOptions): Promise<Embeddings> {
  const embedder = 'url' in source ? endpointEmbedder(source, options) : await localEmbedder(source, options);
  const { queryPrefix = '', toolPrefix = '' } = embedder.habits;
  const cacheFile = join(tareHome(options.env), 'vectors', `${sha256(embedder.id + toolPrefix).slice(0, 16)}.jsonl`);
  const known = new Map<string, Float32Array>();
  const unknownOf = (texts: readonly string[]) => [...new Set(texts)].filter((text) => !known.has(text));
  const embed = async (texts: readonly string[]) => (await embedder.embed(texts)).map(toLengthOne);

  async function learn(texts: readonly string[]): Promise<void> {
    for (const [text, vector] of await readVectors(cacheFile, unknownOf(texts))) known.set(text, vector);
    const missing = unknownOf(texts);
    let shownAt = Date.now();
    for (let done = 0; done < missing.length; done += embedder.batchSize) {
      if (Date.now() - shownAt > PROGRESS_MS) {
        shownAt = Date.now();
        options.progress(`embedding tools, ${done} of ${missing.length} done`);
      }
      const batch = missing.slice(done, done + embedder.batchSize);
      const vectors = await embed(batch.map((text) => toolPrefix + text));
      const made = new Map(batch.map((text, i) => [text, vectors[i] ?? new Float32Array()]));
      for (const [text, vector] of made) known.set(text, vector);
      await addVectors(cacheFile, made);
    }
  }

  // Callers share most of their tools, so the second finds its vectors made.
  const inTurn = limitConcurrency(1);
  return {
    async ofTools(texts) {
      if (unknownOf(texts).length > 0) await inTurn(() => learn(texts));
      return texts.map((text) => known.get(text) ?? new Float32Array());
    },
    ofQuery: async (text) => (await embed([queryPrefix + text]))[0] ?? new Float32Array(),
  };
}

/** The dot product, which for vectors of length 1 is their cosine. NaN where either text could not be read. */
export function closenessOf(a: Float32Array, b: Float32Array): number {
  if (a.length === 0 || a.length !== b.length) return Number.NaN;
  let sum = 0;
  for (let i = 0; i < a.length; i++) sum += (a[i] as number) * (b[i] as number);
  return sum;
}

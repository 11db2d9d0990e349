import type { Env } from '../core/locations.ts';
import type { ModelHabits } from './model-habits.ts';

/** An OpenAI-compatible endpoint, with its variables filled in. */
export interface Endpoint {
  url: string;
  model: string;
  headers?: Record<string, string>;
}

/** Where a model is: on the Hugging Face hub, in a folder, or behind an endpoint. */
export type ModelSource = { hub: string; revision?: string } | { folder: string } | Endpoint;

export interface EmbedderOptions {
  env: Env;
  /** Takes one line for a person, about a download or a long wait. */
  progress(message: string): void;
  /** Ends downloads, requests and the model's thread. */
  signal: AbortSignal;
}

/** One model that turns texts into vectors. */
export interface Embedder {
  /** Differs wherever the vectors may, so it can key a cache. */
  id: string;
  habits: ModelHabits;
  /** How many texts to send at once. A query waits for at most one such batch. */
  batchSize: number;
  /** A vector for each text, in order. It is empty where the model cannot read the text's script. */
  embed(texts: readonly string[]): Promise<Float32Array[]>;
}

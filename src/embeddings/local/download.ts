import { createWriteStream, existsSync, mkdirSync, renameSync, rmSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { pipeline } from 'node:stream/promises';
import { randomHex } from '../../core/crypto.ts';
import { causeMessageOf } from '../../core/errors.ts';
import { tareHome } from '../../core/locations.ts';
import type { EmbedderOptions } from '../embedder.ts';
import { POOLING_FILE, TOKENIZER_FILE, WEIGHT_FILES } from './model-files.ts';

const PROGRESS_MS = 2000;
const megabytes = (bytes: number) => Math.round(bytes / 1e6);

/** Saves one file of a repository. Gives false where it has none of that name. */
async function saveFile(url: string, path: string, label: string, options: EmbedderOptions): Promise<boolean> {
  const { env, progress, signal } = options;
  const headers: Record<string, string> = env.HF_TOKEN ? { authorization: `Bearer ${env.HF_TOKEN}` } : {};
  const response = await fetch(url, { headers, signal });
  if (!response.ok || !response.body) {
    await response.body?.cancel();
    if (response.status === 404) return false;
    throw new Error(`the hub answered ${response.status}. Check the name; a private model needs HF_TOKEN`);
  }
  const total = megabytes(Number(response.headers.get('content-length')));
  async function* withProgress(chunks: AsyncIterable<Uint8Array>) {
    let bytes = 0;
    let shownAt = 0;
    for await (const chunk of chunks) {
      bytes += chunk.length;
      if (bytes > 1e6 && Date.now() - shownAt > PROGRESS_MS) {
        shownAt = Date.now();
        progress(`downloading ${label}: ${megabytes(bytes)}${total > 0 ? ` of ${total}` : ''} MB`);
      }
      yield chunk;
    }
  }
  mkdirSync(dirname(path), { recursive: true });
  await pipeline(withProgress(response.body), createWriteStream(path));
  return true;
}

/** The folder of a model from the Hugging Face hub. It is downloaded once, and appears whole or not at all. */
export async function downloadModel(id: string, revision: string, options: EmbedderOptions): Promise<string> {
  const folder = join(tareHome(options.env), 'models', `${id.replace('/', '--')}@${revision}`);
  if (existsSync(folder)) return folder;
  const hub = (options.env.HF_ENDPOINT || 'https://huggingface.co').replace(/\/+$/, '');
  const partial = `${folder}.${randomHex(4)}.part`;
  const save = (file: string) =>
    saveFile(`${hub}/${id}/resolve/${revision}/${file}`, join(partial, file), `${id}/${file}`, options);

  async function saveWeights(): Promise<void> {
    for (const file of WEIGHT_FILES) if (await save(file)) return;
    throw new Error(`it has none of ${WEIGHT_FILES.join(', ')}`);
  }

  options.progress(`downloading the model ${id} to ${folder}`);
  try {
    if (!(await save(TOKENIZER_FILE))) throw new Error(`there is no such model, or it has no ${TOKENIZER_FILE}`);
    await save(POOLING_FILE);
    await saveWeights();
    renameSync(partial, folder);
  } catch (error) {
    // Another process may have been faster.

    if (!existsSync(folder)) throw new Error(`${id} could not be downloaded: ${causeMessageOf(error)}`);
  } finally {
    rmSync(partial, { recursive: true, force: true });
  }
  return folder;
}

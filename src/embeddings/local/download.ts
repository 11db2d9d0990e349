import { createWriteStream, existsSync, mkdirSync, readdirSync, renameSync, rmSync, statSync } from 'node:fs';
import { dirname, join, posix } from 'node:path';
import { pipeline } from 'node:stream/promises';
import { randomHex } from '../../core/crypto.ts';
import { causeMessageOf } from '../../core/errors.ts';
import { tareHome } from '../../core/locations.ts';
import { isRunning } from '../../core/processes.ts';
import type { EmbedderOptions } from '../embedder.ts';
import { externalWeights, POOLING_FILE, PROMPTS_FILE, TOKENIZER_FILE, WEIGHT_FILES } from './model-files.ts';

const PROGRESS_MS = 2000;
const megabytes = (bytes: number) => Math.round(bytes / 1e6);

/** Saves one file of a repository. Gives false where it has none of that name. */
async function saveFile(url: string, path: string, label: string, options: EmbedderOptions): Promise<boolean> {
  const { env, progress, signal } = options;
  const headers: Record<string, string> = env.HF_TOKEN ? { authorization: `Bearer ${env.HF_TOKEN}` } : {};
  const { fetchPatiently } = await import('../../core/network.ts');
  const response = await fetchPatiently(env, url, { headers, signal });
  if (!response.ok || !response.body) {
    await response.body?.cancel();
    if (response.status === 404) return false;
    const isRefused = response.status === 401 || response.status === 403;
    const next = isRefused
      ? 'Check the name; a private model needs HF_TOKEN'
      : 'It is busy or down, so try again later';
    throw new Error(`the hub answered ${response.status}. ${next}`);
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

/** Removes what killed downloads left. One that is under way is left alone. */
function clearPartialFolders(models: string): void {
  for (const name of existsSync(models) ? readdirSync(models) : []) {
    const [isPartial, pid] = /\.(?:(\d+)-)?[\da-f]{8}\.part$/.exec(name) ?? [];
    if (isPartial && !(pid && isRunning(Number(pid)))) rmSync(join(models, name), { recursive: true, force: true });
  }
}

/** A larger file holds its weights itself. */
const LARGEST_BARE_GRAPH = 10e6;

/** Whether a folder has a model with all of its weights. */
function isWhole(folder: string): boolean {
  const weights = WEIGHT_FILES.map((file) => join(folder, file)).find(existsSync);
  if (!weights || statSync(weights).size > LARGEST_BARE_GRAPH) return weights !== undefined;
  return externalWeights(weights).every((name) => existsSync(join(dirname(weights), name)));
}

/** The folder of a model from the Hugging Face hub. It is downloaded once, and appears whole or not at all. */
export async function downloadModel(id: string, revision: string, options: EmbedderOptions): Promise<string> {
  const folder = join(tareHome(options.env), 'models', `${id.replace('/', '--')}@${revision}`);
  clearPartialFolders(dirname(folder));
  if (isWhole(folder)) return folder;
  const hub = (options.env.HF_ENDPOINT || 'https://huggingface.co').replace(/\/+$/, '');
  const partial = `${folder}.${process.pid}-${randomHex(4)}.part`;
  const save = (file: string) =>
    saveFile(`${hub}/${id}/resolve/${revision}/${file}`, join(partial, file), `${id}/${file}`, options);

  async function saveWeights(): Promise<void> {
    for (const file of WEIGHT_FILES) {
      if (!(await save(file))) continue;
      for (const name of externalWeights(join(partial, file))) {
        if (!(await save(posix.join(posix.dirname(file), name))))
          throw new Error(`it lacks ${name}, which ${file} needs`);
      }
      return;
    }
    throw new Error(`it has none of ${WEIGHT_FILES.join(', ')}`);
  }

  options.progress(`downloading the model ${id} to ${folder}`);
  try {
    if (!(await save(TOKENIZER_FILE))) throw new Error(`there is no such model, or it has no ${TOKENIZER_FILE}`);
    await save(POOLING_FILE);
    await save(PROMPTS_FILE);
    await saveWeights();
    if (!isWhole(folder)) rmSync(folder, { recursive: true, force: true });
    renameSync(partial, folder);
  } catch (error) {
    // Another process may have been faster.
    if (!isWhole(folder)) throw new Error(`${id} could not be downloaded: ${causeMessageOf(error)}`);
  } finally {
    rmSync(partial, { recursive: true, force: true });
  }
  return folder;
}

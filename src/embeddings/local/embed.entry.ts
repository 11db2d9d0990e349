// The thread that holds a local model. It answers each list of texts with their vectors, and ends at any fault.
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { parentPort, workerData } from 'node:worker_threads';
import { Tokenizer } from '@huggingface/tokenizers';
import { env, InferenceSession, Tensor } from 'onnxruntime-web';
import { readTextFile } from '../../core/files.ts';
import { isObject, type JsonObject, tryParseJson } from '../../core/json.ts';
import { POOLING_FILE, TOKENIZER_FILE } from './model-files.ts';

/** Time grows with length, and the start of a description says what a tool is for. */
const MOST_TOKENS = 128;
/** With more of its tokens unknown, a text is in a script that the model has not learned. */
const MOST_UNKNOWN = 0.3;

const { folder, weights }: { folder: string; weights: string } = workerData;

function readSettings(file: string): JsonObject {
  const path = join(folder, file);
  const value = existsSync(path) ? tryParseJson(readTextFile(path).text) : {};
  if (!isObject(value)) throw new Error(`${path} holds no JSON object`);
  return value;
}

/** Gives the function from token ids to the model's outputs. */
async function loadModel(): Promise<(ids: number[]) => Promise<InferenceSession.ReturnType>> {
  env.wasm.numThreads = 1;
  env.logLevel = 'fatal';
  const session = await InferenceSession.create(weights);
  return (ids) => {
    const inputs: Record<string, number[]> = { input_ids: ids, attention_mask: ids.map(() => 1) };
    const tensorFor = (name: string) => new Tensor('int64', inputs[name] ?? ids.map(() => 0), [1, ids.length]);
    return session.run(Object.fromEntries(session.inputNames.map((name) => [name, tensorFor(name)])));
  };
}

const tokenizer = new Tokenizer(readSettings(TOKENIZER_FILE), {});
const usesFirstToken = readSettings(POOLING_FILE).pooling_mode_cls_token === true;
const run = await loadModel();

/** One vector from those of the tokens: their sum, or the first where the model is trained so. */
function pool({ data, dims }: Tensor): Float32Array {
  if (!(data instanceof Float32Array)) throw new Error(`${weights} does not give 32-bit vectors`);
  const vector = data.slice(0, dims.at(-1));
  if (usesFirstToken) return vector;
  for (let at = vector.length; at < data.length; at++) {
    vector[at % vector.length] = (vector[at % vector.length] ?? 0) + (data[at] ?? 0);
  }
  return vector;
}

async function embed(text: string): Promise<Float32Array> {
  const ids: number[] = tokenizer.encode(text).ids;
  const unknown = ids.filter((id) => id === tokenizer.model?.unk_token_id).length;
  if (unknown > (ids.length - 2) * MOST_UNKNOWN) return new Float32Array();
  // The closing token stays.
  const outputs = await run(ids.length > MOST_TOKENS ? [...ids.slice(0, MOST_TOKENS - 1), ...ids.slice(-1)] : ids);
  const output = outputs.sentence_embedding ?? Object.values(outputs)[0];
  if (!output) throw new Error(`${weights} gives no output`);
  return pool(output);
}

parentPort?.on('message', async (texts: string[]) => {
  const vectors: Float32Array[] = [];
  for (const text of texts) vectors.push(await embed(text));
  parentPort?.postMessage(vectors);
});

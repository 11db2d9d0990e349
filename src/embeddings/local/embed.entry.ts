// The thread that holds a local model. It answers each list of texts with their vectors, and ends at any fault.
import { dirname, join } from 'node:path';
import { parentPort, workerData } from 'node:worker_threads';
import { Tokenizer } from '@huggingface/tokenizers';
import { env, InferenceSession, Tensor } from 'onnxruntime-web';
import type { ModelHabits } from '../model-habits.ts';
import { externalWeights, readSettings, TOKENIZER_FILE } from './model-files.ts';

/** Time grows with length, and the start of a description says what a tool is for. */
const MOST_TOKENS = 128;
/** With more of its tokens unknown, a text is in a script that the model has not learned. */
const MOST_UNKNOWN = 0.3;

const { folder, weights, habits }: { folder: string; weights: string; habits: ModelHabits } = workerData;
const { pooling, queryPrefix, toolPrefix } = habits;

/** Gives the function from token ids to the model's outputs. */
async function loadModel(): Promise<(ids: number[]) => Promise<InferenceSession.ReturnType>> {
  env.wasm.numThreads = 1;
  env.logLevel = 'fatal';
  const externalData = externalWeights(weights).map((path) => ({ path, data: join(dirname(weights), path) }));
  const session = await InferenceSession.create(weights, { externalData });
  return (ids) => {
    const inputs: Record<string, number[]> = {
      input_ids: ids,
      attention_mask: ids.map(() => 1),
      position_ids: [...ids.keys()],
    };
    const tensorFor = (name: string) => new Tensor('int64', inputs[name] ?? ids.map(() => 0), [1, ids.length]);
    return session.run(Object.fromEntries(session.inputNames.map((name) => [name, tensorFor(name)])));
  };
}

const tokenizer = new Tokenizer(readSettings(folder, TOKENIZER_FILE), {});
const run = await loadModel();

/** One vector from those of the tokens: taken as the model was trained to. A sum does for a mean, since only the direction counts. */
function pool({ data, dims }: Tensor): Float32Array {
  if (!(data instanceof Float32Array)) throw new Error(`${weights} does not give 32-bit vectors`);
  const vector = data.slice(0, dims.at(-1));
  if (pooling === 'first') return vector;
  if (pooling === 'last') return data.slice(-vector.length);
  const combine = pooling === 'max' ? Math.max : (a: number, b: number) => a + b;
  for (let at = vector.length; at < data.length; at++) {
    vector[at % vector.length] = combine(vector[at % vector.length] ?? 0, data[at] ?? 0);
  }
  return vector;
}

async function embed(text: string): Promise<Float32Array> {
  const ids: number[] = tokenizer.encode(text).ids;
  const unknown = ids.filter((id) => id === tokenizer.model?.unk_token_id).length;
  const prefix = [queryPrefix, toolPrefix].find((each) => each && text.startsWith(each));
  if (unknown > (ids.length - tokenizer.encode(prefix ?? '').ids.length) * MOST_UNKNOWN) return new Float32Array();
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

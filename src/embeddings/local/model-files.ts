import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { readTextFile } from '../../core/files.ts';
import { isObject, type JsonObject, tryParseJson } from '../../core/json.ts';
import { habitsByName, type ModelHabits, type Pooling } from '../model-habits.ts';

/** The files of a model that tare reads, by their paths in its folder or repository. */
export const TOKENIZER_FILE = 'tokenizer.json';
export const POOLING_FILE = '1_Pooling/config.json';
export const PROMPTS_FILE = 'config_sentence_transformers.json';

/** The first that a model has is used. Quantized weights are a quarter of the size. */
export const WEIGHT_FILES = [
  'onnx/model_quantized.onnx',
  'onnx/model_quint8_avx2.onnx',
  'onnx/model.onnx',
  'model.onnx',
];

/** In ONNX, a tensor that lies elsewhere has an entry with this key. One byte of length and the file's name follow. */
const LOCATION_KEY = Buffer.from('\n\x08location\x12', 'latin1');

/** The files beside an ONNX file that hold its weights, such as `model.onnx_data`. */
export function externalWeights(path: string): string[] {
  const bytes = readFileSync(path);
  const names = new Set<string>();
  for (let at = bytes.indexOf(LOCATION_KEY); at !== -1; at = bytes.indexOf(LOCATION_KEY, at + 1)) {
    const start = at + LOCATION_KEY.length + 1;
    names.add(bytes.toString('utf8', start, start + (bytes[start - 1] ?? 0)));
  }
  const stray = [...names].find((name) => !/^\w[\w.-]*$/.test(name));
  if (stray !== undefined) throw new Error(`its weights are in ${JSON.stringify(stray)}, which is no file beside it`);
  return [...names];
}

/** A file that is not there has no settings. */
export function readSettings(folder: string, file: string): JsonObject {
  const path = join(folder, file);
  const value = existsSync(path) ? tryParseJson(readTextFile(path).text) : {};
  if (!isObject(value)) throw new Error(`${path} holds no JSON object`);
  return value;
}

const POOLING_KEYS: readonly [string, Pooling][] = [
  ['pooling_mode_cls_token', 'first'],
  ['pooling_mode_lasttoken', 'last'],
  ['pooling_mode_max_tokens', 'max'],
  ['pooling_mode_mean_tokens', 'mean'],
];

/** What a model's own files say, and for the rest what its family does. */
export function habitsOf(folder: string, name: string): ModelHabits {
  const usual = habitsByName(name);
  const modes = readSettings(folder, POOLING_FILE);
  const { prompts } = readSettings(folder, PROMPTS_FILE);
  const prompt = (...keys: string[]) =>
    keys
      .map((key) => (isObject(prompts) ? prompts[key] : undefined))
      .find((text): text is string => typeof text === 'string' && text !== '');
  return {
    queryPrefix: prompt('query') ?? usual.queryPrefix,
    toolPrefix: prompt('document', 'passage') ?? usual.toolPrefix,
    pooling: POOLING_KEYS.find(([key]) => modes[key] === true)?.[1] ?? usual.pooling ?? 'mean',
  };
}

import { existsSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { messageOf, TareError } from '../core/errors.ts';
import { readTextFile } from '../core/files.ts';
import { isObject, tryParseJson } from '../core/json.ts';
import { loadEncoding } from './encoding/encoder.ts';

export const ENCODINGS = ['o200k_base', 'cl100k_base'] as const;
export type EncodingName = (typeof ENCODINGS)[number];

/** Counts tokens exactly, under the tokenizer that it names. */
export interface Counter {
  name: string;
  count(text: string): number;
}

/** Loading a vocabulary takes some milliseconds and 5 MB, so a gateway does it only when it must count. */
export async function loadCounter(name: EncodingName = 'o200k_base'): Promise<Counter> {
  if (!isEncoding(name)) throw new TareError('usage', `the encoding must be ${ENCODINGS.join(' or ')}`);
  return { name, count: await loadEncoding(name) };
}

export const isEncoding = (name: string): name is EncodingName => ENCODINGS.some((encoding) => encoding === name);

/** Vocabularies of a quarter of a million tokens take about 35 MB. */
const TOKENIZER_FILE_BYTES = 256 * 1024 * 1024;

async function loadTokenizerFile(path: string): Promise<Counter> {
  const definition = tryParseJson(readTextFile(path, TOKENIZER_FILE_BYTES).text);
  const refuse = (why: string) => new TareError('bad-input', `is not a model's tokenizer.json: ${why}`, { path });
  if (!isObject(definition)) throw refuse('it holds no JSON object');
  if (!isObject(definition.model)) throw refuse('it has no "model"');
  const { Tokenizer } = await import('@huggingface/tokenizers');
  try {
    const tokenizer = new Tokenizer(definition, {});
    const count = (text: string) => (text === '' ? 0 : tokenizer.tokenize(text, { add_special_tokens: false }).length);
    count('A first text shows a fault now, where it can be named.');
    return { name: path, count };
  } catch (error) {
    throw refuse(messageOf(error));
  }
}

/** The counter for `--tokenizer`: an encoding's name, or the path of a Hugging Face tokenizer.json or of its folder. */
export async function loadTokenizer(nameOrPath = 'o200k_base'): Promise<Counter> {
  if (isEncoding(nameOrPath)) return loadCounter(nameOrPath);
  if (existsSync(nameOrPath)) {
    return loadTokenizerFile(statSync(nameOrPath).isDirectory() ? join(nameOrPath, 'tokenizer.json') : nameOrPath);
  }
  throw new TareError(
    'usage',
    `"${nameOrPath}" is neither a tokenizer nor a file. Use ${ENCODINGS.join(', ')} or the path of a tokenizer.json.`,
  );
}

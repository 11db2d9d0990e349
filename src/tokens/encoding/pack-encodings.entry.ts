// Run by the build: packs gpt-tokenizer's vocabularies, whose line N begins with token N in base64.
import { readFileSync, writeFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { ENCODINGS } from '../counter.ts';
import { tableFile } from './encoder.ts';
import { packRanks } from './ranks.ts';

for (const name of ENCODINGS) {
  const text = readFileSync(createRequire(import.meta.url).resolve(`gpt-tokenizer/data/${name}.tiktoken`), 'utf8');
  const vocabulary = (text.match(/^\S+/gm) ?? []).map((token) => Buffer.from(token, 'base64'));
  writeFileSync(tableFile(name), packRanks(vocabulary));
}

import { sum } from '../../core/amounts.ts';
import type { Tool } from '../../core/tools.ts';
import { firstSentence } from '../prose.ts';
import { pruneDefinitions } from '../schema/references.ts';
import { eachSchema, listOf } from '../schema/walk.ts';
import { stem, wordsOf } from './terms.ts';
import { STOP_WORDS } from './vocabulary.ts';

/** These bound the work on one huge definition. */
const LONGEST_FIELD = 6000;
const MOST_PARAMETERS = 60;

function textsOf(tool: Tool) {
  const { name, title, annotations, description = '', inputSchema } = tool.definition;
  const [parameters, values, notes]: [string[], string[], string[]] = [[], [], []];
  eachSchema(pruneDefinitions(inputSchema).schema, (schema, at) => {
    if (at?.keyword === 'properties' && at.name) parameters.push(at.name);
    if (typeof schema.description === 'string') notes.push(schema.description);
    for (const value of [schema.const, ...listOf(schema.enum)]) if (typeof value === 'string') values.push(value);
    return parameters.length < MOST_PARAMETERS;
  });
  const label = title ?? annotations?.title;
  return {
    name,
    server: tool.server,
    summary: `${typeof label === 'string' ? label : ''} ${firstSentence(tool.description)}`,
    // The server's own wording still finds a tool that the config has shortened or reworded.
    description: description.includes(tool.description) ? description : `${tool.description} ${description}`,
    parameters: [...new Set(parameters)].join(' '),
    values: [...new Set(values)].join(' '),
    notes: [...new Set(notes)].join(' '),
  };
}

/** What a word in each field is worth, and how far a longer field than usual dilutes it (BM25F's b). */
const FIELDS: [field: keyof ReturnType<typeof textsOf>, weight: number, dilution: number][] = [
  ['name', 2, 0.3],
  ['server', 1.5, 0.6],
  ['summary', 0.8, 0.4],
  ['description', 1, 0.4],
  ['parameters', 0.6, 0.6],
  ['values', 0.5, 0.6],
  ['notes', 0.25, 0.6],
];

export interface TermIndex {
  /** For each stem, the tools that hold it and its weighted count in each, in turn: tool, count, tool, count. */
  postings: ReadonlyMap<string, readonly number[]>;
  /** Each word as it is written, with its stem. */
  stems: ReadonlyMap<string, string>;
  /** The stems of each tool's name. */
  names: readonly (readonly string[])[];
}

export function indexTerms(tools: readonly Tool[]): TermIndex {
  const stems = new Map<string, string>();
  const stemOf = (word: string) => {
    const term = stems.get(word) ?? stem(word);
    stems.set(word, term);
    return term;
  };
  const texts = tools.map(textsOf);
  const lengthOf = (text: string) => Math.min(Buffer.byteLength(text), LONGEST_FIELD);
  const usualLengths = FIELDS.map(([field]) => {
    const lengths = texts.map((text) => lengthOf(text[field])).filter(Boolean);
    return sum(lengths) / lengths.length;
  });

  const postings = new Map<string, number[]>();
  for (const [tool, text] of texts.entries()) {
    for (const [i, [field, weight, dilution]] of FIELDS.entries()) {
      const count = weight / (1 - dilution + (dilution * lengthOf(text[field])) / (usualLengths[i] ?? 1));
      for (const word of wordsOf(text[field].slice(0, LONGEST_FIELD))) {
        if (field !== 'name' && STOP_WORDS.has(word)) continue;
        const term = stemOf(word);
        const posting = postings.get(term);
        if (!posting) postings.set(term, [tool, count]);
        else if (posting.at(-2) === tool) posting[posting.length - 1] = (posting.at(-1) ?? 0) + count;
        else posting.push(tool, count);
      }
    }
  }
  const names = texts.map(({ name }) => wordsOf(name.replace(/(?<=\p{Ll})(?=\p{Lu})/gu, ' ')).map(stemOf));
  return { postings, stems, names };
}

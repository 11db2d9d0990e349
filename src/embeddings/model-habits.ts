// What a model was trained to be given. Its own files say so where it has them, and most ONNX copies have none.

export type Pooling = 'mean' | 'first' | 'last' | 'max';

export interface ModelHabits {
  /** What goes before a search, and before a tool's text. */
  queryPrefix?: string;
  toolPrefix?: string;
  /** How the vectors of the tokens become one. */
  pooling?: Pooling;
}

const RETRIEVAL = 'Represent this sentence for searching relevant passages: ';
const INSTRUCTED = 'Instruct: Given a task, retrieve the tool that does it\nQuery: ';

/** From the models' cards. The first family that a name matches holds. */
const FAMILIES: readonly [RegExp, ModelHabits][] = [
  [/qwen3-embedding/, { queryPrefix: INSTRUCTED, pooling: 'last' }],
  [/\be5-.*instruct/, { queryPrefix: INSTRUCTED }],
  [/\be5-/, { queryPrefix: 'query: ', toolPrefix: 'passage: ' }],
  [/nomic-embed-text|modernbert-embed/, { queryPrefix: 'search_query: ', toolPrefix: 'search_document: ' }],
  [/embeddinggemma/, { queryPrefix: 'task: search result | query: ', toolPrefix: 'title: none | text: ' }],
  [/arctic-embed(?:2|.*v2)/, { queryPrefix: 'query: ', pooling: 'first' }],
  [/\bbge-\w+-en|arctic-embed|mxbai-embed-large/, { queryPrefix: RETRIEVAL, pooling: 'first' }],
  [/\bbge-|\bgte-(?:multilingual|modernbert|\w+-en-v1\.5)/, { pooling: 'first' }],
];

export const habitsByName = (name: string): ModelHabits =>
  FAMILIES.find(([family]) => family.test(name.toLowerCase()))?.[1] ?? {};

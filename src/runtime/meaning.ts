import { nameOfTool, textOfTool, withName } from '../catalog/search/meaning.ts';
import type { Config } from '../config/load.ts';
import { messageOf } from '../core/errors.ts';
import type { Env } from '../core/locations.ts';
import type { Tool } from '../core/tools.ts';
import { closenessOf, type Embeddings, openEmbeddings } from '../embeddings/embeddings.ts';
import { modelSourceOf } from '../embeddings/source.ts';

/** An endpoint that is slower than this is done without, for that search. */
const QUERY_MS = 3000;

/** A config's model, for search. Nothing here rejects: where the model fails it warns, and keywords answer. */
export interface Meaning {
  /** The vectors of the tools' whole texts. Undefined where the model has failed. */
  vectorsOf(tools: readonly Tool[]): Promise<Float32Array[] | undefined>;
  /** Makes the vectors that a search goes by, in the background. */
  prepare(tools: readonly Tool[]): Promise<Float32Array[] | undefined>;
  /** How close a query is to each tool. Without `wait`, undefined until their vectors are made. */
  closeness(tools: readonly Tool[], query: string, wait?: boolean): Promise<Float32Array | undefined>;
  close(): void;
}

export function openMeaning(config: Config, env: Env, warn: (message: string) => void): Meaning {
  const closing = new AbortController();
  const warned = new Set<string>();
  function warnOnce(message: string): undefined {
    if (!warned.has(message) && !closing.signal.aborted) warn(message);
    warned.add(message);
  }
  const failed = (error: unknown) =>
    warnOnce(`the embedding model failed, so only keywords are used: ${messageOf(error)}`);
  const open = async () => {
    const source = modelSourceOf(config, env);
    return source && openEmbeddings(source, { env, progress: warn, signal: closing.signal });
  };
  const model: Promise<Embeddings | undefined> = open().catch(failed);
  const making = new WeakMap<readonly Tool[], Promise<Float32Array[] | undefined>>();
  const made = new WeakMap<readonly Tool[], Float32Array[]>();

  const vectorsOf = async (tools: readonly Tool[]) => (await model)?.ofTools(tools.map(textOfTool)).catch(failed);

  function prepare(tools: readonly Tool[]): Promise<Float32Array[] | undefined> {
    const make = async () => {
      const both = await (await model)?.ofTools([...tools.map(textOfTool), ...tools.map(nameOfTool)]);
      const vectors = both?.slice(0, tools.length).map((ofText, i) => withName(ofText, both[tools.length + i]));
      if (vectors) made.set(tools, vectors);
      return vectors;
    };
    // An endpoint that was down is tried again by the next search.
    const vectors = making.get(tools) ?? make().catch((error) => (making.delete(tools) ? failed(error) : undefined));
    making.set(tools, vectors);
    return vectors;
  }

  async function closeness(tools: readonly Tool[], query: string, wait = false): Promise<Float32Array | undefined> {
    const coming = prepare(tools);
    const vectors = wait ? await coming : made.get(tools);
    if (!vectors) return warned.size > 0 ? undefined : warnOnce("keywords answer until the tools' vectors are made");
    const late = wait ? [] : [new Promise<undefined>((resolve) => setTimeout(resolve, QUERY_MS, undefined).unref())];
    const asked = await Promise.race([(await model)?.ofQuery(query).catch(failed), ...late]);
    return asked?.length ? Float32Array.from(vectors, (vector) => closenessOf(asked, vector)) : undefined;
  }

  return { vectorsOf, prepare, closeness, close: () => closing.abort() };
}

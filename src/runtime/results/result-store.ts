import { randomBytes } from 'node:crypto';
import type { Config } from '../../config/load.ts';
import { formatDuration } from '../../core/amounts.ts';
import { TareError } from '../../core/errors.ts';
import type { Caller } from '../../core/tools.ts';
import type { Store } from '../../store/store.ts';

/** Paging reads one result many times, so the last one read stays in memory this long. */
const KEPT_MS = 15_000;
const FORMAT = /^(\d+) (\d+)\n/;
const VERSION = 1;

export interface StoredResult {
  /** What its pages add up to. */
  text: string;
  /** Its structured content as JSON, where that is not `text` itself. */
  data?: string;
}

/** Results that were too long to show, each for the caller that got it. */
export interface ResultStore {
  put(caller: Caller, result: StoredResult): Promise<string>;
  /** Rejects with `refused` for a handle that is unknown, expired or another caller's, and does not tell which. */
  get(caller: Caller, handle: string): Promise<StoredResult>;
}

function decode(document: string): StoredResult {
  const [header = '', version, length] = FORMAT.exec(document) ?? [];
  if (Number(version) !== VERSION) throw new TareError('refused', 'This result was stored by a newer tare.');
  const end = header.length + Number(length);
  return { text: document.slice(header.length, end), data: document.slice(end) || undefined };
}

export function openResultStore(store: Store, { results, resultsSize }: Config['retention']): ResultStore {
  let last: Awaited<ReturnType<Store['getDocument']>>;
  let timer: NodeJS.Timeout | undefined;

  return {
    async put(caller, { text, data = '' }) {
      const id = `r_${randomBytes(6).toString('hex')}`;
      const document = {
        id,
        owner: caller.id,
        text: `${VERSION} ${text.length}\n${text}${data}`,
        expiresAt: Date.now() + results,
      };
      await store.putDocument(document, resultsSize);
      last = undefined;
      return id;
    },

    async get(caller, handle) {
      const document = last?.id === handle && last.expiresAt > Date.now() ? last : await store.getDocument(handle);
      if (document?.owner !== caller.id) {
        const kept = `Results are kept for ${formatDuration(results)} at most`;
        throw new TareError(
          'refused',
          `No stored result has this handle. ${kept}; if the call is safe to repeat, make it again.`,
        );
      }
      last = document;
      clearTimeout(timer);
      timer = setTimeout(() => {
        last = undefined;
      }, KEPT_MS).unref();
      return decode(document.text);
    },
  };
}

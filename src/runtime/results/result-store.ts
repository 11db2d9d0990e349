import { randomBytes } from 'node:crypto';
import * as z from 'zod';
import type { Config } from '../../config/load.ts';
import { formatDuration } from '../../core/amounts.ts';
import { TareError } from '../../core/errors.ts';
import type { Caller } from '../../core/tools.ts';
import type { Store } from '../../store/store.ts';

/** Paging reads one result many times, so the last one read stays in memory this long. */
const KEPT_MS = 15_000;
const FORMAT = /^(\d+) (\d+)\n/;
/** Version 2 has images in the place of structured content. */
const VERSIONS = { withData: 1, withImages: 2 };

const IMAGES = z.array(z.object({ mimeType: z.string(), data: z.string() }));

export interface StoredImage {
  mimeType: string;
  /** In base64. */
  data: string;
}

export interface StoredResult {
  /** What its pages add up to. */
  text: string;
  /** Its structured content as JSON, where that is not `text` itself. */
  data?: string;
  /** Those of a result that was trimmed from a history, which has no structured content. */
  images?: readonly StoredImage[];
}

/** Results that were too long to show, each for the caller that got it. */
export interface ResultStore {
  /** Gives a new handle. With the handle that this very result had, it is kept anew under that one. */
  put(caller: Caller, result: StoredResult, handle?: string): Promise<string>;
  /** Rejects with `refused` for a handle that is unknown, expired or another caller's, and does not tell which. */
  get(caller: Caller, handle: string): Promise<StoredResult>;
}

function encode({ text, data = '', images = [] }: StoredResult): string {
  return images.length > 0
    ? `${VERSIONS.withImages} ${text.length}\n${text}${JSON.stringify(images)}`
    : `${VERSIONS.withData} ${text.length}\n${text}${data}`;
}

function decode(document: string): StoredResult {
  const [header = '', version, length] = FORMAT.exec(document) ?? [];
  const end = header.length + Number(length);
  const text = document.slice(header.length, end);
  const rest = document.slice(end);
  if (Number(version) === VERSIONS.withData) return { text, data: rest || undefined };
  if (Number(version) === VERSIONS.withImages) return { text, images: IMAGES.parse(JSON.parse(rest)) };
  throw new TareError('refused', 'This result was stored by a newer tare.');
}

export function openResultStore(store: Store, { results, resultsSize }: Config['retention']): ResultStore {
  let last: Awaited<ReturnType<Store['getDocument']>>;
  let timer: NodeJS.Timeout | undefined;

  return {
    async put(caller, result, id = `r_${randomBytes(6).toString('hex')}`) {
      const document = { id, owner: caller.id, text: encode(result), expiresAt: Date.now() + results };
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

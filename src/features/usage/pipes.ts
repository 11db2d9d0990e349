// A report reads its records more than once, and a pipe gives them only once.
import { createReadStream, createWriteStream, existsSync, statSync } from 'node:fs';
import { basename, join } from 'node:path';
import { TareError } from '../../core/errors.ts';
import { describeFileFault } from '../../core/files.ts';
import type { ObserveOptions } from './observe.ts';

/** Even a file behind a descriptor may not be read again from its start, as on macOS. */
const isReadOnce = (path: string) =>
  existsSync(path) && (/^\/dev\/(?:stdin$|fd\/)/.test(path) || statSync(path).isFIFO());

/** Gives `work` the options with `copies` of the pipes that they name, which last until it ends. */
export async function withPipesCopied<Options extends Pick<ObserveOptions, 'turns' | 'log' | 'copies'>, Result>(
  options: Options,
  work: (options: Options) => Promise<Result>,
): Promise<Result> {
  const pipes = new Set([options.log || [], options.turns ?? []].flat().filter(isReadOnce));
  if (pipes.size === 0) return work(options);
  const { withTemporaryFolder } = await import('../../core/temporary-folder.ts');
  const { pipeline } = await import('node:stream/promises');
  return withTemporaryFolder(async (folder) => {
    const copies = new Map([...pipes].map((path, i) => [path, join(folder, `${i}-${basename(path)}`)]));
    for (const [path, copy] of copies) {
      await pipeline(createReadStream(path), createWriteStream(copy)).catch((cause) => {
        throw new TareError('bad-input', `cannot be copied to ${folder}: ${describeFileFault(cause)}`, { path, cause });
      });
    }
    return work({ ...options, copies });
  });
}

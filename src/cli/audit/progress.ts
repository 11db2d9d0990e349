import type { ListingProgress } from '../../features/audit/listing.ts';
import { plural, printable } from '../../render/terminal.ts';
import { warn } from '../output.ts';

const CLEAR_LINE = '\r\x1b[K';

/** One line on stderr. At a terminal it is kept up to date, and goes when all servers have answered. */
export function showProgress({ done, total, waiting }: ListingProgress): void {
  const { stderr } = process;
  const names = printable(waiting.join(', '));
  if (!stderr.isTTY || process.env.TERM === 'dumb') {
    if (done === 0) warn(`listing the tools of ${plural(total, 'server')}: ${names}`);
    return;
  }
  const line = `Listing tools, ${done} of ${total} done: ${names}`.slice(0, (stderr.columns || 80) - 1);
  stderr.write(CLEAR_LINE + (done < total ? line : ''));
}

export function showMeasuring({ host, done, total }: { host: string; done: number; total: number }): void {
  const { stderr } = process;
  if (done === 0)
    warn(`measuring ${printable(host)} against a stand-in model: ${plural(total, 'run')}, once for this version`);
  if (stderr.isTTY && process.env.TERM !== 'dumb')
    stderr.write(CLEAR_LINE + (done < total ? `${done} of ${total} done` : ''));
}

import { fstatSync } from 'node:fs';
import { findConfig } from '../../config/access/find.ts';
import { decodeText } from '../../core/encoding.ts';
import { TareError } from '../../core/errors.ts';
import { readTextFile } from '../../core/files.ts';
import { isObject, tryParseJson } from '../../core/json.ts';
import { statusLine } from '../../features/usage/status-line.ts';
import { readStatus } from '../../hosts/status.ts';
import { loadPrices, type PriceOverrides } from '../../tokens/prices/price-book.ts';
import { readStdin } from '../stdin.ts';

/** A config's parsers take longer to load than all the rest, so one that has no prices is not parsed. */
async function pricesIn(folder = '.'): Promise<PriceOverrides | undefined> {
  const path = findConfig(folder);
  if (path === undefined || !readTextFile(path).text.includes('prices')) return undefined;
  return (await import('../../config/load.ts')).loadConfig(path).prices;
}

export async function run(argv: string[]): Promise<number> {
  if (argv.length > 0) (await import('../flags.ts')).commandNamed('statusline').parse(argv, { from: 'user' });
  const input = fstatSync(0).isCharacterDevice() ? undefined : tryParseJson(decodeText(await readStdin()).text);
  if (!isObject(input)) {
    const reason =
      "stdin does not hold the host's status, which is one JSON object. `tare tune --apply statusline` has the host run this.";
    throw new TareError('bad-input', reason);
  }
  const status = readStatus(input);
  const now = Date.now();
  const prices = await loadPrices(await pricesIn(status.folder));
  const rates = prices.rates(status.model, now, status.prompt) ?? status.hostRates();
  process.stdout.write(`${statusLine(status, rates, now)}\n`);
  return 0;
}

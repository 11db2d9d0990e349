import { fstatSync } from 'node:fs';
import { findConfig } from '../../config/access/find.ts';
import { decodeText } from '../../core/encoding.ts';
import { TareError } from '../../core/errors.ts';
import { readTextFile } from '../../core/files.ts';
import { isObject, tryParseJson } from '../../core/json.ts';
import { statusLine } from '../../features/usage/status-line.ts';
import { noteLimits } from '../../features/usage/told-limits.ts';
import { readStatus } from '../../hosts/status.ts';
import type { SessionStatus } from '../../hosts/transcripts/events.ts';
import { quickRates } from '../../tokens/prices/packed.ts';
import type { Rates } from '../../tokens/prices/rates.ts';
import { readStdin } from '../stdin.ts';

/** A config's parsers take longer to load than all the rest, so one that has no prices is not parsed. */
async function listedRates({ folder = '.', model, prompt }: SessionStatus): Promise<Rates | undefined> {
  const path = findConfig(folder);
  if (path === undefined || !readTextFile(path).text.includes('prices')) return quickRates(model, prompt);
  const [{ loadConfig }, { loadPrices }] = await Promise.all([
    import('../../config/load.ts'),
    import('../../tokens/prices/price-book.ts'),
  ]);
  return (await loadPrices(loadConfig(path).prices)).rates(model, Date.now(), prompt);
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
  // The config only adds prices, and `tare lint` reports its faults.
  const listed = await listedRates(status).catch((error) => {
    if (error instanceof TareError) return quickRates(status.model, status.prompt);
    throw error;
  });
  const rates = listed ?? status.hostRates();
  process.stdout.write(`${statusLine(status, rates, Date.now())}\n`);
  noteLimits(process.env, status.host, status.limits);
  return 0;
}

import { fstatSync } from 'node:fs';
import { findConfig } from '../../config/access/find.ts';
import { decodeText } from '../../core/encoding.ts';
import { TareError } from '../../core/errors.ts';
import { isObject, tryParseJson } from '../../core/json.ts';
import { statusLine } from '../../features/usage/status-line.ts';
import { noteLimits } from '../../features/usage/told-limits.ts';
import { readStatus } from '../../hosts/status.ts';
import { listedRates } from '../listed-rates.ts';
import { readStdin } from '../stdin.ts';

export async function run(argv: string[]): Promise<number> {
  if (argv.length > 0) (await import('../flags.ts')).commandNamed('statusline').parse(argv, { from: 'user' });
  const input = fstatSync(0).isCharacterDevice() ? undefined : tryParseJson(decodeText(await readStdin()).text);
  if (!isObject(input)) {
    const reason =
      "stdin does not hold the host's status, which is one JSON object. `tare tune --apply statusline` has the host run this.";
    throw new TareError('bad-input', reason);
  }
  const status = readStatus(input);
  const listed = await listedRates(findConfig(status.folder ?? '.'), status.model, status.prompt);
  const rates = listed ?? status.hostRates();
  process.stdout.write(`${statusLine(status, rates, Date.now())}\n`);
  noteLimits(process.env, status.host, status.limits);
  return 0;
}

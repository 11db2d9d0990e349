import { type Command, InvalidArgumentError, Option } from 'commander';
import { parseDuration } from '../../core/amounts.ts';
import { GROUPINGS, type Grouping } from '../../features/usage/usage.ts';
import { TRANSCRIPT_HOSTS } from '../../hosts/transcripts/readers.ts';
import { type ConfigFlags, commaList, commandNamed, repeated, withConfigFlags } from '../flags.ts';

export interface UsageFlags extends ConfigFlags {
  log?: string;
  host?: string[];
  transcripts: boolean;
  by?: Grouping;
  since?: Date;
  until?: Date;
  project?: string;
  turns?: string[];
  whatIf?: boolean;
  from?: string[];
  suggest?: boolean;
  all?: boolean;
  json?: boolean;
  csv?: boolean;
  html?: string;
}

export function hostsFlag(value: string, earlier: string[] = []): string[] {
  const ids = commaList(value);
  const hosts = TRANSCRIPT_HOSTS.filter((host) => ids.includes(host) || earlier.includes(host));
  if (ids.length > 0 && ids.every((id) => hosts.some((host) => host === id))) return hosts;
  throw new InvalidArgumentError(`Transcripts can be read for ${TRANSCRIPT_HOSTS.join(', ')}.`);
}

/** A day begins at local midnight, as under `--by day`. */
function sinceFlag(value: string): Date {
  const ago = parseDuration(value);
  if (ago !== undefined) return new Date(Math.max(0, Date.now() - ago));
  const [, year, month, day, time = 'T00:00'] = /^(\d{4})-?(\d\d)-?(\d\d)([T ].+)?$/.exec(value) ?? [];
  const date = new Date(`${year}-${month}-${day}T${time.slice(1)}`);
  const isRealDay = new Date(`${year}-${month}-${day}`).getUTCDate() === Number(day);
  if (isRealDay && !Number.isNaN(date.getTime())) return date;
  throw new InvalidArgumentError('Expected a duration such as 24h or 30d, or a date such as 2026-10-01.');
}

/** A day is counted to its end. */
function untilFlag(value: string): Date {
  const date = sinceFlag(value);
  if (/^[\d-]{8,}$/.test(value)) date.setDate(date.getDate() + 1);
  return date;
}

export const usageCommand = (): Command =>
  withConfigFlags(
    commandNamed('usage')
      .addOption(new Option('--by <group>', 'show one table, with these as rows').choices(GROUPINGS))
      .option(
        '--what-if',
        'simulate what earlier compaction, trimming, caps or another cache lifetime would have saved',
      )
      .option('--since <when>', 'leave out what is older: a duration such as 30d, or a date', sinceFlag)
      .option('--until <when>', 'leave out what is newer; a date counts to its end', untilFlag)
      .option('--project <dir>', 'only conversations that began in this folder or below it')
      .option('--turns <file>', "your own loop's turn records, in place of the transcripts (repeatable)", repeated)
      .option('--host <id>', 'read only this host (repeatable; default: all)', hostsFlag)
      .option('--log <file>', "the gateway's call log (default: the config's)")
      .addOption(new Option('--no-transcripts', 'read the call log alone').conflicts('host'))
      .option('--from <file>', "saved tools to judge, in place of the config's servers (repeatable)", repeated)
      .option('--suggest', 'print a diff for tare.yaml, and apply nothing')
      .option('--all', 'show every row')
      .option('--json', 'print one JSON object')
      .addOption(
        new Option('--csv', 'print the rows as CSV; by tool or skill, with uncalled ones and verdicts').conflicts([
          'json',
          'suggest',
        ]),
      )
      .option('--html <file>', 'also write a report that works offline'),
  );

/** The CSV of tools or skills also has those that were never called, so it reads the hosts as an audit does. */
export const isCostTable = ({ csv = false, by = 'tool', turns, log }: UsageFlags): boolean =>
  csv && (by === 'tool' || by === 'skill') && !turns && log === undefined;

import type { Command } from 'commander';
import type { Finding } from '../../core/findings.ts';
import { homeFolder } from '../../core/locations.ts';
import type { FileDiff } from '../../features/setup/diff.ts';
import { shortPath, shortPlace, type TerminalView, wrap } from '../../render/layout.ts';
import { printable } from '../../render/terminal.ts';
import { paint, terminalColumns } from '../output.ts';
import { confirm } from '../prompt.ts';

export interface ChangeFlags {
  dryRun?: boolean;
  yes?: boolean;
  json?: boolean;
}

export const withChangeFlags = (command: Command): Command =>
  command
    .option('--dry-run', 'show the changes and make none')
    .option('-y, --yes', 'make the changes without asking')
    .option('--json', 'print one JSON object');

/** Whether the changes that were just shown are to be made. */
export async function mayChange({ dryRun, yes, json }: ChangeFlags, question: string): Promise<boolean> {
  if (dryRun) return false;
  return yes === true || (!json && (await confirm(question)) === true);
}

export const notChanged = ({ dryRun }: ChangeFlags): string =>
  `Nothing was changed. ${dryRun ? 'Leave out --dry-run to go on.' : '--yes makes these changes without asking.'}`;

export const view: TerminalView = {
  paint,
  columns: terminalColumns(),
  detail: false,
  cwd: process.cwd(),
  home: homeFolder(process.env),
};

const STYLES = { '+': 'green', '-': 'red', '@': 'dim' } as const;

function diffLine(line: string): string {
  const [, style] = Object.entries(STYLES).find(([sign]) => line.startsWith(sign)) ?? [];
  const text = printable(line.replaceAll('\t', '    '));
  return style ? paint(style, text) : text;
}

/** Of a program that tare writes, renews or removes, only its command is shown. A file that it replaces is shown whole. */
function withoutOwnCode({ change, diff }: FileDiff): string[] {
  const [, first = ''] = diff;
  const isOwnProgram =
    /^.(?:\/\/ Written by tare\b|const COMMAND = )/.test(first) && (change !== 'edited' || first.startsWith(' '));
  const shown = diff.slice(0, 4).findLastIndex((line) => line.startsWith('const COMMAND = ', 1)) + 1;
  const rest = diff.length - shown;
  return isOwnProgram && rest > 2 ? [...diff.slice(0, shown), ` … ${rest} more lines`] : [...diff];
}

export const diffLines = (files: readonly FileDiff[], detail = false): string[] =>
  files.flatMap((file) => [
    '',
    paint('bold', `${printable(shortPath(file.path, view))} (${file.change})`),
    ...(detail ? file.diff : withoutOwnCode(file)).map(diffLine),
  ]);

const LABELS = { error: 'Error: ', warn: 'Warning: ', info: 'Note: ' } as const;

export function noteLines(findings: readonly Finding[]): string[] {
  const lines = findings.flatMap((finding) => {
    const { severity, path, message, fix } = finding;
    const place = path === undefined ? undefined : `(${shortPlace(finding, view)})`;
    return wrap(printable([message, fix, place].filter(Boolean).join(' ')), view, LABELS[severity]);
  });
  return lines.length > 0 ? ['', ...lines] : [];
}

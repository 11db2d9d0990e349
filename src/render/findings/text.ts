import type { Finding, Severity } from '../../core/findings.ts';
import { type Paint, plural, printable } from '../terminal.ts';

const COLOURS = { error: 'red', warn: 'yellow', info: 'dim' } as const;

/** Findings under their files. A fix that an earlier finding gave word for word is not given again. */
export function findingLines(findings: readonly Finding[], paint: Paint): string[] {
  const fixesGiven = new Set<string>();
  return findings.flatMap(({ path, line, severity, rule, message, fix }, i) => {
    const opensFile = i === 0 || findings[i - 1]?.path !== path;
    const isNewFix = fix !== undefined && fixesGiven.size < fixesGiven.add(fix).size;
    return [
      ...(opensFile ? ['', ...(path === undefined ? [] : [paint('bold', printable(path))])] : []),
      `${String(line ?? '').padStart(5)}  ${paint(COLOURS[severity], severity.padEnd(5))}  ${printable(message)}  ${paint('dim', rule)}`,
      ...(isNewFix ? [`${' '.repeat(14)}${paint('dim', `Fix: ${printable(fix)}`)}`] : []),
    ];
  });
}

export function tally(findings: readonly Finding[]): string {
  const count = (severity: Severity) => findings.filter((finding) => finding.severity === severity).length;
  if (findings.length === 0) return 'No findings.';
  return `${plural(count('error'), 'error')}, ${plural(count('warn'), 'warning')}, ${plural(count('info'), 'note')}.`;
}

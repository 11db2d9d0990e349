import type { Finding } from '../../core/findings.ts';
import { inert } from '../../core/text.ts';
import { printable } from '../terminal.ts';

const COMMANDS = { error: 'error', warn: 'warning', info: 'notice' } as const;

const data = (text: string) => inert(printable(text)).replaceAll('%', '%25');
const property = (text: string) => data(text).replaceAll(':', '%3A').replaceAll(',', '%2C');

/** Workflow commands, which GitHub shows on the lines of a pull request. It keeps few, so the gravest come first. */
export const githubAnnotations = (findings: readonly Finding[]): string[] =>
  Object.entries(COMMANDS).flatMap(([severity, command]) =>
    findings
      .filter((finding) => finding.severity === severity)
      .map(({ path, line = 1, rule, message, fix }) => {
        const place = path === undefined ? '' : `file=${property(path.replaceAll('\\', '/'))},line=${line},`;
        return `::${command} ${place}title=${property(rule)}::${data(message)}${fix ? `%0AFix: ${data(fix)}` : ''}`;
      }),
  );

import { structuredPatch } from 'diff';
import { parseSource } from '../../config/edit/edit.ts';
import { MASK, maskText } from '../../core/secrets.ts';
import { type FileChange, sourceOf } from './changes.ts';
import { mayBeSecret, secretsIn } from './withheld-values.ts';

/** A change as it is shown: the hunks of a unified diff, with secrets masked. */
export interface FileDiff {
  path: string;
  change: 'created' | 'edited' | 'deleted';
  diff: string[];
}

const QUOTED = /"(?:[^"\\]|\\.)*"|'[^']*'/g;
const COMMENT = /(?<=^|\s)(?:\/\/|\/\*|\*|#).*/;
const PAIR = /([\w-]+)(["']?\s*[:=]\s*["']?)([^\s"',]+)/g;

function unquoted(literal: string): string {
  try {
    return JSON.parse(literal);
  } catch {
    return literal.slice(1, -1);
  }
}

/** A secret is known by its value wherever the file's data holds it. In a comment, whatever is in doubt is hidden too. */
function maskLine(line: string, secrets: readonly string[]): string {
  const masked = line
    .replace(QUOTED, (literal) => (secrets.includes(unquoted(literal)) ? `"${MASK}"` : literal))
    .replace(COMMENT, (comment) =>
      comment
        .replace(PAIR, (pair, name: string, gap: string, value: string) =>
          mayBeSecret(value, name) ? name + gap + MASK : pair,
        )
        .replace(/[^\s"',]+/g, (word) => (mayBeSecret(word) && !word.endsWith(MASK) ? MASK : word)),
    );
  return maskText(masked, secrets);
}

/** Prose and code are full of names such as `session_id` that hold no secret, so doubt hides only a long random run. */
const maskProse = (line: string): string =>
  maskText(line).replace(/[A-Za-z\d+]{16,}/g, (run) => (/\d/.test(run) && mayBeSecret(run) ? MASK : run));

export function diffOf(change: FileChange): FileDiff {
  const [before, after] = [sourceOf(change, change.before), sourceOf(change, change.after)];
  const secrets = [before, after]
    .flatMap((source) => secretsIn(parseSource(source)))
    .flatMap((secret) => [secret, ...secret.split(/\r?\n/)])
    .filter(Boolean)
    .sort((a, b) => b.length - a.length);
  const { hunks } = structuredPatch('', '', before.text, after.text, '', '', { context: 2 });
  const mask = (line: string) => (change.format === 'text' ? maskProse(line) : maskLine(line, secrets));
  const diff = hunks.flatMap(({ oldStart, oldLines, newStart, newLines, lines }) => [
    `@@ -${oldStart},${oldLines} +${newStart},${newLines} @@`,
    ...lines
      .filter((line) => !line.startsWith('\\'))
      .map((line) => line.charAt(0) + mask(line.slice(1).replace(/\r$/, ''))),
  ]);
  return { path: change.path, change: change.before ? (change.after ? 'edited' : 'deleted') : 'created', diff };
}

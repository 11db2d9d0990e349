import { readTextFile } from '../../../core/files.ts';
import { applyEdits } from '../../../skills/spans.ts';
import { replaceText } from '../../../skills/split/write.ts';
import type { FixableFinding } from './rules.ts';

/** Makes the findings' edits, and gives those that it mended. A file whose bytes would not survive is left alone. */
export function applyFixes(findings: readonly FixableFinding[]): FixableFinding[] {
  const fixable = findings.filter(({ edit }) => edit);
  const paths = new Set(fixable.flatMap(({ path }) => path ?? []));
  return [...paths].flatMap((path) => {
    const own = fixable.filter((finding) => finding.path === path);
    const file = readTextFile(path);
    if (file.undecodableAt !== undefined) return [];
    replaceText(
      path,
      file,
      applyEdits(
        file.text,
        own.flatMap(({ edit }) => edit ?? []),
      ),
    );
    return own;
  });
}

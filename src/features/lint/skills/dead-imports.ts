import { existsSync, realpathSync } from 'node:fs';
import { basename, dirname, resolve } from 'node:path';
import { isFile, namesIn } from '../../../core/files.ts';
import { lineFinder } from '../../../core/lines.ts';
import { nearestNames } from '../../../core/nearest.ts';
import { hostsReading } from '../../../hosts/skill-conventions.ts';
import { findImports } from '../../../skills/imports.ts';
import { isMarkdown } from '../../../skills/references/file-index.ts';
import { textOf } from './references.ts';
import { type FixableFinding, findingOf } from './rules.ts';

/** `@types/node`, `@alice` and `@example.com` are no files. */
const NAMES_A_FILE = /^\.\.?\/|\.(?:mdx?|mdc|markdown|txt|rst|jsonc?|ya?ml|toml)$|\/[^/]+\.[A-Za-z]\w{0,4}$/i;
/** A path in a home folder differs by machine, and lint says the same on any. */
const NOT_CHECKED = /^[~/]|[*<>{}$]/;
const PUNCTUATION = /[.,;!?)。，；！？）]{1,5}$/;

function fixFor(folder: string, written: string, path: string): string {
  if (written !== path && existsSync(resolve(folder, path)))
    return `Put a space before the "${written.slice(path.length)}".`;
  const [nearest] = nearestNames(basename(path), namesIn(resolve(folder, dirname(path))));
  if (nearest) return `Did you mean ${path.slice(0, -basename(path).length)}${nearest}?`;
  return 'Mend the path, which starts in the folder of this file. To name a file without importing it, use backticks.';
}

/** The imports that lead to no file, in a memory file and in all the Markdown that it imports. */
export function deadImports(memoryFile: string, text: string): FixableFinding[] {
  const readers = hostsReading(memoryFile);
  if (readers.length > 0 && !readers.some(({ skillRules }) => skillRules?.followsImports)) return [];
  const findings: FixableFinding[] = [];
  const files = new Map([[realpathSync(memoryFile), { file: memoryFile, text }]]);
  for (const { file, text: source } of files.values()) {
    const lineOf = lineFinder(source);
    for (const { offset, path: written } of findImports(source)) {
      const [path, target] = [written.replace(PUNCTUATION, ''), resolve(dirname(file), written)];
      if (NOT_CHECKED.test(path) || !NAMES_A_FILE.test(path)) continue;
      if (existsSync(target)) {
        const real = realpathSync(target);
        // Another memory file is checked in its own right.
        const follows = isMarkdown(target) && isFile(target) && hostsReading(target).length === 0;
        if (follows && !files.has(real)) files.set(real, { file: target, text: textOf(target) });
        continue;
      }
      const message = `@${written} leads to no file, and a host drops such an import in silence.`;
      const fix = fixFor(dirname(file), written, path);
      findings.push(findingOf(file, { rule: 'dead-import', line: lineOf(offset), message, fix }));
    }
  }
  return findings;
}

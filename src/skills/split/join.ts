import { dirname, join, posix } from 'node:path';
import { TareError } from '../../core/errors.ts';
import { lineFinder } from '../../core/lines.ts';
import { parseFrontMatter } from '../front-matter.ts';
import { findLinks } from '../links.ts';
import { parseMarkdown } from '../markdown.ts';
import { applyEdits, type Edit, lineEndOf } from '../spans.ts';
import { BORROWED_MARK, climbFrom, findPointers, isOwnAnchor, isSkillPart } from './format.ts';

const BORROWED = new RegExp(`^${BORROWED_MARK}(?:\\r\\n?|\\n)(?:\\[.*(?:\\r\\n?|\\n))*(?:\\r\\n?|\\n)?`, 'gm');

function withoutBorrowed(text: string, bodyStart: number): string {
  if (!text.includes(BORROWED_MARK)) return text;
  const found = [...parseMarkdown(text, bodyStart).unfenced.matchAll(BORROWED)];
  return applyEdits(
    text,
    found.map(({ 0: whole, index }) => ({ start: index, end: index + whole.length, text: '' })),
  );
}

/** A part's text as it stood in the document. */
function restored(stored: string, part: string): string {
  const text = withoutBorrowed(isSkillPart(part) ? stored.slice(parseFrontMatter(stored).bodyStart) : stored, 0);
  const climb = climbFrom(part);
  if (!text.includes(climb)) return text;
  const edits = findLinks(parseMarkdown(text).unfenced)
    .filter(({ target }) => target.startsWith(climb))
    .map((link): Edit => {
      const target = link.target.slice(climb.length);
      return { ...link, text: isOwnAnchor(target) ? target.replace(/^\.\/|^[^#]*/, '') : target };
    });
  return applyEdits(text, edits);
}

/**
 * Puts each part in its pointer's place. `read` takes a path from the folder of `path`, which only names the document
 * in errors. A text with no pointer comes back as it is.
 */
export function joinText(
  text: string,
  path: string,
  read: (part: string) => string,
): { text: string; parts: string[] } {
  const parts = new Set<string>();

  function expand(source: string, bodyStart: number, holder: string): string {
    if (!/<!-- ?tare:/.test(source)) return source;
    const edits = findPointers(parseMarkdown(source, bodyStart).unfenced, holder).map((pointer): Edit => {
      const part = posix.normalize(pointer.target);
      const refuse = (why: string) =>
        new TareError('bad-input', `points to ${part}${why}`, {
          path: holder,
          line: lineFinder(source)(pointer.start),
        });
      if (/^(?:\/|\.\.\/)|[\\:]/.test(part)) throw refuse(', which lies outside this folder');
      if (parts.has(part)) throw refuse(' a second time');
      parts.add(part);
      let stored: string;
      try {
        stored = read(part);
      } catch (error) {
        throw error instanceof TareError ? refuse(`: ${error.reason}`) : error;
      }
      const place = join(dirname(path), part);
      if (isSkillPart(part)) stored = joinText(stored, place, (own) => read(posix.join(part, '..', own))).text;
      const whole = expand(restored(stored, part), 0, place);
      // An editor may have dropped the part's last line end.
      const runsOn = pointer.end < source.length && /[^\r\n]$/.test(whole);
      return { ...pointer, text: runsOn ? whole + lineEndOf(source) : whole };
    });
    return applyEdits(source, edits);
  }

  const { bodyStart } = parseFrontMatter(text);
  let joined = expand(withoutBorrowed(text, bodyStart), bodyStart, path);
  for (const part of parts) joined = joined.replaceAll(`${part}#`, '#');
  return { text: joined, parts: [...parts] };
}

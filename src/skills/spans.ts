/** Offsets into a text: `start` is in, `end` is out. */
export interface Span {
  start: number;
  end: number;
}

export interface Edit extends Span {
  text: string;
}

export const holds = (outer: Span, inner: Span): boolean => outer.start <= inner.start && inner.end <= outer.end;

export const overlaps = (a: Span, b: Span): boolean => a.start < b.end && b.start < a.end;

/** The text within `span`, with the edits made. An edit that starts inside an earlier or wider one is left out. */
export function applyEdits(text: string, edits: readonly Edit[], span: Span = { start: 0, end: text.length }): string {
  let [result, copied] = ['', span.start];
  for (const edit of edits.toSorted((a, b) => a.start - b.start || b.end - a.end)) {
    if (edit.start < copied || edit.end > span.end) continue;
    result += text.slice(copied, edit.start) + edit.text;
    copied = edit.end;
  }
  return result + text.slice(copied, span.end);
}

/** Spaces in place of all but the line ends. */
export const blank = (text: string): string => text.replace(/[^\r\n]+/g, (line) => ' '.repeat(line.length));

/** The text with these spans blank, so that offsets and lines stay as they were. */
export const blankOut = (text: string, spans: readonly Span[]): string =>
  applyEdits(
    text,
    spans.map((span) => ({ ...span, text: blank(text.slice(span.start, span.end)) })),
  );

/** The line end that a text uses first. */
export const lineEndOf = (text: string): string => /\r\n?|\n/.exec(text)?.[0] ?? '\n';

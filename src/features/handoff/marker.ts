// How a hand-off is known again in a later conversation, and how it points into an earlier one.

/** The conversation that a hand-off was made from, and how many entries it had then. */
export interface Origin {
  host: string;
  session: string;
  length?: number;
}

export const markerLine = ({ host, session, length }: Origin): string =>
  `[tare hand-off from ${host} conversation ${session}${length === undefined ? '' : `, ${length} messages`}]`;

export const END_LINE = '[end of tare hand-off]';
export const WORDS_HEADING = "== The person's words ==";
/** Stands between a hand-off and the prompt that was running when it was made. */
export const RUNNING_HEADING = "The person's current request, to carry on with:";

// A terminal may have wrapped the line before it was copied.
const MARKER = /\[tare\s+hand-off\s+from\s+([\w-]+)\s+conversation\s+([\w.:-]{1,200})(?:,\s+(\d+)\s+messages)?\]/g;

export interface FoundHandoff {
  origin: Origin;
  text: string;
}

/** Takes the hand-offs out of a text. A marker within a line, with no end line after it, is only a mention. */
export function splitHandoffs(text: string): { handoffs: FoundHandoff[]; rest: string; running?: string } {
  const handoffs: FoundHandoff[] = [];
  if (!text.includes('[tare')) return { handoffs, rest: text };
  const lastEnd = text.lastIndexOf(END_LINE);
  let rest = '';
  let done = 0;
  for (const { 1: host = '', 2: session = '', 3: length, index } of text.matchAll(MARKER)) {
    const hasEnd = index < lastEnd;
    const startsLine = /(?:^|\n)[ \t"'>]*$/.test(text.slice(Math.max(0, index - 40), index));
    if (index < done || !(hasEnd || startsLine)) continue;
    const end = hasEnd ? text.indexOf(END_LINE, index) + END_LINE.length : text.length;
    handoffs.push({
      origin: { host, session, length: length ? Number(length) : undefined },
      text: text.slice(index, end),
    });
    rest += text.slice(done, index);
    done = end;
  }
  const after = text.slice(done).trimStart();
  if (done === 0 || !after.startsWith(RUNNING_HEADING)) return { handoffs, rest: rest + text.slice(done) };
  return { handoffs, rest, running: after.slice(RUNNING_HEADING.length + 1) };
}

/** Four characters that stand for a conversation, so that a pointer means the same wherever it is used. */
export function tagOf(session: string): string {
  let hash = 0x811c9dc5;
  for (let i = 0; i < session.length; i++) hash = Math.imul(hash ^ session.charCodeAt(i), 0x01000193);
  return ((hash >>> 0) % 36 ** 4).toString(36).padStart(4, '0');
}

/** A pointer such as `k3f9:12`, or a range such as `k3f9:12-20`. */
export function parsePointer(text: string): { tag: string; first: number; last: number } | undefined {
  const [, tag, first, last = first] = /^\[?([a-z\d]{4}):(\d{1,9})(?:-(?:\1:)?(\d{1,9}))?\]?$/.exec(text.trim()) ?? [];
  return tag === undefined ? undefined : { tag, first: Number(first), last: Number(last) };
}

/** Text from a conversation, changed so that no part of it reads as a hand-off's start or end. */
export const withoutMarkers = (text: string): string => text.replace(/\[(?=(?:end of )?tare\s+hand-off)/g, '[\\');

/** Text that the person did not write, changed so that no line of it reads as a heading or as their words. */
export const asQuoted = (text: string): string =>
  withoutMarkers(text).replace(/^(?=== .* ==$|\[[a-z\d]{4}:\d+[\],]|The person's current request)/gm, '\\');

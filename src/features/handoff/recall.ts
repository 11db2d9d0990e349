// Gives back what a conversation held: one message by its pointer, or the places that match some words.

import { TareError } from '../../core/errors.ts';
import { asObject } from '../../core/json.ts';
import { maskJson } from '../../core/secrets.ts';
import { type CallMessage, filesUsed, recalls, subjectOf } from './activity.ts';
import { endOf } from './commands.ts';
import { clip, oneLine, sliceOf } from './fitting.ts';
import type { History, Message } from './history.ts';
import { asQuoted, parsePointer, withoutMarkers } from './marker.ts';
import { bestPlace, rank, termsOf } from './search.ts';
import { labelOf } from './words.ts';

/** With its heading and last line, an answer stays under 10,000 characters. */
const PAGE = 9000;
const HITS_A_PAGE = 8;
const EXCERPT = 700;

export interface RecallRequest {
  /** Words, a pointer or a range. `--person` gives all that the person said, and `--files` every file. */
  query: string;
  /** From 1. */
  page?: number;
}

const NOTE_TITLES = {
  skill: 'the skill',
  command: 'the body of the command',
  plan: 'a plan',
  summary: "the host's summary",
  report: 'a report',
  injected: 'text from a hook or a plugin',
  other: 'text from the host',
};

function titleOf(message: Message, { mask }: History): string {
  if (message.kind === 'person') return `the person${labelOf(message, mask)}`;
  if (message.kind === 'answer') return 'the agent';
  if (message.kind === 'handoff') return 'an earlier hand-off';
  if (message.kind === 'note') return `${NOTE_TITLES[message.topic]} ${oneLine(mask(message.name ?? ''), 80)}`.trim();
  return `${oneLine(message.tool, 80)}, ${endOf(message)}: ${oneLine(mask(subjectOf(message)), 120)}`;
}

const headingOf = (message: Message, history: History) =>
  `[${message.pointer}] ${withoutMarkers(titleOf(message, history))}${message.undone ? ' (taken back by a rewind)' : ''}`;

/** Strings stand as they are, so that a file's text can be read and searched without JSON's escapes. */
function callText({ args, result }: CallMessage): string {
  const given = Object.entries(args).map(
    ([name, value]) => `${name}: ${typeof value === 'string' ? value : JSON.stringify(value)}`,
  );
  return [...given, ...(result === undefined ? [] : ['--- result ---', result])].join('\n');
}

const rawText = (message: Message) => (message.kind === 'call' ? callText(message) : message.text);

function shownText(message: Message, { mask }: History): string {
  const text = mask(
    message.kind === 'call' ? callText({ ...message, args: asObject(maskJson(message.args)) }) : message.text,
  );
  return message.kind === 'person' ? withoutMarkers(text) : asQuoted(text);
}

function checkPage(page: number, pages: number): void {
  if (!Number.isInteger(page) || page < 1 || page > pages)
    throw new TareError('usage', `there is no page ${page}. The last is page ${pages}.`);
}

const nextPage = (page: number, pages: number) =>
  page < pages ? `For more, ask again with --page ${page + 1}.` : 'This is the last.';

function pageOf(heading: string, text: string, page: number): string {
  const pages = Math.max(1, Math.ceil(text.length / PAGE));
  checkPage(page, pages);
  const footer = pages > 1 ? `\n(Page ${page} of ${pages}. ${nextPage(page, pages)})` : '';
  return `${heading}\n${sliceOf(text, (page - 1) * PAGE, page * PAGE)}${footer}`;
}

function byPointer(history: History, query: string, page: number): string | undefined {
  const { tag, first = 0, last = 0 } = parsePointer(query) ?? {};
  const own = history.messages.filter(({ pointer }) => pointer.startsWith(`${tag}:`));
  if (own.length === 0) return undefined;
  const numberOf = ({ pointer }: Message) => Number(pointer.split(':')[1]);
  const wanted = own.filter((message) => numberOf(message) >= first && numberOf(message) <= last);
  const [one] = wanted;
  if (!one)
    throw new TareError(
      'usage',
      `there is no message ${query}. That conversation has ${tag}:1 to ${own.at(-1)?.pointer}.`,
    );
  if (wanted.length === 1) return pageOf(headingOf(one, history), shownText(one, history), page);
  // A range is for finding one's way, so tools' text gives way to what was said.
  const share = first === last ? Number.POSITIVE_INFINITY : Math.max(200, Math.floor(PAGE / wanted.length) - 200);
  const parts = wanted.map((message) => {
    const length = message.kind === 'person' || message.kind === 'answer' ? 4 * share : share;
    return `${headingOf(message, history)}\n${clip(shownText(message, history), length, message.pointer)}`;
  });
  return pageOf(`${wanted.length} messages:`, parts.join('\n\n'), page);
}

/** Recall's own calls and the hand-offs only repeat other messages. */
const isRepeat = (message: Message): boolean =>
  message.kind === 'handoff' ? message.isJoined : message.kind === 'call' && recalls(message);

/** The stretch of a text around a place, from the start of a line where one is near. */
function excerptOf(text: string, place: number): string {
  const rough = Math.max(0, Math.min(place - EXCERPT / 4, text.length - EXCERPT));
  const lineStart = text.indexOf('\n', rough) + 1;
  const start = rough > 0 && lineStart > 0 && lineStart <= place ? lineStart : rough;
  return `${start > 0 ? '…' : ''}${sliceOf(text, start, start + EXCERPT)}${start + EXCERPT < text.length ? '…' : ''}`;
}

function search(history: History, query: string, page: number): string {
  const terms = termsOf(query);
  const searched = history.messages.filter((message) => !isRepeat(message));
  // Only what matches as it was written is masked. Then it must match again, or a search could spell out a secret.
  const matches = rank(searched, rawText, terms);
  const shown = new Map(matches.map(({ item }) => [item, shownText(item, history)]));
  const ranked = rank(
    searched,
    (message) => shown.get(message) ?? '',
    terms,
    ({ kind }) => kind !== 'call',
  );
  // A file that was read three times is shown once.
  const excerpts = new Set<string>();
  const hits = ranked.flatMap(({ item, hasAll }) => {
    const text = shown.get(item) ?? '';
    const place = bestPlace(text, terms, EXCERPT);
    const excerpt = excerptOf(text, place);
    const isNew = !excerpts.has(`${item.kind} ${excerpt}`);
    excerpts.add(`${item.kind} ${excerpt}`);
    return isNew ? { item, hasAll, text, place, excerpt } : [];
  });
  const asked = `"${oneLine(history.mask(query), 100)}"`;
  if (hits.length === 0) return `Nothing in ${searched.length} messages matches ${asked}. Try fewer or other words.`;
  const pages = Math.ceil(hits.length / HITS_A_PAGE);
  checkPage(page, pages);
  const parts = hits.slice((page - 1) * HITS_A_PAGE, page * HITS_A_PAGE).map(({ item, text, place, excerpt }) => {
    const where =
      text.length > PAGE ? ` (on its page ${Math.floor(place / PAGE) + 1} of ${Math.ceil(text.length / PAGE)})` : '';
    return `${headingOf(item, history)}${where}\n${excerpt}`;
  });
  const which = hits.some(({ hasAll }) => hasAll) ? asked : `some of the words ${asked}, and none all`;
  const more = pages > 1 ? ` Page ${page} of ${pages}. ${nextPage(page, pages)}` : '';
  return [
    `${hits.length} of ${searched.length} messages match ${which}. The best come first.`,
    ...parts,
    `(Recall a pointer to read all of its message.${more})`,
  ].join('\n\n');
}

/** An answer of at most 10,000 characters, which says how to get the rest. Throws `usage` for a place that is not there. */
export function recall(history: History, { query, page = 1 }: RecallRequest): string {
  if (query === '--person') {
    const said = history.messages.filter(({ kind, undone }) => kind === 'person' && !undone);
    const parts = said.map(
      (message) => `${headingOf(message, history)}\n${clip(shownText(message, history), 2000, message.pointer)}`,
    );
    return pageOf(`The person's ${said.length} messages, the oldest first:`, parts.join('\n\n'), page);
  }
  if (query === '--files') {
    const { edited, read } = filesUsed(history);
    return pageOf(
      'Files, the last used first:',
      asQuoted(history.mask(['Edited:', ...edited, '', 'Read or tried:', ...read].join('\n'))),
      page,
    );
  }
  if (query.trim() === '')
    throw new TareError('usage', 'give some words to search for, or a pointer from the hand-off.');
  return byPointer(history, query, page) ?? search(history, query, page);
}

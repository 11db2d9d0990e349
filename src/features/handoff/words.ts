// The person's own words, as many of them whole as there is room for.
import { sumBy } from '../../core/amounts.ts';
import type { Words } from '../../hosts/transcripts/conversation.ts';
import { clip, firstThatFit, greatest, oneLine, sizeOf } from './fitting.ts';
import type { History, Message } from './history.ts';
import { WORDS_HEADING, withoutMarkers } from './marker.ts';
import type { Section } from './sections.ts';

export interface Said {
  pointer: string;
  label: string;
  text: string;
}

/** No message is clipped to less. Where that is not enough, some are left out. */
const SHORTEST_CLIP = 240;
/** But an old one that states no rule was answered long ago, and only has to be found again. */
const SHORTEST_OLD_CLIP = 110;
/** What is longer than this was most likely pasted. */
const TYPED_LENGTH = 1500;
const LATEST_KEPT = 5;
/** A hint of a standing rule. It only decides what is cut last. */
const SOUNDS_LIKE_A_RULE =
  /\b(?:never|always|don['’]?t|do not|must|only|avoid|instead|prefer|remember|from now on|make sure|stop|no more|rule)\b|不要|必须|永远|始终|禁止/i;
const STATES_A_RULE =
  /(?:^|[:,;] |\b(?:and|but|please|you) )(?:never|always|don['’]?t|do not|must)\b|\bfrom now on\b|不要|必须|禁止/i;

export function labelOf({ reply, attachments }: Words, mask: History['mask']): string {
  const about = reply && withoutMarkers(oneLine(mask(reply.about), 120));
  const replied = reply?.to === 'question' ? `, asked "${about}"` : `, refusing ${about}`;
  return `${reply ? replied : ''}${attachments ? `, with ${attachments} attached` : ''}`;
}

/** A reply as short as "yes" means nothing without its question. The latest few get it. */
const SHORT_REPLY = 30;
const QUESTIONS_SHOWN = 4;
/** A question mark that ends a sentence, as against one in an address or in git's `??`. */
const ASKS = /[^\s?] ?\?(?![\w?=])/;

function questionsBefore({ messages, mask }: History): Map<Message, string> {
  const spoken = messages.filter(({ kind, undone }) => kind !== 'note' && !undone);
  const pairs = spoken.flatMap((message, i): [Message, string][] => {
    const before = spoken[i - 1];
    if (message.kind !== 'person' || message.text.length > SHORT_REPLY || before?.kind !== 'answer') return [];
    return ASKS.test(before.text.slice(-300)) ? [[message, before.text]] : [];
  });
  const lastQuestion = (answer: string) =>
    mask(answer)
      .slice(-600)
      .split(/(?<=[.!?])\s+|\n/)
      .findLast((sentence) => ASKS.test(sentence));
  return new Map(pairs.slice(-QUESTIONS_SHOWN).map(([message, answer]) => [message, lastQuestion(answer) ?? '']));
}

/** Each thing that the person said, the oldest first. What they said again stands where they said it last, but the first message stays. */
export function saidIn(history: History): Said[] {
  const { messages, mask } = history;
  const questions = questionsBefore(history);
  const said = new Map<string, Said>();
  for (const message of messages) {
    const { pointer, undone } = message;
    if (undone) continue;
    if (message.kind === 'person') {
      const about = questions.get(message);
      const label = `${about ? `, after "${withoutMarkers(oneLine(about, 120))}"` : ''}${labelOf(message, mask)}`;
      const text = withoutMarkers(mask(message.text));
      const key = said.size === 0 ? pointer : label + text;
      said.delete(key);
      said.set(key, { pointer, label, text });
    } else if (message.kind === 'handoff' && !message.isJoined) {
      const text = message.text.split(`${WORDS_HEADING}\n`)[1]?.split(/\n+(?:== .* ==\n|\[end of tare)/)[0];
      const label = ', as quoted by a hand-off whose conversation cannot be read';
      if (text) said.set(text, { pointer, label, text: withoutMarkers(mask(text)) });
    }
  }
  return [...said.values()];
}

/** Keeps the start, the end, and between them the sentences that state a rule. */
function clipWords({ text, pointer }: Said, length: number): string {
  if (text.length <= length) return text;
  const sentences = text
    .slice(length / 4, -length / 8)
    .split(/(?<=[.!?])\s+|(?<=。)|\n(?![ \t]*[a-z`(])[\s*-]*/)
    .slice(1, -1);
  const rules = [...new Set(sentences.filter((sentence) => sentence.length < 200 && STATES_A_RULE.test(sentence)))];
  return clip(
    text,
    length,
    pointer,
    firstThatFit(
      rules.map((rule) => `${rule} […]`),
      0.4 * length,
    ),
  );
}

const lineOf = (one: Said, length: number) => `[${one.pointer}${one.label}] ${clipWords(one, length)}`;
const lengthOf = ({ pointer, label, text }: Said, length: number) =>
  pointer.length + label.length + Math.min(text.length, length) + 4;

/** How late a message gives way, the higher the later, and the least that it is clipped to. */
interface Ranked {
  one: Said;
  rank: number;
  least: number;
}

const RANK = { firstOrLast: 5, latest: 4, rule: 3, perhapsRule: 2, short: 1, long: 0 };

function rankOf({ text }: Said, place: number, amount: number): number {
  if (place === 0 || place === amount - 1) return RANK.firstOrLast;
  if (place >= amount - LATEST_KEPT) return RANK.latest;
  if (STATES_A_RULE.test(text)) return RANK.rule;
  if (text.length <= TYPED_LENGTH && SOUNDS_LIKE_A_RULE.test(text)) return RANK.perhapsRule;
  return text.length > SHORTEST_CLIP ? RANK.long : RANK.short;
}

/** The messages that fit at their shortest, by their rank, and the later before the earlier. */
function choose(all: readonly Ranked[], room: number): Ranked[] {
  const kept = new Set<Ranked>();
  let left = room;
  for (const ranked of all.toReversed().sort((a, b) => b.rank - a.rank)) {
    const length = lengthOf(ranked.one, ranked.least);
    if (length > left) continue;
    left -= length;
    kept.add(ranked);
  }
  return all.filter((ranked) => kept.has(ranked));
}

/** The length of a message where those up to `whole` stand whole, and longer ones are clipped to `clipped`. */
const allowed = ({ one, least }: Ranked, whole: number, clipped: number) =>
  one.text.length <= whole ? whole : Math.max(least, clipped);

const sizeAt = (all: readonly Ranked[], whole: number, clipped = 0) =>
  sumBy(all, (ranked) => lengthOf(ranked.one, allowed(ranked, whole, clipped)));

/** The longest are clipped first, so that pastes give way to what was typed. */
function wordLines(all: readonly Ranked[], room: number): string[] {
  if (sizeAt(all, 0) <= room) {
    const whole = greatest(0, room, (tried) => sizeAt(all, tried, Math.floor(tried / 10)) <= room);
    const clipped = greatest(0, room, (tried) => sizeAt(all, whole, tried) <= room);
    return all.map((ranked) => lineOf(ranked.one, allowed(ranked, whole, clipped)));
  }
  const leftOut = (amount: number) => `(${amount} more are left out here. Read them with: recall --person)`;
  const kept = choose(all, room - sizeOf([leftOut(all.length)]));
  const lines = [...kept.map(({ one, least }) => lineOf(one, least)), leftOut(all.length - kept.length)];
  return sizeOf(lines) <= room ? lines : [];
}

/**
 * It `needs` the room in which all that was typed stands whole. It `prefers` that which also shows a good part of each
 * paste, and `wants` that for all of them.
 */
export function wordsSection(said: readonly Said[]): Section & { needs: number; prefers: number } {
  const all = said.map((one, place): Ranked => {
    const rank = rankOf(one, place, said.length);
    return { one, rank, least: rank === RANK.long ? SHORTEST_OLD_CLIP : SHORTEST_CLIP };
  });
  return {
    heading: WORDS_HEADING.slice(3, -3),
    needs: sizeAt(all, TYPED_LENGTH),
    prefers: sizeAt(all, TYPED_LENGTH, TYPED_LENGTH),
    wants: sizeAt(all, Number.POSITIVE_INFINITY),
    lines: (room) => wordLines(all, room),
  };
}

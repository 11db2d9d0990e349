// The person's own words, as many of them whole as there is room for.
import type { Words } from '../../hosts/transcripts/conversation.ts';
import { clip, firstThatFit, greatest, oneLine, sizeOf } from './fitting.ts';
import type { History, Message } from './history.ts';
import { WORDS_HEADING, withoutMarkers } from './marker.ts';

export interface Said {
  pointer: string;
  label: string;
  text: string;
}

/** No message is clipped to less. Where that is not enough, some are left out. */
const SHORTEST_CLIP = 240;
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

function questionsBefore({ messages, mask }: History): Map<Message, string> {
  const spoken = messages.filter(({ kind, undone }) => kind !== 'note' && !undone);
  const pairs = spoken.flatMap((message, i): [Message, string][] => {
    const before = spoken[i - 1];
    if (message.kind !== 'person' || message.text.length > SHORT_REPLY || before?.kind !== 'answer') return [];
    return before.text.slice(-300).includes('?') ? [[message, before.text]] : [];
  });
  const lastQuestion = (answer: string) =>
    mask(answer)
      .slice(-600)
      .split(/(?<=[.!?])\s+|\n/)
      .findLast((sentence) => sentence.includes('?'));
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

/** The room that they take when only what is longer than `length` is clipped. */
export const roomFor = (said: readonly Said[], length: number): number =>
  said.reduce((sum, one) => sum + lengthOf(one, length), 0);

/** Keeps the first message and the latest, then rules, then the rest, the later before the earlier. */
function choose(said: readonly Said[], room: number): Said[] {
  const rankOf = ({ text }: Said, i: number) => {
    if (i === 0 || i === said.length - 1) return 4;
    if (i >= said.length - LATEST_KEPT) return 3;
    return STATES_A_RULE.test(text) ? 2 : Number(SOUNDS_LIKE_A_RULE.test(text));
  };
  const ranked = said.map((one, i) => ({ one, i, rank: rankOf(one, i) })).sort((a, b) => b.rank - a.rank || b.i - a.i);
  const kept = new Set<Said>();
  let left = room;
  for (const { one } of ranked) {
    if (lengthOf(one, SHORTEST_CLIP) > left) continue;
    left -= lengthOf(one, SHORTEST_CLIP);
    kept.add(one);
  }
  return said.filter((one) => kept.has(one));
}

/** The longest are clipped first, so that pastes give way to what was typed. */
export function wordLines(said: readonly Said[], room: number): string[] {
  if (roomFor(said, SHORTEST_CLIP) <= room) {
    const sizeAt = (whole: number, clipped: number) =>
      said.reduce((sum, one) => sum + lengthOf(one, one.text.length <= whole ? whole : clipped), 0);
    const whole = greatest(
      SHORTEST_CLIP,
      room,
      (tried) => sizeAt(tried, Math.max(SHORTEST_CLIP, Math.floor(tried / 10))) <= room,
    );
    const clipped = greatest(SHORTEST_CLIP, room, (tried) => sizeAt(whole, tried) <= room);
    return said.map((one) => lineOf(one, one.text.length <= whole ? whole : clipped));
  }
  const leftOut = (amount: number) => `(${amount} more are left out here. Read them with: recall --person)`;
  const kept = choose(said, room - sizeOf([leftOut(said.length)]));
  const lines = [...kept.map((one) => lineOf(one, SHORTEST_CLIP)), leftOut(said.length - kept.length)];
  return sizeOf(lines) <= room ? lines : [];
}

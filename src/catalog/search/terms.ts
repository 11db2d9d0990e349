import { stemmer } from 'stemmer';
import { simplified } from './simplified.ts';
import { RELATED_WORDS, SAME_ACTIONS, STOP_WORDS } from './vocabulary.ts';

const UNSPACED = String.raw`\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Hangul}\p{sc=Thai}ー`;
const RUNS = new RegExp(String.raw`([${UNSPACED}]+)|(?:(?![${UNSPACED}])[\p{L}\p{N}\p{M}])+`, 'gu');
/** `getURLsV2` is get, URLs, V and 2. */
const IDENTIFIER_PARTS = /\p{Lu}{2,}s(?!\p{Ll})|\p{Lu}+(?!\p{Ll})|\p{Lu}?[^\p{Lu}\p{N}]+|\p{N}+/gu;
const ACCENTS = /(?<=\p{sc=Latin})\p{M}+/gu;
const HAN = /\p{sc=Han}/u;
const NOT_ASCII = /\P{ASCII}/u;
const LONGEST_WORD = 48;
const LONGEST_KNOWN_WORD = 9;

let knownWords: Set<string> | undefined;

/** Text without spaces has no word ends to go by: each pair of characters is a word, and so is each known word. */
function addUnspaced(run: string, words: string[]): void {
  knownWords ??= new Set([...SAME_ACTIONS, ...RELATED_WORDS].flat());
  const characters = [...run];
  for (const [start, first] of characters.entries()) {
    if (HAN.test(first) || characters.length === 1) words.push(first);
    let word = first;
    for (const [i, next] of characters.slice(start + 1, start + LONGEST_KNOWN_WORD).entries()) {
      word += next;
      if (i === 0 || knownWords.has(word)) words.push(word);
    }
  }
}

/** A text's words in lower case, without accents and in simplified characters. An identifier gives its parts, then itself. */
export function wordsOf(text: string): string[] {
  const words: string[] = [];
  const plain = NOT_ASCII.test(text) ? simplified(text.normalize('NFKD').replace(ACCENTS, '').normalize('NFC')) : text;
  for (const [run, unspaced] of plain.matchAll(RUNS)) {
    if (unspaced) addUnspaced(unspaced, words);
    else if (run.length <= LONGEST_WORD) {
      const lower = run.toLowerCase();
      const parts = lower === run && !/\d/.test(run) ? [] : (run.match(IDENTIFIER_PARTS) ?? []);
      if (parts.length > 1) words.push(...parts.map((part) => part.toLowerCase()));
      words.push(lower);
    }
  }
  return words;
}

/** The stemmer would make `news` `new`. */
export const stem = (word: string): string => (word === 'news' || STOP_WORDS.has(word) ? word : stemmer(word));

let actions: Map<string, string> | undefined;

/** What a text is about: its stems, without grammar, and with one verb for each action. */
export function conceptsOf(text: string): Set<string> {
  actions ??= new Map(SAME_ACTIONS.flatMap((group) => group.map((word) => [stem(word), group[0] ?? word])));
  const stems = wordsOf(text)
    .filter((word) => !STOP_WORDS.has(word))
    .map(stem);
  return new Set(stems.map((term) => actions?.get(term) ?? term));
}

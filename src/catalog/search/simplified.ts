// @ts-expect-error The package has no types for its tables.
import table from 'opencc-js/dict/TSCharacters';

const HAN = /\p{sc=Han}/gu;

let simplifiedOf: Map<string, string> | undefined;

/** OpenCC's table is entries parted by `|`, each a traditional character, a space and its simplified form. */
function readTable(text: string): Map<string, string> {
  const entries = text.split('|').map((entry) => entry.split(' '));
  return new Map(entries.map(([traditional = '', simplified = '']) => [traditional, simplified]));
}

/** A text with its traditional Chinese characters in their simplified forms. */
export function simplified(text: string): string {
  return text.replace(HAN, (character) => {
    simplifiedOf ??= readTable(table);
    return simplifiedOf.get(character) ?? character;
  });
}

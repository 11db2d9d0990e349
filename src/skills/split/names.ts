import { isOwnAnchor } from './format.ts';
import type { Piece } from './pieces.ts';
import type { Move } from './render.ts';

const SLUG_LENGTH = 32;
const RESERVED = /^(?:con|prn|aux|nul|com\d|lpt\d|readme)$/;

/** A heading as the name of a file or a skill: lower-case letters, digits and single hyphens. */
export function slugOf(title: string, most = SLUG_LENGTH): string {
  const plain = title.normalize('NFKC').toLowerCase().replace(/['’]/g, '');
  const words = plain.replace(/^\P{L}+(?=\p{L})/u, '').match(/[\p{L}\p{N}]+/gu) ?? [];
  const characters = [...words.join('-')];
  const cut = characters.slice(0, most + 1).join('');
  const slug = characters.length > most ? cut.replace(/-[^-]*$|.$/u, '') : cut;
  // These names mean something to Windows, to people or to the stored format.
  return slug === '' || RESERVED.test(slug) || isOwnAnchor(`${slug}.md#`) ? `${slug}-notes`.replace(/^-/, '') : slug;
}

export function firstPathFor({ step, titles: [heading], topics, holdsSteps }: Piece): string {
  if (step) return `steps/${step.slice(0, SLUG_LENGTH)}.md`;
  const topic = (heading || topics.join()).replace(/(?<=\S{2}) ?[(（—].*/u, '');
  return `references/${slugOf(topic)}${holdsSteps ? '-index' : ''}.md`;
}

/** Gives each piece a path of its own. A second `Step 1` is `step-1_2`, since `step-1-2` is `Step 1.2`. */
export function namePieces(pieces: readonly Piece[], isTaken: (path: string, piece: Piece) => boolean): Move[] {
  const given = new Set<string>();
  return pieces.map((piece) => {
    const first = firstPathFor(piece);
    let path = first;
    for (let n = 2; given.has(path) || isTaken(path, piece); n++)
      path = first.replace(/\.md$/, `${piece.step ? '_' : '-'}${n}.md`);
    given.add(path);
    return { piece, path };
  });
}

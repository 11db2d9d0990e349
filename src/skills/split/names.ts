import type { Piece } from './pieces.ts';
import type { Move } from './render.ts';
import { SLUG_LENGTH, slugOf } from './slug.ts';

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

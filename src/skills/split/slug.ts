import { isOwnAnchor } from './format.ts';

export const SLUG_LENGTH = 32;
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

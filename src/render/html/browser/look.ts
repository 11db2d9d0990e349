/** Dark enough for white labels, and light enough for a dark page. */
const PALETTE = ['#3b73c4', '#c4691b', '#23876f', '#8d5bbf', '#b8476b', '#7d7d1f', '#1f86a8', '#96604a', '#667487'];

export const colour = (index: number): string => PALETTE[index % PALETTE.length] ?? 'grey';

/** A colour of the theme in force; empty for a name that it does not have. */
export const themed = (name: string): string =>
  getComputedStyle(document.documentElement).getPropertyValue(`--${name}`).trim();

const SMALL = new Intl.NumberFormat('en-US', { maximumSignificantDigits: 3 });
const LARGE = new Intl.NumberFormat('en-US', { maximumFractionDigits: 0 });
export const figure = (value: number): string => (Math.abs(value) < 100 ? SMALL : LARGE).format(value);

export function shortened(text: string, length: number): string {
  const characters = [...text];
  return characters.length > length ? `${characters.slice(0, length - 1).join('')}…` : text;
}

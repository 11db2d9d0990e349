import { maskOutput } from '../../core/secrets.ts';
import { printable } from '../terminal.ts';

/** HTML that is safe as it stands. Any plain string is text. */
export interface Markup {
  readonly markup: string;
}

export type Content = Markup | string | number | false | undefined | readonly Content[];

const escaped = (text: string) => printable(maskOutput(text)).replace(/[&<>"']/g, (mark) => `&#${mark.charCodeAt(0)};`);

function render(content: Content): string {
  if (content === false || content === undefined) return '';
  if (typeof content !== 'object') return escaped(String(content));
  return 'markup' in content ? content.markup : content.map(render).join('');
}

/** A template whose values are escaped, in text and in quoted attributes alike. */
export const html = (parts: TemplateStringsArray, ...values: Content[]): Markup => ({
  markup: parts.map((part, i) => part + render(values[i])).join(''),
});

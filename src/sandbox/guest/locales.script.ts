// The engine's own methods ignore the locale and the options.
import { compute } from './compute.ts';

function formatNumber(this: number | bigint, locale?: unknown, options?: unknown): string {
  return compute('number', String(this), locale, options);
}
Number.prototype.toLocaleString = formatNumber;
BigInt.prototype.toLocaleString = formatNumber;

for (const method of ['toLocaleString', 'toLocaleDateString', 'toLocaleTimeString'] as const) {
  Date.prototype[method] = function (this: Date, locale?: unknown, options?: unknown) {
    return compute('date', method, Number(this), locale, options);
  };
}

const compareTexts = (a: unknown, b: unknown, locale: unknown, options: unknown) =>
  compute<number>('compare', String(a), String(b), locale, options);

String.prototype.localeCompare = function (this: string, other: unknown, locale?: unknown, options?: unknown) {
  return compareTexts(this, other, locale, options);
};

// Programs call these with `new` and without.
function NumberFormat(locale: unknown, options: unknown) {
  return { format: (number: unknown) => compute('number', String(number), locale, options) };
}

function Collator(locale: unknown, options: unknown) {
  return { compare: (a: unknown, b: unknown) => compareTexts(a, b, locale, options) };
}

function DateTimeFormat(locale: unknown, options: unknown) {
  const formatToParts = (at: unknown = Date.now()) =>
    compute<{ value: string }[]>('dateParts', Number(at), locale, options);
  const format = (at: unknown) =>
    formatToParts(at)
      .map(({ value }) => value)
      .join('')
      .replaceAll('\u202f', ' ');
  return { formatToParts, format };
}

Object.assign(globalThis, { Intl: { NumberFormat, Collator, DateTimeFormat } });

export type DecimalMark = '.' | ',';

const MISSING = /^(?:|[-–—]|n\/?a|#n\/a|nan|null|none|nil)$/i;
const SIGNS = /[\p{Sc}\s'’_]|USD|EUR/gu;
const FORMS: Record<DecimalMark, RegExp> = {
  '.': /^[-+]?(?:(?:[1-9]\d{0,2}(?:,\d{2,3})*,\d{3}|\d+)(?:\.\d*)?|\.\d+)(?:e[-+]?\d+)?$/i,
  ',': /^[-+]?(?:(?:[1-9]\d{0,2}(?:\.\d{3})+|\d+)(?:,\d+)?|,\d+)(?:e[-+]?\d+)?$/i,
};

export const isMissing = (text: string): boolean => MISSING.test(text.trim());

/** A number as people and spreadsheets write it: with groups, a currency sign, a percent sign, or as `k/n`. */
export function readNumber(written: string, mark: DecimalMark): number | undefined {
  const text = written.normalize('NFKC').replace(SIGNS, '').replace('−', '-');
  const parts = text.endsWith('%') ? [text.slice(0, -1), '100'] : text.split('/');
  if (parts.length > 2 || !parts.every((part) => FORMS[mark].test(part))) return undefined;
  const [top = 0, bottom = 1] = parts.map((part) =>
    Number(part.replaceAll(mark === '.' ? ',' : '.', '').replace(',', '.')),
  );
  return Number.isFinite(top / bottom) ? top / bottom : undefined;
}

/** The decimal mark that some texts prove: `0,171` and `1,234,567` prove one, `1,234` does not. */
export function provenMark(texts: readonly string[]): DecimalMark | undefined {
  const proven = (['.', ','] as const).filter((mark) =>
    texts.some(
      (text) => readNumber(text, mark) !== undefined && readNumber(text, mark === '.' ? ',' : '.') === undefined,
    ),
  );
  return proven.length === 1 ? proven[0] : undefined;
}

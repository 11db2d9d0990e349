/** Words before a number, and the comparison that they make with it. */
const BEFORE = {
  '<=': /\b(?:at most|maximum(?: of| is)?|no more than)|\s<=|≤|最多|不超过/,
  '>=': /\b(?:at least|no (?:less|fewer) than)|\s>=|≥|至少|不[低少]于/,
  '>': /\b(?:over|above|exceed(?:s|ing)?|(?:more|greater|larger|higher) than)|\s>|超过|大于|高于/,
  '<': /\b(?:under|below|(?:less|fewer) than)|\s<|低于|小于|少于/,
} as const;
type Comparison = keyof typeof BEFORE;
const COMPARISONS = Object.keys(BEFORE) as Comparison[];
const OPPOSITE: Record<Comparison, Comparison> = { '<=': '>', '>=': '<', '>': '<=', '<': '>=' };

const SCALES: Record<string, number> = { k: 1e3, thousand: 1e3, 千: 1e3, 万: 1e4, million: 1e6, 亿: 1e8 };
const AMOUNT = /(\d{1,3}(?:,\d{3})+(?:\.\d+)?|\d+(?:\.\d+)?) ?(k\b|thousand|million|[千万亿])?/;
const WORDS_FIRST = `(?<words>${COMPARISONS.map((sign) => BEFORE[sign].source).join('|')})\\s*[$€£¥￥]?${AMOUNT.source}`;
const NUMBER_FIRST = `(?<![\\d,.])${AMOUNT.source}\\s*[元次个条]?以(?<side>[上下内])`;

/** A number with the words that make it a limit: "over $500", "100 元以上". */
export const THRESHOLD = new RegExp(`${WORDS_FIRST}|${NUMBER_FIRST}`, 'i');

/** "Must be under 10" says what is allowed, and "stop when it is under 10" says what is not. */
const DEMANDED = /\b(?:must (?:be|stay|have|remain)|keep \w+(?: \w+)?)\s*$|必须[^，；,]{0,4}$/i;
const STATES_A_BOUND = /most|least|maximum|no |最多|至少|不/i;

/** What a value must be to pass the threshold in a sentence, such as `<= 100` for "over 100 needs approval". */
export function allowedBy(sentence: string): string {
  const found = THRESHOLD.exec(sentence);
  if (!found) return '<= LIMIT';
  const { words = '', side } = found.groups ?? {};
  const [digits = '', scale = ''] = AMOUNT.exec(found[0])?.slice(1) ?? [];
  const amount = Number((Number(digits.replaceAll(',', '')) * (SCALES[scale.toLowerCase()] ?? 1)).toPrecision(15));
  const stated = COMPARISONS.find((sign) => BEFORE[sign].test(words.toLowerCase())) ?? (side === '上' ? '>=' : '<=');
  const isAllowed = side === '内' || STATES_A_BOUND.test(words) || DEMANDED.test(sentence.slice(0, found.index));
  return `${isAllowed ? stated : OPPOSITE[stated]} ${amount}`;
}

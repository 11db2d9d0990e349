/** The next smaller model of the same maker, by a pattern of the larger one's id. Each is in the price list. */
const NEXT_CHEAPER: readonly [RegExp, string][] = [
  [/claude-(?:fable|mythos)/, 'claude-opus-5-5'],
  [/claude-opus-4/, 'claude-sonnet-4-6'],
  [/claude-opus/, 'claude-sonnet-5-5'],
  [/claude-sonnet-4/, 'claude-haiku-4-5'],
  [/claude-sonnet/, 'claude-haiku-5-5'],
  [/gpt-6-astra/, 'gpt-6-sol'],
  [/gpt-6\.\d+-astra/, 'gpt-6.1-sol'],
  [/gpt-6[.\d]*-(?:sol|terra)/, 'gpt-6-luna'],
  [/gpt-5\.6-sol|gpt-5\.5(?!-mini|-nano)/, 'gpt-5.6-terra'],
  [/gpt-5\.6-terra/, 'gpt-5.6-luna'],
  [/gpt-5(?:\.[1-4])?(?:-codex(?:-max)?)?(?::|$)/, 'gpt-5.4-mini'],
  [/gemini-3[.\d]*-pro/, 'gemini-3-flash-preview'],
  [/gemini-2\.5-pro/, 'gemini-2.5-flash'],
];

/** Undefined for a model that is the smallest of its family, or of no known one. */
export const cheaperModel = (model: string): string | undefined =>
  NEXT_CHEAPER.find(([larger]) => larger.test(model))?.[1];

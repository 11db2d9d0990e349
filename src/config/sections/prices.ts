import * as z from 'zod';
import { named, oneOrMany, tokenAmount } from './values.ts';

const perMillion = z.number().nonnegative();

const price = z.strictObject({
  input: perMillion,
  output: perMillion,
  cacheRead: perMillion.optional().describe("The default is the listed model's share of `input`, else a tenth."),
  cacheWrite: perMillion.optional().describe('For a five-minute cache. The default follows `input` likewise.'),
  cacheWrite1h: perMillion.optional().describe('For a one-hour cache. The default follows `input` likewise.'),
  from: z.iso.date({ error: 'expected a date such as 2026-03-01' }).optional().describe('The first day, in UTC.'),
  window: tokenAmount.optional().describe("The model's context window."),
});

export const prices = named(oneOrMany(price)).describe(
  'US dollars for a million tokens, by model or glob: one price, or a list of them with `from`.',
);

import * as z from 'zod';
import { name, tokenAmount } from './values.ts';

/** What a role may set for itself, over the top level. */
export const listingKeys = {
  expose: z.enum(['auto', 'static', 'native', 'search', 'code']).describe('How tools are listed.'),
  budget: tokenAmount.describe('The most tokens of listed definitions under `auto`, and of preselected ones.'),
  preselect: z.int().min(0).max(40).describe("How many on-demand tools are listed for the person's prompt."),
  resultBudget: z
    .union([z.literal(['off', false]).transform(() => 'off' as const), tokenAmount.pipe(z.number().min(200))], {
      error: 'expected a number of tokens from 200, such as 4k, or "off"',
    })
    .describe('The most tokens of text in one result; `off` passes results whole.'),
  code: z.boolean().describe('Whether `run_code` is listed.'),
  refs: z.boolean().describe('Whether repeated subschemas move to `$defs`. Set false for an API that rejects `$ref`.'),
};

const ids = z.array(name);
const fullRole = z
  .strictObject(listingKeys)
  .partial()
  .extend({
    tools: ids.default([]).describe('Ids or globs that are listed.'),
    onDemand: ids.default([]).describe('Ids or globs that are found by search.'),
  });

export type Role = z.output<typeof fullRole>;
export const role = z.union([ids.transform((tools): Role => ({ tools, onDemand: [] })), fullRole]);

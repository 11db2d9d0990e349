import * as z from 'zod';
import { flow } from './sections/flows.ts';
import { httpKeys } from './sections/http.ts';
import { lint } from './sections/lint.ts';
import { prices } from './sections/prices.ts';
import { listingKeys, role } from './sections/roles.ts';
import { server } from './sections/servers.ts';
import { tools } from './sections/tools.ts';
import { duration, name, named, size, tokenAmount } from './sections/values.ts';

const retention = z.strictObject({
  results: duration.prefault('24h').describe('How long a stored result can be read.'),
  resultsSize: size.prefault('1GB').describe('The most that stored results may take; the oldest go first.'),
  approvals: duration.prefault('1h').describe('How long an approval waits for its answer and its use.'),
  log: duration.optional().describe('How long the call log keeps a line. The default is for ever.'),
});

const freshStart = z.strictObject({
  mode: z.enum(['ask', 'auto', 'off']).optional().describe('`auto` starts afresh unasked. The default is `ask`.'),
  coldAbove: tokenAmount.optional().describe("The context's size from which a cold cache gets the offer."),
  above: tokenAmount.optional().describe("The context's size from which a warm cache gets it."),
});

export const settingsSchema = z.strictObject({
  servers: named(server),
  expose: listingKeys.expose.default('auto'),
  budget: listingKeys.budget.prefault('10k'),
  preselect: listingKeys.preselect.default(0),
  resultBudget: listingKeys.resultBudget.prefault('4k'),
  code: listingKeys.code.default(false),
  refs: listingKeys.refs.default(true),
  log: name
    .refine((path) => !/^(?:off|no|none|false)$/i.test(path), { error: 'names a file; the log cannot be turned off' })
    .optional()
    .describe('The call log. The default is a file in the state folder, or the shared store.'),
  store: name.optional().describe('A postgres:// URL. The default is SQLite in the state folder.'),
  roles: named(role),
  tools,
  flows: named(flow),
  skills: z.array(name).default([]).describe('Folders of skills, which read_skill lists and reads.'),
  embeddings: z
    .union([name, z.strictObject({ url: name, model: name, headers: z.record(name, z.string()).optional() })])
    .optional()
    .describe('Search by meaning: `default`, a Hugging Face id, a folder, or an OpenAI-compatible endpoint.'),
  freshStart: freshStart.optional().describe('When `tare hook` offers a fresh start.'),
  ...httpKeys,
  retention: retention.prefault({}),
  prices,
  lint,
});

export type Settings = z.output<typeof settingsSchema>;
/** The shape of tare.yaml as it is written. */
export type SettingsInput = z.input<typeof settingsSchema>;

/** The JSON Schema of tare.yaml, for editors. */
export const configJsonSchema = () => ({ ...z.toJSONSchema(settingsSchema, { io: 'input' }), title: 'tare.yaml' });

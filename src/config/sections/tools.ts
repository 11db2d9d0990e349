import * as z from 'zod';
import { OWN_TOOLS } from '../../core/tools.ts';
import { duration, name, named, oneOrMany, timeout, tokenAmount } from './values.ts';

const COMMAND = 'expected a list: the program, then its arguments';
const command = z.array(z.string(), { error: COMMAND }).refine(([program]) => Boolean(program), { error: COMMAND });

/** `require: false` forbids a tool. */
const expression = z.union([name, z.boolean().transform(String)], { error: 'expected a CEL expression as text' });

const toolSettings = z
  .strictObject({
    description: z.string().describe("Replaces the server's wording."),
    detail: z.enum(['full', 'brief']).describe('`brief` keeps the first sentence only.'),
    effect: z.enum(['read', 'write', 'irreversible']),
    scope: name.describe('The scope that a caller needs.'),
    manual: z.boolean().describe('For `tare call` only; no model sees it.'),
    keep: z.union([z.string(), z.boolean()]).describe('Why it is never to be suggested for removal.'),
    timeout,
    require: oneOrMany(expression).describe('CEL over args, caller, now, run and tool that must hold.'),
    once: z
      .strictObject(
        { per: oneOrMany(name).optional(), within: duration.optional() },
        {
          error: ({ code }) => (code === 'invalid_type' ? 'expected { per: args.id, within: 24h }, or {}' : undefined),
        },
      )
      .describe('No second call with the same `per` (default: all arguments) `within` a time (default: ever).'),
    ask: z.union([z.boolean(), name]).describe('A person must approve: always, or where this CEL holds.'),
    resultBudget: tokenAmount.describe(
      "The most tokens of this tool's result. A host's own tool has none unless it is set.",
    ),
    before: command.describe('Runs first, with the call on stdin. Any exit but 0 refuses the call.'),
    after: command.describe('Runs last, with the call and its result on stdin.'),
  })
  .partial();

export type ToolSettings = z.output<typeof toolSettings>;

/** Settings that would be taken and never enforced are refused. */
export const tools = named(toolSettings).check(({ value, issues }) => {
  for (const [key, settings] of value) {
    const refuse = (message: string, ...path: string[]) =>
      issues.push({ code: 'custom', message, path: [key, ...path], input: key });
    if (key.startsWith('!')) refuse('`!` excludes only in a list of ids; a key here is one id or glob');
    if (!OWN_TOOLS.some((own) => own === key)) continue;
    for (const field of Object.keys(settings)) {
      if (field !== 'keep' && field !== 'timeout')
        refuse("does not apply to the gateway's own tools. Set it for the tools that are called through it", field);
    }
  }
});

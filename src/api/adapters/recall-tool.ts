// A conversation's `handoff` and `recall`, and the tool by which its model recalls. Their code loads at the first use.
import * as z from 'zod';
import { TareError } from '../../core/errors.ts';
import type { JsonObject } from '../../core/json.ts';
import { type Caller, errorResult, type ToolResult, textResult } from '../../core/tools.ts';
import type { Gateway } from '../../runtime/contract.ts';
import { openResultStore } from '../../runtime/results/result-store.ts';
import { option, optionsCheck } from '../options.ts';

export const RECALL_TOOL = {
  name: 'recall',
  description: 'After a hand-off: search the earlier messages and results, or read one by its pointer.',
  inputSchema: {
    type: 'object' as const,
    properties: {
      query: { type: 'string', description: 'Words, a pointer, a range, --person or --files' },
      session: { type: 'string', description: 'As the hand-off names it' },
      page: { type: 'integer', minimum: 1 },
    },
    required: ['query'],
  },
  deferred: false,
};

const checkHandoff = optionsCheck<{ limit?: number }>({ limit: option.amount });
const checkRecall = optionsCheck<{ page?: number; session?: string }>({ page: option.amount, session: option.text });
const ARGUMENTS = z.object({ query: z.string(), session: z.string().nullish(), page: z.coerce.number().nullish() });

/** `rendered` holds the texts of a flow that the program was given, and may have put among its messages. */
export function openRecall(gateway: Gateway, caller: Caller, rendered: ReadonlySet<string>) {
  const keeping = () => ({ results: openResultStore(gateway.store, gateway.config.retention), caller });
  let latest: string | undefined;

  async function handoff(messages: readonly object[], options: { limit?: number } = {}): Promise<string> {
    checkHandoff(options);
    if (!Array.isArray(messages)) throw new TareError('usage', '`handoff` takes an array of messages');
    const { handOff } = await import('./handoff.ts');
    const { session, text } = await handOff(keeping(), messages, { ...options, rendered, tool: RECALL_TOOL.name });
    latest = session;
    return text;
  }

  async function recall(query: string, options: { page?: number; session?: string } = {}): Promise<string> {
    checkRecall(options);
    const session = options.session || latest;
    if (typeof query !== 'string') throw new TareError('usage', '`recall` takes words or a pointer, as a string');
    if (!session)
      throw new TareError(
        'refused',
        'Give the session that the hand-off names. Before a hand-off, there is nothing to recall.',
      );
    return (await import('./handoff.ts')).recallFrom(keeping(), session, query, options.page);
  }

  async function asTool(args: JsonObject): Promise<ToolResult> {
    const { data } = ARGUMENTS.safeParse(args);
    if (!data)
      return errorResult('recall takes `query` and `session` as strings, and `page` as a number. Call it again.');
    try {
      return textResult(await recall(data.query, { session: data.session ?? undefined, page: data.page ?? undefined }));
    } catch (error) {
      if (error instanceof TareError) return errorResult(error.message);
      throw error;
    }
  }

  return { handoff, recall, asTool };
}

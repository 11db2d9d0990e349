import { beforePair } from '../../core/text.ts';
import { errorResult, type ToolResult } from '../../core/tools.ts';
import type { TokenCounter } from '../../tokens/budget/budget-counter.ts';
import { NOTICE_TOKENS } from './budget.ts';

/** Padding and rulers cost few tokens, but hosts cut a result by its length, near 40,000 characters. */
const MOST_CHARACTERS_A_TOKEN = 9;

export interface Paging {
  handle: string;
  cursor?: string;
  budget: number;
  tokenCounter: TokenCounter;
  /** The argument that made this text from the stored one, which the next call must repeat. */
  madeBy?: 'grep' | 'query';
}

/** One page of a text, then how to go on. A cursor is an offset, so it outlives the process. */
export async function pageOf(
  text: string,
  { handle, cursor = '0', budget, tokenCounter, madeBy }: Paging,
): Promise<ToolResult> {
  const asked = /^\d+$/.test(cursor) ? Number(cursor) : Number.NaN;
  if (!(asked <= text.length)) {
    return errorResult(
      `That cursor is not one of this text, which has ${text.length} characters. Leave it out to start again.`,
    );
  }
  const start = beforePair(text, asked);
  const longest = text.slice(start, beforePair(text, start + budget * MOST_CHARACTERS_A_TOKEN));
  const end = start + (await tokenCounter.prefixWithin(longest, budget - NOTICE_TOKENS));
  const page = { type: 'text', text: text.slice(start, end) };
  if (end >= text.length) return { content: [page] };
  const again = `handle ${handle}${madeBy ? `, the same ${madeBy}` : ''} and cursor "${end}"`;
  const notice = {
    type: 'text',
    text: `[Up to character ${end} of ${text.length}. For more, call read_result with ${again}.]`,
  };
  return { content: [page, notice], _meta: { 'tare/handle': handle, 'tare/cursor': String(end) } };
}

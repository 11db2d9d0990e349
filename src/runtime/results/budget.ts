import { messageOf } from '../../core/errors.ts';
import { type JsonObject, stringifyJson } from '../../core/json.ts';
import type { Caller, ToolResult } from '../../core/tools.ts';
import type { TokenCounter } from '../../tokens/budget/budget-counter.ts';
import type { Shaped } from '../pipeline/settle.ts';
import { textIn, textsOf, withText } from './blocks.ts';
import { preview } from './preview.ts';
import type { ResultStore } from './result-store.ts';
import { jsonIn, wrapsText } from './structure.ts';

/** Tokens set aside for the sentence that gives the handle. */
export const NOTICE_TOKENS = 90;

export interface Budgeting {
  resultStore: ResultStore;
  tokenCounter: TokenCounter;
  caller: Caller;
  budget: number | 'off';
}

/** A text has no more tokens than bytes, so a preview that is sized in bytes needs no tokenizer. */
function structuredPreview(
  note: string,
  handle: string,
  previewOf: (bytes: number) => string,
  room: number,
): JsonObject {
  for (let bytes = room; ; bytes = Math.floor(bytes * 0.7)) {
    const shown = previewOf(bytes);
    const value = jsonIn(shown) ?? shown;
    if (Buffer.byteLength(stringifyJson(value)) <= room || bytes < 20)
      return { shortened: note, handle, preview: value };
  }
}

async function shorten(
  result: ToolResult,
  text: string,
  data: string | undefined,
  { resultStore, tokenCounter, caller }: Budgeting,
  budget: number,
): Promise<Shaped> {
  const room = budget - NOTICE_TOKENS;
  const structured = result.structuredContent;
  const ownData = wrapsText(structured, text) ? undefined : data;
  // Beside long structured content, a text that fits is a summary: it is shown as it is, and the pages are the structure.
  const isSummary = ownData !== undefined && (await tokenCounter.fits(text, room));
  const paged = isSummary ? ownData : text;
  const handle = await resultStore.put(caller, { text: paged, data: data === paged ? undefined : data });
  const value = paged === data ? structured : jsonIn(paged);
  const ways = (ownData ?? value) === undefined ? 'grep or page it' : 'query (JMESPath), grep or page it';
  const note = `Only a preview of ${paged.length} characters. To ${ways}, call read_result with handle ${handle}.`;
  const lead = isSummary ? text : '';
  const left = room - Buffer.byteLength(lead) - 1;
  const shown = [lead, left >= room / 4 && preview(paged, value, left), `[${note}]`].filter(Boolean).join('\n');
  const previewOfData = (bytes: number) =>
    ownData === undefined ? preview(paged, value, bytes) : preview(ownData, structured, bytes);
  return {
    result: {
      ...result,
      content: withText(result.content, shown),
      structuredContent: structured === undefined ? undefined : structuredPreview(note, handle, previewOfData, room),
      _meta: { ...result._meta, 'tare/handle': handle },
    },
    details: { resultBytes: Buffer.byteLength(paged), shownBytes: Buffer.byteLength(shown), handle },
  };
}

async function fitOrShorten(
  result: ToolResult,
  text: string,
  data: string | undefined,
  budgeting: Budgeting,
  budget: number,
): Promise<Shaped> {
  const whole = { result, details: { resultBytes: Buffer.byteLength(text || (data ?? '')) } };
  try {
    const { fits } = budgeting.tokenCounter;
    if ((await fits(text, budget)) && (data === undefined || data === text || (await fits(data, budget)))) return whole;
    return await shorten(result, text, data, budgeting, budget);
  } catch (error) {
    // Too long is better than lost.
    const notice = {
      type: 'text',
      text: `[This result is whole and may be over its budget, because ${messageOf(error)}.]`,
    };
    return { ...whole, result: { ...result, content: [...result.content, notice] } };
  }
}

/** A result as the model is to get it: whole where both of its forms fit, else stored, with a preview in each form. */
export function fitResult(result: ToolResult, budgeting: Budgeting): Shaped | Promise<Shaped> {
  const { budget } = budgeting;
  const text = textsOf(result.content)
    .filter((part) => part !== undefined)
    .join('\n');
  const { structuredContent } = result;
  const data =
    structuredContent === undefined || (budget === 'off' && text) ? undefined : stringifyJson(structuredContent);
  const [textBytes, dataBytes] = [Buffer.byteLength(text), Buffer.byteLength(data ?? '')];
  if (budget === 'off' || Math.max(textBytes, dataBytes) <= budget)
    return { result, details: { resultBytes: textBytes || dataBytes } };
  return fitOrShorten(result, text, data, budgeting, budget);
}

/**
 * Adds texts that the model must see. Some hosts show only structured content where there is any, so that moves into
 * the text, unless the text has it already.
 */
export function withNotices(result: ToolResult, notices: readonly string[]): ToolResult {
  if (notices.length === 0) return result;
  const { structuredContent, ...rest } = result;
  const data =
    structuredContent === undefined || result._meta?.['tare/handle'] ? undefined : stringifyJson(structuredContent);
  const isShown =
    data === undefined || result.content.some((block) => stringifyJson(jsonIn(textIn(block) ?? '')) === data);
  const added = [...(isShown ? [] : [data]), ...notices].map((text) => ({ type: 'text', text }));
  return { ...rest, content: [...result.content, ...added] };
}

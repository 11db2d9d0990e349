import { errorResult, type ToolResult, textOf, textResult } from '../../core/tools.ts';
import type { Reply } from '../contract.ts';
import { answerOwn, refuse, type ToolRequest } from '../request.ts';
import { pageOf } from '../results/pages.ts';
import { selectApart } from '../results/select-apart.ts';
import { needs, optionalText } from './arguments.ts';

async function read(
  { parts: { resultStore, tokenCounter, views }, call: { caller, args }, whole }: ToolRequest,
  handle: string,
): Promise<ToolResult> {
  const [grep, query, cursor] = [args.grep, args.query, args.cursor].map(optionalText);
  const { images = [], ...stored } = await resultStore.get(caller, handle);
  const madeBy = query === undefined ? (grep === undefined ? undefined : 'grep') : 'query';
  const selected = madeBy ? await selectApart({ ...stored, grep, query }) : stored;
  if ('problem' in selected) return errorResult(selected.problem);
  const budget = views.of(caller).settings.resultBudget;
  const page =
    whole || budget === 'off'
      ? textResult(selected.text)
      : await pageOf(selected.text, { handle, cursor, budget, tokenCounter, madeBy });
  if (images.length === 0 || madeBy || cursor !== undefined) return page;
  return { ...page, content: [...page.content, ...images.map((image) => ({ type: 'image', ...image }))] };
}

export async function readResult(request: ToolRequest): Promise<Reply> {
  const handle = optionalText(request.call.args.handle)?.trim();
  if (handle === undefined) return refuse(request, needs('read_result', 'the `handle` of a shortened result'));
  const result = await read(request, handle);
  return answerOwn(request, result, { handle, resultBytes: Buffer.byteLength(textOf(result)) });
}

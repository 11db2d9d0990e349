import { type ToolResult, textResult } from '../../core/tools.ts';
import { mayUseServer } from '../../policy/access.ts';
import type { Reply } from '../contract.ts';
import { answerOwn, type ToolRequest } from '../request.ts';
import { pageOf } from '../results/pages.ts';
import { optionalText } from './arguments.ts';

async function firstPage(
  { parts: { resultStore, tokenCounter, views }, call: { caller }, whole }: ToolRequest,
  text: string,
): Promise<ToolResult> {
  const budget = views.of(caller).settings.resultBudget;
  if (whole || budget === 'off' || (await tokenCounter.fits(text, budget))) return textResult(text);
  return pageOf(text, { handle: await resultStore.put(caller, { text }), budget, tokenCounter });
}

export async function searchTools(request: ToolRequest): Promise<Reply> {
  const { parts, call } = request;
  await parts.settled();
  const view = parts.views.of(call.caller);
  const limit = Math.floor(Number(call.args.limit));
  const failures = new Map(
    [...parts.source.failures()].filter(([server]) => mayUseServer(parts.config, call.caller, server)),
  );
  const { text, found } = view.finder().answer(
    {
      query: optionalText(call.args.query),
      server: optionalText(call.args.server),
      limit: limit >= 1 ? limit : undefined,
    },
    { code: view.settings.code || view.settings.expose === 'code', failures },
  );
  const result = await firstPage(request, text).catch(() => textResult(text));
  return answerOwn(request, result, { found, resultBytes: Buffer.byteLength(text) });
}

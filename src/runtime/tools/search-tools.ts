import { LONGEST_QUERY } from '../../catalog/search/finder.ts';
import { runsPrograms } from '../../config/lookup.ts';
import { maskText } from '../../core/secrets.ts';
import { textResult } from '../../core/tools.ts';
import { mayUseServer } from '../../policy/access.ts';
import { offeredSkills } from '../../skills/offered.ts';
import type { Reply } from '../contract.ts';
import { learnedWords } from '../learned-words.ts';
import { answerOwn, firstPage, type ToolRequest } from '../request.ts';
import { optionalText } from './arguments.ts';

const SEARCHES_KEPT = 4;

/** The skills for a query, where their summaries did not fit into the list. */
async function unlistedSkills({ parts, call }: ToolRequest): Promise<string> {
  const query = optionalText(call.args.query);
  const skills = offeredSkills(parts.config);
  if (!query || skills.length === 0 || !(await parts.views.of(call.caller).plan()).shownTools.hidesSkills) return '';
  const lines = (await import('./read-skill.ts')).skillsMatching(skills, query, 3);
  return lines.length > 0 ? `\n\nSkills, for read_skill:\n${lines.join('\n')}` : '';
}

export async function searchTools(request: ToolRequest): Promise<Reply> {
  const { parts, call } = request;
  await parts.settled();
  const view = parts.views.of(call.caller);
  const limit = Math.floor(Number(call.args.limit));
  const failures = new Map(
    [...parts.source.failures()].filter(([server]) => mayUseServer(parts.config, call.caller, server)),
  );
  const query = optionalText(call.args.query);
  // It may be sent to an endpoint, and its words may be stored.
  const masked = maskText(query ?? '', parts.pipeline.secrets).slice(0, LONGEST_QUERY);
  const closeness = masked.trim() ? await (await parts.meaning?.())?.closeness(view.searched(), masked) : undefined;
  const learned = await learnedWords(parts.store, call.caller);
  const memory = parts.memoryOf(call.caller);
  const {
    text: ofTools,
    found,
    kind,
  } = (await view.finder()).answer(
    {
      query,
      closeness,
      learned,
      server: optionalText(call.args.server),
      limit: limit >= 1 ? limit : undefined,
    },
    { code: runsPrograms(view.settings), failures, ...memory },
  );
  if (query) memory.searches.push({ query: masked, found, kind, at: Date.now() });
  memory.searches.splice(0, memory.searches.length - SEARCHES_KEPT);
  const text = ofTools + (await unlistedSkills(request));
  const result = await firstPage(request, text).catch(() => textResult(text));
  return answerOwn(request, result, { found, resultBytes: Buffer.byteLength(text) });
}

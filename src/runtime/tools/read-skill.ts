import { buildCatalog } from '../../catalog/catalog.ts';
import { createFinder, type Finder } from '../../catalog/search/finder.ts';
import { defineConfig } from '../../config/load.ts';
import { errorResult, textResult } from '../../core/tools.ts';
import { type OfferedSkill, offeredSkills, readOfferedSkill } from '../../skills/offered.ts';
import type { Reply } from '../contract.ts';
import { answerOwn, firstPage, type ToolRequest } from '../request.ts';
import { optionalText } from './arguments.ts';

const finders = new WeakMap<readonly OfferedSkill[], Finder>();

/** The best skills for some words, a line each. They are ranked as tools are. */
export function skillsMatching(skills: readonly OfferedSkill[], query: string, limit: number): string[] {
  let finder = finders.get(skills);
  if (!finder) {
    const tools = skills.map(({ name, summary }) => ({ name, description: summary, inputSchema: {} }));
    const catalog = buildCatalog([{ server: 'skill', tools }], defineConfig({}, '.'));
    finder = createFinder(catalog.tools, catalog.servers);
    finders.set(skills, finder);
  }
  return finder.rank(query, { limit }).map(({ definition }) => `- ${definition.name}: ${definition.description}`);
}

export async function readSkill(request: ToolRequest): Promise<Reply> {
  const skills = offeredSkills(request.parts.config);
  const [name = '', file] = [optionalText(request.call.args.name), optionalText(request.call.args.file)];
  const skill = skills.find((each) => each.name === name);
  if (!skill) {
    const nearest = skillsMatching(skills, name, 5);
    const text =
      nearest.length > 0 ? `Call it again with one of these names:\n${nearest.join('\n')}` : 'Try other words.';
    return answerOwn(request, errorResult(`No skill has this name. ${text}`));
  }
  const text = readOfferedSkill(skill, file);
  // The body and the steps hold the rules, so no budget cuts them.
  const result = file === undefined || file.startsWith('steps/') ? textResult(text) : await firstPage(request, text);
  return answerOwn(request, result, { resultBytes: Buffer.byteLength(text) });
}

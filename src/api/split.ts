import type { Finding } from '../core/findings.ts';
import type { SplitPart } from '../skills/split/plan.ts';
import { loadTokenizer } from '../tokens/counter.ts';
import { option, optionsCheck } from './options.ts';

export interface SplitOptions {
  /** The most tokens of the skeleton. */
  budget?: number;
  /** The heading of a memory file's section, which becomes a skill with this `name` and `description`. */
  section?: string;
  name?: string;
  description?: string;
  /** `o200k_base` (the default), `cl100k_base`, or the path of a tokenizer.json. */
  tokenizer?: string;
  /** Changes the files. Without it the result is only the plan. */
  write?: boolean;
}

export interface Split {
  path: string;
  skeleton: string;
  /** None where the file is within the budget. */
  parts: SplitPart[];
  budget: number;
  /** The tokens of the file before and after, and after with the largest step or with all that is read first. */
  tokens: { before: number; after: number; withLargestStep: number; withFirstReads: number };
  findings: Finding[];
}

const checkSplitOptions = optionsCheck<SplitOptions>({
  budget: option.amount,
  section: option.text,
  name: option.text,
  description: option.text,
  tokenizer: option.text,
  write: option.flag,
});
const checkJoinOptions = optionsCheck({ write: option.flag });

/** Splits a skill, given by its folder or its SKILL.md, or with `section` a memory file. */
export async function splitSkill(path: string, given: SplitOptions = {}): Promise<Split> {
  checkSplitOptions(given);
  const { tokenizer, write, ...options } = given;
  const [{ planSplit }, { writeSplit }, { HOST_CONVENTIONS: conventions }] = await Promise.all([
    import('../skills/split/plan.ts'),
    import('../skills/split/write.ts'),
    import('../hosts/skill-conventions.ts'),
  ]);
  const plan = planSplit(path, { ...options, conventions, counter: await loadTokenizer(tokenizer) });
  if (write) writeSplit(plan);
  const { original: _original, flows: _flows, ...split } = plan;
  return split;
}

/** The bytes of a split file, whole again. With `write` they replace it, and its parts are removed. */
export async function joinSkill(path: string, options: { write?: boolean } = {}): Promise<Uint8Array> {
  checkJoinOptions(options);
  return (await import('../skills/split/write.ts')).joinSkill(path, options).bytes;
}

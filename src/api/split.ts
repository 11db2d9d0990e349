import type { SplitPlan, SplitOptions as SplitSettings } from '../skills/split/plan.ts';
import { loadTokenizer } from '../tokens/counter.ts';
import { checkOptions } from './options.ts';

export interface SplitOptions extends Omit<SplitSettings, 'counter' | 'conventions'> {
  /** `o200k_base` (the default), `cl100k_base`, or the path of a tokenizer.json. */
  tokenizer?: string;
  /** Changes the files. Without it the result is only the plan. */
  write?: boolean;
}

export type Split = Omit<SplitPlan, 'original'>;

/** Splits a skill, given by its folder or its SKILL.md, or with `section` a memory file. */
export async function splitSkill(path: string, given: SplitOptions = {}): Promise<Split> {
  checkOptions(given);
  const { tokenizer, write, ...options } = given;
  const [{ planSplit }, { writeSplit }, { HOST_CONVENTIONS: conventions }] = await Promise.all([
    import('../skills/split/plan.ts'),
    import('../skills/split/write.ts'),
    import('../hosts/skill-conventions.ts'),
  ]);
  const plan = planSplit(path, { ...options, conventions, counter: await loadTokenizer(tokenizer) });
  if (write) writeSplit(plan);
  const { original: _original, ...split } = plan;
  return split;
}

/** The bytes of a split file, whole again. With `write` they replace it, and its parts are removed. */
export async function joinSkill(path: string, options: { write?: boolean } = {}): Promise<Uint8Array> {
  checkOptions(options);
  return (await import('../skills/split/write.ts')).joinSkill(path, options).bytes;
}

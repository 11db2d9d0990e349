import * as z from 'zod';
import { duration, name } from './values.ts';

const toolMatch = z.union([
  name.transform((tool): { tool: string; when?: string } => ({ tool })),
  z.strictObject({ tool: name, when: name.optional().describe('CEL that narrows the tool to some of its calls.') }),
]);

const branch = z.strictObject({
  when: name.optional().describe('CEL over args, result and run. Without it, the branch is always taken.'),
  choice: name
    .regex(/^[\p{L}\p{N}_.-]+$/u, { error: 'is one word, which the model gives as it is' })
    .optional()
    .describe('At a step that ends on its word or an approval, the model takes this branch by giving this name.'),
  to: name.describe('The id of a step, or `end`.'),
});

const step = z.strictObject({
  id: name
    .regex(/^[^\s/\\"'`$]+$/, { error: 'names the file steps/<id>.md, so it takes no space, slash, quote or $' })
    .describe('Its wording is steps/<id>.md in the skill.'),
  section: name.optional().describe('For a step with no file: the heading in SKILL.md under which its wording stands.'),
  tools: z.array(toolMatch).default([]).describe('Ids or globs that are refused outside this step, unless they read.'),
  until: toolMatch.optional().describe('The tool whose success ends the step, or `approval`.'),
  next: z.array(branch).optional().describe('Where to go instead of the following step. The first that holds wins.'),
});

const steps = z
  .array(step)
  .min(1, { error: 'needs at least one step' })
  .check(({ value, issues }) => {
    const refuse = (message: string, ...path: PropertyKey[]) =>
      issues.push({ code: 'custom', message, path, input: value });
    const ids = value.map(({ id }) => id);
    for (const [i, { id, until, next = [] }] of value.entries()) {
      if (ids.indexOf(id) < i) refuse('an earlier step has this id', i, 'id');
      if (until?.tool === 'approval' && until.when)
        refuse('`approval` takes no `when`; branch with `next`', i, 'until');
      for (const [j, { to, choice }] of next.entries()) {
        if (choice && until && until.tool !== 'approval')
          refuse('a step that ends on a call offers no choice', i, 'next', j, 'choice');
        if (to !== 'end' && !ids.includes(to)) refuse(`expected one of ${ids.join(', ')}, end`, i, 'next', j, 'to');
      }
    }
  });

export const flow = z.strictObject({
  skill: name.describe('The folder that holds the wording: SKILL.md, and steps/<id>.md for each step.'),
  expires: duration.prefault('24h').describe('How long a run lasts from its start.'),
  steps,
});
export type FlowSettings = z.output<typeof flow>;

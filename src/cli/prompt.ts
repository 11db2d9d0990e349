import { inert } from '../core/text.ts';

/** Whether a person can be asked. Nothing prompts otherwise. */
export const atTerminal = (): boolean => Boolean(process.stdin.isTTY && process.stderr.isTTY);

/** Asks a yes-or-no question on stderr. Gives undefined where there is no terminal or the person cancels. */
export async function confirm(message: string): Promise<boolean | undefined> {
  if (!atTerminal()) return undefined;
  // A terminal with no size, as under `script`, would get the question one character a line.
  process.stderr.columns ||= 80;
  const prompts = await import('@clack/prompts');
  const answer = await prompts.confirm({ message: inert(message), initialValue: false, output: process.stderr });
  return typeof answer === 'boolean' ? answer : undefined;
}

/** A checklist on stderr, with a line of detail under each choice. Gives undefined where the person cancels. */
export async function pickSome(
  message: string,
  choices: readonly { value: string; label: string; hint: string; chosen: boolean }[],
): Promise<string[] | undefined> {
  process.stderr.columns ||= 80;
  process.stderr.rows ||= 24;
  const prompts = await import('@clack/prompts');
  const answer = await prompts.multiselect({
    message: inert(message),
    options: choices.map(({ value, label, hint }) => ({ value, label: inert(`${label}\n    ${hint}`) })),
    initialValues: choices.flatMap(({ value, chosen }) => (chosen ? value : [])),
    required: false,
    output: process.stderr,
  });
  return Array.isArray(answer) ? answer : undefined;
}

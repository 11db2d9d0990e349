import { printable } from '../render/terminal.ts';
import { confirm } from './prompt.ts';

/** Shows a call whose arguments a model may have written, so the terminal must not obey them. */
export const showApproval = (question: string): void =>
  void process.stderr.write(`${question.replace(/.+/g, printable)}\n`);

/** Gives undefined where the person cancels. */
export function askToApprove(question: string): Promise<boolean | undefined> {
  showApproval(question);
  return confirm('Approve this one call?');
}

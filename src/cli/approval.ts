import { show } from './output.ts';
import { confirm } from './prompt.ts';

/** Gives undefined where the person cancels. */
export function askToApprove(question: string): Promise<boolean | undefined> {
  show(question);
  return confirm('Approve this one call?');
}

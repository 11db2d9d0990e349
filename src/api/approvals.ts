import { TareError } from '../core/errors.ts';
import { wordApproval } from '../runtime/approvals.ts';
import { type ApprovalRequest, approvalRequestOf } from './approval-request.ts';
import { internalsOf, type Tare } from './tare.ts';

/** The approvals that wait in a config's store, whichever process or caller asked. Never hand this to a model. */
export interface WaitingApprovals {
  /** Oldest first. `question` is the wording to show a person. */
  list(): Promise<(ApprovalRequest & { question: string })[]>;
  /** Records a person's answer, which serves one call. Gives false where the approval no longer waits. */
  answer(id: string, approved: boolean): Promise<boolean>;
}

export function approvalsOf(tare: Tare): WaitingApprovals {
  const { approvals } = internalsOf(tare).gateway.pipeline;
  return {
    async list() {
      const waiting = await approvals.waiting();
      return waiting.map((approval) => ({ ...approvalRequestOf(approval), question: wordApproval(approval) }));
    },
    async answer(id, approved) {
      // The text "false" from a form would approve.
      if (typeof approved !== 'boolean') throw new TareError('usage', 'the answer must be true or false');
      return approvals.answer(id, approved);
    },
  };
}

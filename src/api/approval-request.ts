import type { JsonObject } from '../core/json.ts';
import type { Approval } from '../runtime/approvals.ts';

/** What a person is asked to agree to. */
export interface ApprovalRequest {
  id: string;
  /** The tool's id. At a step with `until: approval` it names the step and its flow. */
  tool: string;
  /** With secrets masked. */
  args: JsonObject;
  /** The caller's id. */
  caller: string;
  run?: string;
  /** The rule that asks. */
  why: string;
  askedAt: Date;
  expiresAt: Date;
}

export function approvalRequestOf({
  id,
  subject,
  args,
  caller,
  run,
  why,
  askedAt,
  expiresAt,
}: Approval): ApprovalRequest {
  return { id, tool: subject, args, caller, run, why, askedAt: new Date(askedAt), expiresAt: new Date(expiresAt) };
}

import { isObject, type Json } from '../core/json.ts';
import type { Channel, InputRequest, InputRequired } from '../core/source.ts';
import type { Caller } from '../core/tools.ts';
import { type Approval, type Approvals, wordApproval } from './approvals.ts';

const STATE = 'approval:';
const KEY = 'approve';

/** How the person behind one request is asked for approvals. */
export interface Consultation {
  /** Asks while the request waits, where the host can. Gives whether the approval now has its answer. */
  ask(approval: Approval): Promise<boolean>;
  /** The answer that makes a host of 2026-07-28 ask and call again, where it can. */
  defer(approval: Approval): InputRequired | undefined;
}

const formFor = (approval: Approval): InputRequest => ({
  method: 'elicitation/create',
  params: {
    message: wordApproval(approval),
    requestedSchema: {
      type: 'object',
      properties: { approve: { type: 'boolean', title: 'Approve' } },
      required: ['approve'],
    },
  },
});

/** A form that was dismissed is no answer; anything else but a plain yes is a no. */
function verdictOf(response: Json | undefined): boolean | undefined {
  if (!isObject(response) || (response.action !== 'accept' && response.action !== 'decline')) return undefined;
  return response.action === 'accept' && isObject(response.content) && response.content.approve === true;
}

function takesForms({ capabilities }: Channel): boolean {
  const elicitation = capabilities?.elicitation;
  return isObject(elicitation) && ('form' in elicitation || !('url' in elicitation));
}

export const answersApproval = ({ rounds }: Channel): boolean => rounds?.requestState?.startsWith(STATE) === true;

/** Records the answer that a host's retry brings. Gives the id of an approval that was shown and left unanswered. */
export async function takeAnswer(
  approvals: Approvals,
  caller: Caller,
  { rounds }: Channel,
): Promise<string | undefined> {
  const approval = await approvals.get(rounds?.requestState?.slice(STATE.length) ?? '');
  const response = rounds?.inputResponses?.[KEY];
  if (approval?.caller !== caller.id || response === undefined) return undefined;
  const verdict = verdictOf(response);
  if (verdict === undefined) return approval.id;
  await approvals.answer(approval.id, verdict);
  return undefined;
}

/** `dismissed` is an approval that is not to be shown again in this request. */
export function consult(approvals: Approvals, channel: Channel, dismissed?: string): Consultation {
  const shown = new Set([dismissed]);
  const isNew = ({ id }: Approval) => !shown.has(id) && !channel.signal?.aborted;
  async function put(approval: Approval): Promise<boolean | undefined> {
    if (channel.approve) return (await channel.approve(wordApproval(approval))) === true;
    return channel.rounds || !takesForms(channel) ? undefined : verdictOf(await channel.ask?.(formFor(approval)));
  }
  return {
    async ask(approval) {
      const verdict = isNew(approval) ? await put(approval).catch(() => undefined) : undefined;
      if (verdict === undefined) return false;
      shown.add(approval.id);
      await approvals.answer(approval.id, verdict);
      return !channel.signal?.aborted;
    },
    defer: (approval) =>
      channel.rounds && takesForms(channel) && isNew(approval)
        ? {
            resultType: 'input_required',
            inputRequests: { [KEY]: formFor(approval) },
            requestState: STATE + approval.id,
          }
        : undefined,
  };
}

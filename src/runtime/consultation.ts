import { randomHex } from '../core/crypto.ts';
import { isObject, type Json } from '../core/json.ts';
import type { Channel, InputRequest, InputRequired } from '../core/source.ts';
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

/** What a host's retry brings: the question that its form was about, and the answer, unless it was dismissed. */
export interface FormAnswer {
  key: string;
  verdict: boolean | undefined;
}

/** Like calls share one approval, and each has a form of its own. So a form names the question, which outlasts that approval. */
const stateFor = ({ use, expiresAt }: Approval) => `${STATE}${use.key}:${expiresAt}:${randomHex(12)}`;

export async function takeAnswer(approvals: Approvals, channel: Channel): Promise<FormAnswer | undefined> {
  const [key = '', until, form] = channel.rounds?.requestState?.slice(STATE.length).split(':') ?? [];
  const response = channel.rounds?.inputResponses?.[KEY];
  if (!form || response === undefined || !takesForms(channel)) return undefined;
  const verdict = verdictOf(response);
  return verdict === undefined || (await approvals.spendForm(form, Number(until))) ? { key, verdict } : undefined;
}

export function consult(approvals: Approvals, channel: Channel, brought?: FormAnswer): Consultation {
  const shown = new Set<string>();
  const dismissed = brought && brought.verdict === undefined ? brought.key : undefined;
  let unused = brought;
  const isNew = ({ id, use }: Approval) => !shown.has(id) && use.key !== dismissed && !channel.signal?.aborted;
  async function put(approval: Approval): Promise<boolean | undefined> {
    if (unused?.key === approval.use.key) {
      const { verdict } = unused;
      unused = undefined;
      return verdict;
    }
    if (channel.approve) return (await channel.approve(wordApproval(approval), approval.id)) === true;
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
            requestState: stateFor(approval),
          }
        : undefined,
  };
}

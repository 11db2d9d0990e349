import { randomBytes } from 'node:crypto';
import { asObject, hashJson, type Json, type JsonObject, stringifyJson } from '../core/json.ts';
import { maskForApproval } from '../core/secrets.ts';
import type { Change, Store, StoreEntry } from '../store/store.ts';

const SPACE = 'approval';
const ANSWERED_FORMS = 'approval-form';

/** What a person is asked to agree to. An approval is good for this caller, subject and arguments alone. */
export interface ApprovalQuestion {
  caller: string;
  /** A tool's id, or a flow's step. */
  subject: string;
  args: JsonObject;
  /** The run that it belongs to. */
  run?: string;
  /** Why a person is asked. */
  why: string;
}

export type ApprovalState = 'waiting' | 'approved' | 'denied';

export interface Approval extends ApprovalQuestion {
  id: string;
  state: ApprovalState;
  askedAt: number;
  expiresAt: number;
  /** Removes it, if it is still as it was read. Commit this with whatever the answer permits, so that it serves once. */
  use: Change;
}

export interface Approvals {
  /** The approval that stands for a question, in any state; a new, waiting one where there is none. */
  request(question: ApprovalQuestion): Promise<Approval>;
  get(id: string): Promise<Approval | undefined>;
  /** Oldest first. Their arguments have secrets masked. */
  waiting(): Promise<Approval[]>;
  /** Records a person's answer. Gives false where the approval no longer waits. */
  answer(id: string, approve: boolean): Promise<boolean>;
  /** True the first time for a form that is good until `until`, so that its answer serves one call. */
  spendForm(form: string, until: number): Promise<boolean>;
}

const keyOf = ({ caller, subject, args, run }: ApprovalQuestion) =>
  hashJson([caller, subject, args, run ?? null]).slice(0, 32);

function parse({ key, value, version, expiresAt = 0 }: StoreEntry): Approval {
  const { id, caller, subject, args, run, why, state, askedAt }: JsonObject = asObject(value);
  return {
    id: String(id),
    caller: String(caller),
    subject: String(subject),
    args: asObject(args),
    run: typeof run === 'string' ? run : undefined,
    why: String(why),
    state: state === 'approved' || state === 'denied' ? state : 'waiting',
    askedAt: Number(askedAt),
    expiresAt,
    use: { space: SPACE, key, expect: { version } },
  };
}

/** A question in words, for the person who is to answer it. */
export const wordApproval = ({ caller, subject, args, why }: Approval): string =>
  `Allow ${subject} for "${caller}"? (${why})\n${stringifyJson(args, 2)}`;

export function openApprovals(store: Store, lifetimeMs: number, secrets: readonly string[] = []): Approvals {
  const all = async () => (await store.list(SPACE)).map(parse);
  const get = async (id: string) => (await all()).find((approval) => approval.id === id);

  async function request(question: ApprovalQuestion): Promise<Approval> {
    const key = keyOf(question);
    const entry = await store.get(SPACE, key);
    if (entry) return parse(entry);
    const askedAt = Date.now();
    const id = randomBytes(5).toString('hex');
    const value: Json = { ...question, args: maskForApproval(question.args, secrets), id, state: 'waiting', askedAt };
    await store.commit([
      { space: SPACE, key, value, expiresAt: askedAt + Math.max(lifetimeMs, 1000), expect: 'absent' },
    ]);
    return request(question);
  }

  async function answer(id: string, approve: boolean): Promise<boolean> {
    const approval = await get(id);
    if (approval?.state !== 'waiting') return false;
    const { use, expiresAt, ...fields } = approval;
    return !(await store.commit([{ ...use, value: { ...fields, state: approve ? 'approved' : 'denied' }, expiresAt }]));
  }

  const waiting = async () =>
    (await all()).filter(({ state }) => state === 'waiting').sort((a, b) => a.askedAt - b.askedAt);
  const spendForm = async (key: string, until: number) =>
    until > Date.now() &&
    !(await store.commit([{ space: ANSWERED_FORMS, key, value: true, expiresAt: until, expect: 'absent' }]));
  return { request, get, waiting, answer, spendForm };
}

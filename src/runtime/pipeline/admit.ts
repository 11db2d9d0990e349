import type { Call } from '../../core/calls.ts';
import type { Signal } from '../../core/cancellation.ts';
import { messageOf } from '../../core/errors.ts';
import { isObject, type JsonObject } from '../../core/json.ts';
import { authorize } from '../../policy/access.ts';
import type { Change } from '../../store/store.ts';
import type { Approval } from '../approvals.ts';
import type { CalledTool, Waiting } from '../flow-port.ts';
import { type Attempt, logEntry } from '../log/entry.ts';
import { commandName, runCommand } from './commands.ts';
import { type Admission, commandInput, type PipelineContext, type Refused, refused } from './context.ts';
import { claimOnce, findDuplicate } from './once.ts';

/** Each lost race means that another call got through, so this many is far past any real contention. */
const MOST_TRIES = 50;

export interface AdmitOptions {
  /** Mends and validates arguments. A hook has no schema to do that with. */
  validate?(args: JsonObject): Promise<{ args: JsonObject } | { problem: string }>;
  /** Puts a question to a person, and gives whether it was answered. */
  consult?(approval: Approval): Promise<boolean>;
  /** It ends the `before` commands. */
  signal?: Signal;
  /** Set where another process may settle the call, until this time. */
  heldUntil?: number;
}

export type Admitted = { admission: Admission } | Refused | Waiting;

/** Runs the `before` commands and validates. They see mended arguments, so that a second spelling gets past none. */
async function prepare(
  context: PipelineContext,
  call: Call,
  target: CalledTool,
  { validate, signal }: AdmitOptions,
): Promise<Call | Refused> {
  const check = validate ?? ((args: JsonObject) => ({ args }));
  let { args } = call;
  let checked = await check(args);
  const { before } = context.rulesOf(call.tool);
  const passage = before.length > 0 ? await context.flows?.check({ ...call, ...checked }, target) : undefined;
  for (const command of before) {
    if ('args' in checked) args = checked.args;
    const input = commandInput({ ...call, args }, passage && 'claim' in passage ? passage.run : undefined);
    const answer = await runCommand(command, input, context, signal);
    const refuse = (why: string) =>
      refused(
        'before',
        `${call.tool} was refused by its \`before\` command (${commandName(command)}): ${why}\nChange the call to meet that, or tell the user.`,
      );
    if ('failure' in answer) return refuse(answer.failure);
    if (answer.printed.args === undefined) continue;
    if (!isObject(answer.printed.args)) return refuse('it printed `args` that are not an object');
    args = answer.printed.args;
    checked = await check(args);
  }
  if (!('args' in checked)) return refused('arguments', checked.problem);
  return checked.args === call.args ? call : { ...call, args: checked.args };
}

/** Why a program's own tool wants a person asked, as a tool of the AI SDK may. */
export async function toolAsks({ checks }: CalledTool, args: JsonObject): Promise<string | undefined> {
  return (await checks?.needsApproval(args)) ? 'needsApproval' : undefined;
}

/** The step gate, the rules and the approval, then all claims at once. Gives undefined where a claim lost a race. */
async function decide(
  context: PipelineContext,
  call: Call,
  target: CalledTool,
  attempt: Attempt,
  heldUntil?: number,
): Promise<Admitted | undefined> {
  const { store, flows, approvals, journal } = context;
  const { caller, tool, args, run } = call;
  const passage = flows && (await flows.check(call, target));
  if (passage && !('claim' in passage)) return passage;

  const verdict = context.rulesOf(tool).judge({ args, caller, now: new Date(), run: passage?.run });
  const reminding = ({ refusal }: Refused) => refused(refusal.rule, refusal.reason + (passage?.reminder() ?? ''));
  if (verdict.refusal) return reminding(verdict);
  const duplicate = verdict.once.length > 0 && (await findDuplicate(store, tool, verdict.once));
  if (duplicate) return reminding(duplicate);

  const claimed = passage && (await passage.claim());
  if (claimed && 'refusal' in claimed) return claimed;
  const changes: Change[] = [...(claimed?.changes ?? []), ...verdict.once.map((key) => claimOnce(key, attempt.id))];

  const why = verdict.ask ?? (target.checks && (await toolAsks(target, args)));
  if (why) {
    const approval = await approvals.request({ caller: caller.id, subject: tool, args, run, why });
    if (approval.state === 'waiting') return { waiting: approval };
    if (approval.state === 'denied') {
      await store.commit([approval.use]);
      return refused('ask', `${tool} was not approved (rule \`${why}\`). Do not try it again unless the user asks.`);
    }
    changes.push(approval.use);
  }

  const intended = target.effect !== 'read';
  if (intended) changes.push(await journal.intend(logEntry(call, attempt, 'unknown', context.secrets), heldUntil));
  if (changes.length > 0 && (await store.commit(changes))) return undefined;
  const flow = passage && { ticket: passage.ticket, run: passage.run };
  const { id, startedAt } = attempt;
  return { admission: { id, startedAt, args, once: verdict.once.map(({ key }) => key), intended, flow } };
}

/** The last call in line for each question. */
const lines = new Map<string, Promise<unknown>>();

/** Like calls share one question, and a yes serves one of them. Side by side, each would ask after every other's yes. */
function inLine<Result>(key: string, work: () => Promise<Result>): Promise<Result> {
  const turn = (lines.get(key) ?? Promise.resolve()).then(work, work);
  const leave = () => lines.get(key) === turn && lines.delete(key);
  lines.set(key, turn);
  turn.then(leave, leave);
  return turn;
}

/** The first half of the pipeline. A fault of its own refuses the call. Nothing is logged here. */
export async function admit(
  context: PipelineContext,
  asked: Call,
  target: CalledTool,
  attempt: Attempt,
  options: AdmitOptions,
): Promise<Admitted> {
  const refusal = authorize(context.config, asked.caller, target);
  if (refusal) return { refusal };
  try {
    const call = await prepare(context, asked, target, options);
    if ('refusal' in call) return call;
    const settleOn = async (consult: AdmitOptions['consult']): Promise<Admitted> => {
      for (let tries = 0; tries < MOST_TRIES; tries++) {
        const decided = await decide(context, call, target, attempt, options.heldUntil);
        if (decided && !('waiting' in decided && (await consult?.(decided.waiting)))) return decided;
      }
      return refused('busy', `${asked.tool} did not run: other calls kept changing its run. Try again.`);
    };
    const first = await settleOn(undefined);
    return 'waiting' in first && options.consult
      ? await inLine(first.waiting.use.key, () => settleOn(options.consult))
      : first;
  } catch (error) {
    return refused(
      'fault',
      `${asked.tool} did not run, because ${messageOf(error)}. Try again later, or tell the user.`,
    );
  }
}

// A call is made only from a reply that the model finished. One that was cut off may lack the argument that limits it.
import { TareError } from '../../core/errors.ts';
import { isObject, tryParseJson } from '../../core/json.ts';
import { errorResult, type ToolResult } from '../../core/tools.ts';
import type { Conversation } from './conversation.ts';

export interface Reply<Call> {
  model?: string;
  usage?: unknown;
  calls: readonly Call[];
  /** How it ended, in its API's words, where it was cut off, refused or filtered. */
  unfinished?: string;
  /** False where the caller passed a part of the reply that does not say how it ended. */
  saysEnding: boolean;
}

export interface AskedCall {
  name: string;
  args: unknown;
}

/** For the model, in place of a result. */
export const notRun = (why: string): ToolResult =>
  errorResult(`No call of that reply was made, since ${why}. Write the calls again, with all their arguments.`);

/** Some servers report a reply that ran out of tokens as finished. The arguments of its last call give it away. */
export function breaksOff({ calls, saysEnding }: Reply<AskedCall>): boolean {
  const args = calls.at(-1)?.args;
  if (typeof args !== 'string') return false;
  return args.trim() === '' ? !saysEnding : !isObject(tryParseJson(args));
}

/** Makes a reply's calls side by side, and records the turn. Rejects with `reply-unfinished`, and then makes none. */
export async function makeCalls<Call extends AskedCall>(
  conversation: Conversation,
  reply: Reply<Call>,
  signal?: AbortSignal,
): Promise<(Call & { result: ToolResult })[]> {
  const { model, usage, unfinished } = reply;
  if (unfinished !== undefined && reply.calls.length > 0) {
    await conversation.record({ model, usage });
    const reason = `the model did not finish its reply (${unfinished}), so none of its calls was made. Keep the reply out of the history; where it ran out of tokens, allow more and ask again`;
    throw new TareError('reply-unfinished', reason);
  }
  const refusal = breaksOff(reply) && notRun('the arguments of the last are not a JSON object ({} stands for none)');
  const calls = await Promise.all(
    reply.calls.map(async (call) => ({
      ...call,
      result: refusal || (await conversation.call(call.name, call.args, signal)),
    })),
  );
  await conversation.record({ model, usage, calls });
  return calls;
}

import type { Call, Outcome } from '../../core/calls.ts';
import { messageOf } from '../../core/errors.ts';
import { canonicalJson, isObject, type Json, stringifyJson } from '../../core/json.ts';
import { errorResult, type ToolResult, textOf, textResult } from '../../core/tools.ts';
import { type Details, logEntry } from '../log/entry.ts';
import { commandName, runCommand } from './commands.ts';
import { type Admission, commandInput, type PipelineContext } from './context.ts';
import { releaseOnce } from './once.ts';

/** How an admitted call ended. */
export interface CallEnding {
  /** `unsent` is a call that certainly never reached its tool. */
  outcome: Exclude<Outcome, 'denied'> | 'unsent';
  result: ToolResult;
  /** False where `result` is tare's own account of a call that got no answer. */
  answered: boolean;
}

export interface Shaped {
  result: ToolResult;
  details: Details;
}

export interface SettleOptions {
  /** Fits the result to its budget. It must not reject. */
  shape?(result: ToolResult): Shaped | Promise<Shaped>;
}

export interface Settled {
  result: ToolResult;
  /** Texts for the model beside the result, such as the next step's. */
  notices: string[];
}

/**
 * An `after` command may print a whole MCP result, or just the value that the model is to see. A result says the same
 * in `content` and in `structuredContent`, so where only one is edited, the other must not give the original away.
 */
function asResult(printed: Json, original: ToolResult): ToolResult {
  if (!(isObject(printed) && Array.isArray(printed.content) && printed.content.every(isObject))) {
    const text = typeof printed === 'string' ? printed : stringifyJson(printed);
    return { ...textResult(text), isError: original.isError };
  }
  const { structuredContent, ...rest } = printed;
  const result = { ...rest, content: printed.content };
  const keptText = textOf(result) === textOf(original);
  const keptStructure = canonicalJson(structuredContent) === canonicalJson(original.structuredContent);
  if (structuredContent === undefined || (keptStructure && !keptText)) return result;
  if (keptStructure || !keptText || original.structuredContent === undefined) return { ...result, structuredContent };
  const media = result.content.filter(({ type }) => type !== 'text');
  return {
    ...result,
    content: [{ type: 'text', text: stringifyJson(structuredContent) }, ...media],
    structuredContent,
  };
}

async function runAfter(context: PipelineContext, call: Call, { flow }: Admission, given: ToolResult): Promise<Shaped> {
  let result = given;
  for (const command of context.rulesOf(call.tool).after) {
    const answer = await runCommand(command, { ...commandInput(call, flow?.run), result }, context);
    if ('failure' in answer) {
      const text = `${call.tool} ran, but its \`after\` command (${commandName(command)}) withheld the result: ${answer.failure}\nDo not repeat the call for its result; tell the user.`;
      return { result: errorResult(text), details: { rule: 'after' } };
    }
    if (answer.printed.result !== undefined) result = asResult(answer.printed.result, result);
  }
  return { result, details: {} };
}

async function advanceRun(
  { flows, journal }: PipelineContext,
  call: Call,
  ticket: Json,
  ending: CallEnding,
): Promise<string[]> {
  const outcome = ending.outcome === 'unsent' ? 'denied' : ending.outcome;
  const advance = async () =>
    (await flows?.settle(call, ticket, outcome, ending.answered ? ending.result : undefined)) ?? [];
  try {
    return await advance();
  } catch (error) {
    await journal.ensure(advance);
    return [
      `The run was not advanced yet, because ${messageOf(error)}. It will be once that is mended; do not repeat this call.`,
    ];
  }
}

/** The second half of the pipeline. It writes the call's one log line, and never rejects. */
export async function settle(
  context: PipelineContext,
  asked: Call,
  admission: Admission,
  ending: CallEnding,
  options: SettleOptions = {},
): Promise<Settled> {
  const { store, journal, secrets } = context;
  const call = admission.args === asked.args ? asked : { ...asked, args: admission.args };
  const outcome = ending.outcome === 'unsent' ? 'error' : ending.outcome;
  if (outcome === 'error' && admission.once.length > 0)
    await journal.ensure(() => releaseOnce(store, admission.once, admission.id));
  const notices = admission.flow ? await advanceRun(context, call, admission.flow.ticket, ending) : [];

  const hasAfter = ending.answered && context.rulesOf(call.tool).after.length > 0;
  const checked = hasAfter ? await runAfter(context, call, admission, ending.result) : undefined;
  const whole = checked?.result ?? ending.result;
  const shaped = await options.shape?.(whole);

  const entry = logEntry(call, admission, outcome, secrets, { ...checked?.details, ...shaped?.details });
  await journal.record(entry, { intended: admission.intended, carrier: call.meta });
  return { result: shaped?.result ?? whole, notices };
}

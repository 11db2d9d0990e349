// Seen on Claude Code 2.1.358.
import { asObject, isObject, type JsonObject } from '../../core/json.ts';
import { type FreshStartHost, HOST_PROMPT, type LastRequest, tokensIn } from '../hooks/fresh-start.ts';
import { recordsAt } from '../hooks/transcript-ends.ts';

const OF_CONVERSATION = /"(?:assistant|user|compact_boundary|scheduled_task_fire|queue-operation)"/;
/** Lines of the user's kind after which no request follows. */
const STARTS_NO_TURN = /^\s*<(?:command-|local-command-|bash-)/;
/** A request that writes nothing does not show which cache it read. */
const ANSWERS_READ = 6;

const messageOf = ({ message }: JsonObject): JsonObject => asObject(message);
const blocksOf = (record: JsonObject) => [messageOf(record).content].flat();

const promptTokens = (record: JsonObject) =>
  tokensIn(messageOf(record).usage, 'input_tokens', 'cache_read_input_tokens', 'cache_creation_input_tokens');

function textOf(record: JsonObject): string {
  const [first] = blocksOf(record);
  return String((isObject(first) ? first.text : first) ?? '');
}

function writesLongCache(record: JsonObject): boolean {
  const { usage } = messageOf(record);
  return isObject(usage) && tokensIn(usage.cache_creation, 'ephemeral_1h_input_tokens') > 0;
}

function requestOf(record: JsonObject): LastRequest {
  const { usage, model } = messageOf(record);
  // An answer that asked an advisor adds its steps up, and only the last is the context.
  const steps = isObject(usage) && Array.isArray(usage.iterations) ? usage.iterations : [];
  const last = steps.findLast((step) => isObject(step) && step.type === 'message');
  const context = promptTokens(last ? { message: { usage: last } } : record) + tokensIn(last ?? usage, 'output_tokens');
  return { context, at: Date.parse(String(record.timestamp)), model: String(model), longCache: false };
}

const callsTool = (record: JsonObject) =>
  messageOf(record).stop_reason === 'tool_use' ||
  blocksOf(record).some((block) => isObject(block) && block.type === 'tool_use');

function lastRequest(event: JsonObject): LastRequest | undefined {
  let request: LastRequest | undefined;
  let hasEnded = false;
  let answers = 0;
  /** Above zero where the prompt was queued while the agent worked. Its sender may have left since. */
  let dequeued = 0;
  for (const record of recordsAt('end', event, OF_CONVERSATION)) {
    if (record.isSidechain || record.isMeta) continue;
    if (record.subtype === 'compact_boundary') break;
    if (record.subtype === 'scheduled_task_fire' && !hasEnded) break;
    if (record.operation === 'dequeue' && !hasEnded) dequeued++;
    if (record.operation === 'enqueue' && !hasEnded) dequeued--;
    if (record.type === 'user' && !hasEnded) {
      hasEnded = textOf(record).startsWith('[Request interrupted');
      if (!hasEnded && !STARTS_NO_TURN.test(textOf(record)) && textOf(record) !== event.prompt) break;
    }
    if (record.type !== 'assistant') continue;
    if (dequeued > 0 || (!hasEnded && callsTool(record))) break;
    hasEnded = true;
    if (promptTokens(record) === 0) continue;
    request ??= requestOf(record);
    request.longCache = writesLongCache(record);
    if (request.longCache || ++answers === ANSWERS_READ) break;
  }
  return request;
}

export const claudeCodeFreshStart: FreshStartHost = {
  lastRequest,
  firstRequest(event) {
    for (const record of recordsAt('start', event, /"assistant"/))
      if (!record.isSidechain && promptTokens(record) > 0) return promptTokens(record);
    return undefined;
  },
  isTyped({ prompt, source = 'user' }, { CLAUDE_CODE_SESSION_ATTENDED: attended, CLAUDE_CODE_ENTRYPOINT: entry }) {
    const isAttended = attended === undefined ? entry === 'cli' : attended === '1';
    return isAttended && source === 'user' && !HOST_PROMPT.test(String(prompt).replace(/^\s*<(?:pasted_|ide_)/, ''));
  },
  follows: 'end',
  terminalVariable: 'CLAUDE_PID',
  howTo: { start: 'empty the box, type /clear, and send the prompt again (Up brings it back)', goOn: 'send it again' },
};

// Seen on Codex 0.177.3. All its terminals share one daemon, which runs the hooks, so no event tells them apart.
import { asObject, isObject, type JsonObject } from '../../core/json.ts';
import { type FreshStartHost, HOST_PROMPT, type LastRequest, tokensIn } from '../hooks/fresh-start.ts';
import { recordsAt } from '../hooks/transcript-ends.ts';

const OF_TURN =
  /"(?:token_count|task_complete|turn_aborted|compacted|turn_context|assistant|reasoning|\w+_call(?:_output)?)"/;

const payloadOf = ({ payload }: JsonObject): JsonObject => asObject(payload);

function usageOf(record: JsonObject): unknown {
  const { type, info } = payloadOf(record);
  return type === 'token_count' && isObject(info) ? info.last_token_usage : undefined;
}

/** Whether the agent's turn is over, going by a line that shows it either way. */
function endsTurn(record: JsonObject): boolean | undefined {
  const { type, role, phase } = payloadOf(record);
  if (type === 'task_complete' || type === 'turn_aborted') return true;
  if (record.type !== 'response_item') return undefined;
  if (type !== 'message') return false;
  return role === 'assistant' ? phase !== 'commentary' : undefined;
}

function lastRequest(event: JsonObject): LastRequest | undefined {
  let request: LastRequest | undefined;
  let hasEnded: boolean | undefined;
  let model = typeof event.model === 'string' ? event.model : undefined;
  for (const record of recordsAt('end', event, OF_TURN)) {
    if (record.type === 'compacted') break;
    if (record.type === 'turn_context') model ??= String(payloadOf(record).model);
    hasEnded ??= endsTurn(record);
    if (hasEnded === false) return undefined;
    const context = tokensIn(usageOf(record), 'input_tokens', 'output_tokens');
    if (context > 0) request ??= { context, at: Date.parse(String(record.timestamp)), model: '', longCache: false };
    if (request && hasEnded && model) break;
  }
  return request && { ...request, model: model ?? 'unknown' };
}

function sourceOf(event: JsonObject): unknown {
  for (const record of recordsAt('start', event, /"session_meta"/)) return payloadOf(record).source;
  return undefined;
}

/** `codex exec resume` goes on with a conversation that began in a terminal, so the turn's own mark comes first. */
function hasPerson(event: JsonObject): boolean {
  for (const record of recordsAt('end', event, /"task_(?:started|complete)"/)) {
    const { type, turn_attribution: turn } = payloadOf(record);
    if (type === 'task_started' && isObject(turn)) return turn.turn_trigger === 'user';
    if (type === 'task_started' || type === 'task_complete') break;
  }
  const source = sourceOf(event);
  return source === 'cli' || source === 'vscode';
}

export const codexFreshStart: FreshStartHost = {
  lastRequest,
  firstRequest(event) {
    for (const record of recordsAt('start', event, /"token_count"/)) {
      const tokens = tokensIn(usageOf(record), 'input_tokens');
      if (tokens > 0) return tokens;
    }
    return undefined;
  },
  isTyped: (event) => !HOST_PROMPT.test(String(event.prompt)) && hasPerson(event),
  isSideThread(event) {
    const source = sourceOf(event);
    return isObject(source) && 'subagent' in source;
  },
  follows: 'prompt',
  howTo: { start: 'type /clear, and send the same prompt again (Up brings it back)', goOn: 'just send it again' },
  keepsWords: true,
};

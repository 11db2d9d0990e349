// Seen on Copilot CLI 1.0.102.
import { isObject, type JsonObject } from '../../core/json.ts';
import { type FreshStartHost, type LastRequest, tokensIn } from '../hooks/fresh-start.ts';
import { recordsAt } from '../hooks/transcript-ends.ts';

/** The same for each conversation of one terminal. */
export const TERMINAL = 'COPILOT_LOADER_PID';
const OF_REQUEST = /^\{"type":"session\.(?:usage_record|compaction_complete)"/;

const usageOf = ({ data }: JsonObject): JsonObject => (isObject(data) && isObject(data.usage) ? data.usage : {});

function lastRequest(event: JsonObject): LastRequest | undefined {
  for (const record of recordsAt('end', event, OF_REQUEST)) {
    if (record.agentId) continue;
    const usage = usageOf(record);
    const context = tokensIn(usage, 'inputTokens', 'outputTokens');
    if (context === 0 || tokensIn(usage, 'numToolCalls') > 0) return undefined;
    return { context, at: Date.parse(String(record.timestamp)), model: String(usage.model), longCache: false };
  }
  return undefined;
}

/** No event says whether a person is there. Only its prompt does. */
function isTyped(event: JsonObject): boolean {
  for (const { data, agentId } of recordsAt('end', event, /^\{"type":"system\.message"/)) {
    if (!agentId && isObject(data)) return !/\bnon-interactive mode\b/.test(String(data.content).slice(0, 500));
  }
  return false;
}

export const copilotFreshStart: FreshStartHost = {
  lastRequest,
  firstRequest(event) {
    for (const record of recordsAt('start', event, OF_REQUEST)) return tokensIn(usageOf(record), 'inputTokens');
    return undefined;
  },
  isTyped,
  follows: 'end',
  terminalVariable: TERMINAL,
  startsWithPrompt: true,
  howTo: { start: 'type /clear, and send the prompt again (Up brings it back)', goOn: 'just send it again' },
};

// Seen on Gemini CLI 0.72.0. It takes a prompt only between turns.
import { readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { isObject, type JsonObject, tryParseJson } from '../../core/json.ts';
import { type FreshStartHost, tokensIn } from '../hooks/fresh-start.ts';
import { recordsAt } from '../hooks/transcript-ends.ts';

const JUST_TYPED_MS = 60_000;

function answerAt(end: 'start' | 'end', event: JsonObject): JsonObject | undefined {
  for (const record of recordsAt(end, event, /"tokens"/)) if (tokensIn(record.tokens, 'input') > 0) return record;
  return undefined;
}

/** No event says whether it runs headless, but only its terminal logs each prompt beside the chats. */
function isTyped({ transcript_path: transcript, session_id: session }: JsonObject): boolean {
  const logged = tryParseJson(readFileSync(join(dirname(String(transcript)), '..', 'logs.json'), 'utf8'));
  const last = [logged].flat().findLast((entry) => isObject(entry) && entry.sessionId === session);
  return isObject(last) && Date.now() - Date.parse(String(last.timestamp)) < JUST_TYPED_MS;
}

export const geminiCliFreshStart: FreshStartHost = {
  lastRequest(event) {
    const answer = answerAt('end', event);
    if (!answer) return undefined;
    const context = tokensIn(answer.tokens, 'input', 'output');
    return { context, at: Date.parse(String(answer.timestamp)), model: String(answer.model), longCache: false };
  },
  firstRequest: (event) => tokensIn(answerAt('start', event)?.tokens, 'input'),
  isTyped,
  follows: 'end',
  howTo: { start: 'type /clear, and send the prompt again (Up brings it back)', goOn: 'just send it again' },
  dropsStartContext: true,
  addsPerRequest: true,
};

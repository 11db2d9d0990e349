/** What one line says of the answer that it is a part of. */
export interface AnswerPart {
  id: string;
  request: string | undefined;
  at: number;
  promptTokens: number;
}

/** What tells one thread's answers apart. */
export interface Answers {
  latest?: AnswerPart & { key: string };
  /** A prompt or a result was written, so another request may follow. */
  afterUser?: boolean;
}

const isAnotherRequest = (before: AnswerPart, part: AnswerPart): boolean =>
  before.promptTokens > 0 &&
  part.promptTokens > 0 &&
  part.promptTokens !== before.promptTokens &&
  part.at !== before.at &&
  (part.request === undefined || part.request !== before.request);

/**
 * An answer is known by its id, but some model gateways give every answer the same one. Once that shows, answers of
 * that id are known by their time too. `reused` holds each such id with its first time, for all threads of a file.
 */
export function keyOfAnswer(answers: Answers, reused: Map<string, number>, part: AnswerPart): string {
  const { id, request, at, promptTokens } = part;
  const { latest, afterUser } = answers;
  answers.afterUser = false;
  if (latest?.id === id) {
    if (!afterUser || !isAnotherRequest(latest, part)) {
      latest.promptTokens = Math.max(latest.promptTokens, promptTokens);
      return latest.key;
    }
    if (!reused.has(id)) reused.set(id, latest.at);
  }
  answers.latest = { id, request, at, promptTokens, key: (reused.get(id) ?? at) === at ? id : `${id} ${at}` };
  return answers.latest.key;
}

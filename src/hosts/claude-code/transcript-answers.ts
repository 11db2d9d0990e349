/** What one line says of the answer that it is a part of. */
export interface AnswerPart {
  id: string;
  request: string | undefined;
  at: number;
  promptTokens: number;
}

/** Tells one thread's answers apart. */
export interface AnswerKeys {
  keyOf(part: AnswerPart): string;
  /** A prompt or a result was written, so another request may follow. */
  noteUserLine(): void;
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
export function answerKeys(reused: Map<string, number>): AnswerKeys {
  let latest: (AnswerPart & { key: string }) | undefined;
  let afterUser = false;
  return {
    noteUserLine() {
      afterUser = true;
    },
    keyOf(part) {
      const { id, request, at, promptTokens } = part;
      const mayBeNext = afterUser;
      afterUser = false;
      if (latest?.id === id) {
        if (!mayBeNext || !isAnotherRequest(latest, part)) {
          latest.promptTokens = Math.max(latest.promptTokens, promptTokens);
          return latest.key;
        }
        if (!reused.has(id)) reused.set(id, latest.at);
      }
      latest = { id, request, at, promptTokens, key: (reused.get(id) ?? at) === at ? id : `${id} ${at}` };
      return latest.key;
    },
  };
}

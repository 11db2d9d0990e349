import { createParser, type EventSourceMessage } from 'eventsource-parser';
import { LIMITS } from '../../../core/limits.ts';
import type { HttpAnswer } from './client.ts';

export const EVENT_STREAM = 'text/event-stream';

export const isEventStream = ({ headers }: HttpAnswer): boolean =>
  Boolean(headers['content-type']?.toLowerCase().startsWith(EVENT_STREAM));

/** Where a stream has got to, and how long its server wants us to wait before we ask for the rest. */
export interface StreamPlace {
  lastEventId?: string;
  retryMs?: number;
}

/** Reads server-sent events until the stream ends or breaks, or an event passes the size limit. */
export async function readEvents(
  response: HttpAnswer,
  place: StreamPlace,
  onEvent: (event: EventSourceMessage) => void,
): Promise<'ended' | 'oversized'> {
  let oversized = false;
  const parser = createParser({
    maxBufferSize: LIMITS.messageBytes,
    onEvent(event) {
      place.lastEventId = event.id ?? place.lastEventId;
      if (event.data.trim()) onEvent(event);
    },
    onRetry(ms) {
      place.retryMs = ms;
    },
    onError({ type }) {
      oversized ||= type === 'max-buffer-size-exceeded';
    },
  });
  response.setEncoding('utf8').on('data', (text: string) => {
    if (oversized) response.destroy();
    else parser.feed(text);
  });
  if (!response.closed) await new Promise((closed) => response.on('close', closed));
  return oversized ? 'oversized' : 'ended';
}

export const isMessageEvent = ({ event = 'message' }: EventSourceMessage): boolean => event === 'message';

import { isObject, type Json, type JsonObject } from '../../core/json.ts';
import type { Channel } from '../../core/source.ts';
import { notificationMessage } from '../wire/messages.ts';
import { forwardedMeta, reachesLevel } from '../wire/protocol.ts';
import type { Exchange, Send } from './exchange.ts';

/** Where a call's progress and log messages go. A held call has a new one with each retry. */
export interface Audience {
  send: Send;
  progressToken: Json | undefined;
  /** Undefined when the host wants no log messages. */
  logLevel: string | undefined;
}

export const audienceOf = ({ send, params: { _meta }, modern, terms }: Exchange): Audience => ({
  send,
  progressToken: isObject(_meta) ? _meta.progressToken : undefined,
  logLevel: terms.logLevel ?? (modern ? undefined : 'debug'),
});

function tellProgress(to: Audience | undefined, params: JsonObject): void {
  if (to?.progressToken === undefined) return;
  to.send(notificationMessage('notifications/progress', { ...params, progressToken: to.progressToken }));
}

export function tellLog(to: Omit<Audience, 'progressToken'> | undefined, params: JsonObject): void {
  if (to?.logLevel === undefined || !reachesLevel(params.level, to.logLevel)) return;
  to.send(notificationMessage('notifications/message', params));
}

/** The way back to a request's host. `route.audience` is read at each message, and must be set at first. */
export function channelOf(exchange: Exchange, route: { audience?: Audience }, ask: Channel['ask']): Channel {
  const { progressToken, logLevel } = route.audience ?? {};
  return {
    origin: exchange.peer.id,
    host: exchange.terms.client,
    signal: exchange.controller.signal,
    meta: forwardedMeta(exchange.params._meta),
    capabilities: exchange.terms.capabilities,
    progress: progressToken === undefined ? undefined : (params) => tellProgress(route.audience, params),
    log: logLevel === undefined ? undefined : (params) => tellLog(route.audience, params),
    logLevel: exchange.terms.logLevel,
    ask,
  };
}

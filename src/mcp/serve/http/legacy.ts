// Hosts from before 2026-07-28: Streamable HTTP with sessions, and the HTTP+SSE transport of 2024-11-05.
import { randomUUID } from 'node:crypto';
import { isObject, type Json } from '../../../core/json.ts';
import { HEADER } from '../../wire/headers.ts';
import { notificationMessage } from '../../wire/messages.ts';
import { LISTS, watchChanges } from '../changes.ts';
import { openConnection } from '../connection.ts';
import { dispatchBody } from '../dispatch.ts';
import { bareSession, type Peer, type Session } from '../exchange.ts';
import type { ServerContext } from '../server-context.ts';
import { type HttpRequestContext, headerOf } from './request-context.ts';
import type { Rejection } from './responder.ts';
import { sessionsIn } from './sessions.ts';

export const CONNECTION_PARAM = 'connection';
const UNKNOWN_SESSION: Rejection = { status: 404, message: 'There is no such session. Send `initialize` again.' };

type LegacyOutcome = Promise<Rejection | undefined>;

export interface LegacyTransport {
  post(requestContext: HttpRequestContext, body: Json): LegacyOutcome;
  /** Opens the stream of a session's notifications. */
  listen(requestContext: HttpRequestContext, id: string): LegacyOutcome;
  end(requestContext: HttpRequestContext, id: string): LegacyOutcome;
  /** Opens an HTTP+SSE connection, whose host is to post its messages to `path`. */
  connect(requestContext: HttpRequestContext, path: string): LegacyOutcome;
  postTo(requestContext: HttpRequestContext, connection: string, body: Json): LegacyOutcome;
}

export function legacyTransport(serverContext: ServerContext): LegacyTransport {
  const { gateway, mailbox, closing } = serverContext;
  const sessions = sessionsIn(gateway.store);
  /** Of each session whose stream is in this process: the function that brings it up to date, or ends it. */
  const streams = new Map<string, (session: Session | undefined) => Promise<void>>();

  const tellStream = (id: string, session: Session | undefined): Promise<unknown> =>
    streams.get(id)?.(session) ?? mailbox.post(`session ${id}`, {});

  function peerOf({ pass }: HttpRequestContext, id: string, session: Session, stored: boolean): Peer {
    return {
      id,
      session,
      get caller() {
        return pass.caller();
      },
      async update(change) {
        if (!stored) return void Object.assign(session, change(session));
        await tellStream(id, await sessions.change(id, pass.caller().id, change));
      },
    };
  }

  async function post(requestContext: HttpRequestContext, body: Json): LegacyOutcome {
    const { responder, pass } = requestContext;
    const opens = isObject(body) && body.method === 'initialize';
    const given = opens ? undefined : headerOf(requestContext, HEADER.session);
    const version = headerOf(requestContext, HEADER.version);
    const session = given
      ? await sessions.find(given, pass.caller().id)
      : { ...bareSession(), ...(version && { version }) };
    if (!session) return UNKNOWN_SESSION;
    const peer = peerOf(requestContext, given ?? randomUUID(), session, Boolean(given));
    requestContext.mayStream = !opens;
    const answer = await dispatchBody(serverContext, { peer, send: responder.send }, body);
    if (opens && isObject(answer) && answer.result) {
      requestContext.response.setHeader(HEADER.session, await sessions.create(pass.caller().id, session, peer.id));
    }
    // A request that was cancelled gets a stream with no answer in it.
    if (answer === undefined && isObject(body) && body.method && body.id !== undefined) responder.touch();
    responder.finish(answer, isObject(answer) && answer.id === null ? 400 : 200);
    return undefined;
  }

  async function listen(requestContext: HttpRequestContext, id: string): LegacyOutcome {
    const { responder, pass } = requestContext;
    const find = () => sessions.find(id, pass.caller().id);
    const session = await find();
    if (!session) return UNKNOWN_SESSION;
    const watch = watchChanges(gateway, peerOf(requestContext, id, session, true), LISTS, (method, params) =>
      responder.send(notificationMessage(method, params)),
    );
    const end = () => responder.finish();
    const renew = async (now: Session | undefined) => (now ? void (await watch.follow(now.subscriptions)) : end());
    // A session has one such stream, or its host would hear everything twice.
    void streams.get(id)?.(undefined);
    streams.set(id, renew);
    const stopListening = mailbox.listen(`session ${id}`, () => find().then(renew, end));
    closing.signal.addEventListener('abort', end);
    responder.onClose(() => {
      watch.stop();
      stopListening();
      closing.signal.removeEventListener('abort', end);
      if (streams.get(id) === renew) streams.delete(id);
    });
    await Promise.all([watch.started, renew(session)]);
    requestContext.mayStream = true;
    responder.touch();
    return undefined;
  }

  async function end({ pass, response }: HttpRequestContext, id: string): LegacyOutcome {
    if (!(await sessions.find(id, pass.caller().id))) return UNKNOWN_SESSION;
    await sessions.end(id);
    serverContext.asker.abandon(id);
    await tellStream(id, undefined);
    response.writeHead(204).end();
    return undefined;
  }

  async function connect(requestContext: HttpRequestContext, path: string): LegacyOutcome {
    const { responder, pass } = requestContext;
    const id = await sessions.create(pass.caller().id, bareSession());
    const connection = openConnection(serverContext, { caller: pass.caller, send: responder.send });
    const stopListening = mailbox.listen(`connection ${id}`, ({ body = null }) => connection.receive(body), true);
    responder.onClose(() => {
      stopListening();
      connection.close();
      // One that cannot be removed now expires.
      sessions.end(id).catch(() => {});
    });
    requestContext.mayStream = true;
    responder.send(`${path}?${CONNECTION_PARAM}=${id}`, 'endpoint');
    return undefined;
  }

  async function postTo({ responder, pass }: HttpRequestContext, id: string, body: Json): LegacyOutcome {
    if (!(await sessions.find(id, pass.caller().id))) return UNKNOWN_SESSION;
    await mailbox.post(`connection ${id}`, { body });
    responder.finish();
    return undefined;
  }

  return { post, listen, end, connect, postTo };
}

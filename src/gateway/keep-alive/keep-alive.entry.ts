// A gateway that stays for later shell commands. Its arguments are its identity, as JSON, and its socket's name.

import { once } from 'node:events';
import { rmSync } from 'node:fs';
import { createServer, type Socket } from 'node:net';
import { join } from 'node:path';
import { loadConfig } from '../../config/load.ts';
import { roleNamed } from '../../config/lookup.ts';
import { messageOf, TareError } from '../../core/errors.ts';
import { LONGEST_TIMER_MS } from '../../core/limits.ts';
import type { Channel } from '../../core/source.ts';
import { finalResult } from '../../runtime/contract.ts';
import { withHeldVariables } from '../held-variables.ts';
import { type OpenGateway, openGateway } from '../open-gateway.ts';
import { trackCode } from './edited-code.ts';
import {
  type ClientMessage,
  connectTo,
  type KeptAnswer,
  type KeptIdentity,
  type KeptRequest,
  messagesOn,
  privateSocketFolder,
  send,
  withAddress,
} from './socket.ts';

const identity: KeptIdentity = JSON.parse(process.argv[2] ?? '');
const name = process.argv[3] ?? '';
const { env } = process;
const folder = privateSocketFolder(env);
const clients = new Set<Socket>();
const editedServers = trackCode(env);
let opened: Promise<OpenGateway | undefined> = Promise.resolve(undefined);
let idleMs = 10_000;
let timer: NodeJS.Timeout | undefined;

function warn(warning: string): void {
  for (const client of clients) send(client, { warning });
}

/** Servers whose entries an edit left alone keep running. */
async function inForce(gateway: OpenGateway | undefined, { hash, trust, refresh }: KeptRequest): Promise<OpenGateway> {
  if (gateway?.config.hash === hash && !refresh) return gateway;
  const config = loadConfig(identity.path);
  if (config.hash !== hash)
    throw new TareError('conflict', 'changed just now. Run the command again.', { path: config.path });
  if (identity.role !== undefined) roleNamed(config, identity.role);
  if (gateway && !refresh && config.store === gateway.config.store && config.log === gateway.config.log) {
    await gateway.reload(config);
    return gateway;
  }
  await gateway?.close();
  return openGateway({
    config,
    env: await withHeldVariables(config, env, { trust, dir: env.TARE_CWD }),
    refresh,
    lasting: true,
    warn,
  });
}

async function withEditedCode(gateway: OpenGateway): Promise<OpenGateway> {
  const edited = editedServers(gateway.config);
  if (edited.length > 0) await gateway.servers.reload(gateway.config, edited);
  return gateway;
}

async function answerTo(request: KeptRequest, channel: Channel): Promise<KeptAnswer> {
  const before = opened;
  const opening = before.then((gateway) => inForce(gateway, request)).then(withEditedCode);
  opened = opening.catch(() => before);
  const gateway = await opening;
  if (!request.call) {
    await gateway.servers.ready();
    return { catalogs: gateway.servers.catalogs(), failures: [...gateway.servers.failures()] };
  }
  const { role, scopes } = identity;
  const caller = { id: 'local', role, scopes: scopes ? new Set(scopes) : ('all' as const) };
  const reply = await gateway.invoke({ ...request.call, caller, via: 'cli', whole: true }, channel);
  return { result: finalResult(reply, request.call.name) };
}

async function serve(socket: Socket): Promise<void> {
  clearTimeout(timer);
  clients.add(socket);
  const gone = new AbortController();
  let hear: ((approved: boolean) => void) | undefined;
  const approve = (question: string) =>
    new Promise<boolean>((resolve, reject) => {
      hear = resolve;
      gone.signal.addEventListener('abort', reject);
      send(socket, { question });
    });
  send(
    socket.on('error', () => {}),
    { ready: true },
  );
  for await (const message of messagesOn<ClientMessage>(socket)) {
    if ('approved' in message) hear?.(message.approved);
    else {
      idleMs = message.request.idleMs;
      answerTo(message.request, { signal: gone.signal, approve: message.request.canAsk ? approve : undefined }).then(
        (answer) => send(socket, { answer }),
        (fault) => {
          const { code, reason, path, line } =
            fault instanceof TareError ? fault : new TareError('server-failed', messageOf(fault));
          send(socket, { error: { code, reason, path, line } });
        },
      );
    }
  }
  gone.abort();
  clients.delete(socket);
  if (clients.size === 0) timer = setTimeout(end, Math.min(idleMs, LONGEST_TIMER_MS));
}

const server = createServer(serve);

async function end(): Promise<void> {
  withAddress(folder, name, () => server.close());
  await (await opened)?.close();
  process.exit(0);
}

const listens = () =>
  once(
    withAddress(folder, name, (path) => server.listen({ path })),
    'listening',
  ).then(
    () => true,
    () => false,
  );

process.chdir(folder);
if (!(await listens())) {
  // Either another has just started, or one was killed and left its socket.
  if (
    await once(connectTo(folder, name), 'connect').then(
      () => true,
      () => false,
    )
  )
    process.exit(0);
  rmSync(join(folder, name), { force: true });
  if (!(await listens())) process.exit(1);
}
timer = setTimeout(end, idleMs);
process.once('SIGTERM', end);

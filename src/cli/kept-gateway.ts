// A shell command's side of --keep-alive. With a warm gateway it loads no parser.

import { realpathSync } from 'node:fs';
import type { Socket } from 'node:net';
import { resolve } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { findConfig } from '../config/access/find.ts';
import { isTrusted } from '../config/access/trust.ts';
import { TareError } from '../core/errors.ts';
import { readTextFile } from '../core/files.ts';
import { hashJson } from '../core/json.ts';
import { builtEntry, type Env } from '../core/locations.ts';
import type { Channel } from '../core/source.ts';
import {
  connectTo,
  type GatewayMessage,
  type KeptAnswer,
  type KeptIdentity,
  type KeptRequest,
  messagesOn,
  privateSocketFolder,
  send,
  socketName,
} from '../gateway/keep-alive/socket.ts';
import { visibleVariables } from '../gateway/keep-alive/visible-variables.ts';
import type { CallerFlags, ConfigFlags } from './flags.ts';
import { warn } from './output.ts';

const START_WITHIN_MS = 20_000;
const LOOK_MS = 15;

type Flags = ConfigFlags & CallerFlags & { refresh?: boolean };

async function consentedConfig(flags: Flags): Promise<{ path: string; hash: string }> {
  const found = flags.config ?? findConfig('.');
  if (found !== undefined) {
    const hash = hashJson(readTextFile(found).text);
    if (
      flags.config !== undefined ||
      flags.trust ||
      isTrusted({ path: realpathSync(found), content: hash }, process.env)
    )
      return { path: resolve(found), hash };
  }
  return (await import('./config-access.ts')).trustedConfig(flags);
}

async function reach(identity: KeptIdentity, env: Env): Promise<[Socket, AsyncGenerator<GatewayMessage>]> {
  const folder = privateSocketFolder(env);
  const name = socketName(identity, env);
  const deadline = Date.now() + START_WITHIN_MS;
  for (let started = false; Date.now() < deadline; started = true) {
    const socket = connectTo(folder, name).on('error', () => {});
    const messages = messagesOn<GatewayMessage>(socket);
    if (!(await messages.next()).done) return [socket, messages];
    if (!started) {
      const { spawn } = await import('node:child_process');
      spawn(process.execPath, [builtEntry('keep-alive'), JSON.stringify(identity), name], {
        env,
        detached: true,
        stdio: 'ignore',
        windowsHide: true,
      }).unref();
    }
    await sleep(LOOK_MS);
  }
  throw new TareError('server-failed', 'the gateway that was to stay did not start. Try without --keep-alive.');
}

/** Puts a call to the gateway of this config, role, scopes and variables, which is started if need be. With no call, gives the catalogs. */
export async function askKept(
  flags: Flags,
  idleMs: number,
  call?: KeptRequest['call'],
  { signal, approve }: Channel = {},
): Promise<KeptAnswer> {
  const { path, hash } = await consentedConfig(flags);
  const { role, scopes, trust, refresh } = flags;
  const { text } = readTextFile(path);
  if (hashJson(text) !== hash) throw new TareError('conflict', 'changed just now. Run the command again.', { path });
  const variables = visibleVariables(text, process.env, process.cwd());
  const [socket, messages] = await reach({ path, realPath: realpathSync(path), role, scopes }, variables);
  signal?.addEventListener('abort', () => socket.destroy());
  send(socket, { request: { hash, idleMs, trust, refresh, canAsk: approve !== undefined, call } });
  try {
    for await (const message of messages) {
      if ('answer' in message) return message.answer;
      if ('error' in message) throw new TareError(message.error.code, message.error.reason, message.error);
      if ('warning' in message) warn(message.warning);
      if ('question' in message) send(socket, { approved: (await approve?.(message.question, '')) === true });
    }
  } finally {
    socket.destroy();
  }
  throw new TareError(
    'server-failed',
    'no answer came, so the call may have taken effect. Check before you repeat it.',
  );
}

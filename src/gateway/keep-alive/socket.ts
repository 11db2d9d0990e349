// Where a gateway that is kept alive listens, and what is said there.
import { mkdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { connect, type Socket } from 'node:net';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { randomHex } from '../../core/crypto.ts';
import { type ErrorCode, type Place, systemCode, TareError } from '../../core/errors.ts';
import { hashJson, type Json, parseJson, stringifyJson } from '../../core/json.ts';
import { type Env, packageFile, tareHome, tareVersion } from '../../core/locations.ts';
import type { ServerCatalog, ToolResult } from '../../core/tools.ts';

/** There is one gateway for each. `path` is the config as it was named, and `realPath` the file behind it. */
export interface KeptIdentity {
  path: string;
  realPath: string;
  role?: string;
  scopes?: string[];
}

export interface KeptRequest {
  /** Of the config's text that the caller has consent for. No other text is put in force. */
  hash: string;
  idleMs: number;
  trust?: boolean;
  refresh?: boolean;
  /** A person can answer an approval. */
  canAsk?: boolean;
  /** Without it, the answer is the catalogs. */
  call?: { name: string; args: Json; run?: string; confirm?: string };
}

export type ClientMessage = { request: KeptRequest } | { approved: boolean };

export interface KeptCatalogs {
  catalogs: readonly ServerCatalog[];
  failures: [server: string, reason: string][];
}

export type KeptAnswer = { result: ToolResult } | KeptCatalogs;

export type GatewayMessage =
  /** Said first. From then on the gateway stays until the client leaves, so a request is never lost to the idle timer. */
  | { ready: true }
  | { warning: string }
  | { question: string }
  | { error: { code: ErrorCode; reason: string } & Place }
  | { answer: KeptAnswer };

export const send = (socket: Socket, message: ClientMessage | GatewayMessage): void =>
  void socket.write(`${stringifyJson(message)}\n`);

/** Both ends are one install of tare, so what comes is taken to be a message. It ends with the connection. */
export async function* messagesOn<Message>(socket: Socket): AsyncGenerator<Message> {
  const lines = createInterface({ input: socket.on('close', () => lines.close()) }).on('error', () => {});
  try {
    for await (const line of lines) yield parseJson(line) as Message;
  } catch {
    // A connection that breaks has ended too.
  }
}

const IS_WINDOWS = process.platform === 'win32';

/** The folder is all that keeps other users out, so one that they can enter is refused. */
export function privateSocketFolder(env: Env): string {
  const path = join(tareHome(env), 'keep-alive');
  mkdirSync(path, { recursive: true, mode: 0o700 });
  const { uid, mode } = statSync(path);
  if (IS_WINDOWS || (uid === process.getuid?.() && (mode & 0o077) === 0)) return path;
  throw new TareError('refused', 'is open to other users. Remove it, and tare makes it anew.', { path });
}

/** Other variables get a gateway of their own, and so does another install of tare, which may speak otherwise. */
export const socketName = ({ realPath, role, scopes }: KeptIdentity, variables: Env): string =>
  `${hashJson([realPath, variables, role ?? null, scopes ? [...new Set(scopes)].sort() : null, packageFile(), tareVersion()]).slice(0, 24)}.sock`;

/** Windows has named pipes, which lie in no folder. There the file holds the pipe's random name. */
function pipeNamedIn(file: string): string {
  try {
    writeFileSync(file, `\\\\.\\pipe\\tare-${randomHex(16)}`, { flag: 'wx' });
  } catch (error) {
    if (systemCode(error) !== 'EEXIST') throw error;
  }
  return readFileSync(file, 'utf8');
}

/** A socket's path may have only some 100 bytes, so it is given from within its folder. `use` must not wait. */
export function withAddress<Result>(folder: string, name: string, use: (address: string) => Result): Result {
  if (IS_WINDOWS) return use(pipeNamedIn(join(folder, name)));
  const before = process.cwd();
  process.chdir(folder);
  try {
    return use(name);
  } finally {
    process.chdir(before);
  }
}

export const connectTo = (folder: string, name: string): Socket =>
  withAddress(folder, name, (path) => connect({ path }));

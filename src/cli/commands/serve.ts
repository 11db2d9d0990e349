import { setFlagsFromString } from 'node:v8';
import { InvalidArgumentError } from 'commander';
import type { Config } from '../../config/load.ts';
import type { Caller } from '../../core/tools.ts';
import { type OpenGateway, openGateway } from '../../gateway/open-gateway.ts';
import { scopesOfTools } from '../../mcp/serve/scopes.ts';
import { serveStdio } from '../../mcp/serve/stdio.ts';
import { localCaller, trustedConfig } from '../config-access.ts';
import { type CallerFlags, type ConfigFlags, commandNamed, withCallerFlags, withConfigFlags } from '../flags.ts';
import { warn } from '../output.ts';
import { reloadOnRequest } from '../serve/reload.ts';
import { type StopSignals, stopSignals } from '../serve/signals.ts';

interface Address {
  host?: string;
  port: number;
}

interface Flags extends ConfigFlags, CallerFlags {
  http?: Address;
  refresh?: boolean;
  watch?: boolean;
  listPreselectable?: boolean;
}

function addressFlag(value: string): Address {
  const [, bracketed, plain, port] = /^(?:(?:\[([\da-fA-F:.]+)\]|([\w.-]*)):)?(\d{1,5})$/.exec(value) ?? [];
  if (!(Number(port) <= 65_535)) throw new InvalidArgumentError('Expected PORT or HOST:PORT, such as 127.0.0.1:8080.');
  return { host: bracketed ?? (plain || undefined), port: Number(port) };
}

function parse(argv: string[]): Flags {
  return withCallerFlags(withConfigFlags(commandNamed('serve')))
    .option('--http <[host:]port>', 'serve at /mcp instead of on stdio (default host: 127.0.0.1)', addressFlag)
    .option('--refresh', "list each server's tools anew instead of using the cache")
    .option('--watch', 'put edits to the config in force as they are saved, as SIGHUP does')
    .option('--list-preselectable', 'also list all that `preselect` may choose, for a plugin that hides the rest')
    .parse(argv, { from: 'user' })
    .opts<Flags>();
}

/** A mistyped scope would leave the host without tools, and without a word. */
function warnOfIdleScopes(config: Config, { scopes = [] }: Flags): void {
  const known = scopesOfTools(config);
  const idle = scopes.filter((scope) => !known.includes(scope));
  if (idle.length > 0) warn(`no tool has the scope ${idle.join(' or ')}. Scopes: ${known.join(', ')}.`);
}

interface Serving {
  reload(config: Config): Promise<void>;
  ended: Promise<void>;
}

/** What still runs this long after a signal, such as an `after` command, is ended by the reaper. */
const STOP_WITHIN_MS = 3000;

function onStdio(gateway: OpenGateway, caller: Caller, { stop, stopped }: StopSignals): Serving {
  void stopped.then(() => setTimeout(() => process.exit(0), STOP_WITHIN_MS).unref());
  if (process.stdin.isTTY) warn('serving MCP on stdio, for a host to start. Ctrl-D ends it; --http PORT serves HTTP.');
  const ended = serveStdio(gateway, { caller, input: process.stdin, output: process.stdout, signal: stop });
  return { reload: (config) => gateway.reload(config), ended: ended.then(() => void process.stdin.destroy()) };
}

async function onHttp(gateway: OpenGateway, caller: Caller, signals: StopSignals, address: Address): Promise<Serving> {
  const { serveHttp } = await import('../../mcp/serve/http/server.ts');
  const http = await serveHttp(gateway, { ...address, caller, env: process.env });
  warn(`serving ${http.url}${http.guarded ? '' : ' without auth: any program on this machine may call it'}`);
  return { reload: http.reload, ended: signals.stopped.then(() => http.close(signals.hurry)) };
}

/**
 * A call leaves nothing behind, so the room that V8 would take for garbage is only resident memory: some 35 MB.
 * Call it before the catalog is read, which would grow the heap for good, but no sooner: once a flag has changed,
 * Node compiles its own modules without their code cache.
 */
function keepHeapSmall(): void {
  setFlagsFromString('--semi-space-growth-factor=1');
  setFlagsFromString('--heap-growing-percent=50');
}

export async function run(argv: string[]): Promise<number> {
  const flags = parse(argv);
  const config = await trustedConfig(flags);
  const caller = localCaller(config, flags);
  warnOfIdleScopes(config, flags);
  const signals = stopSignals();
  keepHeapSmall();
  const gateway = await openGateway({ config, env: process.env, refresh: flags.refresh, lasting: true, warn });
  if (flags.listPreselectable) (await import('../../runtime/preselect.ts')).listAllPreselectable(gateway);
  try {
    const serving = flags.http ? await onHttp(gateway, caller, signals, flags.http) : onStdio(gateway, caller, signals);
    const stopReloading = reloadOnRequest(config, flags, serving.reload);
    await serving.ended;
    await stopReloading();
  } finally {
    await gateway.close();
  }
  // Output that the host does not read would keep the process.
  if (signals.stop.aborted && process.stdout.writableLength > 0) process.exit(0);
  return 0;
}

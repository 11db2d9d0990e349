import type { Config } from '../config/load.ts';
import { roleNamed } from '../config/lookup.ts';
import { TareError } from '../core/errors.ts';
import type { Json, JsonObject } from '../core/json.ts';
import type { Env } from '../core/locations.ts';
import type { Channel } from '../core/source.ts';
import { type Caller, errorResult, type ToolDefinition, type ToolResult } from '../core/tools.ts';
import { type OpenGateway, openGateway } from '../gateway/open-gateway.ts';
import type { Decision, PlannedCall } from '../runtime/contract.ts';
import { type ConfigGiven, configOf } from './config-given.ts';
import { checkOptions } from './options.ts';

export interface CallerOptions {
  /** Whose runs, handles and approvals these are. The default, `local`, is shared with stdio and the shell. */
  id?: string;
  role?: string;
  /** The default is all. */
  scopes?: readonly string[];
  /** Puts an approval to a person. Without it, a call that needs one is refused with an id for `tare approve`. */
  approve?(question: string): boolean | Promise<boolean>;
}

export interface TareOptions {
  config: ConfigGiven;
  /** What the paths in a settings object are relative to, and what its state is kept under. */
  dir?: string;
  caller?: CallerOptions;
  /** For the config's variables and the state folder. The default is the process's own. */
  env?: Env;
  refresh?: boolean;
  warn?(message: string): void;
}

export interface CallOptions {
  run?: string;
  confirm?: string;
  /** Gives the result whole, whatever the result budget: for your code, not for a model. */
  whole?: boolean;
  signal?: AbortSignal;
}

/** The gateway in your own process, for one caller. A refused or failed call is a result with `isError`. */
export interface Tare {
  /** What this caller's model is to be shown. */
  list(): Promise<{ tools: readonly ToolDefinition[]; instructions?: string }>;
  /** Calls a tool by a listed name or by its id, through the whole pipeline. */
  call(name: string, args?: JsonObject, options?: CallOptions): Promise<ToolResult>;
  /** Runs a program in the sandbox, as `run_code` does. */
  run(code: string, options?: CallOptions): Promise<ToolResult>;
  /** What roles, scopes, schemas and rules would say to each of these calls. It runs, claims and logs nothing. */
  check(calls: readonly PlannedCall[], options?: { now?: Date }): Promise<Decision[]>;
  /** The same servers and state for another caller. */
  as(caller: CallerOptions): Tare;
  /** Ends the servers, for every caller. */
  close(): Promise<void>;
}

/** What stands behind a `Tare`, for the adapters. */
export interface TareInternals {
  gateway: OpenGateway;
  caller: Caller;
  channel: Channel;
}

const internals = new WeakMap<Tare, TareInternals>();

export function internalsOf(tare: Tare): TareInternals {
  const found = internals.get(tare);
  if (!found) throw new TareError('usage', 'expected what openTare gave, or its as()');
  return found;
}

function callerOf(config: Config, options: CallerOptions): Caller {
  checkOptions(options);
  const { id = 'local', role, scopes } = options;
  if (role !== undefined) roleNamed(config, role);
  return { id, role, scopes: scopes ? new Set(scopes) : 'all' };
}

function forCaller(gateway: OpenGateway, options: CallerOptions): Tare {
  const caller = callerOf(gateway.config, options);
  const channel: Channel = { origin: `library:${caller.id}`, approve: options.approve };

  async function call(name: string, args: Json = {}, { signal, ...more }: CallOptions = {}): Promise<ToolResult> {
    const reply = await gateway.invoke({ ...more, caller, name, args, via: 'library' }, { ...channel, signal });
    return reply.kind === 'input-required'
      ? errorResult(`${name} needs input that cannot be given here.`)
      : reply.result;
  }

  const tare: Tare = {
    call,
    run: (code, more) => call('run_code', { code }, more),
    as: (other) => forCaller(gateway, other),
    close: gateway.close,
    async list() {
      const { tools, instructions } = await gateway.list(caller);
      return { tools: [...tools], instructions };
    },
    check: (calls, { now = new Date() } = {}) => gateway.screen(caller, calls, now),
  };
  internals.set(tare, { gateway, caller, channel });
  return tare;
}

/** Opens a config's servers behind the pipeline. Rejects with a `TareError` that names the line of a mistake. */
export async function openTare({
  config: given,
  dir,
  caller = {},
  env = process.env,
  refresh,
  warn,
}: TareOptions): Promise<Tare> {
  const config = configOf(given, dir);
  // Checked first, so that a wrong role leaves nothing open.
  callerOf(config, caller);
  return forCaller(await openGateway({ config, env, refresh, warn }), caller);
}

import * as z from 'zod';
import type { Config } from '../config/load.ts';
import { roleNamed } from '../config/lookup.ts';
import { TareError } from '../core/errors.ts';
import type { Json, JsonObject } from '../core/json.ts';
import type { Env } from '../core/locations.ts';
import type { Channel } from '../core/source.ts';
import type { Caller, InProcessCatalog, ToolDefinition, ToolResult } from '../core/tools.ts';
import { type OpenGateway, openGateway } from '../gateway/open-gateway.ts';
import type { Decision, Gateway, Invocation, PlannedCall } from '../runtime/contract.ts';
import { finalResult } from '../runtime/contract.ts';
import { type ApprovalRequest, approvalRequestOf } from './approval-request.ts';
import { type ConfigGiven, configOf } from './config-given.ts';
import { option, optionsCheck, type Warn, warnOnce } from './options.ts';
import { ownCatalog } from './own-tools/catalog.ts';
import type { OwnTools } from './own-tools/types.ts';

export interface CallerOptions {
  /** Whose runs, handles and approvals these are. The default, `local`, is shared with stdio and the shell. */
  id?: string;
  role?: string;
  /** The default is all. */
  scopes?: readonly string[];
  /** Puts an approval to a person. Without it, a call that needs one is refused and waits for an answer. */
  approve?(question: string, request: ApprovalRequest): boolean | Promise<boolean>;
}

export interface TareOptions {
  config: ConfigGiven;
  /** What the paths in a settings object are relative to, and what its state is kept under. */
  dir?: string;
  caller?: CallerOptions;
  /** Your own tools, by server and name. Each is `SERVER.NAME`, and gets all that a server's tool gets. */
  tools?: Readonly<Record<string, OwnTools>>;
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
  /** The same servers and state for another caller. An `id`, `role` or `scopes` that is left out stays as it is here. */
  as(caller: CallerOptions): Tare;
  /** Ends the servers, for every caller. */
  close(): Promise<void>;
}

/** What stands behind a `Tare`, for the adapters. */
export interface TareInternals {
  gateway: OpenGateway;
  caller: Caller;
  channel: Channel;
  env: Env;
  warn: Warn;
}

const internals = new WeakMap<Tare, TareInternals>();

export function internalsOf(tare: Tare): TareInternals {
  const found = internals.get(tare);
  if (!found) throw new TareError('usage', 'expected what openTare gave, or its as()');
  return found;
}

const checkCallerOptions = optionsCheck<CallerOptions>({
  id: option.text,
  role: option.text,
  scopes: option.texts,
  approve: option.callback,
});
const checkCallOptions = optionsCheck<CallOptions>({
  run: option.text,
  confirm: option.text,
  whole: option.flag,
  signal: option.signal,
});
const checkBatch = optionsCheck({
  calls: z.array(z.strictObject({ tool: z.string(), args: option.object, run: option.object })),
});
const checkBatchOptions = optionsCheck({ now: option.date });
const checkTareOptions = optionsCheck<TareOptions>({
  config: option.config.unwrap(),
  dir: option.text,
  caller: option.object,
  tools: option.object,
  env: option.object,
  refresh: option.flag,
  warn: option.callback,
});

function callerOf(config: Config, options: CallerOptions): Caller {
  checkCallerOptions(options);
  const { id = 'local', role, scopes } = options;
  if (role !== undefined) roleNamed(config, role);
  return { id, role, scopes: scopes ? new Set(scopes) : 'all' };
}

export async function checkCalls(
  gateway: Gateway,
  caller: Caller,
  calls: readonly PlannedCall[],
  options: { now?: Date } = {},
): Promise<Decision[]> {
  checkBatch({ calls });
  checkBatchOptions(options);
  return gateway.screen(caller, calls, options.now ?? new Date());
}

/** Makes one call for the library, which has no way to pass a server's question on. */
export async function callThrough(
  gateway: Gateway,
  invocation: Omit<Invocation, 'via'>,
  channel: Channel,
): Promise<ToolResult> {
  const reply = await gateway.invoke({ ...invocation, via: 'library' }, channel);
  return finalResult(reply, invocation.name);
}

/** What all callers of one `openTare` share. */
interface Opened extends Pick<TareInternals, 'gateway' | 'env' | 'warn'> {
  ownTools: readonly InProcessCatalog[];
}

function forCaller(opened: Opened, options: CallerOptions): Tare {
  const { gateway, ownTools } = opened;
  const caller = { ...callerOf(gateway.config, options), ownTools };

  async function approve(question: string, id: string): Promise<boolean> {
    const approval = await gateway.pipeline.approvals.get(id);
    return approval !== undefined && (await options.approve?.(question, approvalRequestOf(approval))) === true;
  }
  const channel: Channel = { origin: `library:${caller.id}`, approve: options.approve && approve };

  async function call(name: string, args: Json = {}, given: CallOptions = {}): Promise<ToolResult> {
    checkCallOptions(given);
    const { run, confirm, whole, signal } = given;
    return callThrough(gateway, { caller, name, args, run, confirm, whole }, { ...channel, signal });
  }

  const tare: Tare = {
    call,
    run: (code, more) => call('run_code', { code }, more),
    as(other) {
      checkCallerOptions(other);
      const { id = options.id, role = options.role, scopes = options.scopes } = other;
      return forCaller(opened, { ...other, id, role, scopes });
    },
    close: gateway.close,
    async list() {
      const { tools, instructions } = await gateway.list(caller);
      return { tools: [...tools], instructions };
    },
    check: (calls, given) => checkCalls(gateway, caller, calls, given),
  };
  internals.set(tare, { ...opened, caller, channel });
  return tare;
}

function ownCatalogs(config: Config, tools: TareOptions['tools'], warn: Warn) {
  return Promise.all(
    Object.entries(tools ?? {}).map(async ([server, given]) => {
      if (server === 'host')
        throw new TareError('usage', '"host" names the tools of a conversation. Pick another name');
      if (config.servers.has(server)) throw new TareError('usage', `the config has a server "${server}" already`);
      return ownCatalog(server, given, warn);
    }),
  );
}

/** Opens a config's servers behind the pipeline. Rejects with a `TareError` that names the line of a mistake. */
export async function openTare(options: TareOptions): Promise<Tare> {
  checkTareOptions(options);
  const { dir, caller = {}, env = process.env, refresh, warn = warnOnce } = options;
  const config = configOf(options.config, dir);
  // Checked first, so that a wrong role leaves nothing open.
  callerOf(config, caller);
  const ownTools = await ownCatalogs(config, options.tools, warn);
  const gateway = await openGateway({ config, env, refresh, warn: options.warn });
  return forCaller({ gateway, env, warn, ownTools }, caller);
}

import type { Config } from '../config/load.ts';
import type { Call } from '../core/calls.ts';
import type { Env } from '../core/locations.ts';
import type { ToolSource } from '../core/source.ts';
import type { Caller } from '../core/tools.ts';
import { hasScope, mayUseServer } from '../policy/access.ts';
import type { Store } from '../store/store.ts';
import type { TokenCounter } from '../tokens/budget/budget-counter.ts';
import { callerMemories } from './caller-memory.ts';
import type { Gateway } from './contract.ts';
import { type InProcessCalls, openInProcessCalls } from './in-process.ts';
import { invoke } from './invoke.ts';
import type { Journal } from './log/journal.ts';
import type { Meaning } from './meaning.ts';
import { openPipeline } from './pipeline/pipeline.ts';
import type { GatewayDeps } from './request.ts';
import { openResultStore } from './results/result-store.ts';
import { screen } from './screen.ts';
import { openViews } from './views.ts';

export interface GatewayOptions {
  config: Config;
  env: Env;
  source: ToolSource & { reload?(config: Config): Promise<void> };
  store: Store;
  journal: Journal;
  tokenCounter: TokenCounter;
  warn?(message: string): void;
}

/** What the configs of one gateway share. */
interface Shared {
  /** Whether its servers have once had their time to start. */
  served: { once: boolean };
  inProcessCalls: InProcessCalls;
  memoryOf: GatewayDeps['memoryOf'];
  /** By the setting that names each. */
  models: Map<string, Promise<Meaning>>;
}

function meaningFor(
  config: Config,
  { env, warn = () => {} }: GatewayOptions,
  models: Shared['models'],
): Promise<Meaning> {
  const key = JSON.stringify(config.embeddings);
  const meaning = models.get(key) ?? import('./meaning.ts').then(({ openMeaning }) => openMeaning(config, env, warn));
  models.set(key, meaning);
  return meaning;
}

async function partsFor(
  config: Config,
  options: GatewayOptions,
  { served, inProcessCalls, memoryOf, models }: Shared,
): Promise<GatewayDeps> {
  const { env, source, store, journal, tokenCounter, warn } = options;
  const pipeline = await openPipeline({ config, env, store, journal, toolsOf: (caller) => views.of(caller).tools() });
  const warned = new Set<string>();
  const views = openViews(config, source, tokenCounter, (warning) => {
    if (!warned.has(warning)) warn?.(warning);
    warned.add(warning);
  });
  let isReady = false;

  function settled(call?: Pick<Call, 'caller' | 'tool'>): Promise<void> | undefined {
    function isKnown(): boolean {
      // A server that an edit adds holds up only the calls that may be for it.
      if (call === undefined) return served.once;
      const [tool] = views.catalog(call.caller).named(call.tool);
      // A wire name or a bare name may still change its meaning as the first servers come in; an id cannot.
      return served.once ? tool !== undefined : tool?.id === call.tool;
    }
    if (isReady || isKnown()) return undefined;
    return new Promise((resolve) => {
      const stop = source.onChange(() => isKnown() && resolve());
      void source.ready().then(() => {
        isReady = served.once = true;
        stop();
        resolve();
      });
    });
  }

  return {
    config,
    source,
    inProcessCalls,
    store,
    tokenCounter,
    pipeline,
    views,
    resultStore: openResultStore(store, config.retention),
    settled,
    memoryOf,
    meaning: config.embeddings === undefined ? undefined : () => meaningFor(config, options, models),
  };
}

/** Rejects with `bad-config` where a rule or a flow does not compile. It starts no server by itself. */
export async function createGateway(options: GatewayOptions): Promise<Gateway> {
  const shared: Shared = {
    served: { once: false },
    inProcessCalls: openInProcessCalls(),
    memoryOf: callerMemories(),
    models: new Map(),
  };
  let parts = await partsFor(options.config, options, shared);
  const listeners = new Set<() => void>();
  const announce = () => {
    for (const listener of listeners) listener();
  };
  const stopListening = options.source.onChange(announce);
  let underWay = 0;
  let isClosed = false;
  let whenIdle: (() => void) | undefined;

  async function plan(caller: Caller) {
    await parts.settled();
    const { views, meaning } = parts;
    const view = views.of(caller);
    const planned = await view.plan();
    // After the answer, which is not to wait for a model.
    if (meaning && planned.shownTools.own.has('search_tools'))
      setImmediate(async () => isClosed || (await meaning()).prepare(view.searched()));
    return planned;
  }

  return {
    get config() {
      return parts.config;
    },
    get pipeline() {
      return parts.pipeline;
    },
    store: options.store,
    list: async (caller) => (await plan(caller)).listing,
    shownTools: async (caller) => (await plan(caller)).shownTools,
    preselect: async (...given) => (await import('./preselect.ts')).preselect(parts, ...given),
    async preselectable(caller) {
      await parts.settled();
      return parts.views.of(caller).preselectable();
    },
    screen: (caller, calls, now) => screen(parts, caller, calls, now),

    async invoke(invocation, channel = {}) {
      underWay++;
      try {
        return await invoke(parts, invocation, channel);
      } finally {
        if (--underWay === 0) whenIdle?.();
      }
    },

    reaches(caller, server) {
      const hasTools = parts.views.catalog(caller).tools.some((tool) => tool.server === server);
      if (hasTools)
        return parts.views
          .of(caller)
          .tools()
          .some((tool) => tool.server === server);
      return hasScope(caller, 'read') && mayUseServer(parts.config, caller, server);
    },

    onChange(listener) {
      listeners.add(listener);
      return () => listeners.delete(listener);
    },

    async reload(config) {
      const next = await partsFor(config, options, shared);
      const reloading = options.source.reload?.(config);
      parts = next;
      announce();
      await reloading;
    },

    async close() {
      stopListening();
      isClosed = true;
      shared.inProcessCalls.close();
      for (const model of shared.models.values()) (await model).close();
      if (underWay === 0) return;
      await new Promise<void>((resolve) => {
        whenIdle = resolve;
      });
    },
  };
}

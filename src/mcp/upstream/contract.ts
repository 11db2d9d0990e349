import type { Config } from '../../config/load.ts';
import type { JsonObject } from '../../core/json.ts';
import type { Env } from '../../core/locations.ts';
import type { Channel, Delivery, ToolSource } from '../../core/source.ts';

export interface ServersOptions {
  config: Config;
  env: Env;
  /** Lists every server anew instead of trusting the cache. */
  refresh?: boolean;
  /** For a gateway that stays up: a server that last missed its `startTimeout` is hardly waited for, and joins if it lists. */
  lasting?: boolean;
  /** Takes one line for a person, with secrets masked. */
  warn: (message: string) => void;
}

/** What a server lists beside its tools. */
export type OfferKind = 'prompts' | 'resources' | 'resourceTemplates';

/**
 * `notifications/prompts/list_changed` or `notifications/resources/list_changed`, once `offers` has really changed;
 * and, where there is an only host, `notifications/elicitation/complete`.
 */
export interface ServerNotification {
  server: string;
  method: string;
  params: JsonObject;
}

/**
 * The configured servers, each started on first use.
 * Results come in one form whatever the server's era: without `resultType: "complete"` or the protocol's own `_meta`.
 */
export interface ServerPool extends ToolSource {
  /** All pages, as last listed; with `fresh`, a running server is asked again. Never rejects or starts a server. */
  offers(server: string, kind: OfferKind, fresh?: boolean): Promise<readonly JsonObject[]>;
  /** Any other request, such as `prompts/get`. `_meta` comes from the channel. Never rejects, and never sends twice. */
  request(server: string, method: string, params: JsonObject, channel: Channel): Promise<Delivery<JsonObject>>;
  /**
   * Hands the listener the params of each `notifications/resources/updated` for a URI, through restarts of the server.
   * `accepted` tells what the server said to it, and never rejects.
   */
  subscribe(
    server: string,
    uri: string,
    listener: (params: JsonObject) => void,
  ): { accepted: Promise<Delivery<JsonObject>>; stop(): void };
  /** Gives the function that stops the listener. */
  onNotification(listener: (notification: ServerNotification) => void): () => void;
  /**
   * Names the only host, on stdio. Questions and log messages that belong to no call go to it; without one, a
   * question is refused. Call it again when the host's capabilities or log level change.
   */
  setHost(channel: Channel | undefined): void;
  /** Tells the running servers that the host's roots have changed. */
  rootsChanged(): void;
  /** Servers whose entry is the same keep running, but for those to `restart`. Resolves as `ready` does. */
  reload(config: Config, restart?: readonly string[]): Promise<void>;
}

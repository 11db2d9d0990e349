import { isObject, type Json, type JsonObject } from '../../core/json.ts';

/** `modern` has no handshake and carries its version in each request; `legacy` opens with `initialize`. */
export type Era = 'modern' | 'legacy';

export const MODERN_VERSION = '2026-07-28';
export const LEGACY_VERSION = '2025-11-25';
/** Newest first. */
export const LEGACY_VERSIONS: readonly string[] = [LEGACY_VERSION, '2025-06-18', '2025-03-26', '2024-11-05'];
export const SUPPORTED_VERSIONS: readonly string[] = [MODERN_VERSION, ...LEGACY_VERSIONS];

/** The protocol's own keys in `_meta`. */
export const META = {
  protocolVersion: 'io.modelcontextprotocol/protocolVersion',
  clientInfo: 'io.modelcontextprotocol/clientInfo',
  clientCapabilities: 'io.modelcontextprotocol/clientCapabilities',
  logLevel: 'io.modelcontextprotocol/logLevel',
  serverInfo: 'io.modelcontextprotocol/serverInfo',
  subscriptionId: 'io.modelcontextprotocol/subscriptionId',
} as const;

export const TOOLS_CHANGED = 'notifications/tools/list_changed';

const OF_ONE_HOP = new Set<string>([...Object.values(META), 'progressToken']);

/** A `_meta` less the keys that belong to one connection; undefined when nothing is left. */
export function forwardedMeta(meta: Json | undefined): JsonObject | undefined {
  if (!isObject(meta)) return undefined;
  const kept = Object.entries(meta).filter(([key]) => !OF_ONE_HOP.has(key));
  return kept.length === 0 ? undefined : Object.fromEntries(kept);
}

/** Least severe first. */
export const LOG_LEVELS: readonly string[] = [
  'debug',
  'info',
  'notice',
  'warning',
  'error',
  'critical',
  'alert',
  'emergency',
];

/** Whether a message of `level` is wanted by someone who listens from `threshold` up. */
export const reachesLevel = (level: Json | undefined, threshold = 'debug'): boolean =>
  Math.max(0, LOG_LEVELS.indexOf(String(level))) >= LOG_LEVELS.indexOf(threshold);

/** The client capability that each question of a server needs, by its method. */
export const CAPABILITY_OF_QUESTION: ReadonlyMap<string, string> = new Map([
  ['elicitation/create', 'elicitation'],
  ['sampling/createMessage', 'sampling'],
  ['roots/list', 'roots'],
]);

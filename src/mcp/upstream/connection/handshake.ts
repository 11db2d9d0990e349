import { asObject, isObject, type Json, type JsonObject } from '../../../core/json.ts';
import { tareVersion } from '../../../core/locations.ts';
import type { Channel } from '../../../core/source.ts';
import { RPC_ERROR } from '../../wire/messages.ts';
import {
  type Era,
  LEGACY_VERSION,
  LEGACY_VERSIONS,
  META,
  MODERN_VERSION,
  SUPPORTED_VERSIONS,
} from '../../wire/protocol.ts';
import { type RpcAnswer, reasonOf } from '../link.ts';

/** What a server says of itself. */
export interface HandshakeResult {
  era: Era;
  version: string;
  capabilities: JsonObject;
  instructions?: string;
}

/**
 * The same whoever the host is, because servers choose their tools by it and the cached list must not vary.
 * A question that the real caller cannot take is refused when it comes.
 */
const DECLARED: JsonObject = { roots: { listChanged: true }, elicitation: { form: {}, url: {} }, sampling: {} };

let identity: JsonObject | undefined;
const clientInfo = (): JsonObject => (identity ??= { name: 'tare', version: tareVersion() });

/** The `_meta` that every request of 2026-07-28 carries. A caller's request declares what that caller can do. */
export function modernMeta(channel?: Channel): JsonObject {
  const capabilities = channel && (channel.ask || channel.rounds) ? channel.capabilities : undefined;
  return {
    [META.protocolVersion]: MODERN_VERSION,
    [META.clientInfo]: clientInfo(),
    [META.clientCapabilities]: channel ? (capabilities ?? {}) : { ...DECLARED, roots: {} },
    [META.logLevel]: channel?.log && (channel.logLevel ?? 'debug'),
  };
}

export type Ask = (method: string, params: JsonObject, meta?: JsonObject, timeoutMs?: number) => Promise<RpcAnswer>;

/** `decisive` is a refusal that says more than the other era's would. */
type Attempt = HandshakeResult | { problem: string; decisive?: boolean };

const greeting = (era: Era, version: string, { capabilities, instructions }: JsonObject): HandshakeResult => ({
  era,
  version,
  capabilities: asObject(capabilities),
  instructions: typeof instructions === 'string' && instructions ? instructions : undefined,
});

const noCommonVersion = (theirs: Json | undefined): Attempt => ({
  problem: `it speaks MCP ${[theirs].flat().join(', ')}, and tare speaks ${SUPPORTED_VERSIONS.join(', ')}`,
  decisive: true,
});

function supportedIn(answer: RpcAnswer): Json[] {
  const data = answer.kind === 'rejected' ? answer.error.data : undefined;
  return isObject(data) && Array.isArray(data.supported) ? data.supported : [];
}

async function initialize(ask: Ask, protocolVersion = LEGACY_VERSION): Promise<Attempt> {
  const answer = await ask('initialize', { protocolVersion, capabilities: DECLARED, clientInfo: clientInfo() });
  if (answer.kind === 'answered') {
    // The revisions before 2026-07-28 only add to each other, so one that is not known here is worth a try.
    const version = answer.result.protocolVersion;
    return greeting('legacy', typeof version === 'string' ? version : protocolVersion, answer.result);
  }
  const older = LEGACY_VERSIONS.find((version) => version < protocolVersion && supportedIn(answer).includes(version));
  return older ? initialize(ask, older) : { problem: reasonOf(answer) };
}

async function discover(ask: Ask, timeoutMs?: number): Promise<Attempt> {
  const answer = await ask('server/discover', {}, modernMeta(), timeoutMs);
  const versions = answer.kind === 'answered' ? answer.result.supportedVersions : supportedIn(answer);
  if (!Array.isArray(versions)) return { problem: 'its answer to server/discover names no versions' };
  if (answer.kind === 'answered') {
    return versions.includes(MODERN_VERSION)
      ? greeting('modern', MODERN_VERSION, answer.result)
      : noCommonVersion(versions);
  }
  const unsupported = answer.kind === 'rejected' && answer.error.code === RPC_ERROR.unsupportedVersion;
  return unsupported ? noCommonVersion(versions) : { problem: reasonOf(answer) };
}

/** How long a server may ignore `server/discover` before it is sent `initialize`. */
const PROBE_MS = 3000;

/**
 * Tries one era and then the other on the same link. Throws where neither works.
 * `initialize` is the safe opening: an old server may ignore an unknown method or die of it, while a new one must
 * answer `initialize` with an error.
 */
export async function shakeHands(ask: Ask, first: Era, usable: () => boolean): Promise<HandshakeResult> {
  const attempts = [() => initialize(ask), () => discover(ask)];
  if (first === 'modern') attempts.unshift(() => discover(ask, PROBE_MS));
  const refusals: Exclude<Attempt, HandshakeResult>[] = [];
  for (const attempt of attempts) {
    const outcome = await attempt();
    if ('era' in outcome) return outcome;
    if (!usable()) throw new Error(outcome.problem);
    refusals.push(outcome);
  }
  throw new Error((refusals.find(({ decisive }) => decisive) ?? refusals.at(-2))?.problem);
}

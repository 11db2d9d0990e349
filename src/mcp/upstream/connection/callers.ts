import type { Channel } from '../../../core/source.ts';
import type { RequestId } from '../../wire/messages.ts';
import type { Pending } from './requests.ts';

/** Who a message of the server is for. */
export type Addressee =
  /** `suspects` are all the calls that may have caused it, and they have one origin. */
  | { kind: 'known'; channel: Channel; suspects: readonly Pending[] }
  | { kind: 'nobody' }
  | { kind: 'ambiguous'; suspects: readonly Pending[] };

export interface Callers {
  /** `serves` says whether a channel has a use for the message. */
  addressee(cause: number | undefined, serves: (channel: Channel) => boolean): Addressee;
  /** How long a call that another origin gave up may still make a question ambiguous. */
  lingersFor(channel: Channel): number;
  abandoned(request: Pending): void;
  answered(id: RequestId): void;
}

/** The requests during which a server may turn to the client. */
const MAY_ASK = new Set(['tools/call', 'prompts/get', 'resources/read']);
/** How long a call that was given up, and never answered, is taken to be still running. */
const LINGER_MS = 15_000;

/** Questions that one call asks together come within this time of each other. */
export const BURST_MS = 250;

/** Channels that name no origin are all strangers to each other. */
const originOf = ({ id, options }: Pending): string | number => options.channel?.origin ?? id;

/** Among the calls of one origin, likeliest first. One that has waited a while on a question has not asked again. */
function likeliest(suspects: readonly Pending[]): Pending[] {
  const active = suspects.filter(({ questions, since }) => questions === 0 || Date.now() - since < BURST_MS);
  return (active.length > 0 ? active : suspects).toSorted((a, b) => a.questions - b.questions || b.id - a.id);
}

/**
 * A message on a shared stream does not say which call caused it. It has an addressee only where every call that
 * may have, those lately given up among them, came from one origin, and the likely ones from one host program.
 */
export function trackCallers(pending: ReadonlyMap<RequestId, Pending>, host: () => Channel | undefined): Callers {
  const lingering = new Map<RequestId, { origin: string | number; until: number }>();

  function forgetOld(): void {
    for (const [id, { until }] of lingering) {
      if (until > Date.now()) return;
      lingering.delete(id);
    }
  }

  function suspectsOf(cause: number | undefined): Pending[] {
    const requests = cause === undefined ? [...pending.values()] : [pending.get(cause)];
    return requests.flatMap((request) =>
      request?.options.channel && (cause !== undefined || MAY_ASK.has(request.method)) ? request : [],
    );
  }

  function addressee(cause: number | undefined, serves: (channel: Channel) => boolean): Addressee {
    forgetOld();
    const suspects = suspectsOf(cause);
    const only = host();
    const origins = new Set([...suspects.map(originOf), ...[...lingering.values()].map(({ origin }) => origin)]);
    if (cause === undefined && !only && origins.size > 1) return { kind: 'ambiguous', suspects };
    const ofCalls = likeliest(suspects).map(({ options }) => options.channel);
    if (!only && new Set(ofCalls.map((channel) => channel?.host)).size > 1) return { kind: 'ambiguous', suspects };
    const channels = suspects.length > 1 ? [only, ...ofCalls] : [...ofCalls, only];
    const channel = channels.find((candidate) => candidate && serves(candidate));
    return channel ? { kind: 'known', channel, suspects } : { kind: 'nobody' };
  }

  return {
    addressee,
    lingersFor(channel) {
      const last = [...lingering.values()].findLast(({ origin }) => origin !== channel.origin);
      return last ? last.until - Date.now() : 0;
    },
    answered: (id) => void (lingering.size > 0 && lingering.delete(id)),
    abandoned(request) {
      forgetOld();
      if (!MAY_ASK.has(request.method)) return;
      lingering.set(request.id, { origin: originOf(request), until: Date.now() + LINGER_MS });
    },
  };
}

import { createHmac, randomBytes, timingSafeEqual } from 'node:crypto';
import { TareError } from '../../core/errors.ts';
import { hashJson, isObject, type JsonObject, stringifyJson, tryParseJson } from '../../core/json.ts';
import type { Store } from '../../store/store.ts';
import type { Exchange } from './exchange.ts';

const PREFIX = 'v1.';
const KEY_ADDRESS = { space: 'serve', key: 'state-key-1' };
const STATE_LIFE_MS = 60 * 60_000;

/** Makes and checks the `requestState` of `input_required`. A state holds for one caller and one request only. */
export interface StateSeal {
  seal(exchange: Exchange, content: JsonObject): Promise<string>;
  /** Undefined for a state that was changed, has expired, or was made for another caller or request. */
  open(exchange: Exchange, state: string): Promise<JsonObject | undefined>;
}

const newKey = () => randomBytes(32).toString('hex');

async function sharedKey(store: Store): Promise<string> {
  await store.commit([{ ...KEY_ADDRESS, value: newKey(), expect: 'absent' }]);
  const key = (await store.get(KEY_ADDRESS.space, KEY_ADDRESS.key))?.value;
  if (typeof key !== 'string') throw new TareError('store-failed', 'the store lost the key that signs request states');
  return key;
}

/** With a store, each process that uses it accepts the others' states. */
export function stateSeal(store?: Store): StateSeal {
  let key: string | undefined;

  async function signed({ peer, method, params }: Exchange, body: string): Promise<string> {
    key ??= store ? await sharedKey(store) : newKey();
    const subject = hashJson([peer.caller.id, method, params.name, params.uri, params.arguments ?? {}, body]);
    return `${PREFIX}${body}.${createHmac('sha256', key).update(subject).digest('base64url')}`;
  }

  return {
    seal(exchange, content) {
      const text = stringifyJson({ ...content, expiresAt: Date.now() + STATE_LIFE_MS });
      return signed(exchange, Buffer.from(text).toString('base64url'));
    },

    async open(exchange, state) {
      const [, body = ''] = state.split('.');
      const [given, expected] = [Buffer.from(state), Buffer.from(await signed(exchange, body))];
      if (given.length !== expected.length || !timingSafeEqual(given, expected)) return undefined;
      const content = tryParseJson(Buffer.from(body, 'base64url').toString());
      return isObject(content) && Number(content.expiresAt) > Date.now() ? content : undefined;
    },
  };
}

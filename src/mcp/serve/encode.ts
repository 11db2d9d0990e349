import { messageOf } from '../../core/errors.ts';
import { asObject, type Json, stringifyJson } from '../../core/json.ts';
import { errorMessage, isRequestId, notificationMessage, RPC_ERROR } from '../wire/messages.ts';

/** A message as text. One that can be read and not written, as it nests too deep, fails alone. */
export function encodeMessage(message: Json): string {
  try {
    return stringifyJson(message);
  } catch (error) {
    if (Array.isArray(message)) return `[${message.map(encodeMessage).join(',')}]`;
    const { id, method } = asObject(message);
    const text = `A server's message cannot be passed on: ${messageOf(error)}`;
    return stringifyJson(
      method === undefined && isRequestId(id)
        ? errorMessage(id, { code: RPC_ERROR.internal, message: text })
        : notificationMessage('notifications/message', { level: 'error', logger: 'tare', data: text }),
    );
  }
}

import { STATUS_CODES } from 'node:http';
import { tryParseJson } from '../../../core/json.ts';
import type { RpcError } from '../../../core/source.ts';
import { readMessage } from '../../wire/messages.ts';
import { type Failure, lost, notSent } from '../link.ts';
import { type HttpAnswer, readBody } from './client.ts';

/** An HTTP answer that is not a success. */
export interface HttpRefusal {
  failure: Failure;
  /** The JSON-RPC error in its body, where that is the server's own word on the request. */
  error?: RpcError;
  /** Whether it speaks of the session. */
  aboutSession: boolean;
  /** Whether it names the request, which a server that turns a session away has not read. */
  aboutRequest: boolean;
}

const BODY_BYTES = 65_536;

/** One parameter of a `WWW-Authenticate` header. */
export function challengeParam({ headers }: HttpAnswer, name: string): string | undefined {
  const [, quoted, bare] =
    new RegExp(`(?:^|[ ,])${name}=(?:"([^"]*)"|([^\\s,]+))`, 'i').exec(headers['www-authenticate'] ?? '') ?? [];
  return quoted ?? bare;
}

/** `signIn` is the command that would help, where the server's credentials do not come from a header. */
export async function readRefusal(response: HttpAnswer, signIn: string | undefined): Promise<HttpRefusal> {
  const status = response.statusCode;
  const body = (await readBody(response, BODY_BYTES).catch(() => undefined)) ?? '';
  const message = readMessage(tryParseJson(body));
  const error = message.kind === 'error' ? message.error : undefined;
  const said = error?.message ?? (body.startsWith('<') ? '' : body);
  const reason = `it answered HTTP ${status} ${STATUS_CODES[status] ?? ''}`.trim();
  const about = {
    aboutSession: /session/i.test(said),
    aboutRequest: message.kind === 'error' && message.id !== undefined,
  };
  const refusal = (failure: Failure, own?: RpcError) => ({ failure, error: own, ...about });
  if (status === 401) {
    return refusal(notSent(`${reason}. ${signIn ? `Sign in with \`${signIn}\`` : 'Check its Authorization header'}`));
  }
  const scope = challengeParam(response, 'error') === 'insufficient_scope' && challengeParam(response, 'scope');
  if (scope)
    return refusal(
      notSent(`${reason}: it needs the scope "${scope}"${signIn ? `. Add that with \`${signIn} --scope\`` : ''}`),
    );
  const { location } = response.headers;
  const explained = `${reason}${location ? `, pointing to ${location}` : said && `: ${said}`}`;
  // A 4xx says that the request was turned away. After any other status, it may have run.
  if (status >= 400 && status < 500) return refusal(notSent(explained), error);
  return refusal(lost(explained), about.aboutRequest ? error : undefined);
}

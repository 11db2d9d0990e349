import { TareError } from '../../../core/errors.ts';
import type { JsonObject } from '../../../core/json.ts';
import type { Env } from '../../../core/locations.ts';
import { isSecretName, maskText } from '../../../core/secrets.ts';
import { withTemporaryFolder } from '../../../core/temporary-folder.ts';
import { literalSecrets } from '../../../hosts/launch.ts';
import type { ModelReply, ModelRequest } from '../../../hosts/model-apis/model-api.ts';
import type { Probing } from '../../../hosts/probing.ts';
import { GRACE_MS, runHost } from '../../../hosts/run-host.ts';
import type { HostSetup } from '../../../hosts/setup.ts';
import { startStandIn } from './stand-in.ts';

const PROMPT = 'hello';

/** A proxy must never see the request. */
function withoutProxy(env: Env): Env {
  const list = [env.NO_PROXY ?? env.no_proxy, '127.0.0.1'].filter(Boolean).join(',');
  return { ...env, NO_PROXY: list, no_proxy: list };
}

function lastWords(output: string, { site, servers }: HostSetup): string {
  const variables = Object.entries(site.env).flatMap(([name, value]) => (value && isSecretName(name) ? value : []));
  const secrets = [...variables, ...servers.flatMap(({ spec }) => literalSecrets(spec))];
  const said = maskText(output, secrets)
    .trim()
    .split(/\s*\n\s*/)
    .slice(-3)
    .join(' ');
  return said && ` It said: ${said.slice(-400)}`;
}

export interface CaptureOptions {
  timeoutMs: number;
  signal?: AbortSignal;
  overrides?: JsonObject;
  /** Answers the first request with a call, so that the second is taken. */
  firstCall?(): Promise<ModelReply['call']>;
}

async function captureIn(
  folder: string,
  probing: Probing,
  setup: HostSetup,
  { timeoutMs, signal, overrides = {}, firstCall }: CaptureOptions,
): Promise<ModelRequest> {
  const stopping = new AbortController();
  let timer = setTimeout(() => stopping.abort(), timeoutMs);
  let first: ModelRequest | undefined;
  let hasCalled = false;
  const standIn = await startStandIn(async (request) => {
    if (firstCall && !hasCalled && request.tools.length > 0) {
      hasCalled = true;
      return { call: await firstCall() };
    }
    if (!first && request.tools.length > 0) {
      first = request;
      clearTimeout(timer);
      timer = setTimeout(() => stopping.abort(), GRACE_MS);
    }
    return { text: request.tools.length > 0 ? 'Hello.' : '{}' };
  });
  const stop = () => stopping.abort();
  signal?.addEventListener('abort', stop);
  try {
    signal?.throwIfAborted();
    const launch = probing.launch({ setup, url: standIn.url, prompt: PROMPT, folder, overrides });
    const { dir } = setup.site;
    const env = withoutProxy({ ...setup.site.env, PWD: dir, ...launch.env });
    const { stdout, stderr } = await runHost(probing.command, launch.args, { cwd: dir, env, signal: stopping.signal });
    signal?.throwIfAborted();
    if (first)
      return { ...first, texts: first.texts.map((text) => text.replaceAll(folder, launch.standsFor ?? folder)) };
    const what = stopping.signal.aborted ? `sent no request within ${timeoutMs / 1000} s` : 'ended without a request';
    throw new TareError(
      'server-failed',
      `\`${probing.command}\` ${what}.${lastWords(`${stdout}\n${stderr}`.slice(-10_000), setup)}`,
    );
  } finally {
    signal?.removeEventListener('abort', stop);
    clearTimeout(timer);
    await standIn.close();
  }
}

/** The first request of a host's main loop. Those with no tools, for a title or to choose a model, are passed over. */
export const captureRequest = (probing: Probing, setup: HostSetup, options: CaptureOptions): Promise<ModelRequest> =>
  withTemporaryFolder((folder) => captureIn(folder, probing, setup, options));

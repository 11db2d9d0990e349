import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { TareError } from '../../../core/errors.ts';
import type { JsonObject } from '../../../core/json.ts';
import type { ServerCatalog } from '../../../core/tools.ts';
import { hostNamed, hostsWith } from '../../../hosts/registry.ts';
import type { HostSetup } from '../../../hosts/setup.ts';
import type { Counter } from '../../../tokens/counter.ts';
import type { BillItem } from '../bill.ts';
import { captureRequest } from './capture.ts';
import { measureRequest } from './measure.ts';

/** How long servers get to connect, on a host that does not wait for them. */
const SERVERS_START_MS = 5000;

export interface ProbeOptions {
  counter: Counter;
  /** Ends the host, and rejects with its reason. */
  signal?: AbortSignal;
  /** How long the host has for its first request. The default is two minutes. */
  timeoutMs?: number;
  /** Settings to try, over those of the user's files. */
  overrides?: JsonObject;
}

export interface Probed {
  /** In place of those of `weighHost`. Their `everyTurn` adds up to the whole request. */
  items: BillItem[];
  /** The model that the host asked for. */
  model: string;
  /** As it was sent, with the user's memory files in it. */
  request: JsonObject;
}

/**
 * Runs the host on PATH once against a stand-in model, and bills its first request. The host starts whatever the
 * project's files name, so call this only with consent.
 */
export async function probeHost(
  setup: HostSetup,
  catalogs: readonly ServerCatalog[],
  { counter, signal, timeoutMs = 120_000, overrides }: ProbeOptions,
): Promise<Probed> {
  const probing = await hostNamed(setup.host).loadProbing?.();
  if (!probing) {
    throw new TareError('usage', `${setup.host} cannot be probed. These can: ${hostsWith('loadProbing').join(', ')}.`);
  }
  const obstacle = probing.obstacle(setup);
  if (obstacle) {
    const reason = `${obstacle.keys.join('.')} could send the probe to a real model, so the host was not started`;
    throw new TareError('refused', reason, obstacle);
  }
  const firstCall = probing.serversJoinLate?.(setup)
    ? () => sleep(SERVERS_START_MS, probing.readCall?.(join(setup.site.dir, 'no such file'), setup), { ref: false })
    : undefined;
  const request = await captureRequest(probing, setup, { timeoutMs, signal, overrides, firstCall });
  return { items: measureRequest(request, setup, catalogs, counter), model: request.model, request: request.body };
}

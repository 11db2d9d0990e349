import { existsSync } from 'node:fs';
import { setImmediate } from 'node:timers/promises';
import { rememberTrust } from '../../config/access/trust.ts';
import { sameJson } from '../../config/edit/edit.ts';
import { loadConfig } from '../../config/load.ts';
import { messageOf } from '../../core/errors.ts';
import type { Finding } from '../../core/findings.ts';
import { valueAt } from '../../core/json.ts';
import { maskText } from '../../core/secrets.ts';
import { withheldServers } from '../../gateway/consent.ts';
import { launchOf } from '../../hosts/launch.ts';
import { discoverHost } from '../../hosts/registry.ts';
import type { HostServer, HostSetup } from '../../hosts/setup.ts';
import { gatewaysOf } from '../../hosts/slots.ts';
import { listServer } from '../../mcp/upstream/list-server.ts';
import { type TunedChange, writeWithBackup } from './backups.ts';
import { forgetTakenBack } from './change-status.ts';
import { dataOf, type EditedFile, editBytes, readBytes, sameBytes } from './changes.ts';
import type { InitPlan } from './plan-init.ts';

/** What init or tune would write for one host. */
export interface Plan extends Pick<InitPlan, 'changes' | 'gateways' | 'mended'> {
  tuned?: readonly TunedChange[];
}

const START_TIMEOUT_MS = 120_000;

/** A running host rewrites its own state often. The edits still hold where the keys that they touch are as they were. */
function onLatest(change: EditedFile): EditedFile {
  const before = readBytes(change.path);
  if (change.format === 'yaml' || sameBytes(before, change.before)) return change;
  const [was, is] = [change.before, before].map((bytes) => dataOf(change, bytes));
  const holds = change.edits.every(({ keys }) => sameJson(valueAt(was, keys), valueAt(is, keys)));
  return holds ? { ...change, before, after: editBytes(change, before) } : change;
}

/** The user has just read and accepted these entries and configs, so the next command need not ask about them. */
export async function rememberConsent(setup: HostSetup, configs: readonly string[]): Promise<void> {
  for (const { path, hash } of configs.map((config) => loadConfig(config))) {
    rememberTrust({ path, content: hash }, setup.site.env);
  }
  const yes = async () => true;
  await withheldServers(setup, { consent: { servers: yes, config: yes } });
}

/**
 * Starts each new gateway once, as the host would. That proves the entry, and fills the gateway's cache: a host leaves
 * a server that is slow to start out of its first request.
 */
async function startOnce(setup: HostSetup, entries: readonly HostServer[], signal?: AbortSignal): Promise<Finding[]> {
  const findings: Finding[] = [];
  for (const server of entries) {
    const { launch, secrets } = launchOf(setup, server);
    await listServer(server.name, launch, { env: setup.site.env, timeoutMs: START_TIMEOUT_MS, signal }).catch(
      (error) => {
        const message = `The gateway did not start: ${maskText(messageOf(error), secrets)}`;
        findings.push({
          rule: 'gateway-failed',
          severity: 'error',
          path: server.path,
          message,
          fix: '`tare undo` takes it out again.',
        });
      },
    );
  }
  return findings;
}

/** Makes a plan's changes, all or none, after a backup. `setup` is the host as it was. `failures` are gateways that do not start. */
export async function applyPlan(
  { changes, gateways, mended, tuned }: Plan,
  setup: HostSetup,
  { trust, signal }: { trust?: boolean; signal?: AbortSignal },
): Promise<{ backup: string; failures: Finding[] }> {
  // A Ctrl-C that came while the plan was printed is only heard now.
  await setImmediate();
  signal?.throwIfAborted();
  const { host, site } = setup;
  const { withheld } = await withheldServers(setup, { trust });
  const recorded = gateways.map(({ name, scope, config }) => ({ name, scope, config }));
  const backup = writeWithBackup({ host, dir: site.dir, gateways: recorded, tuned }, changes.map(onLatest), site.env);
  forgetTakenBack(host, tuned?.map(({ id }) => id) ?? [], site);

  const changed = discoverHost(host, site);
  const configs = [...gateways, ...mended].map(({ config }) => config).filter((path) => existsSync(path));
  // The diff need not show all of a project's entry that was there before, so it is no consent to that.
  const refused = [...withheld].map((server) => server.name);
  const entries = configs
    .flatMap((config) => gatewaysOf(changed, config))
    .filter((entry) => !refused.includes(entry.name));
  await rememberConsent({ ...changed, servers: entries }, configs);
  return { backup, failures: await startOnce(changed, entries, signal) };
}

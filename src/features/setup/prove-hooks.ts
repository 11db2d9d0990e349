// A host may skip a hook in silence, so init has the installed one make a call that tare's hook must refuse.
import { join } from 'node:path';
import { TareError } from '../../core/errors.ts';
import type { Finding } from '../../core/findings.ts';
import { maskText } from '../../core/secrets.ts';
import { discoverHost, hostNamed } from '../../hosts/registry.ts';
import { programOf } from '../../hosts/releases.ts';
import type { HostSetup } from '../../hosts/setup.ts';
import { seenVersion } from '../../hosts/versions.ts';
import { PROOF } from '../../runtime/hooks/guard.ts';
import type { SurveyOptions } from '../audit/survey.ts';

const TIMEOUT_MS = 120_000;

const unproved = (severity: Finding['severity'], message: string, fix?: string): Finding => ({
  rule: 'hooks-unproved',
  severity,
  message,
  fix,
});

async function tryRefusal({ host: id, site }: HostSetup, { trust, consent, signal }: SurveyOptions): Promise<Finding> {
  const host = hostNamed(id);
  const { name } = host;
  const setup = discoverHost(id, site);
  const probing = await host.loadProbing?.();
  const call = probing?.readCall?.(join(site.dir, PROOF.file), setup);
  const notTried = (why: string, fix?: string) => unproved('warn', `No refusal was tried on ${name}, ${why}.`, fix);
  // The user can do nothing about this one.
  if (!probing || !call) return { ...notTried('which tare cannot make run a new hook'), severity: 'info' };
  if (!(await programOf(host, site))) return notTried('which is not on the PATH');
  const obstacle = probing.obstacle(setup);
  if (obstacle) return notTried(`since ${obstacle.keys.join('.')} could send it to a real model`);
  if (!trust && site.env.TARE_TRUST !== '1' && !(await consent?.probe?.(name, site.dir)))
    return notTried(
      "which would start this project's servers and hooks",
      `\`tare init --host ${id} --hooks --trust\` tries one.`,
    );

  try {
    const { captureRequest } = await import('../audit/probe/capture.ts');
    const { results } = await captureRequest(probing, setup, {
      timeoutMs: TIMEOUT_MS,
      signal,
      firstCall: async () => call,
    });
    const result = results.at(-1) ?? '';
    if (result.includes(PROOF.refusal))
      return {
        rule: 'hooks-proved',
        severity: 'info',
        message: `${name} was run, and tare's hook refused a call in it.`,
      };
    const said = maskText(result, []).replace(/\s+/g, ' ').slice(0, 300);
    return {
      rule: 'hooks-off',
      severity: 'error',
      message: `${name} was run, and tare's hook did not refuse a call that it must. No rule or flow holds on its own tools. The call gave: ${said}`,
      fix: "See the host's log for why it skips the hook, or put the servers behind the gateway with --force.",
    };
  } catch (error) {
    signal?.throwIfAborted();
    if (!(error instanceof TareError)) throw error;
    return unproved('warn', `It is not proved that ${name} runs tare's hooks: ${error.reason}`);
  }
}

/** What is known of whether the installed hooks hold. It runs the host once against a stand-in model, with consent. */
export async function proveHooks(setup: HostSetup, options: SurveyOptions): Promise<Finding[]> {
  const host = hostNamed(setup.host);
  const { seenOn, unknown } = seenVersion(host, setup.site);
  const tried = await tryRefusal(setup, options);
  if (unknown === undefined) return [tried];
  const message = `tare knows ${host.name} ${seenOn}, and this is ${unknown}. Its tools may have other names and arguments, so a rule may not bind.`;
  return [tried, unproved('warn', message, 'Try each rule in it before you rely on it.')];
}

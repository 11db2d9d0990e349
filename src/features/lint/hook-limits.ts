import type { Config } from '../../config/load.ts';
import type { Finding } from '../../core/findings.ts';
import { HOOK_DIALECTS, isHookHost } from '../../hosts/hooks/dialects.ts';
import { hostNamed } from '../../hosts/registry.ts';
import { severityOf } from './rules.ts';

/** Where a config asks more of a host's own tools than that host's hooks can do. */
export function hookLimits(host: string, config: Config): Finding[] {
  const { resultLimits, keepsArgs } = isHookHost(host)
    ? HOOK_DIALECTS[host]
    : { resultLimits: 'It has no hooks that replace a result', keepsArgs: false };
  return [...config.tools].flatMap(([key, { before, after, resultBudget }]) => {
    const limits = [
      (after || resultBudget) && resultLimits,
      before && keepsArgs && 'It cannot rewrite a call, so the model is told to send the new arguments itself',
    ];
    return limits
      .filter((limit) => limit && key.startsWith('host.'))
      .map((limit) => ({
        rule: 'hook-limit',
        severity: severityOf('hook-limit'),
        ...config.placeOf(['tools', key]),
        message: `${hostNamed(host).name} holds the settings of ${key} only in part. ${limit}.`,
      }));
  });
}

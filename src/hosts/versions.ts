import type { Host } from './host.ts';
import type { HostSetup } from './setup.ts';
import type { SwitchFor } from './tuning.ts';

const numbersOf = (version: string) => (/\d+(?:\.\d+)*/.exec(version)?.[0] ?? '0').split('.').map(Number);

/** Negative where `a` is the older. A pre-release counts as its release. */
export function compareVersions(a: string, b: string): number {
  const [first, second] = [numbersOf(a), numbersOf(b)];
  for (let place = 0; place < Math.max(first.length, second.length); place++) {
    const difference = (first[place] ?? 0) - (second[place] ?? 0);
    if (difference !== 0) return difference;
  }
  return 0;
}

/** The version that the user runs: the installed host's, or else that of the latest transcript. */
export const versionOf = ({ host, site }: Pick<HostSetup, 'host' | 'site'>): string | undefined =>
  site.releases?.[host]?.version;

/** Whether the user's host is `least` or newer. Where nothing tells its version, it is taken to be a current one. */
export function isAtLeast(setup: Pick<HostSetup, 'host' | 'site'>, least: string): boolean {
  const version = versionOf(setup);
  return version === undefined || compareVersions(version, least) >= 0;
}

/**
 * The version that tare was held against and that is nearest to the user's. It is a guess where they differ in the major
 * version.
 */
export function seenVersion(host: Host, site: HostSetup['site']): { seenOn?: string; unknown?: string } {
  const version = versionOf({ host: host.id, site });
  if (version === undefined || host.seenOn === undefined) return { seenOn: host.seenOn };
  if (site.releases?.[host.id]?.measured) return { seenOn: version };
  const [major = 0] = numbersOf(version);
  const seen = [host.seenOn, ...(host.alsoSeenOn ?? [])];
  const seenOn = seen.findLast((each) => compareVersions(each, `${major + 1}`) < 0) ?? host.seenOn;
  return { seenOn, unknown: numbersOf(seenOn)[0] === major ? undefined : version };
}

/** A switch that the host has from this version on. */
export const fromVersion =
  (least: string, set: SwitchFor): SwitchFor =>
  (setup) =>
    isAtLeast(setup, least) ? set(setup) : undefined;

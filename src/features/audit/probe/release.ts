import { measuringOf } from '../../../hosts/probing.ts';
import { hostNamed } from '../../../hosts/registry.ts';
import type { HostRelease, HostSetup } from '../../../hosts/setup.ts';

export const withRelease = (setup: HostSetup, release: HostRelease): HostSetup => ({
  ...setup,
  site: { ...setup.site, releases: { ...setup.site.releases, [setup.host]: release } },
});

/** The host as that version, with its own table where `tune` has measured one. It starts nothing. */
export async function asVersion(setup: HostSetup, version: string | undefined): Promise<HostSetup> {
  if (version === undefined) return setup;
  const { seenOn, loadProbing } = hostNamed(setup.host);
  const measuring = version === seenOn ? undefined : measuringOf(await loadProbing?.(), version);
  if (!measuring) return withRelease(setup, { version });
  const { readTable, tablePath } = await import('./kept-tables.ts');
  return withRelease(setup, { version, measured: readTable(tablePath(setup, measuring, version)) });
}

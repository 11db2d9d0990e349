// The shipped tables are one version's, so tune measures any other that is installed.
import { messageOf } from '../../core/errors.ts';
import type { Finding } from '../../core/findings.ts';
import { measuringOf } from '../../hosts/probing.ts';
import { hostNamed } from '../../hosts/registry.ts';
import { installedVersion } from '../../hosts/run-host.ts';
import type { HostSetup } from '../../hosts/setup.ts';
import type { Counter } from '../../tokens/counter.ts';
import { asVersion, withRelease } from '../audit/probe/release.ts';

export interface AskOptions {
  signal?: AbortSignal;
  /** Told of each run that measures a host, first with `done` at 0. `host` is its name and version. */
  onMeasure?(progress: { host: string; done: number; total: number }): void;
}

export interface AskedHost {
  setup: HostSetup;
  /** Whether the host is on the PATH, and answered. */
  answers: boolean;
  findings: Finding[];
}

/** Asks the host on the PATH for its version, and measures it where tare has no table of that version and model. */
export async function askHost(
  found: HostSetup,
  counter: Counter,
  { signal, onMeasure }: AskOptions,
): Promise<AskedHost> {
  const host = hostNamed(found.host);
  const version = await installedVersion(host, found.site, signal);
  const setup = await asVersion(found, version);
  const asked = { setup, answers: version !== undefined, findings: [] };
  const probing = await host.loadProbing?.();
  const measuring = measuringOf(probing, version);
  if (version === undefined || !probing || !measuring || setup.site.releases?.[host.id]?.measured) return asked;
  if (version === measuring.shipped.version) return asked;

  const { measureTable } = await import('../audit/probe/measure-table.ts');
  const { keepTable, modelToMeasure, tablePath } = await import('../audit/probe/kept-tables.ts');
  const name = `${host.name} ${version}`;
  try {
    const measured = await measureTable({
      ...{ setup, probing, measuring, version, counter, signal },
      model: modelToMeasure(setup, measuring),
      switchable: (await host.loadTuning?.())?.features.flatMap(({ tools = [] }) => tools) ?? [],
      onProgress: (done, total) => onMeasure?.({ host: name, done, total }),
    });
    asked.setup = withRelease(setup, { version, measured });
    keepTable(tablePath(setup, measuring, version), measured);
    return asked;
  } catch (error) {
    signal?.throwIfAborted();
    const what = asked.setup === setup ? 'could not be measured' : 'will be measured again next time';
    const message = `${name} ${what}: ${messageOf(error)}`;
    return { ...asked, findings: [{ rule: 'probe-failed', severity: 'warn', message }] };
  }
}

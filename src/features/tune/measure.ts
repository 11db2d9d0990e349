import { canonicalJson, type JsonObject, valueAt } from '../../core/json.ts';
import { nested } from '../../hosts/measuring.ts';
import { mergeDeep } from '../../hosts/reading/values.ts';
import { hostNamed } from '../../hosts/registry.ts';
import { type ProbeOptions, probe, terminalExtras } from '../audit/probe/probe.ts';
import { probeHost } from '../audit/probe/probe-host.ts';
import { everyTurnOf } from '../audit/totals.ts';
import { dataOf } from '../setup/changes.ts';
import type { Offers } from './plan.ts';
import type { Measure, PlannedHost } from './planned-host.ts';

/** The planned values as settings for one run. Undefined where a run's own settings cannot stand in for an edit. */
function overridesOf({ files, setup, init }: PlannedHost): JsonObject | undefined {
  const isSettings = (path: string) => setup.files.some((file) => file.path === path);
  const onlyAdds = files.every(
    ({ path, edits }) => isSettings(path) && edits.every(({ op }) => op === 'set' || op === 'append'),
  );
  if (init || !onlyAdds) return undefined;
  return files
    .flatMap((file) => {
      const value = dataOf(file, file.after);
      return file.edits.map(({ keys }) => nested(keys, valueAt(value, keys) ?? null));
    })
    .reduce(mergeDeep, {});
}

/**
 * Runs the user's own host against a stand-in model: as it is for `tokens`, and with planned settings for `measure`. Both are
 * absent where it could not be run. No file of the user's is written.
 */
export async function openProbe({ start, counter }: Offers, options: ProbeOptions) {
  const { setup, catalogs } = start;
  const { probed, findings = [] } = await probe(setup, catalogs, [], counter, options);
  if (!probed) return { findings };
  const probing = await hostNamed(setup.host).loadProbing?.();
  const known = new Map<string, number>();
  async function sentBy(planned: PlannedHost): Promise<number | undefined> {
    const overrides = overridesOf(planned);
    if (!overrides || probing?.takesOverrides?.(overrides, setup) === false) return undefined;
    const key = canonicalJson(overrides);
    if (!known.has(key)) {
      const { items } = await probeHost(setup, catalogs, { counter, signal: options.signal, overrides });
      known.set(key, everyTurnOf(items));
    }
    return (known.get(key) ?? 0) + everyTurnOf(terminalExtras(planned.items));
  }
  const measure: Measure = async (before, after) => {
    const withIt = await sentBy(after);
    const without = withIt && (await sentBy(before));
    return withIt && without ? without - withIt : undefined;
  };
  return { tokens: await sentBy(start), measure, findings };
}

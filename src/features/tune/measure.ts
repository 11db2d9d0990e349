import { parseSource } from '../../config/edit/edit.ts';
import { canonicalJson, type JsonObject, valueAt } from '../../core/json.ts';
import { nested } from '../../hosts/measuring.ts';
import { mergeDeep } from '../../hosts/reading/values.ts';
import { hostNamed } from '../../hosts/registry.ts';
import type { Counter } from '../../tokens/counter.ts';
import { terminalExtras } from '../audit/probe/probe.ts';
import { probeHost } from '../audit/probe/probe-host.ts';
import { everyTurnOf } from '../audit/totals.ts';
import { sourceOf } from '../setup/changes.ts';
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
      const value = parseSource(sourceOf(file, file.after));
      return file.edits.map(({ keys }) => nested(keys, valueAt(value, keys) ?? null));
    })
    .reduce(mergeDeep, {});
}

/** Runs the user's own host against a stand-in model with the planned settings. No file of the user's is written. */
export function measurer(start: PlannedHost, counter: Counter, signal?: AbortSignal): Measure {
  const known = new Map<string, number>();
  return async (planned) => {
    const overrides = overridesOf(planned);
    const probing = await hostNamed(start.setup.host).loadProbing?.();
    if (!overrides || probing?.takesOverrides?.(overrides, start.setup) === false) return undefined;
    const key = canonicalJson(overrides);
    if (!known.has(key)) {
      const { items } = await probeHost(start.setup, start.catalogs, { counter, signal, overrides });
      known.set(key, everyTurnOf(items));
    }
    return (known.get(key) ?? 0) + everyTurnOf(terminalExtras(planned.items));
  };
}

import { join } from 'node:path';
import { isObject, type JsonObject } from '../../core/json.ts';
import { valuesOf } from '../reading/config-file.ts';
import type { Reader } from '../reading/reader.ts';
import { managedFolder, userFolder } from './settings.ts';

/** The rules of the policy engine with their places: one list for each tier, the weaker first. */
export const policyTiers = (reader: Reader) =>
  (['user', 'managed'] as const).map((scope) =>
    reader
      .filesIn(join((scope === 'user' ? userFolder : managedFolder)(reader.site), 'policies'), '.toml', 0)
      .flatMap((path) => valuesOf([reader.config({ path, scope, format: 'toml' }) ?? []].flat(), 'rule'))
      .flatMap(({ value, at }) =>
        [value]
          .flat()
          .filter(isObject)
          .map((rule) => ({ rule, at })),
      ),
  );

/** Whether a rule holds only for some arguments, annotations, modes or subagents. */
export const isConditional = (rule: JsonObject): boolean =>
  ['argsPattern', 'toolAnnotations', 'modes', 'subagent'].some((key) => rule[key] !== undefined);

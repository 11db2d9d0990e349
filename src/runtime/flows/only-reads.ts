import type { Config } from '../../config/load.ts';
import { toolFields } from '../../config/lookup.ts';
import { matchesGlob } from '../../core/globs.ts';
import type { Tool } from '../../core/tools.ts';

/** Tells whether an id or glob takes nothing but reads. A tool whose effect is not known counts as a write. */
export const onlyReads =
  (config: Config, tools: readonly Tool[]) =>
  (pattern: string): boolean => {
    const known = tools.filter(({ id }) => matchesGlob(pattern, id));
    if (known.length > 0) return known.every(({ effect }) => effect === 'read');
    return toolFields(config, pattern).effect === 'read';
  };

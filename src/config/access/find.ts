import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { foldersUpward } from '../../core/locations.ts';

/** The nearest tare.yaml, from a folder upward. */
export const findConfig = (folder: string): string | undefined =>
  foldersUpward(folder)
    .map((candidate) => join(candidate, 'tare.yaml'))
    .find((path) => existsSync(path));

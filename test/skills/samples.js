import { readdirSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { HOST_CONVENTIONS } from '../../src/hosts/skill-conventions.ts';
import * as plan from '../../src/skills/split/plan.ts';
import { loadCounter } from '../../src/tokens/counter.ts';

export const counter = await loadCounter();

export const planSplit = (path, options) => plan.planSplit(path, { conventions: HOST_CONVENTIONS, ...options });

export const skill = (name, body = '') => `---\nname: ${name}\ndescription: Refund orders.\n---\n${body}`;

/** About 13 tokens a line, and no rule in any. */
export const filler = (lines, word = 'old') =>
  `Check the ${word} ledger, line by line, before going on.\n`.repeat(lines);

/** Each file under a folder with its bytes, by its path from there. */
export const filesUnder = (dir) =>
  Object.fromEntries(
    readdirSync(dir, { recursive: true })
      .filter((path) => statSync(join(dir, path)).isFile())
      .sort()
      .map((path) => [path.replaceAll('\\', '/'), readFileSync(join(dir, path), 'latin1')]),
  );

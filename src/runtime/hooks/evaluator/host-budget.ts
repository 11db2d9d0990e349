import { join } from 'node:path';
import { writeFileAtomic } from '../../../core/files.ts';
import { loadCounter } from '../../../tokens/counter.ts';

const NOTE_TOKENS = 80;
/** How a host numbers the lines of a file that it shows. */
const NUMBERED = /^\s*(\d+)[:\t]/;

export interface HostBudget {
  budget: number;
  /** For a file that was read: the number of the text's first line. */
  firstLine?: number;
  /** Where the whole of any other text is kept. */
  folder: string;
  name: string;
}

/** The start of a text, so that its line numbers stay true, and the way to the rest. Undefined where all of it fits. */
export async function withinBudget(
  text: string,
  { budget, firstLine, folder, name }: HostBudget,
): Promise<string | undefined> {
  if (Buffer.byteLength(text) <= budget) return undefined;
  const { count } = await loadCounter();
  const tokens = count(text);
  if (tokens <= budget) return undefined;
  const room = Math.max(budget - NOTE_TOKENS, budget / 2);
  let head = text.slice(0, Math.floor((text.length * room) / tokens));
  while (count(head) > room) head = head.slice(0, Math.floor(head.length * 0.9));
  const lines = head.split('\n').slice(0, -1);
  if (firstLine !== undefined && lines.join().length > head.length / 2) {
    const isNumbered = lines.slice(-2).every((line) => NUMBERED.test(line)) && !NUMBERED.test(lines[0] ?? '');
    const next = isNumbered ? Number(NUMBERED.exec(lines.at(-1) ?? '')?.[1]) + 1 : firstLine + lines.length;
    return `${lines.join('\n')}\n[Cut to ${budget} tokens. The file goes on: read it from line ${next}, or search it.]`;
  }
  const path = join(folder, `result-${name}.txt`);
  writeFileAtomic(path, text, 0o600);
  return `${head.toWellFormed()}\n[Cut to ${budget} of ${tokens} tokens. All of it is in ${path}: search that, or read a part.]`;
}

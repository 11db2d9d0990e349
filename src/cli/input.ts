import { buffer } from 'node:stream/consumers';
import { readTextFile, textOfBytes, wholeText } from '../core/files.ts';

/** The text of a file, or of stdin for `-`. */
export async function readInput(path: string): Promise<string> {
  if (path !== '-') return wholeText(readTextFile(path), path);
  return wholeText(textOfBytes(await buffer(process.stdin), 'stdin'), 'stdin');
}

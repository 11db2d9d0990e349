import { buffer } from 'node:stream/consumers';
import { decodeText } from '../core/encoding.ts';
import { readTextFile } from '../core/files.ts';

/** The text of a file, or of stdin for `-`. */
export const readInput = async (path: string): Promise<string> =>
  (path === '-' ? decodeText(await buffer(process.stdin)) : readTextFile(path)).text;

import { onTestFinished } from 'vitest';
import { openTare } from '../../src/index.ts';
import { scratch } from '../support/scratch.js';

/** The library in a scratch folder, closed when the test ends. */
export async function open(options, world = scratch()) {
  const tare = await openTare({ config: {}, dir: world.dir, env: world.env, ...options });
  onTestFinished(tare.close);
  return tare;
}

export const ownTool = (execute, more) => ({ description: 'Act on a record.', inputSchema: {}, execute, ...more });
